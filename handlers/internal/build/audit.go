package build

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Audited returns a tree as package freshness needs it. Read is nil unless the tree can tell its steps.
func Audited(tree Tree) freshness.Tree {
	info := tree.Info()
	audited := freshness.Tree{Dir: info.Dir, StateDir: info.StateDir}
	audited.OnlyGenerated = !workfs.Holds(info.Dir, info.Source)
	if info.MultiConfig {
		audited.Configuration = info.Configuration
	}
	if auditor, ok := tree.(Auditor); ok {
		audited.Read = auditor.Steps()
	}
	return audited
}

// invalidate removes the outputs that are out of date in a way that the build tool would miss.
func (l *Lease) invalidate() {
	tree := Audited(l.Tree)
	if tree.Read == nil {
		return
	}
	outcome := l.workspace.records.Invalidate(tree)
	l.BypassCache = l.BypassCache || outcome.BypassCache
	if len(outcome.Kept) > 0 {
		l.Warn("out of date, though the build tool cannot tell; remove and build again: " + l.displayFew(outcome.Kept))
	}
}

func (l *Lease) displayFew(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = l.Display(path)
	}
	return bound.Few(names)
}

// runBuild builds in the way that makes the most of what the tree can tell.
func (l *Lease) runBuild(ctx context.Context, req Request) (*Result, error) {
	tree := Audited(l.Tree)
	req.BypassCache = req.BypassCache || l.BypassCache
	if rebuilder, ok := l.Tree.(Rebuilder); ok && (tree.Read == nil || rebuilder.RebuildCaveat() != "") {
		return l.runOpaqueBuild(ctx, req, tree, rebuilder)
	}
	return l.runAuditedBuild(ctx, req, tree)
}

// runAuditedBuild runs the build tool until the outputs match what the build itself has generated, and records them.
func (l *Lease) runAuditedBuild(ctx context.Context, req Request, tree freshness.Tree) (*Result, error) {
	// Each generated file can hide the change of one more.
	const mostRepeats = 3
	if tree.Read == nil {
		return l.Tree.Build(ctx, req)
	}
	for repeats := 0; ; repeats++ {
		started := tree.Now()
		r, err := l.Tree.Build(ctx, req)
		if err == nil && !r.Worked {
			l.workspace.records.RecordIdle(tree)
			r.Worked = repeats > 0
			return r, nil
		}
		if incomplete := l.workspace.records.Record(tree, started); !incomplete || err != nil || !r.Passed ||
			repeats == mostRepeats {
			return r, err
		}
		l.invalidate()
		req.BypassCache = req.BypassCache || l.BypassCache
	}
}

// runOpaqueBuild builds a tree whose steps are not all known. After an edit that times hide, it builds everything.
func (l *Lease) runOpaqueBuild(
	ctx context.Context, req Request, tree freshness.Tree, rebuilder Rebuilder,
) (*Result, error) {
	var files []string
	err := l.FS.Walk(ctx, ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
		if !e.IsDir() && (freshness.IsCompilerInput(e.Name()) || l.workspace.IsProjectFile(e.Name())) {
			files = append(files, l.FS.Abs(e.Path))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	hidden := l.workspace.records.HiddenEdits(tree, files)
	if req.Everything = len(hidden) > 0; req.Everything && rebuilder.RebuildCaveat() != "" {
		l.Warn("changed, but no newer than the last build: " + l.displayFew(hidden) + "; " + rebuilder.RebuildCaveat())
	}
	tree.Now()
	r, err := l.runAuditedBuild(ctx, req, tree)
	l.workspace.records.RecordEnd(tree, req.Everything && err == nil && r.Passed)
	return r, err
}
