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
	// OnResult, if set, is given each result that EnsurePrepared and EnsureBuilt reduce to an error or none.
	OnResult func(*Result)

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
	take := w.locks.Take
	if tree.Info().Variant {
		take = w.own.Take
	}
	release, err := take(ctx, tree.Info().Dir)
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

// Prepare configures the tree if it needs that, and makes every edit visible to
// the build tool. The result is nil if the tree was not configured.
func (l *Lease) Prepare(ctx context.Context, need Need) (*Result, error) {
	r, err := l.Tree.Prepare(ctx, need)
	l.noteLeftOut(r)
	l.RecordConfigure(r)
	if err == nil && (r == nil || r.Passed) {
		l.invalidate()
	}
	return r, err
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
	if err := l.checkOutputsInside(); err != nil {
		return nil, err
	}
	l.workspace.makeCurrent(l.Tree.Info())
	r, err := l.runBuild(ctx, req)
	if err != nil {
		l.record(stepBuild, outcome{status: wire.StatusFailed})
		return nil, err
	}
	if !r.Passed {
		l.Explain(ctx, l.Tree, &r.Report)
		l.noteLeftOut(r)
	}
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
	return l.EnsureBuiltWith(ctx, Request{Targets: targets})
}

// EnsureBuiltWith is EnsureBuilt for a whole request.
func (l *Lease) EnsureBuiltWith(ctx context.Context, req Request) error {
	return l.require(l.Build(ctx, req, nil))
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
	if err == nil && r != nil && l.OnResult != nil {
		l.OnResult(r)
	}
	if err != nil || r == nil || r.Passed {
		return err
	}
	hint := fmt.Sprintf("fix the errors and call again; %s gives them with their notes", l.Tree.Info().System.BuildTool)
	return fault.New(errcode.CompileFailed, "%s", buildout.Summary(r.Diagnostics, limit.ErrorText/2)).
		WithHint("%s", strings.Join(append([]string{hint}, r.Notes...), "; "))
}
