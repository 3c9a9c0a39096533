package debugger

import (
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// An entry is a line of a folded stack.
type entry struct {
	api.DebugFrame
	// frame is the innermost that it stands for.
	frame dap.Frame
	// second is the next of a recursion. After an overflow, the innermost may have no memory.
	second dap.Frame
	own    bool
}

func (e entry) isSameCall(other entry) bool {
	return e.Function == other.Function && e.Path == other.Path && e.Line == other.Line && e.Folded == other.Folded
}

// depth is the number of frames that the entry stands for.
func (e entry) depth() int { return max(e.Folded, 1) * max(e.Repeats, 1) }

// fold gives one entry to each run of library frames, and to each call of a recursion. It ends at main.
// A test framework in the workspace counts as a library where it only called the project's code.
func fold(locator *place.Locator, frames []dap.Frame) []entry {
	var entries []entry
	anyOwn, calledOwn := firstOwn(locator, frames) >= 0, false
	for i, f := range frames {
		var e entry
		e.Function, e.Location = functionName(f), locate(locator, f)
		isFramework := framework.OwnsFunction(e.Function)
		e.frame, e.own = f, isOwn(e.Location) && !(calledOwn && isFramework)
		calledOwn = calledOwn || e.own && !isFramework
		if n := len(entries); n > 0 && anyOwn && !e.own && !entries[n-1].own {
			run := frames[i-max(entries[n-1].Folded, 1) : i+1]
			entries[n-1].Frame = wire.Frame{Function: calledName(run), Folded: len(run)}
		} else {
			entries = append(entries, e)
		}
		if e.Function == "main" {
			break
		}
	}
	return foldRecursion(entries)
}

// foldRecursion keeps the first round of each cycle of calls, and counts the others.
func foldRecursion(entries []entry) (folded []entry) {
	const longestCycle = 16
	for len(entries) > 0 {
		period, length := 1, 1
		for p := 1; p <= longestCycle && 2*p <= len(entries); p++ {
			n := p
			for n < len(entries) && entries[n].isSameCall(entries[n-p]) {
				n++
			}
			if n >= 2*p && n > length {
				period, length = p, n
			}
		}
		for i, e := range entries[:period] {
			if rounds := (length - i + period - 1) / period; rounds > 1 {
				e.Repeats, e.second = rounds, entries[i+period].frame
			}
			folded = append(folded, e)
		}
		entries = entries[length:]
	}
	return folded
}

// joinEnds makes one stack of the two ends of a recursion that is too deep to read. One call is on it so many times.
func joinEnds(inner, outer []entry, calls int) []entry {
	last := len(inner) - 1
	for last >= 0 && inner[last].Repeats == 0 {
		last--
	}
	if last < 0 || last < len(inner)-2 { // The part that was read may end within a run of library frames.
		return slices.Concat(inner, []entry{gap(calls)}, outer)
	}
	inner = slices.Clone(inner[:last+1])
	for i, rounds := last, inner[last].Repeats; i >= 0 && inner[i].Repeats >= rounds; i-- {
		inner[i].Repeats = calls
	}
	for len(outer) > 0 && (!outer[0].own || slices.ContainsFunc(inner, outer[0].isSameCall)) {
		outer = outer[1:]
	}
	return append(inner, outer...)
}

func gap(frames int) entry {
	return entry{DebugFrame: api.DebugFrame{Frame: wire.Frame{Function: "…", Folded: frames}}}
}

// bothEnds cuts the middle out of a long stack. The outer end has the test's own frame, and what called that.
func bothEnds(entries []entry) (frames []api.DebugFrame) {
	if len(entries) > limit.DebugStopFrames {
		outer := len(entries) - 1
		for own := 0; outer > len(entries)-4; outer-- {
			if entries[outer].own && entries[outer].Function != "main" {
				if own++; own == 2 {
					break
				}
			}
		}
		inner, cut := limit.DebugStopFrames-1-(len(entries)-outer), 0
		for _, e := range entries[inner:outer] {
			cut += e.depth()
		}
		entries = slices.Concat(entries[:inner], []entry{gap(cut)}, entries[outer:])
	}
	for _, e := range entries {
		frames = append(frames, e.DebugFrame)
	}
	return frames
}
