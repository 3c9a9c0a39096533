// Package hostfs asks about paths that the server or a build tool chose. It
// applies no path policy, so a path from a client goes through workfs instead.
package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Abs cleans a path, which starts at base unless it is absolute.
func Abs(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Exists reports whether a path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// HasEntry is Exists, except that a link to nothing counts too.
func HasEntry(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Read returns a regular file of at most maxBytes. It does not open anything
// else, since a FIFO would block and a device may have no end.
func Read(path string, maxBytes int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	case info.Size() > maxBytes:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than %d bytes", maxBytes)}
	}
	return os.ReadFile(path)
}

// IsMissing reports whether err says that a path does not exist, as it also
// does when a file stands in place of one of its folders.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Cause returns an error of package os without the host paths that it names.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// ChangeTime returns when a file or its attributes last changed, in nanoseconds since 1970. Unlike the
// modification time, it also moves when a program restores an old file. info is from os.Stat or os.Lstat of path.
func ChangeTime(path string, info fs.FileInfo) int64 { return changeTime(path, info) }

// IsInUse reports whether Windows refused an access because another program has the file open.
func IsInUse(err error) bool { return isInUse(err) }
