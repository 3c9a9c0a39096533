// Package hook runs the user's commands around calls. The rules are read anew
// at each event, and a project's run only as a person trusted them.
package hook

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Options are what hooks stand on. All but the last are required.
type Options struct {
	Source Source
	// FS is the workspace that hooks run in, and name paths from. Folder is where
	// the calls run: FS, or a folder of it that was opened as a workspace.
	FS, Folder *workfs.FS
	Runner     *proc.Runner
	Catalog    tool.Catalog
	Secrets    *redact.Redactor
	// Scrub removes host paths from what a hook prints.
	Scrub func(string) string
	Log   *slog.Logger
	// WorkspaceID is what a call gives as workspace.
	WorkspaceID string
	// Worktree is zero unless the workspace is one. Source is then that of the
	// checkout that it was made from.
	Worktree Worktree
}

// Hooks implements tool.Hooks. It is safe for concurrent use.
type Hooks struct {
	opts Options
	// below leads from where hooks run to FS. It is "" unless that is a worktree of a subfolder.
	below  string
	open   sync.Once
	opened chan struct{}
	// opening holds the reports of WorkspaceOpen until a call takes them.
	opening record
}

// New runs nothing yet.
func New(options Options) *Hooks {
	h := &Hooks{opts: options, opened: make(chan struct{})}
	h.opts.Worktree, h.below = options.Worktree.upTo(options.Source.Project.Workspace)
	return h
}

// Open starts the WorkspaceOpen hooks, once. Calls wait for them.
func (h *Hooks) Open() {
	h.open.Do(func() {
		go func() {
			defer close(h.opened)
			// Closing the runner ends them.
			h.fire(context.Background(), &h.opening, payload{
				Event: WorkspaceOpen, Mode: h.mode(), SourceRoot: h.sourceRoot(),
				Branch: h.opts.Worktree.Branch, TargetBranch: h.opts.Worktree.TargetBranch,
			})
		}()
	})
}

// Around runs work unless a BeforeTool hook blocks it, then the hooks that
// follow, and adds their reports to its result or error.
func (h *Hooks) Around(ctx context.Context, name string, values args.Values, work func(context.Context) ([]byte, error)) ([]byte, error) {
	h.Open()
	select {
	case <-h.opened:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	call, p := &record{reports: h.opening.takeReports()}, h.describe(name, values)
	var result []byte
	err := h.fire(ctx, call, p.at(BeforeTool))
	if err == nil {
		watched := edit.Observe(context.WithValue(ctx, recordKey{}, call), call.noteChanges)
		result, err = work(edit.Guard(watched, h.beforeWrite(call, p)))
	}
	h.follow(ctx, call, p, errorType(result, err))

	reports := call.takeReports()
	switch {
	case len(reports) == 0:
		return result, err
	case err != nil:
		failure := *fault.From(err)
		for _, report := range reports {
			failure.Message += "\n" + prose(report)
		}
		return nil, &failure
	}
	return bound.Set(result, "hooks", reports), nil
}

// beforeWrite returns the guard of a call's edits. It runs the BeforeTool hooks
// again for the files that are about to be written and that they have not seen.
func (h *Hooks) beforeWrite(call *record, named payload) func(context.Context, []string) error {
	var mu sync.Mutex
	seen := map[string]bool{}
	for _, name := range named.Paths {
		seen[name] = true
	}
	return func(ctx context.Context, files []string) error {
		mu.Lock()
		defer mu.Unlock()
		p := payload{Event: BeforeTool, Tool: named.Tool, Phase: writePhase}
		for _, abs := range files {
			name, inside := h.opts.FS.Rel(abs)
			if !inside {
				name = filepath.ToSlash(abs)
			}
			if name = h.fromTop(name); !seen[name] {
				p.Paths = append(p.Paths, name)
			}
		}
		if len(p.Paths) == 0 {
			return nil
		}
		slices.Sort(p.Paths)
		if err := h.fire(ctx, call, p); err != nil {
			return err
		}
		for _, name := range p.Paths {
			seen[name] = true
		}
		return nil
	}
}

// follow runs the hooks after a call. They hear of one that was cancelled too,
// but cannot hold up its end for long.
func (h *Hooks) follow(callCtx context.Context, call *record, p payload, errorType string) {
	ctx, cancel := withGrace(callCtx)
	defer cancel()
	if p.ErrorType = errorType; errorType == "" {
		h.fire(ctx, call, p.at(AfterTool))
	} else {
		h.fire(ctx, call, p.at(AfterToolFailure))
	}
	if p.Paths = call.changedPaths(); len(p.Paths) > 0 {
		for i, rel := range p.Paths {
			p.Paths[i] = h.fromTop(h.named(rel))
		}
		h.fire(ctx, call, p.at(AfterFileChange))
	}
}

// withGrace returns a context that ends a little after the call's.
func withGrace(callCtx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(callCtx))
	stop := context.AfterFunc(callCtx, func() { time.AfterFunc(limit.HookGrace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// errorType is "" for a call that went well.
func errorType(result []byte, err error) string {
	if err != nil {
		return string(fault.From(err).Code)
	}
	if tool.Failed(result) {
		return string(wire.StatusFailed)
	}
	return ""
}

// record gathers what happens during one call.
type record struct {
	mu      sync.Mutex
	reports []wire.HookReport
	changed []string
}

type recordKey struct{}

func (r *record) add(report wire.HookReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A BeforeTool hook that runs again before a write need not say the same twice.
	if report.Event != string(BeforeTool) || !slices.Contains(r.reports, report) {
		r.reports = append(r.reports, report)
	}
}

func (r *record) takeReports() (reports []wire.HookReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reports, r.reports = r.reports, nil
	return reports
}

func (r *record) noteChanges(changes []wire.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range changes {
		r.changed = append(r.changed, c.Path)
	}
}

func (r *record) changedPaths() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.changed)))
}
