package testrun

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
)

// addStacks gives the first few failures that need one their stack.
func (q *stackFinder) addStacks(ctx context.Context, report *Report) {
	// A crash or hang says nothing without its stack, so these come before the others.
	// Of many failures that have a line already, only the first is worth a run in the debugger.
	var urgent, others []int
	seen := map[sameness]bool{}
	for i, f := range q.kept {
		if f.hasSignal() || f.Kind == string(framework.Timeout) {
			urgent = append(urgent, i)
		} else if key := samenessOf(f.TestFailure); !seen[key] && (i == 0 || len(q.kept) <= limit.StackTests) {
			others, seen[key] = append(others, i), true
		}
	}
	done, hiddenLocals, shown := 0, 0, map[sameness]bool{}
	for _, i := range slices.Concat(urgent, others) {
		out := &report.Failures[i]
		if q.finder(i) == nil || ctx.Err() != nil {
			continue
		}
		if done++; done > limit.StackTests {
			if out.Kind != string(framework.Exit) {
				out.Output = lastLines(out.Output)
			}
			continue
		}
		if warning := q.addStack(ctx, i, out); warning != "" {
			report.Warnings = append(report.Warnings, out.Test+": "+warning)
		}
		omitted := shorten(out)
		if key := samenessOf(*out); !shown[key] {
			hiddenLocals, shown[key] = hiddenLocals+omitted, true
		}
	}
	if left := len(urgent) - limit.StackTests; left > 0 && done > 0 {
		report.omit("stacks", left, "run one test by its name for its stack")
	}
	if hiddenLocals > 0 {
		report.omit("locals", hiddenLocals, "debugger__launch with the test shows all")
	}
}

func (r *Report) omit(what string, count int, hint string) {
	if r.Truncated == nil {
		r.Truncated = &wire.Truncation{Omitted: map[string]int{}, Hint: hint}
	}
	r.Truncated.Omitted[what] = count
}

// sameness is equal for failures that have one cause, as far as an answer shows.
type sameness struct {
	kind, path string
	line       int
	details    string
}

func samenessOf(f api.TestFailure) sameness {
	key := sameness{f.Kind, f.Path, f.Line, fmt.Sprint(f.Message, "\n", f.Expected, "\n", f.Actual)}
	switch framework.Kind(f.Kind) {
	case framework.Exit:
		key.details += "\n" + f.Output
	case framework.Crash, framework.Timeout:
		if len(f.Frames) > 0 && f.Line > 0 || f.Kind == string(framework.Timeout) && f.Line == 0 {
			key.details = "" // The address or the time may differ.
		}
	}
	return key
}

// groupFailures gives one entry to three or more failures that are the same, and leaves out a stack that was shown.
func groupFailures(all []api.TestFailure) (grouped []api.TestFailure) {
	const many = 3
	sizes, firsts := map[sameness]int{}, map[sameness]int{}
	for _, f := range all {
		sizes[samenessOf(f)]++
	}
	for _, f := range all {
		key := samenessOf(f)
		i, repeated := firsts[key]
		switch {
		case !repeated:
			firsts[key] = len(grouped)
		case sizes[key] >= many:
			name := f.Test
			if name == grouped[i].Test {
				name = cmp.Or(f.Case, name)
			}
			grouped[i].AlsoIn = append(grouped[i].AlsoIn, name)
			continue
		case reflect.DeepEqual(f.Frames, grouped[i].Frames) && reflect.DeepEqual(f.Locals, grouped[i].Locals):
			f.Frames, f.Locals, f.OtherThreads = nil, nil, nil
		}
		grouped = append(grouped, f)
	}
	return grouped
}
