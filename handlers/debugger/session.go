package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// The states of a session, as results name them.
const (
	noSession  = "stopped"
	running    = "running"
	paused     = "paused"
	terminated = "terminated"
	failed     = "failed"
)

// A session is one program under one adapter.
type session struct {
	fs       *workfs.FS
	ids      *atomic.Int64 // shared by all sessions, so that no id is used twice
	serial   int64
	plan     plan
	dialect  dialect
	process  *proc.Process
	client   *dap.Client
	terminal *terminal
	log      *transcript
	pid      atomic.Int64 // of the program, once the adapter has told it
	// hasExited is set by the adapter's event, before follow comes to that.
	hasExited atomic.Bool

	// turn is held through each exchange with the adapter, by a tool or by
	// follow, and guards the fields below it. Nobody waits for the program with it.
	turn         sync.Mutex
	breakpoints  breakpoints
	cause        cause // of the last stop
	thread       int64 // that stopped last
	step         *step // in progress
	pausing      bool
	chosenThread int64  // by the pause in progress
	reported     string // the state that the client knows of
	handles      map[string]handle
	sources      *sourceMap
	symbols      func() symbols
	notes        []string // warnings, each for one result
	notesGiven   int
	// hasChildren is set once the program is known to have started a process, or behind a stub may have.
	hasChildren, toldOfChildren bool

	// mu guards the fields below it, and is never held for long.
	mu        sync.Mutex
	outcome   api.DebugState // without its stop and output
	changed   chan struct{}  // closed and replaced when the outcome or the inbox changes
	inbox     []dap.Event
	console   string // the end of what the adapter has printed itself
	cleanedUp bool   // after the fixtures of its test
}

// startAdapter returns a session whose program has not been launched.
func (h *Handler) startAdapter(ctx context.Context, d dialect, adapter string, p plan) (s *session, err error) {
	s = &session{
		fs: h.opts.FS, ids: &h.ids, serial: h.ids.Add(1), plan: p, dialect: d, log: &transcript{scrub: h.opts.FS.Scrub},
		outcome: api.DebugState{State: running}, changed: make(chan struct{}), handles: map[string]handle{}, reported: running,
	}
	s.sources = newSourceMap(s.fs.Root(), p)
	s.symbols = sync.OnceValue(func() symbols { return readSymbols(p.Command) })
	s.terminal = openTerminal(s.log.write)
	s.process, err = h.opts.Runner.Start(context.WithoutCancel(ctx), proc.Command{
		Path: adapter, Args: d.commandLine(s.terminal.name, p.input),
		// Not the workspace, where the adapter's Python would look for modules.
		Dir: filepath.Dir(adapter),
		// GDB starts the program through SHELL, with quoting meant for sh.
		Env: []string{"DEBUGINFOD_URLS=", "SHELL=/bin/sh"},
	})
	if err != nil {
		s.terminal.close()
		return nil, err
	}
	s.client = dap.NewClient(s.process.Stdout, s.process.Stdin, s.receive)
	go func() {
		<-s.client.Closed()
		if !s.hasExited.Load() { // lldb-dap 18 may go with its program.
			s.fail("exited")
		}
	}()
	defer context.AfterFunc(ctx, s.kill)()
	if err = d.prepare(s); err == nil {
		return s, nil
	}
	if s.kill(); isRefusal(err) {
		err = fault.New(errcode.DebuggerFailed, "%s could not load the program: %.500s", d.id(), s.fs.Scrub(err.Error())).
			WithHint("check that the file is an executable for this system")
	}
	return nil, cmp.Or(ctx.Err(), err)
}

// noteOnce adds a warning to the next result, unless an earlier one had it. The caller has the turn.
func (s *session) noteOnce(warning string) {
	if !slices.Contains(s.notes, warning) {
		s.notes = append(s.notes, warning)
	}
}

// receive must not wait for the adapter, whose responses queue up behind it.
func (s *session) receive(e dap.Event) {
	switch e.Name {
	case "output":
		if s.terminal.name == "" && e.Category == "stdout" {
			s.log.write([]byte(e.Output))
		} else if e.Category == "console" {
			const kept = 2 << 10
			s.update(func() { s.console = s.console[max(0, len(s.console)-kept):] + e.Output })
		}
	case "process":
		s.pid.Store(e.SystemProcessID)
	case "initialized", "stopped", "exited", "breakpoint":
		if e.Name == "exited" {
			s.hasExited.Store(true)
		}
		s.update(func() { s.inbox = append(s.inbox, e) })
	}
}

func (s *session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await returns true once ready, which runs under mu, does; or false when ctx ends.
func (s *session) await(ctx context.Context, ready func() bool) bool {
	for {
		s.mu.Lock()
		done, changed := ready(), s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// awaitStop waits until the program no longer runs, or patience is spent.
func (s *session) awaitStop(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.await(ctx, func() bool { return s.outcome.State != running })
}

// cleanUpAtEnd calls cleanUp once the program has ended, however that comes about.
func (s *session) cleanUpAtEnd(cleanUp func()) {
	s.await(context.Background(), func() bool { return isOver(s.outcome.State) })
	cleanUp()
	s.update(func() { s.cleanedUp = true })
}

// awaitCleanUp waits only if the program has ended.
func (s *session) awaitCleanUp(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.await(ctx, func() bool { return s.cleanedUp || !isOver(s.outcome.State) })
}

func (s *session) current() api.DebugState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome
}

func isOver(state string) bool { return state == terminated || state == failed }

// enter records a new state and its event. A session that is over stays as it ended.
func (s *session) enter(outcome api.DebugState, e api.DebugEvent) {
	s.terminal.drain()
	s.update(func() {
		if !isOver(s.outcome.State) {
			s.outcome = outcome
			s.log.add(e)
		}
	})
}

// end returns once the adapter and the program are gone. It sends no
// disconnect, of which lldb-dap 19 dies with a core dump.
func (s *session) end(outcome api.DebugState, e api.DebugEvent) {
	s.enter(outcome, e)
	s.plan.stub.release(s)
	_, _ = s.process.Stop(0) // how the adapter ends says nothing about the program
	s.terminal.close()
}

func (s *session) kill() {
	s.end(api.DebugState{State: terminated}, api.DebugEvent{Kind: "exited", Description: "ended with its session"})
}

func (s *session) fail(how string) {
	failure := fmt.Sprintf("%s %s, and the program was ended", s.dialect.id(), how)
	s.end(api.DebugState{State: failed, Failure: failure}, api.DebugEvent{Kind: "failed", Description: failure})
}

// request makes one exchange. An error other than a dap.Refusal means that the session is over.
func (s *session) request(command string, arguments dap.Args) (dap.Body, error) {
	return s.collect(command, s.client.Send(command, arguments))
}

func (s *session) collect(command string, sent dap.Pending) (dap.Body, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit.DebugRequest)
	defer cancel()
	body, err := sent.Wait(ctx)
	switch {
	case err == nil || isRefusal(err):
		return body, err
	case errors.Is(err, dap.ErrClosed) && s.hasExited.Load():
		return body, dap.Refusal("the program has ended")
	case errors.Is(err, dap.ErrClosed):
		s.fail("exited")
	default:
		s.fail("gave no usable answer to " + command)
	}
	return body, s.require()
}

func isRefusal(err error) bool {
	var refusal dap.Refusal
	return errors.As(err, &refusal)
}

// require returns an error unless the session is in one of the states.
func (s *session) require(states ...string) error {
	now := s.current()
	for _, state := range states {
		if now.State == state {
			return nil
		}
	}
	switch now.State {
	case failed:
		return fault.New(errcode.DebuggerFailed, "%s", now.Failure)
	case running:
		return fault.New(errcode.DebuggerInvalidState, "the program is running").WithHint("debugger__pause interrupts it, and debugger__continue waits for it")
	}
	return fault.New(errcode.DebuggerInvalidState, "the program has ended").WithHint("debugger__launch starts it again")
}
