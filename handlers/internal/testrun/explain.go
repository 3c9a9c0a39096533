package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
)

// An Explanation is the cause of one test's failure.
type Explanation struct {
	Status wire.Status
	// TestFailure has no Kind if nothing went wrong.
	api.TestFailure
	OtherFailures int
	Findings      []api.SanitizerFinding
	Warnings      []string
}

// Explain runs the one test that was chosen by a name. A zero timeout means the default.
func (r *Runner) Explain(
	ctx context.Context, chosen Selection, name string, timeout time.Duration, d Debugger,
) (Explanation, error) {
	if _, err := chosen.One(name); err != nil {
		return Explanation{}, err
	}
	timeout = cmp.Or(timeout, min(r.lease.TestTimeout, limit.ExplainTimeout))
	settings := Settings{Timeout: timeout, Debugger: d, oneCause: true}
	report, err := r.run(ctx, chosen, settings, func(q *stackFinder, report *Report) {
		if len(q.kept) == 0 {
			return
		}
		// The assertion that ended the test matters more than those that it went on from.
		i := slices.IndexFunc(q.kept, func(f keptFailure) bool {
			return f.isFatal() && f.result.Test == q.kept[0].result.Test
		})
		if i < 0 || q.kept[0].Kind != string(framework.Assertion) {
			i = 0
		}
		if end := q.kept[i].result; end.Verdict == build.TimedOut && cmp.Or(end.Test.Timeout, timeout) >= timeout {
			report.Warnings = append(report.Warnings,
				fmt.Sprintf("if the test needs more than %v, raise timeout_seconds", timeout))
		}
		if q.finder(i) != nil {
			if warning := q.addStack(ctx, i, &report.Failures[i]); warning != "" {
				report.Warnings = append(report.Warnings, warning)
			}
		}
		report.Failures[0], report.Failures[i] = report.Failures[i], report.Failures[0]
	})
	return report.Cause(name), err
}

// Cause reduces the run of one test to its first failure.
func (r Report) Cause(test string) Explanation {
	out := Explanation{Status: r.Status, Findings: r.Findings, Warnings: r.Warnings}
	out.Test, out.Message = test, "the test passes now"
	if len(r.Failures) > 0 {
		out.TestFailure, out.OtherFailures = r.Failures[0], len(r.Failures)-1
	}
	// One of UBSan's checks may be what failed the test, and is all that there is to go by.
	if len(r.Findings) > 0 && (out.Kind == "" || out.Kind == string(framework.Exit)) {
		f := r.Findings[0]
		out.Kind, out.Message, out.Location = kindSanitizer, f.Message, cmp.Or(f.Location, out.Location)
	}
	return out
}
