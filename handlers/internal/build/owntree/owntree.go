// Package owntree looks after the folders in which the server builds for its own ends: with
// sanitizers, for coverage, or at another revision. It marks them, empties them when their
// settings change, and removes those used least recently when they take too much room.
//
// Each step leaves a folder that the next one can go on with, so the server may be killed at any time.
package owntree

import (
	"errors"
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

const ignoreFile = ".gitignore"

// ErrForeign says that a folder holds files which the server did not put there.
var ErrForeign = errors.New("was not made by this server")

// Use makes dir a folder of the server's that git ignores. Its content is kept if it was made with
// the same settings, which are any text but the empty one. adopt vouches for a folder without the
// marker. The caller holds the folder's lock.
func Use(dir, settings string, adopt bool) error {
	if old, _ := treefile.Read(filepath.Join(dir, buildtree.OwnMarker)); string(old) == settings {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !hostfs.IsMissing(err) {
		return err
	}
	isUnused := len(entries) == 0 || len(entries) == 1 && entries[0].Name() == ignoreFile
	if !isUnused && !adopt && !buildtree.IsOwn(dir) {
		return ErrForeign
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Git has to ignore the folder before anything else is in it, even a staged file.
	if err := root.WriteFile(ignoreFile, []byte("*\n"), 0o666); err != nil {
		return err
	}
	if err := empty(root); err != nil {
		return err
	}
	return root.WriteFile(buildtree.OwnMarker, []byte(settings), 0o666)
}

// empty removes all but the two files that mark a folder. It first blanks the settings, so that
// a folder which is left half empty is never used as it is.
func empty(root *os.Root) error {
	if err := root.WriteFile(buildtree.OwnMarker, nil, 0o666); err != nil {
		return err
	}
	entries, err := os.ReadDir(root.Name())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != ignoreFile && name != buildtree.OwnMarker {
			if err := root.RemoveAll(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove deletes a folder of the server's, and leaves any other alone.
func remove(dir string) error {
	if !buildtree.IsOwn(dir) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	err = empty(root)
	root.Close()
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, buildtree.OwnMarker)); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
