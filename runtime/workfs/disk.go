package workfs

import (
	"io/fs"
	"os"
	"slices"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Disk is the part of os.Root that reads and edits use. Its names are rels.
type Disk interface {
	OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error)
	ReadFile(name string) ([]byte, error)
	Lstat(name string) (fs.FileInfo, error)
	MkdirAll(name string, mode fs.FileMode) error
	Link(from, to string) error
	Symlink(target, name string) error
	Readlink(name string) (string, error)
	Rename(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
	Chtimes(name string, accessed, modified time.Time) error
	Close() error
}

// DiskFor returns an os.Root, which no link can lead out of, unless the policy
// has admitted one of the rels from outside the workspace.
func (w *FS) DiskFor(rels ...string) (Disk, error) {
	if slices.ContainsFunc(rels, isOutside) {
		return wholeDisk{w.Abs}, nil
	}
	root, err := os.OpenRoot(w.root)
	if err != nil {
		return nil, ioError("open", "the workspace", err)
	}
	return root, nil
}

// FileTimes returns a file's modification time, which anyone may set, and when
// it last changed in any way. Both are zero if it is gone.
func FileTimes(abs string) (modified, changed time.Time) {
	info, err := os.Lstat(abs)
	if err != nil {
		return modified, changed
	}
	return info.ModTime(), time.Unix(0, hostfs.ChangeTime(abs, info))
}

type wholeDisk struct{ abs func(rel string) string }

func (d wholeDisk) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(d.abs(name), flag|noFollow, mode)
}

func (d wholeDisk) Chtimes(name string, accessed, modified time.Time) error {
	return os.Chtimes(d.abs(name), accessed, modified)
}

func (d wholeDisk) ReadFile(name string) ([]byte, error)      { return os.ReadFile(d.abs(name)) }
func (d wholeDisk) Lstat(name string) (fs.FileInfo, error)    { return os.Lstat(d.abs(name)) }
func (d wholeDisk) MkdirAll(name string, m fs.FileMode) error { return os.MkdirAll(d.abs(name), m) }
func (d wholeDisk) Link(from, to string) error                { return os.Link(d.abs(from), d.abs(to)) }
func (d wholeDisk) Symlink(target, name string) error         { return os.Symlink(target, d.abs(name)) }
func (d wholeDisk) Readlink(name string) (string, error)      { return os.Readlink(d.abs(name)) }
func (d wholeDisk) Rename(from, to string) error              { return os.Rename(d.abs(from), d.abs(to)) }
func (d wholeDisk) Remove(name string) error                  { return os.Remove(d.abs(name)) }
func (d wholeDisk) RemoveAll(name string) error               { return os.RemoveAll(d.abs(name)) }
func (d wholeDisk) Close() error                              { return nil }
