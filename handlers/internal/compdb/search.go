package compdb

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// Choose returns the folder of a database that an IDE, Meson or Bear left: of
// the files, which are below root, the one nearest to it, then the newest.
func Choose(root string, files []string) string {
	var best struct {
		dir     string
		depth   int
		written time.Time
	}
	for _, path := range files {
		if filepath.Base(path) != FileName {
			continue
		}
		parts := strings.Split(strings.ToLower(filepath.ToSlash(path[len(root)+1:])), "/")
		// A deeper one outside the build folders is some other project's.
		if len(parts) > 2 && !buildtree.IsUsualName(parts[0]) || slices.Contains(parts, "_deps") {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || inOwnTree(root, path) {
			continue
		}
		order := cmp.Or(len(parts)-best.depth, best.written.Compare(info.ModTime()), cmp.Compare(filepath.Dir(path), best.dir))
		if best.dir == "" || order < 0 {
			best.dir, best.depth, best.written = filepath.Dir(path), len(parts), info.ModTime()
		}
	}
	return best.dir
}

// Search is Choose for a caller that has no list of the workspace's files.
func Search(root string) string {
	var files []string
	var look func(dir string, depth int)
	look = func(dir string, depth int) {
		files = append(files, filepath.Join(dir, FileName))
		if depth == limit.DatabaseDepth || depth == 1 && !buildtree.IsUsualName(filepath.Base(dir)) {
			return
		}
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.IsDir() && e.Name() != ".git" {
				look(filepath.Join(dir, e.Name()), depth+1)
			}
		}
	}
	look(root, 0)
	return Choose(root, files)
}

// inOwnTree reports whether a file below root is in a tree that the server has made for its own ends.
func inOwnTree(root, path string) bool {
	for dir := filepath.Dir(path); len(dir) > len(root); dir = filepath.Dir(dir) {
		if buildtree.IsOwn(dir) {
			return true
		}
	}
	return false
}
