package workfs

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs/gitignore"
)

// Entry is a file, folder or link that Walk found. Info costs a system call.
type Entry struct {
	fs.DirEntry
	Path     string // a rel
	siblings []fs.DirEntry
}

// IsBeside reports whether the entry's folder has something with the name.
func (e Entry) IsBeside(name string) bool { return hasEntry(e.siblings, name) }

// WalkOptions configures Walk.
type WalkOptions struct {
	// Ignored also visits what git ignores, and build trees.
	Ignored bool
	// Unreadable hears of each folder that could not be read. It may be nil.
	Unreadable func(rel string)
}

// Walk visits what is below the folder dir, depth first in name order. It skips
// .git, devices, what the policy hides, what git ignores and build trees, and follows no link. If dir
// is itself ignored or in a build tree, it was asked for by name, and all of it
// is visited. visit may return fs.SkipDir for a folder, or fs.SkipAll.
func (w *FS) Walk(ctx context.Context, dir string, options WalkOptions, visit func(Entry) error) error {
	p, err := w.locate(dir)
	if err != nil {
		return err
	}
	if info, err := os.Stat(w.Abs(p.target)); hostfs.IsMissing(err) {
		return w.notFound(p)
	} else if err == nil && !info.IsDir() {
		return fault.New(errcode.InvalidArguments, "%s is a file, not a folder", p.rel).WithHint("workspace__read_text reads it")
	}
	entries, err := os.ReadDir(w.Abs(p.target))
	if err != nil {
		return ioError("list", p.rel, err)
	}
	start := w.scopeOf(p.target)
	_, inBuildTree := w.buildTreeOf(p.target)
	options.Ignored = options.Ignored || start.ignored || inBuildTree
	k := walker{w, options, visit}
	if err := k.folder(ctx, p.target, entries, start); err != fs.SkipAll {
		return err
	}
	return nil
}

// scope is what decides, in one folder, which entries are skipped.
type scope struct {
	gitignore.Repository
	dir      string // from the top of the repository; "" or ending in a slash
	ignored  bool   // the folder is ignored, so only what git tracks counts
	inSource bool   // a build shares this folder, or one above, with the sources
}

// scopeOf gathers the rules of the folders above rel, up to the repository's
// top, which may be above the workspace.
func (w *FS) scopeOf(rel string) scope {
	start := w.root
	if isOutside(rel) {
		start, rel = w.Abs(rel), "."
	}
	top := start
	for !hostfs.HasEntry(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			top = start
			break
		}
		top = filepath.Dir(top)
	}
	toRoot, _ := below(top, start)
	s := w.descend(w.repositoryAt(top), top, toRoot)
	if s.ignored {
		// A repository that ignores the whole workspace, as one for a home folder may, has no say.
		s = w.repositoryAt(start)
	}
	return w.descend(s, start, rel)
}

func (w *FS) repositoryAt(abs string) scope {
	return scope{Repository: gitignore.Open(abs, w.options.Getenv)}
}

func (w *FS) descend(s scope, abs, rel string) scope {
	if rel == "." {
		return s
	}
	for name := range strings.SplitSeq(rel, "/") {
		s = w.enter(s, abs, func(name string) bool { return hostfs.HasEntry(filepath.Join(abs, name)) })
		s, abs = s.child(name), filepath.Join(abs, name)
	}
	return s
}

// enter adds what the folder abs itself says.
func (w *FS) enter(s scope, abs string, has func(name string) bool) scope {
	if s.dir != "" && has(".git") {
		s = w.repositoryAt(abs)
	}
	if has(".gitignore") {
		s.Rules = s.Rules.With(s.dir, gitignore.ReadFile(filepath.Join(abs, ".gitignore")))
	}
	if !s.inSource {
		_, s.inSource = buildtree.Among(abs, has)
	}
	return s
}

func (s scope) child(name string) scope {
	s.ignored = s.ignored || s.Rules.Ignores(s.dir+name, true)
	s.dir += name + "/"
	return s
}

func (s scope) skips(name string, isDir bool) bool {
	if s.inSource && buildtree.IsBookkeeping(name) {
		return true
	}
	full := s.dir + name
	return (s.ignored || s.Rules.Ignores(full, isDir)) && !s.Tracked().Has(full, isDir)
}

type walker struct {
	fs *FS
	WalkOptions
	visit func(Entry) error
}

func (k walker) folder(ctx context.Context, dir string, entries []fs.DirEntry, s scope) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s = k.fs.enter(s, k.fs.Abs(dir), func(name string) bool { return hasEntry(entries, name) })
	prefix := strings.TrimSuffix(dir, "/") + "/"
	if dir == "." {
		prefix = ""
	}
	for _, e := range entries {
		name := e.Name()
		if strings.EqualFold(name, ".git") || isSpare(name) || isSpecial(e.Type()) || !k.Ignored && s.skips(name, e.IsDir()) {
			continue
		}
		entry := Entry{e, prefix + name, entries}
		if k.fs.Hides(entry.Path) || entry.Path == processFiles {
			continue
		}
		var err error
		if e.IsDir() {
			err = k.subfolder(ctx, entry, s)
		} else {
			err = k.visit(entry)
		}
		if err != nil && err != fs.SkipDir {
			return err
		}
	}
	return nil
}

func (k walker) subfolder(ctx context.Context, dir Entry, parent scope) error {
	abs := k.fs.Abs(dir.Path)
	if !k.Ignored && buildtree.IsOutput(abs) {
		return nil
	}
	if err := k.visit(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(abs)
	if err != nil && !hostfs.IsMissing(err) && k.Unreadable != nil {
		k.Unreadable(dir.Path)
	}
	return k.folder(ctx, dir.Path, entries, parent.child(dir.Name()))
}

func hasEntry(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}

func isSpare(name string) bool {
	return strings.HasPrefix(name, sparePrefix) && slices.Contains([]string{spareOld, spareNew, sparePut}, path.Ext(name))
}
