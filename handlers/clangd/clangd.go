// Package clangd answers questions about C and C++ code, and refactors it.
// Package session keeps clangd and the index in step with the files, and package nav finds symbols and their uses.
package clangd

import (
	"context"
	"fmt"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Options are what the toolset stands on.
type Options = session.Options

// Handler serves the clangd toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	opts    Options
	session *session.Session
	offers  handles[offer]
	items   handles[heldItem]
}

// New returns a handler. It reads and starts nothing.
func New(opts Options) *Handler { return &Handler{opts: opts, session: session.New(opts)} }

// at runs a query about a target.
func (h *Handler) at(ctx context.Context, target api.ClangdTarget, ask func(*session.Query, *nav.Navigator, nav.Target) error) error {
	return h.about(ctx, target, func(q *session.Query) error {
		found, err := q.Resolve(ctx, target)
		if err != nil {
			return err
		}
		n, err := q.Navigator(ctx)
		if err != nil {
			return err
		}
		return ask(q, n, found)
	})
}

func (h *Handler) about(ctx context.Context, target api.ClangdTarget, ask func(*session.Query) error) error {
	if err := session.CheckTarget(target); err != nil {
		return err
	}
	if _, err := h.opts.FS.Resolve(target.Path); err != nil {
		return err
	}
	return h.session.Run(ctx, session.Need{WaitSeconds: target.WaitSeconds}, ask)
}

// in runs a query about a file.
func (h *Handler) in(ctx context.Context, path string, need session.Need, ask func(*session.Query, *session.Document) error) error {
	if _, err := h.opts.FS.Resolve(path); err != nil {
		return err
	}
	return h.session.Run(ctx, need, func(q *session.Query) error {
		doc, err := q.Open(ctx, path)
		if err != nil {
			return err
		}
		return ask(q, doc)
	})
}

// Status serves clangd__status.
func (h *Handler) Status(ctx context.Context, _ api.ClangdStatusInput) (api.ClangdStatusOutput, error) {
	return api.ClangdStatusOutput{ClangdState: h.state(ctx)}, nil
}

func (h *Handler) state(ctx context.Context) api.ClangdState {
	status := h.session.Status()
	out := api.ClangdState{State: status.State, Error: status.Error, Note: status.Caveat, Index: describeIndex(status)}
	if status.DatabaseDir != "" {
		out.CompileCommandsDir, _ = h.opts.FS.Name(status.DatabaseDir)
	}
	program, err := h.opts.Tools.Find(ctx, toolchain.Clangd)
	if out.Available, out.Version = err == nil, program.Version; err != nil {
		out.Error = fault.From(err).Message + "; " + fault.From(err).Hint
	}
	return out
}

func describeIndex(status session.Status) string {
	switch {
	case status.State != "running":
		return ""
	case status.IndexReady:
		return "ready"
	}
	return fmt.Sprintf("%d of %d files", status.Indexed, status.Total)
}

// Start serves clangd__start.
func (h *Handler) Start(ctx context.Context, in api.ClangdStartInput) (out api.ClangdStartOutput, err error) {
	var dir string
	if in.CompileCommandsDir != "" {
		rel, err := h.opts.FS.Resolve(in.CompileCommandsDir)
		if err != nil {
			return out, err
		}
		dir = h.opts.FS.Abs(rel)
	}
	if err := h.session.Start(ctx, dir); err != nil {
		return out, err
	}
	return api.ClangdStartOutput{ClangdState: h.state(ctx)}, nil
}

// Stop serves clangd__stop.
func (h *Handler) Stop(ctx context.Context, _ api.ClangdStopInput) (api.ClangdStopOutput, error) {
	stopped, err := h.session.Stop(ctx)
	return api.ClangdStopOutput{Stopped: stopped}, err
}

// Component describes the session for project__status. It starts nothing.
func (h *Handler) Component() api.Component {
	status := h.session.Status()
	c := api.Component{ID: "clangd", State: status.State}
	if index := describeIndex(status); index != "" {
		c.Summary = "index: " + index
	}
	if warning := status.Error + status.Caveat; warning != "" {
		c.Warnings = []string{warning}
	}
	return c
}
