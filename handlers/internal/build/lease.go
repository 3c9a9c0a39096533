package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Lease is one call's exclusive use of a tree. Other calls and other servers wait until it is released.
type Lease struct {
	*Host
	Tree Tree
	// Release must be called once.
	Release func()
	// BypassCache is passed on to every later build of this lease.
	BypassCache bool

	workspace *Workspace
	warnings  []string
}

// Take opens the tree of a call and locks it.
func (w *Workspace) Take(ctx context.Context, sel Selection) (*Lease, error) {
	tree, err := w.Open(ctx, sel)
	if err != nil {
		return nil, err
	}
	return w.Lock(ctx, tree)
}

// Lock waits until no one else uses a tree.
func (w *Workspace) Lock(ctx context.Context, tree Tree) (*Lease, error) {
	release, err := w.locks.Take(ctx, tree.Info().Dir)
	if err != nil {
		return nil, err
	}
	return &Lease{Host: w.Host, Tree: tree, Release: release, workspace: w}, nil
}

// Workspace returns the workspace that gave the lease.
func (l *Lease) Workspace() *Workspace { return l.workspace }

// Warn adds a warning for the call's answer, unless it is empty or already there.
func (l *Lease) Warn(warning string) {
	if warning != "" && !slices.Contains(l.warnings, warning) {
		l.warnings = append(l.warnings, warning)
	}
}

// Warnings returns the call's warnings and the driver's.
func (l *Lease) Warnings() []string { return slices.Concat(l.warnings, l.Tree.Info().Warnings) }

// Prepare makes every edit visible to the build tool, and configures the tree
// if it needs that. The result is nil if it did not.
func (l *Lease) Prepare(ctx context.Context, need Need) (*Result, error) {
	if _, audited := l.Tree.(Auditor); !audited {
		warning, err := l.workspace.edits.RevealEdits(ctx, l.stamps())
		if err != nil {
			return nil, err
		}
		l.Warn(warning)
	}
	r, err := l.Tree.Prepare(ctx, need)
	l.RecordConfigure(r)
	if err == nil && (r == nil || r.Passed) {
		l.invalidate()
	}
	return r, err
}

// audited returns the tree as package freshness needs it. Read is nil unless the tree can tell its steps.
func (l *Lease) audited() freshness.Tree {
	info := l.Tree.Info()
	tree := freshness.Tree{Dir: info.Dir, StateDir: info.StateDir}
	if info.MultiConfig {
		tree.Configuration = info.Configuration
	}
	if auditor, ok := l.Tree.(Auditor); ok {
		tree.Read = auditor.Steps()
	}
	return tree
}

// invalidate removes the outputs that are out of date in a way that the build tool would miss.
func (l *Lease) invalidate() {
	tree := l.audited()
	if tree.Read == nil {
		return
	}
	outcome := l.workspace.records.Invalidate(tree)
	l.BypassCache = l.BypassCache || outcome.BypassCache
	for i, path := range outcome.Kept {
		outcome.Kept[i] = l.Display(path)
	}
	if len(outcome.Kept) > 0 {
		l.Warn("out of date, though the build tool cannot tell; remove and build again: " + bound.Few(outcome.Kept))
	}
}

// runBuild runs the build tool and records what it made. It reports whether the tool has to run once more.
func (l *Lease) runBuild(ctx context.Context, req Request) (r *Result, again bool, err error) {
	req.BypassCache = req.BypassCache || l.BypassCache
	tree := l.audited()
	started := tree.Now()
	r, err = l.Tree.Build(ctx, req)
	switch {
	case tree.Read == nil:
		l.stamps().MarkEnd()
	case err == nil && !r.Worked:
		l.workspace.records.RecordIdle(tree)
	default:
		again = l.workspace.records.Record(tree, started) && err == nil && r.Passed
	}
	return r, again, err
}

// RecordConfigure notes the result of configuring, which is nil if nothing ran.
// A failed tree becomes current too, so that the next call goes on with it. One
// that the system never began on was a mistake in the call.
func (l *Lease) RecordConfigure(r *Result) {
	if info := l.Tree.Info(); r != nil && info.Exists {
		l.workspace.makeCurrent(info)
		l.record(stepConfigure, outcomeOf(r))
	}
}

// Build prepares the tree, with the options if there are any, and builds.
func (l *Lease) Build(ctx context.Context, req Request, options map[string]string) (*Result, error) {
	setUp, err := l.Prepare(ctx, Need{Options: options, Targets: req.Targets})
	if err != nil {
		return nil, err
	}
	if setUp != nil && !setUp.Passed {
		l.record(stepBuild, outcomeOf(setUp))
		return setUp, nil
	}
	l.workspace.makeCurrent(l.Tree.Info())
	r, again, err := l.runBuild(ctx, req)
	// Each generated file can hide the change of one more.
	const mostRepeats = 3
	for n := 0; again && n < mostRepeats; n++ {
		l.invalidate()
		if r, again, err = l.runBuild(ctx, req); err == nil {
			r.Worked = true
		}
	}
	if err != nil {
		l.record(stepBuild, outcome{status: wire.StatusFailed})
		return nil, err
	}
	l.explain(ctx, r)
	if setUp != nil {
		r.Diagnostics = append(r.Diagnostics, setUp.Diagnostics...)
		r.Warnings += setUp.Warnings
		r.Notes, r.Configured = slices.Concat(setUp.Notes, r.Notes), true
	}
	l.record(stepBuild, outcomeOf(r))
	return r, nil
}

// EnsurePrepared is Prepare for a caller that cannot go on after a failure, which is compile_failed.
func (l *Lease) EnsurePrepared(ctx context.Context, need Need) error {
	return l.require(l.Prepare(ctx, need))
}

// EnsureBuilt brings targets, or with none the default ones, up to date. A failure is compile_failed.
func (l *Lease) EnsureBuilt(ctx context.Context, targets ...string) error {
	return l.require(l.Build(ctx, Request{Targets: targets}, nil))
}

// EnsureDescribed makes the tree's targets and compile commands match the
// project. It builds only if the system has no other way to learn them.
func (l *Lease) EnsureDescribed(ctx context.Context) error {
	if l.Tree.Info().DescribedByBuild {
		return l.EnsureBuilt(ctx)
	}
	return l.EnsurePrepared(ctx, Need{UpToDate: true})
}

// require turns a failed result into an error.
func (l *Lease) require(r *Result, err error) error {
	if err != nil || r == nil || r.Passed {
		return err
	}
	hint := fmt.Sprintf("fix the errors and call again; %s gives them with their notes", l.Tree.Info().System.BuildTool)
	return fault.New(errcode.CompileFailed, "%s", buildout.Summary(r.Diagnostics, limit.ErrorText/2)).
		WithHint("%s", strings.Join(append([]string{hint}, r.Notes...), "; "))
}

func (l *Lease) stamps() freshness.Stamps {
	info := l.Tree.Info()
	return freshness.Stamps{Tree: info.Dir, Folder: info.StateDir}
}
