// Package debugger implements the tools that run a program under lldb-dap or GDB.
//
// A client's text never reaches a debugger as a command. Package expr parses
// every expression, and the session itself judges conditions and fills in log messages.
package debugger

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Options are what the handler works with.
type Options struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	Builds *build.Workspace
	// Workspace is the root as the operator spelled it, perhaps through a link.
	Workspace string
	// NamedLLDB and NamedGDB say which adapters the operator gave a path for.
	NamedLLDB, NamedGDB bool
	// AllowCalls lets expressions call functions and assign.
	AllowCalls bool
	// Server is the host and port of the operator's debug server, or "".
	Server string
	// Secrets are kept out of registers and memory, where a result's redaction would not find them.
	Secrets *redact.Redactor
	// Wait is the longest that a call may wait unless it asks for more.
	Wait time.Duration
}

// Handler implements api.DebuggerHandler. It has at most one session, whose
// processes end with the runner.
type Handler struct {
	opts Options
	ids  atomic.Int64

	mu      sync.Mutex
	session *session
}

// New returns the debugger toolset's handler.
func New(options Options) *Handler { return &Handler{opts: options} }

// active returns the session, which may be over.
func (h *Handler) active() (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.session == nil {
		return nil, fault.New(errcode.DebuggerInvalidState, "there is no debug session").
			WithHint("debugger__launch starts one, and takes initial_breakpoints")
	}
	return h.session, nil
}

// inspect runs look with the turn of a paused session.
func (h *Handler) inspect(look func(*session) error) error {
	return h.during([]string{paused}, look)
}

func (h *Handler) during(states []string, act func(*session) error) error {
	s, err := h.active()
	if err != nil {
		return err
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := s.require(states...); err != nil {
		return err
	}
	return s.coded(errcode.EvaluationFailed, act(s))
}

// coded gives a code to an error that has none, such as an adapter's refusal.
func (s *session) coded(code errcode.Code, err error) error {
	if _, has := err.(*fault.Error); has || err == nil {
		return err
	}
	return fault.New(code, "%.500s", err)
}

// Status implements debugger__status.
func (h *Handler) Status(context.Context, api.DebuggerStatusInput) (out api.DebuggerStatusOutput, _ error) {
	s, err := h.active()
	if err != nil {
		out.State = noSession
		return out, nil
	}
	out.DebugState, out.Breakpoints = s.report(), s.listBreakpoints()
	out.BackendID, out.Program = string(s.dialect.id()), s.programName()
	return out, nil
}

// Stop implements debugger__stop. It does not wait for a request in progress.
func (h *Handler) Stop(ctx context.Context, _ api.DebuggerStopInput) (api.DebuggerStopOutput, error) {
	s, err := h.active()
	if err != nil {
		return api.DebuggerStopOutput{DebugState: api.DebugState{State: noSession}}, nil
	}
	s.kill()
	s.awaitCleanUp(ctx, limit.DebugWait)
	return api.DebuggerStopOutput{DebugState: s.report()}, nil
}

// Events implements debugger__events.
func (h *Handler) Events(_ context.Context, in api.DebuggerEventsInput) (api.DebuggerEventsOutput, error) {
	s, err := h.active()
	if err != nil {
		return api.DebuggerEventsOutput{}, nil
	}
	return s.log.page(in.AfterSequence, in.Limit), nil
}

// Component describes the session for project__status.
func (h *Handler) Component() api.Component {
	c := api.Component{ID: "debugger", State: noSession}
	if s, err := h.active(); err == nil {
		now := s.current()
		c.State, c.Summary = now.State, s.programName()+" under "+string(s.dialect.id())
		if now.Failure != "" {
			c.Warnings = []string{now.Failure}
		}
	}
	return c
}

func (s *session) programName() string { return place.NewLocator(s.fs).At(s.plan.Path, 0, 0).Path }
