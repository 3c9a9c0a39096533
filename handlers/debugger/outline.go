package debugger

import (
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// stack returns the folded stack of the thread that stopped, down to its outer end. The caller has the turn.
func (s *session) stack() ([]entry, error) {
	locator, dump := place.NewLocator(s.fs), s.plan.dump
	if dump.Recursion == 0 || s.thread != s.firstThread() {
		frames, err := s.frames(s.thread, 0, limit.StackDepth)
		entries := fold(locator, frames)
		if len(frames) == limit.StackDepth {
			entries = append(entries, gap(0)) // How many more there are is not known.
		}
		return entries, err
	}
	inner, err := s.frames(s.thread, 0, limit.DebugFramesSearched)
	var outer []dap.Frame
	// The first frame of this thread is at a return address, and so may have the line after the call.
	if threads := s.listThreads(); len(threads) > 1 {
		outer, _ = s.frames(s.outerThread(threads), 1, limit.StackDepth)
	}
	return joinEnds(fold(locator, inner), fold(locator, outer), dump.Recursion), err
}

func (s *session) listThreads() []dap.Thread {
	body, _ := s.request("threads", nil)
	return body.Threads
}

func (s *session) firstThread() int64 {
	if threads := s.listThreads(); len(threads) > 0 {
		return threads[0].ID
	}
	return s.thread
}

// outerThread returns the thread that a dump has added at the outer end of a recursion.
// GDB may list threads that the dump does not have after those that it has.
func (s *session) outerThread(threads []dap.Thread) int64 {
	return threads[min(s.plan.dump.Threads, len(threads)-1)].ID
}

// outline describes a stop for an answer that outlives the session: it has no ids, and
// both ends of the stack. Its location and locals are those of entries[at], unless at is negative.
func (s *session) outline(entries []entry, at int) api.DebugStop {
	stop := api.DebugStop{
		Reason: s.cause.reason, Description: s.cause.description, Signal: s.cause.signal, Frames: bothEnds(entries),
	}
	if at < 0 {
		return stop
	}
	stop.Location = entries[at].Location
	frame := entries[at].frame
	if s.plan.dump.Overflow && entries[at].Repeats > 0 {
		frame = entries[at].second
	}
	locals, _ := s.locals(frame, &stop)
	for _, v := range locals {
		// A local that was never assigned may be the cause, if the line uses it.
		isIdle := v.Value == notInitialized || v.Value == notAssigned && len(cxxlex.Uses(stop.Text, v.Name)) == 0
		if v.VariablesID = ""; !generatedName.Get().MatchString(v.Name) && !isIdle {
			stop.Locals = append(stop.Locals, v)
		}
	}
	return stop
}

// generatedName matches the variables that a compiler or a framework's macro adds to a function.
var generatedName = lazy.Regexp(`^(?:__|_ck_|gtest_|DOCTEST_|doctest::|catchAssertionHandler)`)

// blamed returns the index of the first entry in the workspace, or for an overflow of the recursive call, or -1.
func blamed(entries []entry, overflow bool) int {
	isRecursive := func(e entry) bool { return e.own && e.Repeats >= limit.DebugFramesSearched }
	if i := slices.IndexFunc(entries, isRecursive); overflow && i >= 0 {
		return i
	}
	return slices.IndexFunc(entries, func(e entry) bool { return e.own })
}
