package cpu

import (
	"cmp"
	"maps"
	"slices"
)

// A FunctionCost is what was spent in a function. Self includes the library code that it calls.
type FunctionCost struct {
	Function
	Self, Total int64
	// Hottest is its costliest line.
	Hottest Frame
}

// A LineCost is what was spent on a line of the workspace, with the library code that it calls.
type LineCost struct {
	File string
	Line int
	Self int64
	// Library is the costliest library function that it calls, and InLibrary that one's part of Self.
	Library   string
	InLibrary int64
}

// charged returns the index of the frame that a stack's weight is charged to:
// the innermost of the workspace, or the innermost of all if it has none.
func (s Stack) charged() int {
	return max(0, slices.IndexFunc(s.Frames, func(f *Frame) bool { return f.Function.Own }))
}

// Functions returns the workspace's functions, and those of libraries that
// ran with none of the workspace's on the stack. The greatest Self is first.
func (p Profile) Functions() []FunctionCost {
	type tally struct {
		FunctionCost
		selfAt, totalAt map[Frame]int64
		lastStack       int
	}
	tallies := map[Function]*tally{}
	for number, s := range p.Stacks {
		charged := s.charged()
		for i, frame := range s.Frames {
			if i != charged && !frame.Function.Own {
				continue
			}
			t := tallies[frame.Function]
			if t == nil {
				t = &tally{selfAt: map[Frame]int64{}, totalAt: map[Frame]int64{}, lastStack: -1}
				t.Function, tallies[frame.Function] = frame.Function, t
			}
			if i == charged {
				t.Self += s.Weight
				t.selfAt[*frame] += s.Weight
			}
			// A recursive function counts once.
			if t.lastStack != number {
				t.lastStack = number
				t.Total += s.Weight
				t.totalAt[*frame] += s.Weight
			}
		}
	}
	var costs []FunctionCost
	for _, t := range tallies {
		lines := t.selfAt
		if t.Self*10 < t.Total {
			lines = t.totalAt // It matters as a caller.
		}
		t.Hottest = heaviest(lines, func(a, b Frame) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
		costs = append(costs, t.FunctionCost)
	}
	slices.SortFunc(costs, func(a, b FunctionCost) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return costs
}

// Lines returns the workspace's lines, the costliest first.
func (p Profile) Lines() []LineCost {
	type place struct {
		file string
		line int
	}
	// The empty name stands for the line's own code.
	callees := map[place]map[string]int64{}
	for _, s := range p.Stacks {
		i := s.charged()
		if !s.Frames[i].Function.Own || s.Frames[i].Line == 0 {
			continue
		}
		at, callee := place{s.Frames[i].File, s.Frames[i].Line}, ""
		if i > 0 {
			callee = s.Frames[i-1].Function.Name
		}
		if callees[at] == nil {
			callees[at] = map[string]int64{}
		}
		callees[at][callee] += s.Weight
	}
	var costs []LineCost
	for at, weights := range callees {
		cost := LineCost{File: at.file, Line: at.line}
		for _, weight := range weights {
			cost.Self += weight
		}
		delete(weights, "")
		cost.Library = heaviest(weights, cmp.Compare)
		cost.InLibrary = weights[cost.Library]
		costs = append(costs, cost)
	}
	slices.SortFunc(costs, func(a, b LineCost) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return costs
}

// heaviest returns the key with the greatest weight, the first in order of those that tie, or zero.
func heaviest[K comparable](weights map[K]int64, order func(a, b K) int) (key K) {
	if len(weights) == 0 {
		return key
	}
	return slices.MinFunc(slices.Collect(maps.Keys(weights)), func(a, b K) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), order(a, b))
	})
}
