package hotspots

import (
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// sources tells the workspace's code from libraries. It implements [symbolize.Workspace].
type sources struct {
	files   *workfs.FS
	locator *place.Locator
	// tree is zero for a program that is run as it is.
	tree  build.Info
	known map[string]source
}

type source struct {
	name string
	own  bool
}

func newSources(files *workfs.FS, tree build.Info) *sources {
	return &sources{files: files, locator: place.NewLocator(files), tree: tree, known: map[string]source{}}
}

func (s *sources) HasModule(path string) bool {
	return filepath.IsAbs(path) &&
		(s.locator.Inside(path) || s.tree.Dir != "" && workfs.Holds(treefile.RealPath(s.tree.Dir), path))
}

// Source takes what lies in a build tree, such as a fetched dependency, for a library.
func (s *sources) Source(path string) (name string, own bool) {
	found, known := s.known[path]
	if !known && path != "" {
		at := s.locator.At(s.tree.Original(s.absolute(path)), 0, 0)
		found.name = at.Path
		if !at.External && hostfs.IsFile(s.files.Abs(at.Path)) {
			_, _, inTree := buildtree.Containing(s.files.Root(), at.Path, nil)
			found.own = !inTree
		}
		s.known[path] = found
	}
	return found.name, found.own
}

// absolute finds a file whose path -ffile-prefix-map has made relative.
func (s *sources) absolute(path string) string {
	for _, dir := range []string{s.tree.Source, s.tree.Dir} {
		if file := hostfs.Abs(dir, path); dir != "" && hostfs.IsFile(file) {
			return filepath.Clean(file)
		}
	}
	return filepath.Clean(hostfs.Abs(s.files.Root(), path))
}
