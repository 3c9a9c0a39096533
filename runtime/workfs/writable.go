package workfs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// ResolveWritable is Resolve for a file that is to be written.
func (w *FS) ResolveWritable(name string) (rel string, err error) {
	p, err := w.reach(name, "write", w.InWriteRoot)
	if err != nil {
		return "", err
	}
	return w.own(p)
}

// CheckReplace is ResolveWritable for an absolute path that git is to write. It
// goes by the name alone, since git replaces a link and never writes through one.
func (w *FS) CheckReplace(abs string) error {
	rel := w.nameOf(abs)
	switch {
	case w.InWriteRoot(rel):
		return w.checkName(rel)
	case isOutside(rel):
		return outside(abs)
	}
	return OutsideRoots(rel, "write")
}

// IsOwn reports whether a file can be read and, the write roots aside, is the
// user's to edit: no link, and in no build tree.
func (w *FS) IsOwn(rel string) bool {
	p, err := w.locate(rel)
	if err == nil {
		_, err = w.own(p)
	}
	return err == nil
}

func (w *FS) own(p place) (rel string, err error) {
	if p.target != p.rel {
		return "", fault.New(errcode.PathDenied, "%s leads through a link to %s", p.rel, p.target).
			WithHint("edit %s by its own name", p.target)
	}
	if err := w.checkName(p.rel); err != nil {
		return "", err
	}
	// A file that git tracks is the user's, even if someone has made a tree around it.
	if tree, found := w.buildTreeOf(p.rel); found && !(hostfs.IsFile(w.Abs(p.rel)) && w.Tracks(p.rel)) {
		return "", fault.New(errcode.PathDenied, "%s is in the build tree %q, which can be read but not edited", p.rel, tree).
			WithHint("edit the source or the build script that it is made from")
	}
	return p.rel, nil
}

// checkName is what ResolveWritable can tell from a rel alone, the roots aside.
func (w *FS) checkName(rel string) error {
	switch {
	case hasFolder(rel, ".git"):
		return inGit(rel)
	case w.denies(w.Abs(rel)):
		return denied(rel)
	case hasFolder(rel, ".forgemcp") || w.isProtected(rel):
		return fault.New(errcode.PathDenied, "%s is among the server's own settings and data", rel).
			WithHint("ask the user to change it")
	}
	return nil
}

// buildTreeOf returns the outermost build tree that holds rel. Where a build
// shares its folder with the sources, only the build system's own files are part of it.
func (w *FS) buildTreeOf(rel string) (tree string, found bool) {
	if !isOutside(rel) {
		tree, _, found = buildtree.Containing(w.root, rel, w.tracks)
		return tree, found
	}
	volume, rest, _ := strings.Cut(rel, "/")
	tree, _, found = buildtree.Containing(w.Abs(volume+"/"), rest, w.tracks)
	return path.Join(volume+"/", tree), found
}

// CheckPermission refuses a file that is marked read-only, even to root, since
// replacing it would need only the right to write its folder.
func (w *FS) CheckPermission(rel string, info fs.FileInfo) error {
	if info.Mode()&0o222 == 0 || !mayWrite(w.Abs(rel)) {
		return fault.New(errcode.PathDenied, "%s is read-only (mode %04o)", rel, info.Mode().Perm()).
			WithHint("if it is meant to change, make it writable first")
	}
	return nil
}

// CheckParents refuses a new file whose path leads through another file.
func (w *FS) CheckParents(rel string) error {
	for dir := range FoldersOf(rel) {
		if info, err := os.Lstat(w.Abs(dir)); err == nil && !info.IsDir() {
			return fault.New(errcode.InvalidArguments, "%s cannot be created, since %s is a file", rel, dir).WithHint("choose another path")
		}
	}
	return nil
}

// CheckBlobPath applies the policy to a path for edit.Editor.Replace.
func (w *FS) CheckBlobPath(rel string) error {
	switch {
	case !filepath.IsLocal(rel) || rel == "." || path.Clean(rel) != rel:
		return outside(rel)
	case onWindows && (windowsObjection(rel) != "" || strings.Contains(rel, `\`)):
		return fault.New(errcode.PathDenied, "%s is not a name that Windows allows", rel)
	case w.Protects(rel):
		return w.checkName(rel)
	case !w.InWriteRoot(rel):
		return OutsideRoots(rel, "write")
	case w.InBuildTree(rel):
		return fault.New(errcode.PathDenied, "%s is in a build tree", rel)
	}
	if info, err := os.Lstat(w.Abs(rel)); err == nil && info.Mode().IsRegular() {
		return w.CheckPermission(rel, info)
	}
	return nil
}

// Protects reports whether a rel's name alone keeps it from being written:
// it is denied, git's, or among the server's settings and data.
func (w *FS) Protects(rel string) bool { return w.checkName(rel) != nil }

// InBuildTree reports whether a rel is a build tree, or part of one.
func (w *FS) InBuildTree(rel string) bool {
	_, found := w.buildTreeOf(rel)
	return found
}
