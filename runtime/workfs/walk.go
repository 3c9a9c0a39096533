package workfs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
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
	// GitFailed hears why git could not be asked about a repository, whose
	// .gitignore files then decide alone. It may be nil.
	GitFailed func(error)
}

// Walk visits what is below the folder dir, depth first in name order. It skips
// .git, devices, what the policy hides, what git ignores and what it does not track in build trees, and follows
// no link. If dir is itself ignored or in a build tree, it was asked for by name, and all of it is visited.
// visit may return fs.SkipDir for a folder, or fs.SkipAll.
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
	k := walker{w, options, visit}
	var start scope
	if _, inBuildTree := w.buildTreeOf(p.target); !options.Ignored && !inBuildTree {
		start = scope{ignorer: k.startIgnorer(ctx, p.target), inSource: w.sharesWithBuild(p.target)}
	}
	k.Ignored = start.ignorer == nil
	if err := k.folder(ctx, p.target, entries, start); err != fs.SkipAll {
		return err
	}
	return nil
}

// scope is what decides, in one folder, which entries are skipped.
type scope struct {
	ignorer       // nil if nothing is skipped
	inSource bool // a build shares this folder, or one above, with the sources
	inOutput bool // this folder is a build's
}

// isOutput reports whether an entry is a build's, unless git tracks it.
func (s scope) isOutput(name string) bool {
	return s.inOutput || s.inSource && buildtree.IsBookkeeping(name)
}

// sharesWithBuild reports whether a build was made in the folder rel, or in one above it in the workspace.
func (w *FS) sharesWithBuild(rel string) bool {
	folders := slices.AppendSeq([]string{rel}, FoldersOf(rel))
	if !isOutside(rel) {
		folders = append(folders, ".")
	}
	return slices.ContainsFunc(folders, func(dir string) bool {
		abs := w.Abs(dir)
		return w.hasBuild(abs, func(name string) bool { return hostfs.HasEntry(filepath.Join(abs, name)) })
	})
}

func (w *FS) hasBuild(abs string, has func(name string) bool) bool {
	tree, found := buildtree.Among(abs, has)
	return found && !tree.IsFixture(abs, w.tracks)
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
	prefix := strings.TrimSuffix(dir, "/") + "/"
	if dir == "." {
		prefix = ""
	}
	for _, e := range entries {
		name := e.Name()
		if strings.EqualFold(name, ".git") || isSpare(name) || isSpecial(e.Type()) ||
			!k.Ignored && s.ignores(name, e.IsDir()) {
			continue
		}
		entry := Entry{e, prefix + name, entries}
		if k.fs.Hides(entry.Path) || entry.Path == processFiles || s.isOutput(name) && !k.fs.Tracks(entry.Path) {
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
	isOutput := parent.isOutput(dir.Name())
	if !k.Ignored && !isOutput {
		tree, found := buildtree.At(abs)
		isOutput = found && !tree.InSource && !tree.IsFixture(abs, k.fs.tracks)
		if isOutput && !k.fs.tracks(abs) {
			return nil
		}
	}
	if err := k.visit(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(abs)
	if err != nil && !hostfs.IsMissing(err) && k.Unreadable != nil {
		k.Unreadable(dir.Path)
	}
	var s scope
	if !k.Ignored {
		has := func(name string) bool { return hasEntry(entries, name) }
		s = scope{parent.child(dir.Name()), parent.inSource || k.fs.hasBuild(abs, has), isOutput}
		if has(".git") {
			s.ignorer = k.nestedIgnorer(ctx, dir.Path, s.ignorer)
		}
	}
	return k.folder(ctx, dir.Path, entries, s)
}

func hasEntry(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}
