package trust

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// File is one file as it was read.
type File struct {
	// Name has forward slashes, and no host path.
	Name    string
	Content []byte
	State   State
	// Err says why there is no content.
	Err error
	// Accepted is the content that a hook's rule had when it was trusted, if that is known.
	Accepted []byte
}

// IsRule tells a hook's rule from a script that lies beside it.
func (f File) IsRule() bool { return strings.EqualFold(filepath.Ext(f.Name), ".json") }

// Own returns the files of a folder of the user's own, which need no grant.
// Their names start with label.
func Own(dir, label string) ([]File, error) {
	return readFolder(dir, label, func(name string) ([]byte, error) {
		file, err := os.OpenFile(filepath.Join(dir, name), withoutBlocking, 0)
		return readAll(label+"/"+name, file, err)
	})
}

// withoutBlocking opens a FIFO without waiting for its writer.
const withoutBlocking = os.O_RDONLY | syscall.O_NONBLOCK

// readFolder reads a folder's files in the order of their names. It leaves out
// inner folders and what editors leave behind. A missing folder is empty.
func readFolder(dir, label string, read func(name string) ([]byte, error)) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if hostfs.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, unreadable(label, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.IsDir() || strings.HasPrefix(e.Name(), ".") || strings.HasSuffix(e.Name(), "~")
	})
	if len(entries) > limit.HookFiles {
		return nil, fault.New(errcode.InputTooLarge, "%s has more than %d files", label, limit.HookFiles).WithHint("remove some")
	}
	files := make([]File, len(entries))
	for i, e := range entries {
		content, err := read(e.Name())
		files[i] = File{Name: label + "/" + e.Name(), Content: content, State: Trusted, Err: err}
	}
	return files, nil
}

// readIn follows no link out of the workspace.
func readIn(workspace, name string) ([]byte, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer root.Close()
	file, err := root.OpenFile(name, withoutBlocking, 0)
	return readAll(name, file, err)
}

// readAll takes what opening a file returned.
func readAll(name string, file *os.File, err error) ([]byte, error) {
	if hostfs.IsMissing(err) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, unreadable(name, errors.New("it is not a file"))
	}
	content, err := io.ReadAll(io.LimitReader(file, limit.SettingsFile+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(content) > limit.SettingsFile {
		return nil, fault.New(errcode.InputTooLarge, "%s is larger than %d MiB", name, limit.SettingsFile>>20).WithHint("shorten it")
	}
	return content, nil
}

func unreadable(name string, err error) error {
	return fault.New(errcode.IOError, "%s cannot be read: %v", name, hostfs.Cause(err))
}
