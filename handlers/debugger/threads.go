package debugger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A placedThread is one that has a frame in the workspace.
type placedThread struct {
	id int64
	api.OtherThread
	// rank is highest for a thread that runs the project's code, and lowest for
	// one that only waits for another to end.
	rank int
}

// placeThreads returns the threads that best explain a hang first, and counts
// those that it did not look at. It returns none if there is only one.
func (s *session) placeThreads() (placed []placedThread, unseen int) {
	body, _ := s.request("threads", nil)
	if real := s.plan.dump.Threads; real > 0 {
		body.Threads = body.Threads[:min(real, len(body.Threads))]
	}
	if len(body.Threads) < 2 {
		return nil, 0
	}
	locator := place.NewLocator(s.fs)
	for _, t := range body.Threads[:min(len(body.Threads), limit.DebugThreads)] {
		frames, _ := s.frames(t.ID, 0, limit.DebugFramesSearched)
		own := firstOwn(locator, frames)
		if own < 0 {
			continue
		}
		other := api.OtherThread{Function: functionName(frames[own]), Location: locate(locator, frames[own])}
		if own > 0 {
			other.Inside = calledName(frames[:own])
		}
		placed = append(placed, placedThread{t.ID, other, hangRank(frames[:own], other.Text)})
	}
	slices.SortStableFunc(placed, func(a, b placedThread) int { return b.rank - a.rank })
	return placed, max(0, len(body.Threads)-limit.DebugThreads)
}

// hangRank takes the library frames above a thread's first in the workspace,
// and that frame's source line, which has to tell where they have no names.
func hangRank(library []dap.Frame, line string) int {
	var names string
	for _, f := range library {
		if !isUnnamed(f) {
			names += f.Name + " "
		}
	}
	inside := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(cmp.Or(names, line), word) })
	}
	switch {
	case len(library) == 0:
		return 4
	case inside("join"):
		return 1
	case inside("wait", "sleep", "poll") && !inside("mutex"):
		return 2
	}
	return 3
}

// busiestThread picks the thread that best explains a hang.
func (s *session) busiestThread(fallback int64) int64 {
	if placed, _ := s.placeThreads(); len(placed) > 0 {
		return placed[0].id
	}
	return fallback
}

// otherThreads says where the threads that a stop does not show are, such as
// the other side of a deadlock. Those at one line are one entry.
func (s *session) otherThreads() (others []api.OtherThread, warnings []string) {
	placed, left := s.placeThreads()
	for _, t := range placed {
		same := slices.IndexFunc(others, func(o api.OtherThread) bool { return o.Path == t.Path && o.Line == t.Line })
		switch {
		case t.id == s.thread:
		case same >= 0:
			others[same].Count = max(others[same].Count, 1) + 1
		case len(others) == limit.DebugThreadPlaces:
			left++
		default:
			t.ThreadID = s.threadID(t.id)
			others = append(others, t.OtherThread)
		}
	}
	if left > 0 {
		warnings = []string{fmt.Sprintf("%d more threads are not shown; debugger__threads lists them", left)}
	}
	return others, warnings
}

// Threads implements debugger__threads.
func (h *Handler) Threads(context.Context, api.DebuggerThreadsInput) (out api.DebuggerThreadsOutput, err error) {
	err = h.during([]string{paused, running}, func(s *session) error {
		body, err := s.request("threads", nil)
		locator, isPaused := place.NewLocator(s.fs), s.current().State == paused
		for i, t := range body.Threads {
			thread := api.DebugThread{ThreadID: s.threadID(t.ID), Name: t.Name, IsCurrent: isPaused && t.ID == s.thread}
			if isPaused && i < limit.DebugThreads {
				if frames, err := s.frames(t.ID, 0, limit.DebugFramesSearched); err == nil {
					f := frames[max(0, firstOwn(locator, frames))]
					thread.Function, thread.Location = functionName(f), locate(locator, f)
				}
			}
			out.Threads = append(out.Threads, thread)
		}
		return err
	})
	return out, err
}
