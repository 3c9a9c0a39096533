package cmake

import (
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// foreignTree returns the other build system's tree that t's folder is. A new
// folder inside such a tree counts too, since making it would change that tree.
func (t *Tree) foreignTree() (relDir string, system buildtree.System, found bool) {
	if t.copyTop() != "" {
		return "", "", false // The copy's marker makes the folder look like Make's.
	}
	if other, found := buildtree.At(t.dir); found {
		return t.relDir, other.System, other.System != buildtree.CMake
	}
	top, other, found := buildtree.Containing(t.system.FS.Root(), t.relDir, nil)
	return top, other.System, found && other.System != buildtree.CMake
}

// checkNotForeign refuses a folder that another build system has set up.
func (t *Tree) checkNotForeign() error {
	top, system, found := t.foreignTree()
	if !found {
		return nil
	}
	const hint = "nothing was changed; to build with CMake too, pass another binary_dir, such as build-cmake"
	if top == t.relDir {
		return t.conflict("is a build tree of %s", system).WithHint(hint)
	}
	return t.conflict("is inside %s, a build tree of %s", top, system).WithHint(hint)
}

// foreignDatabase returns the absolute folder of the compilation database of
// the tree that foreignTree finds, or "" if that has none.
func (t *Tree) foreignDatabase() (dir string, foreign bool) {
	top, _, foreign := t.foreignTree()
	if foreign && treefile.Exists(filepath.Join(t.system.FS.Abs(top), compdb.FileName)) {
		dir = t.system.FS.Abs(top)
	}
	return dir, foreign
}
