// Package buildtree recognises the folders that build systems write. Whatever
// must skip, protect or choose such a folder asks here, so that all agree.
// It goes by what is on disk, and runs nothing.
package buildtree

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A System is a build system, by the name that its users know.
type System string

// The systems whose trees are recognised.
const (
	CMake     System = "CMake"
	Meson     System = "Meson"
	Autotools System = "autotools"
	Bazel     System = "Bazel"
	// Make has a tree only where the server builds in a copy of the sources.
	Make System = "Make"
)

// CopyMarker is the file that lists what the server has copied into a tree of Make's.
const CopyMarker = "forgemcp-copied.json"

// A Tree is a folder that a build system has set up.
type Tree struct {
	System System
	// InSource is set if the build shares the folder with sources. Only the
	// names that IsBookkeeping accepts are then the build's.
	InSource bool
}

// A layout says how one system's trees look.
type layout struct {
	system System
	// marker is an entry that is at the top of each tree, and nowhere else.
	marker string
	// bookkeeping is what only the system writes, besides the marker.
	bookkeeping []string
	// sourceKey starts the line of the marker file that names the source folder.
	sourceKey string
}

// CMake comes last, so that a folder that two systems have set up is not taken for CMake's to configure.
var layouts = []layout{
	{Meson, "meson-private", []string{"meson-info", "meson-logs"}, ""},
	{Make, CopyMarker, nil, ""},
	{Autotools, "config.status", []string{"config.log", "autom4te.cache", ".deps", ".libs"}, "srcdir="},
	{CMake, "CMakeCache.txt", []string{"CMakeFiles"}, "CMAKE_HOME_DIRECTORY:INTERNAL="},
}

// At returns the tree whose top is dir, an absolute path.
func At(dir string) (Tree, bool) {
	if isBazelLink(dir) {
		return Tree{System: Bazel}, true
	}
	return Among(dir, func(name string) bool { return hostfs.HasEntry(filepath.Join(dir, name)) })
}

// Among is At for a caller that has listed dir, and so can tell which entries it has.
func Among(dir string, has func(name string) bool) (Tree, bool) {
	for _, l := range layouts {
		if has(l.marker) {
			return Tree{System: l.system, InSource: l.holdsSources(dir, has)}, true
		}
	}
	return Tree{}, false
}

// IsFixture reports whether the tree at dir only looks like one, because its marker is
// part of the project. tracks tells whether git tracks the file at an absolute path.
func (t Tree) IsFixture(dir string, tracks func(abs string) bool) bool {
	return slices.ContainsFunc(layouts, func(l layout) bool {
		return l.system == t.System && tracks(filepath.Join(dir, l.marker))
	})
}

// IsOutput reports whether dir is the top of a tree that holds nothing but a build's output.
func IsOutput(dir string) bool {
	tree, found := At(dir)
	return found && !tree.InSource
}

// IsBegun reports whether CMake was asked to make a tree in dir, even if it never got as far as its cache.
func IsBegun(dir string) bool {
	has := func(name string) bool { return hostfs.HasEntry(filepath.Join(dir, name)) }
	return has(".cmake/api/v1") && !slices.ContainsFunc(projectFiles, has)
}

// Containing returns the outermost tree that rel is a part of, and the tree's
// top. Both paths are slash-separated and start at root. The root itself is
// taken to hold sources, whatever was built in it. A fixture is no tree, unless tracks is nil.
func Containing(root, rel string, tracks func(abs string) bool) (top string, tree Tree, found bool) {
	top = "."
	parts := strings.Split(rel, "/")
	for i := 0; ; i++ {
		if tree, found = At(filepath.Join(root, top)); found {
			tree.InSource = tree.InSource || top == "."
			isPart := !tree.InSource || slices.ContainsFunc(parts[i:], IsBookkeeping)
			if isPart && (tracks == nil || !tree.IsFixture(filepath.Join(root, top), tracks)) {
				return top, tree, true
			}
		}
		if i == len(parts) {
			return "", Tree{}, false
		}
		top = path.Join(top, parts[i])
	}
}

// IsMarker reports whether an entry of this name makes its folder a tree.
func IsMarker(name string) bool {
	return slices.ContainsFunc(layouts, func(l layout) bool { return strings.EqualFold(name, l.marker) })
}

// IsBookkeeping reports whether an entry of this name, in or below a folder
// that a build shares with sources, is the build's.
func IsBookkeeping(name string) bool {
	same := func(other string) bool { return strings.EqualFold(name, other) }
	return slices.ContainsFunc(layouts, func(l layout) bool {
		return same(l.marker) || slices.ContainsFunc(l.bookkeeping, same)
	})
}

// IsUsualName reports whether people and IDEs keep trees in or below folders of
// this name. It tells where to look for trees, and never that a folder is one.
func IsUsualName(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "build") || name == "out"
}

// isBazelLink recognises bazel-bin, bazel-out and their kin, which lead into Bazel's execution root.
func isBazelLink(link string) bool {
	if !strings.HasPrefix(filepath.Base(link), "bazel-") {
		return false
	}
	target, err := os.Readlink(link)
	if err != nil {
		return false
	}
	beside := func(name string) bool { return hostfs.HasEntry(filepath.Join(filepath.Dir(link), name)) }
	return strings.Contains(filepath.ToSlash(target), "/execroot/") ||
		slices.ContainsFunc([]string{"MODULE.bazel", "REPO.bazel", "WORKSPACE", "WORKSPACE.bazel"}, beside)
}
