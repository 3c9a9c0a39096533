package cmake

import (
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/cmake/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// foreignTree returns the other build system's tree that t's folder is. A new
// folder inside such a tree counts too, since making it would change that tree.
func (h *Handler) foreignTree(t *tree) (relDir string, system buildtree.System, found bool) {
	if other, found := buildtree.At(t.dir); found {
		return t.relDir, other.System, other.System != buildtree.CMake
	}
	top, other, found := buildtree.Containing(h.opts.FS.Root(), t.relDir)
	return top, other.System, found && other.System != buildtree.CMake
}

// checkNotForeign refuses a folder that another build system has set up.
func (h *Handler) checkNotForeign(t *tree) error {
	top, system, found := h.foreignTree(t)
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
func (h *Handler) foreignDatabase(t *tree) (dir string, foreign bool) {
	top, _, foreign := h.foreignTree(t)
	if foreign && treefile.Exists(filepath.Join(h.opts.FS.Abs(top), compdb.FileName)) {
		dir = h.opts.FS.Abs(top)
	}
	return dir, foreign
}
