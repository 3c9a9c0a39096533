package debugger

import (
	"context"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/progress"
)

// Launch implements debugger__launch. The session outlives the job.
func (h *Handler) Launch(ctx context.Context, in api.DebuggerLaunchInput) (out api.DebuggerLaunchOutput, err error) {
	p, err := h.plan(ctx, in)
	if err != nil {
		return out, err
	}
	end := func(previous *session) {
		if previous != nil && !isOver(previous.current().State) {
			previous.kill()
			p.warnings = append(p.warnings, "the previous session was ended")
		}
	}
	cleanUp := func() {}
	// The previous session's clean-up could undo this one's fixtures, and a debug server takes one debugger.
	if previous, err := h.active(); err == nil && (p.setUp != nil || p.stub != nil) {
		end(previous)
		previous.awaitCleanUp(ctx, limit.MaxWait)
	}
	if p.setUp != nil {
		if cleanUp, err = p.setUp(ctx); err != nil {
			return out, err
		}
	}
	progress.Report(ctx, "starting the debugger", 0, 0)
	s, err := h.start(ctx, in.Adapter, p)
	if err != nil {
		cleanUp()
		return out, err
	}
	go s.cleanUpAtEnd(cleanUp)
	h.mu.Lock()
	previous := h.session
	h.session = s
	h.mu.Unlock()
	end(previous)

	progress.Report(ctx, "running the program", 0, 0)
	s.awaitStop(ctx, launchPatience(ctx, in.WaitSeconds != nil))
	s.awaitCleanUp(ctx, limit.DebugWait)
	if ctx.Err() != nil {
		s.kill()
		return out, ctx.Err()
	}
	if s.current().State == failed {
		return out, s.require()
	}
	out.Status, out.DebugState, out.Breakpoints = wire.StatusPassed, s.report(), s.listBreakpoints()
	if p.stub != nil {
		p.warnings = append(s.plan.stub.warnings, p.warnings...)
	}
	out.Warnings = append(p.warnings, out.Warnings...)
	return out, nil
}

// launchPatience ends just before the caller's wait does, so that a program
// that merely runs on gives a result and not a running job.
func launchPatience(ctx context.Context, asked bool) time.Duration {
	const margin = 250 * time.Millisecond
	left := time.Until(job.AwaitedUntil(ctx)) - margin
	switch {
	case left < 0: // The caller has to wait again anyway.
		return time.Second
	case asked:
		return left
	}
	return min(left, limit.DebugWait)
}

// start returns a session whose program runs, or has already stopped.
func (h *Handler) start(ctx context.Context, adapter string, p plan) (*session, error) {
	d, program, err := h.chooseAdapter(ctx, adapter)
	if err == nil && p.stub != nil {
		d, program, err = h.fitAdapter(ctx, d, program, adapter != "", p.stub)
	}
	if err != nil {
		return nil, err
	}
	s, err := h.startAdapter(ctx, d, program.Path, p)
	if err != nil {
		return nil, err
	}
	if p.stub != nil && p.stub.guest != nil {
		if err := h.startGuest(ctx, s); err != nil {
			s.kill()
			return nil, err
		}
	}
	keep := context.AfterFunc(ctx, s.kill)
	if err = s.handshake(ctx); err == nil && p.stub != nil {
		err = s.resumeAttached(ctx)
	}
	if keep() && err == nil {
		go s.follow()
		return s, nil
	}
	s.kill()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isRefusal(err) && p.stub != nil && p.stub.guest == nil && !p.stub.retried:
		// A server may halt a running target for a new connection, and upset LLDB by announcing that.
		p.stub = &stub{address: p.stub.address, machine: p.stub.machine, retried: true}
		return h.start(ctx, adapter, p)
	case isRefusal(err) && p.stub != nil:
		return nil, p.stub.unreachable(d.id(), err)
	case strings.Contains(err.Error(), "personality") && !p.randomAddresses:
		// A container may forbid turning address randomization off.
		p.randomAddresses = true
		return h.start(ctx, adapter, p)
	case isRefusal(err):
		return nil, fault.New(errcode.DebuggerFailed, "%s could not start the program: %.500s", d.id(), err).
			WithHint("check that the file is an executable for this system, and that the system allows debugging (ptrace)")
	}
	return nil, err
}

// handshake suits adapters that answer launch before they say "initialized",
// and those that answer it only after configurationDone.
func (s *session) handshake(ctx context.Context) error {
	if _, err := s.request("initialize", dap.Args{
		"clientID": "forgemcp", "adapterID": string(s.dialect.id()), "pathFormat": "path",
		"linesStartAt1": true, "columnsStartAt1": true, "supportsVariableType": true, "supportsVariablePaging": true,
		// These keep lldb-dap from running ~/.lldbinit. Version 21 knows only the second.
		"sourceInitFile": false, "$__lldb_sourceInitFile": false,
	}); err != nil {
		return err
	}
	command := "launch"
	if s.plan.core != "" || s.plan.stub != nil {
		command = "attach"
	}
	if err := s.showGDBSysroot(); err != nil {
		return err
	}
	sent := s.client.Send(command, s.dialect.launchArguments(s.plan, s.terminal.name))
	ctx, cancel := context.WithTimeout(ctx, limit.DebugRequest)
	defer cancel()
	launched := make(chan error, 1)
	go func() {
		_, err := s.collect(command, sent)
		if launched <- err; err != nil {
			cancel() // "initialized" will not come
		}
	}()
	if !s.await(ctx, func() bool {
		return isOver(s.outcome.State) || slices.ContainsFunc(s.inbox, func(e dap.Event) bool { return e.Name == "initialized" })
	}) {
		if err := <-launched; err != nil {
			return err
		}
		return dap.Refusal("it never became ready")
	}
	if err := s.install(s.plan.breakpoints); err != nil {
		return err
	}
	if _, err := s.request("configurationDone", nil); err != nil && !isRefusal(err) {
		return err
	}
	return <-launched
}
