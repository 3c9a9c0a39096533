package testrun

import (
	"context"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/job"
)

// OfferBrief shortens a long list of failures for the calls that do not raise max_bytes.
// It is for a tool whose result has the report's Failures and Truncated as they are.
func (r Report) OfferBrief(ctx context.Context) {
	whole, _ := bound.Marshal(r.Failures)
	if len(whole) < limit.LongFailureList {
		return
	}
	failures, omitted := briefFailures(r.Failures)
	if len(omitted) == 0 {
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
func briefFailures(all []api.TestFailure) (brief []api.TestFailure, omitted map[string]int) {
	const messageSize = 60
	omitted = map[string]int{}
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
	return brief, omitted
}
