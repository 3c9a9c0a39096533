package watch

import (
	"hash/crc64"
	"io"
	"io/fs"
	"os"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// clockGrain is the coarsest that a file system's times are (FAT's). Within it,
// a second write can leave them as they were.
const clockGrain = 2 * time.Second

// stamp is what tells two states of a file apart.
type stamp struct {
	size, modified, changed int64
	// checksum is set while the file is so young that its times prove nothing.
	checksum uint64
	young    bool
}

// stampOf follows a link. old is the file's previous stamp, or zero.
func stampOf(path string, old stamp) (s stamp, linked, exists bool) {
	info, err := os.Lstat(path)
	if linked = err == nil && info.Mode()&fs.ModeSymlink != 0; linked {
		info, err = os.Stat(path)
	}
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, linked, false
	}
	s = stamp{size: info.Size(), modified: info.ModTime().UnixNano(), changed: hostfs.ChangeTime(path, info)}
	s.young = time.Since(time.Unix(0, s.changed)).Abs() < clockGrain
	if s.young || old.young {
		s.checksum = checksum(path)
	}
	return s, linked, true
}

func (s stamp) differs(old stamp) bool {
	return s.size != old.size || s.modified != old.modified || s.changed != old.changed || old.young && s.checksum != old.checksum
}

func checksum(path string) uint64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	// The struct hides WriteTo, which would allocate a buffer of its own.
	io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 8<<10))
	return sum.Sum64()
}
