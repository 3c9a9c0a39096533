// Package treefile reads and writes the files of a build tree. Anyone
// may have written them, so a FIFO, a device or a huge file is refused.
package treefile

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Read returns the content of a regular file.
func Read(path string) ([]byte, error) { return hostfs.Read(path, limit.CMakeFile) }

// ReadJSON decodes a regular file into v.
func ReadJSON(path string, v any) error {
	data, err := Read(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return &fs.PathError{Op: "parse", Path: path, Err: err}
	}
	return nil
}

// Exists reports whether path is a regular file.
func Exists(path string) bool { return hostfs.IsFile(path) }

// ModTime returns when a file was last written, or zero if it is not there.
func ModTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Store replaces a file of a tree atomically, following no link out of the tree.
// The name is slash-separated and starts at the tree.
func Store(tree, name string, data []byte) error {
	if err := os.MkdirAll(tree, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	staged := fmt.Sprintf("%s.%d", name, os.Getpid())
	if err := root.WriteFile(staged, data, 0o666); err != nil {
		_ = root.Remove(staged)
		return err
	}
	return root.Rename(staged, name)
}

// StoreJSON is Store for a value's JSON.
func StoreJSON(tree, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Store(tree, name, data)
}

// RealPath follows links, as far as the path exists.
func RealPath(file string) string {
	if real, err := filepath.EvalSymlinks(file); err == nil {
		return real
	}
	if dir := filepath.Dir(file); dir != file {
		return filepath.Join(RealPath(dir), filepath.Base(file))
	}
	return file
}

// RealPaths is RealPath for one caller, looking at each path once.
func RealPaths() func(string) string {
	known := map[string]string{}
	return func(file string) string {
		if known[file] == "" {
			known[file] = RealPath(file)
		}
		return known[file]
	}
}
