package compdb

import (
	"hash/maphash"
	"io"
	"os"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// clockTick bounds how coarse a file system's dates are taken to be. A file that
// was read this soon after a write may be written again and keep its date.
const clockTick = 20 * time.Millisecond

// maxFileSize bounds the files that are read whole.
const maxFileSize = 64 << 20

// A stamp tells cheaply that a file or folder has not changed.
type stamp struct {
	size, modified int64
	mode           os.FileMode
	exists         bool
	// recent is set if the date was too new to rely on.
	recent bool
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	tick := clockTick
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode(), true, time.Since(info.ModTime()).Abs() < tick}
}

// holds reports whether the path is surely as it was when the stamp was taken.
func (s stamp) holds(path string) bool { return !s.recent && s == stampOf(path) }

var seed = maphash.MakeSeed()

// A snapshot identifies a file's content. The hash of one that cannot be read is 0.
type snapshot struct {
	path  string
	stamp stamp
	hash  uint64
}

// read returns the content, and takes the snapshot.
func (s *snapshot) read() string {
	s.stamp, s.hash = stampOf(s.path), 0
	data, err := hostfs.Read(s.path, maxFileSize)
	if err == nil {
		s.hash = maphash.Bytes(seed, data)
	}
	return string(data)
}

// differs reports whether the file now has other content.
func (s *snapshot) differs() bool {
	if s.stamp.holds(s.path) {
		return false
	}
	now, sum := stampOf(s.path), uint64(0)
	if now.exists && now.mode.IsRegular() {
		if file, err := os.Open(s.path); err == nil {
			defer file.Close()
			var hash maphash.Hash
			hash.SetSeed(seed)
			if _, err := io.Copy(&hash, file); err == nil {
				sum = hash.Sum64()
			}
		}
	}
	if sum == s.hash {
		s.stamp = now
	}
	return sum != s.hash
}
