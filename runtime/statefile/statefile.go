// Package statefile writes the server's own files: private, and whole or not at all.
package statefile

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Hint is the hint of an error that comes from a state folder which cannot be used.
const Hint = "the operator can free the state folder's disk, or name a writable folder with --state-dir"

// Concerns reports whether err is about a path in dir, or about a folder on the way to it.
func Concerns(err error, dir string) bool {
	e, ok := errors.AsType[*fs.PathError](err)
	if !ok || dir == "" {
		return false
	}
	const separator = string(filepath.Separator)
	return strings.HasPrefix(e.Path+separator, dir+separator) ||
		e.Op == "mkdir" && strings.HasPrefix(dir, e.Path+separator)
}

// Probe returns why no file could be stored in dir, which need not exist yet. It leaves nothing behind.
func Probe(dir string) error {
	for !hostfs.HasEntry(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.MkdirTemp(dir, ".forgemcp-probe-")
	if err != nil {
		return hostfs.Cause(err)
	}
	return hostfs.Cause(os.Remove(probe))
}

// Replace writes a file that only the user can read, and makes its folders.
// Another server, or a start after a crash, finds the old content or the new.
func Replace(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := write(file); err != nil {
		file.Close()
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Write is Replace for bytes.
func Write(path string, data []byte) error {
	return Replace(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON is Replace for a value's JSON.
func WriteJSON(path string, value any) error {
	return Replace(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}
