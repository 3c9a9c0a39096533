package owntree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// A Ledger knows the size and the last use of one workspace's folders, for all of its servers.
// It is safe for concurrent use: a folder and its record change only under the folder's lock.
type Ledger struct {
	// Dir holds a record for each folder. Without it, folders are only locked.
	Dir   string
	Locks *job.Turns
	// MaxBytes and MaxTrees bound all the folders together.
	MaxBytes int64
	MaxTrees int
}

const recordFormat = 1

type record struct {
	Version int       `json:"version"`
	Dir     string    `json:"dir"`
	Bytes   int64     `json:"bytes"`
	Used    time.Time `json:"used"`
}

// Take waits until no one else uses a folder. release must be called once. It removes other
// folders until all are within the bounds, the least recently used first, and never one in use.
func (l *Ledger) Take(ctx context.Context, dir string) (release func(), err error) {
	unlock, err := l.Locks.Take(ctx, dir)
	if err != nil || l.Dir == "" {
		return unlock, err
	}
	// A folder whose server is killed has to be on record too.
	if _, known := l.read(l.fileOf(dir)); !known {
		l.write(dir, 0)
	}
	return func() {
		defer unlock()
		l.write(dir, sizeOf(dir))
		l.trim(l.MaxBytes, l.MaxTrees)
	}, nil
}

// Clean removes every folder that is not in use. It returns the bytes that this has freed, and the folders that stay.
func (l *Ledger) Clean() (freed int64, kept []string) { return l.trim(0, 0) }

func (l *Ledger) trim(maxBytes int64, maxTrees int) (freed int64, kept []string) {
	var records []record
	var bytes int64
	entries, _ := os.ReadDir(l.Dir) // There is none before the first use.
	for _, entry := range entries {
		if r, ok := l.read(filepath.Join(l.Dir, entry.Name())); ok {
			if !buildtree.IsOwn(r.Dir) && l.tryRemove(r) {
				continue // The user has deleted it.
			}
			records, bytes = append(records, r), bytes+r.Bytes
		}
	}
	slices.SortFunc(records, func(a, b record) int { return a.Used.Compare(b.Used) })
	trees := len(records)
	for _, r := range records {
		if (bytes-freed > maxBytes || trees > maxTrees) && l.tryRemove(r) {
			freed, trees = freed+r.Bytes, trees-1
		} else {
			kept = append(kept, r.Dir)
		}
	}
	return freed, kept
}

// tryRemove removes a folder and its record, unless it is in use or was used after the record was read.
func (l *Ledger) tryRemove(r record) bool {
	unlock, taken := l.Locks.Try(r.Dir)
	if !taken {
		return false
	}
	defer unlock()
	now, _ := l.read(l.fileOf(r.Dir))
	return now.Used.Equal(r.Used) && remove(r.Dir) == nil && os.Remove(l.fileOf(r.Dir)) == nil
}

func (l *Ledger) fileOf(dir string) string {
	return filepath.Join(l.Dir, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(dir))))
}

func (l *Ledger) read(file string) (r record, ok bool) {
	err := treefile.ReadJSON(file, &r)
	return r, err == nil && r.Version == recordFormat && file == l.fileOf(r.Dir)
}

func (l *Ledger) write(dir string, bytes int64) {
	// A build must not fail for this. The folder's next use writes the record again.
	_ = statefile.WriteJSON(l.fileOf(dir), record{recordFormat, dir, bytes, time.Now()})
}

func sizeOf(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be read is not counted.
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
