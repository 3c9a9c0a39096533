package workfs

import (
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// The workspace's own build tree can be read even if it lies outside, as ../build does. That is
// so of the operator's build folder, and of a tree that says its sources are in the workspace.
// Nothing around such a tree is opened with it, and no tool may edit anything in it.

// inOutsideTree reports whether a clean absolute path is in such a tree.
func (w *FS) inOutsideTree(abs string) bool {
	if !w.mayBeOutsideTree(abs) {
		return false
	}
	for dir := abs; !Holds(dir, w.root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if w.isBuildDir(dir) || w.IsBuiltIn(dir) {
			return true
		}
	}
	return false
}

// mayBeOutsideTree is false where the operator has listed all that may be read. It is
// also false of a UNC path, since looking at one would contact its host.
func (w *FS) mayBeOutsideTree(abs string) bool {
	return len(w.options.ReadRoots) == 0 && len(filepath.VolumeName(abs)) <= len("C:") &&
		!w.isProtected(w.nameOf(abs))
}

func (w *FS) isBuildDir(abs string) bool {
	named := w.options.BuildDir
	if named == "" {
		return false
	}
	named = hostfs.Abs(w.root, named)
	return abs == named || abs == Target(named)
}

// IsBuiltIn reports whether an absolute folder holds nothing but a build of sources in the workspace.
func (w *FS) IsBuiltIn(dir string) bool {
	source := buildtree.SourceOf(dir)
	if source == "" || !buildtree.IsOutput(dir) || hostfs.HasEntry(filepath.Join(dir, ".git")) {
		return false
	}
	_, inside := w.Rel(Target(source))
	return inside
}

// Name returns an absolute path as results give it: a rel, or the way from the root to
// a place in one of the workspace's build trees, such as ../build/app. It is false of any other.
func (w *FS) Name(abs string) (name string, known bool) {
	if rel, inside := w.Rel(abs); inside {
		return rel, true
	}
	if abs = filepath.Clean(abs); !filepath.IsAbs(abs) || !w.inOutsideTree(abs) {
		return "", false
	}
	return w.fromRoot(abs), true
}

func (w *FS) fromRoot(abs string) string {
	if way, err := filepath.Rel(w.root, abs); err == nil {
		return filepath.ToSlash(way)
	}
	return filepath.ToSlash(abs) // on another drive
}

// ResolveTree is Resolve for a build folder. One that is reached only because it is the workspace's
// own is named as by Name, which Abs and Resolve accept too.
func (w *FS) ResolveTree(name string) (string, error) {
	rel, err := w.Resolve(name)
	if err == nil && isOutside(rel) && !w.reachesOut() {
		rel = w.fromRoot(rel)
	}
	return rel, err
}

// NewTreeBeside names an absolute folder outside the workspace, if the project may have a build tree made
// there. It has to be below the workspace's parent and hold nothing of anyone's, since a tree can be read.
func (w *FS) NewTreeBeside(abs string) (name string, allowed bool) {
	if !w.mayBeOutsideTree(abs) {
		return "", false
	}
	target := Target(abs)
	if !Holds(filepath.Dir(w.root), target) || !w.mayBeOutsideTree(target) || w.Denies(abs) ||
		IsReserved(filepath.ToSlash(abs)) || IsReserved(filepath.ToSlash(target)) {
		return "", false
	}
	entries, err := os.ReadDir(target)
	if err != nil && !hostfs.IsMissing(err) {
		return "", false
	}
	for _, entry := range entries {
		// These are left by a configure that ended before it wrote a cache.
		if entry.Name() != ".cmake" && entry.Name() != "CMakeFiles" {
			return "", false
		}
	}
	return w.fromRoot(abs), true
}
