package verify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/affected"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// checkTests runs the tests that the change can reach.
func (r *run) checkTests(ctx context.Context) (outcome, error) {
	report, reach, err := r.runAffected(ctx)
	if errors := r.noteBuildErrors(err); errors > 0 {
		return failed("the build has %s", bound.Count(errors, "error")), nil
	}
	if fault.Is(err, errcode.CompileFailed) { // A Makefile may compile its tests only as it runs them.
		r.broken = true
		return failed("%s", fault.From(err).Message), nil
	}
	if err != nil {
		o, err := withoutTests(err, reach)
		if err == nil {
			r.untested = &o
		}
		return o, err
	}
	r.tested, r.out.Truncated = &report, report.Truncated
	r.addFailures(report.Failures)
	r.out.Findings = append(r.out.Findings, report.Findings...)
	r.warn(report.Warnings...)
	if report.Status != wire.StatusPassed {
		return failed("%s", tally(report.Summary, reach.LeftOut)), nil
	}
	return passed("%s", tally(report.Summary, reach.LeftOut)), nil
}

func (r *run) runAffected(ctx context.Context) (report testrun.Report, reach *api.AffectedTests, err error) {
	tree, err := r.takeTree(ctx)
	if err != nil {
		return report, nil, err
	}
	request := affected.Request{Since: r.change.since, Build: true}
	chosen, reach, err := affected.Choose(ctx, tree.Lease, tree.tests, request)
	if err == nil {
		started := time.Now()
		report, err = tree.tests.Run(ctx, chosen, testrun.Settings{Debugger: r.debuggerIn(tree.Workspace())})
		r.testsTook = time.Since(started)
	}
	return report, reach, err
}

// withoutTests is the outcome of a check whose test run ended with an error. reach may be nil.
func withoutTests(err error, reach *api.AffectedTests) (outcome, error) {
	if !fault.Is(err, errcode.NoTestsRan) {
		return outcome{}, err
	}
	why, _, _ := strings.Cut(fault.From(err).Message, "\n")
	if reach != nil && reach.LeftOut > 0 && strings.Contains(why, "no test is affected") {
		return needless("no test is affected"), nil
	}
	return notRun("%s", why), nil
}

func (r *run) addFailures(failures []api.TestFailure) {
	for _, failure := range failures {
		r.out.Failures = append(r.out.Failures, api.VerifyFailure{TestFailure: failure})
	}
}

// tally puts a run's counts into words, such as "1 failed, 4 passed".
func tally(s wire.TestSummary, unaffected int) string {
	var parts []string
	for _, part := range []struct {
		n     int
		state string
	}{
		{s.Failed, "failed"}, {s.Passed, "passed"}, {s.Skipped, "skipped"},
		{s.NotRun, "not run"}, {unaffected, "unaffected"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.state))
		}
	}
	return strings.Join(parts, ", ")
}
