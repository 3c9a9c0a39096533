package testrun

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/job"
)

// OfferBrief shortens long values, repeated stacks and a long list of failures, for the calls that do not raise
// max_bytes. It is for a tool whose result has the report's Failures and Truncated as they are.
func (r Report) OfferBrief(ctx context.Context) {
	// Saying what was left out takes about this many bytes.
	const noticeSize = 200
	whole, _ := bound.Marshal(r.Failures)
	omitted := map[string]int{}
	failures := withoutRepeatedStacks(r.Failures, omitted)
	if len(whole) >= limit.LongFailureList {
		failures = briefFailures(failures, omitted)
	}
	for i := range failures {
		if clipValues(&failures[i]) {
			omitted["failures.details"]++
		}
	}
	if brief, _ := bound.Marshal(failures); len(whole)-len(brief) < noticeSize {
		return
	}
	enough := min(limit.MaxBudget, (len(whole)/limit.DefaultBudget+2)*limit.DefaultBudget)
	truncated := wire.Truncation{Omitted: omitted,
		Hint: fmt.Sprintf("for all in full, call again with job_id %s and max_bytes %d", job.ID(ctx), enough)}
	if r.Truncated != nil {
		for what, count := range r.Truncated.Omitted {
			omitted[what] += count
		}
		truncated.Hint += "; " + r.Truncated.Hint
	}
	job.SetBrief(ctx, map[string]any{"failures": failures, "truncated": truncated})
}

// briefFailures keeps the first few failures whole, and those with a stack. Any other test keeps
// the place and the start of its first failure, and any other case its name.
func briefFailures(all []api.TestFailure, omitted map[string]int) (brief []api.TestFailure) {
	const messageSize = 60
	entryOf, named := map[string]int{}, map[[2]string]bool{}
	for n, f := range all {
		i, listed := entryOf[f.Test]
		isNewCase := f.Case != "" && !named[[2]string{f.Test, f.Case}]
		named[[2]string{f.Test, f.Case}] = true
		switch {
		case n < limit.FullFailures || len(f.Frames) > 0:
		case listed && len(f.AlsoIn) == 0:
			if omitted["failures"]++; isNewCase {
				brief[i].OtherCases = append(brief[i].OtherCases, f.Case)
			}
			continue
		default:
			message, _, _ := strings.Cut(f.Message, "\n")
			f = api.TestFailure{
				Test: f.Test, Case: f.Case, Kind: f.Kind, Message: bound.Start(message, messageSize), ExitCode: f.ExitCode,
				Location: wire.Location{Path: f.Path, Line: f.Line, External: f.External}, AlsoIn: f.AlsoIn,
			}
			omitted["failures.details"]++
		}
		if !listed {
			entryOf[f.Test] = len(brief)
		}
		brief = append(brief, f)
	}
	return brief
}

// withoutRepeatedStacks returns a copy in which only the first crash or hang at each line has a stack.
func withoutRepeatedStacks(all []api.TestFailure, omitted map[string]int) []api.TestFailure {
	all = slices.Clone(all)
	shown := map[sameness]bool{}
	for i := range all {
		f := &all[i]
		stopped := f.Kind == string(framework.Crash) || f.Kind == string(framework.Timeout)
		if !stopped || len(f.Frames) == 0 || f.Line == 0 {
			continue
		}
		key := samenessOf(*f)
		if shown[key] {
			f.Frames, f.Locals, f.OtherThreads, f.Text, f.Output = nil, nil, nil, "", ""
			omitted["failures.details"]++
		}
		shown[key] = true
	}
	return all
}

// clipValues cuts two long values down to the part where they first differ, in the message too.
// A message that is still long keeps its two ends.
func clipValues(f *api.TestFailure) (clipped bool) {
	before := len(f.Message) + len(f.Expected) + len(f.Actual)
	same := 0
	for same < min(len(f.Expected), len(f.Actual)) && f.Expected[same] == f.Actual[same] {
		same++
	}
	values := []*string{&f.Expected, &f.Actual}
	// One value can be the start of the other, so the longer is replaced first.
	if len(f.Actual) > len(f.Expected) {
		slices.Reverse(values)
	}
	for _, value := range values {
		if len(*value) > limit.FailureValue {
			part := bound.Start(from(*value, same-limit.FailureValue/2), limit.FailureValue)
			f.Message, *value = strings.Replace(f.Message, *value, part, 1), part
		}
	}
	if size := len(f.Message); size > limit.FailureMessage {
		end := strings.TrimPrefix(from(f.Message, size-limit.FailureMessage/3), "…")
		f.Message = bound.Start(f.Message, limit.FailureMessage*2/3) + end
	}
	return len(f.Message)+len(f.Expected)+len(f.Actual) != before
}

// from returns text from the character at an offset on, with "…" for what comes before.
func from(text string, offset int) string {
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	if offset <= 0 {
		return text
	}
	return "…" + text[offset:]
}
