package freshness

import (
	"path"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// withoutSteps gives the tree a record apart from that of its steps.
func (t Tree) withoutSteps() Tree {
	t.Configuration += "-sources"
	return t
}

// HiddenEdits is for a tree whose steps are not known. It returns those of the files whose text has changed
// since everything was last built, although they look no newer than the last build.
func (tr *Tracker) HiddenEdits(tree Tree, files []string) []string {
	tree = tree.withoutSteps()
	r := tr.take(tree)
	defer tr.put(tree, r)
	timeOf := func(stamp string) int64 { return Identify(filepath.Join(tree.Dir, tree.StateDir, stamp)).Modified }
	started, ended := timeOf(startStamp), timeOf(endStamp)
	known := make(map[string]file, len(r.Files))
	for _, f := range r.Files {
		known[f.Path] = f
	}
	r.Files = r.Files[:0]
	for _, path := range files {
		f, wasKnown := known[path]
		f.Path = path
		updated, changed := f.refresh()
		if !wasKnown {
			// Without any record, only the times can tell.
			changed = len(known) == 0 && started != 0 && f.ID.Changed > started
		}
		if changed && f.ID.isFile() && f.ID.Modified <= ended {
			r.HiddenEdits = append(r.HiddenEdits, path)
		}
		f.Includes = nil
		r.Files, r.dirty = append(r.Files, f), r.dirty || updated
	}
	slices.Sort(r.HiddenEdits)
	r.HiddenEdits = slices.Compact(r.HiddenEdits)
	return slices.Clone(r.HiddenEdits)
}

// RecordEnd follows each build of a tree whose steps are not known. whole means that it built everything anew.
func (tr *Tracker) RecordEnd(tree Tree, whole bool) {
	_ = treefile.Store(tree.Dir, path.Join(tree.StateDir, endStamp), nil) // As in [Tree.Now].
	if whole {
		tree = tree.withoutSteps()
		r := tr.take(tree)
		r.HiddenEdits, r.dirty = nil, true
		tr.put(tree, r)
	}
}
