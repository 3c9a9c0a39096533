package debugger

import (
	"cmp"
	"context"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
)

// follow acts on the adapter's events until the session is over.
func (s *session) follow() {
	for {
		s.await(context.Background(), func() bool { return len(s.inbox) > 0 || isOver(s.outcome.State) })
		if isOver(s.current().State) {
			return
		}
		s.turn.Lock()
		s.handleEvents()
		s.turn.Unlock()
	}
}

func (s *session) takeEvents() (events []dap.Event) {
	s.update(func() { events, s.inbox = s.inbox, nil })
	return events
}

func countStops(events []dap.Event) (n int) {
	for _, e := range events {
		if e.Name == "stopped" {
			n++
		}
	}
	return n
}

func (s *session) handleEvents() {
	events := s.takeEvents()
	if seen := countStops(events); seen > 0 {
		// An event that came after the program was resumed would pass for a new stop.
		missing := s.dialect.stopEvents(s) - seen
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		s.await(ctx, func() bool { return countStops(s.inbox) >= missing })
		cancel()
		events = append(events, s.takeEvents()...)
	}
	var stops []dap.Event
	for _, e := range events {
		switch e.Name {
		case "breakpoint":
			s.breakpoints.update(e.Breakpoint)
		case "stopped":
			stops = append(stops, e)
		case "exited":
			s.exited(e.ExitCode)
			return
		}
	}
	// While paused, a stop is the echo of a call that an expression made.
	if len(stops) > 0 && s.current().State == running {
		s.stopped(stops)
	}
}

func (s *session) exited(code int) {
	s.lookForChildren()
	outcome := api.DebugState{State: terminated, Signal: s.dialect.exitSignal(s, code)}
	if outcome.Signal == "" {
		outcome.ExitCode = &code
	}
	s.end(outcome, api.DebugEvent{Kind: "exited", ExitCode: outcome.ExitCode, Description: outcome.Signal})
}

// stopped pauses the session, or resumes the program if only log messages,
// unmet conditions and signals that it handles stopped it.
func (s *session) stopped(events []dap.Event) {
	var why cause
	thread := events[0].ThreadID
	for _, e := range events {
		c := s.dialect.explain(s, e)
		if c.reason == "breakpoint" {
			c = s.judgeHit(e)
		} else if c.reason == "signal" {
			c = s.judgeSignal(c)
		} else if c.reason == "step" && s.step != nil && s.step.detour {
			c = cause{}
		}
		if why.reason == "" && c.reason != "" {
			why, thread = c, e.ThreadID
		}
		s.breakpoints.noteHit(c)
	}
	switch {
	case s.plan.core != "":
		why.reason = "core"
	case why.reason == "" && s.pausing:
		why.reason = "pause"
	case why.reason == "" && s.carryOn(thread):
		return
	case why.reason == "" && s.step != nil:
		why.reason, thread = "step", s.step.thread
	case why.reason == "":
		why.reason = "breakpoint"
	}
	if why.reason == "pause" {
		thread, s.chosenThread = cmp.Or(s.chosenThread, s.busiestThread(thread)), 0
	}
	if why.signal == "SIGABRT" {
		why = s.explainAbort(why)
	}
	s.cause, s.thread, s.step, s.pausing = why, thread, nil, false
	s.enter(api.DebugState{State: paused, Signal: why.signal}, api.DebugEvent{Kind: "stopped", Reason: why.reason, Description: why.description})
}

// A step remembers where it began, to be finished after a breakpoint that does not stop.
type step struct {
	command     string
	thread      int64
	depth, line int
	// detour is set while we step out of a call that such a breakpoint left us in.
	detour bool
}

// next returns the request that takes the step on from a position, or "" if it has arrived.
func (st *step) next(depth, line int) string {
	switch {
	case depth > st.depth && st.command != "stepIn", depth == st.depth && st.command == "stepOut":
		return "stepOut"
	case depth == st.depth && line == st.line:
		return st.command
	}
	return ""
}

// carryOn resumes the program as it was last asked to. It returns false if
// that was a step which has arrived, or if the adapter refuses.
func (s *session) carryOn(thread int64) bool {
	command := "continue"
	if st := s.step; st != nil {
		next := st.next(s.position(st.thread))
		if next == "" {
			return false
		}
		if !s.dialect.keepsSteps() {
			command, thread, st.detour = next, st.thread, next == "stepOut"
		}
	}
	_, err := s.request(command, dap.Args{"threadId": thread})
	return err == nil
}

// position returns the depth of a thread's stack and its line.
func (s *session) position(thread int64) (depth, line int) {
	frames, _ := s.frames(thread, 0, 0)
	if len(frames) == 0 {
		return 0, 0
	}
	return len(frames), frames[0].Line
}
