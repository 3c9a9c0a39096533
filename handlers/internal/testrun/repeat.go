package testrun

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/job"
)

// A testID tells a test from the others, even in a list that was read again.
type testID struct {
	number int
	name   string
}

func idOf(test *build.Test) testID { return testID{test.Number, test.Name} }

// A caseID is what has a rate of failure: a case, or a test that failed outside any.
type caseID struct {
	test           testID
	name, caseName string
}

func caseOf(f keptFailure) caseID { return caseID{idOf(f.result.Test), f.Test, f.Case} }

func (id caseID) isCase() bool { return id.caseName != "" || id.name != id.test.name }

func plus(a, b wire.TestSummary) wire.TestSummary {
	return wire.TestSummary{
		Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped,
		Disabled: a.Disabled + b.Disabled, NotRun: a.NotRun + b.NotRun,
	}
}

// A series is the runs of one selection, taken together.
type series struct {
	runs int
	// worst has each test's counts in its worst run, and ran how often it passed or failed.
	worst map[testID]wire.TestSummary
	ran   map[testID]int
	// cutShort has the runs in which a test's program ended before its last case.
	cutShort map[testID][]cutRun
	// rates has all that failed, listed in the order of the first failures. A failure to start counts as none.
	rates  map[caseID]*api.FlakyTest
	listed []caseID
	// firsts are the runs in which something failed for the first time.
	firsts []firstRun
	// report gathers what the runs have to say besides their counts and failures.
	report Report
	// nothingRan is the error of a run in which no test passed or failed.
	nothingRan error
}

// A cutRun is what is known of the cases in a run that a crash or a time-out ended.
type cutRun struct {
	report framework.Report
	failed map[caseID]bool
}

// A firstRun is kept until the series is over, since the search for a stack runs a test again, which may affect others.
type firstRun struct {
	*stackFinder
	seed     int
	failures []api.TestFailure
	isNew    map[caseID]bool
}

func newSeries() *series {
	return &series{
		worst: map[testID]wire.TestSummary{}, ran: map[testID]int{}, cutShort: map[testID][]cutRun{},
		rates: map[caseID]*api.FlakyTest{},
	}
}

func (s *series) close() {
	for _, first := range s.firsts {
		first.close()
	}
}

// repeat is Run for tests that are repeated or shuffled. No run starts after the time limit.
func (r *Runner) repeat(ctx context.Context, chosen Selection, settings Settings) (Report, error) {
	s, wanted, seed := newSeries(), max(settings.Repeat, 1), settings.Seed
	if settings.Shuffle && seed == 0 {
		seed = 1 + rand.IntN(limit.LargestSeed)
	}
	defer func() { s.close(); r.order = nil }()
	timeout := cmp.Or(settings.Timeout, max(r.lease.TestTimeout, settings.TestTimeout))
	err := r.withFreshHelpers(ctx, chosen, func(runCtx context.Context, chosen Selection) error {
		s.close()
		if s, r.order = newSeries(), nil; seed != 0 {
			r.order = r.newOrder(ctx, chosen)
		}
		for start := time.Now(); s.runs < wanted && (s.runs == 0 || time.Since(start) < timeout); {
			if err := r.addRun(ctx, runCtx, s, chosen, settings, seed); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	report := s.finish()
	if report.Summary.Passed+report.Summary.Failed == 0 {
		return report, s.nothingRan
	}
	r.addFirstFailures(ctx, s, &report)
	if report.Seed = cmp.Or(report.Seed, seed); wanted > 1 {
		report.Runs = s.runs
	}
	if s.runs < wanted {
		report.Warnings = append(report.Warnings,
			fmt.Sprintf("only %d of %d runs started within %v; raise timeout_seconds", s.runs, wanted, timeout))
	}
	report.Warnings = unique(slices.Concat(r.lease.Warnings(), report.Warnings))
	return report, ctx.Err()
}

// addRun runs the tests once more. Each run's seed follows that of the one before.
func (r *Runner) addRun(ctx, runCtx context.Context, s *series, chosen Selection, settings Settings, first int) error {
	seed := 0
	if r.order != nil {
		seed = (first-1+s.runs)%limit.LargestSeed + 1
		r.order.seed = seed
		fmt.Fprintf(job.Log(ctx), "Run %d, with seed %d\n", s.runs+1, seed)
	} else {
		fmt.Fprintf(job.Log(ctx), "Run %d\n", s.runs+1)
	}
	q, flaky, runs := r.newStackFinder(settings), s.flaky(), s.runs
	defer job.Offer(ctx, func(ctx context.Context) map[string]any {
		members := q.monitor.soFar(ctx)
		if len(flaky) > 0 {
			members["flaky"], members["runs"] = flaky[:min(len(flaky), limit.RunningTests)], runs
		}
		return members
	})()
	counts, err := r.runOnce(ctx, runCtx, q, chosen, settings)
	if err != nil {
		q.close()
		return err
	}
	report, err := counts.report(job.ID(ctx))
	s.nothingRan = cmp.Or(err, s.nothingRan)
	q.kept, q.locator = counts.kept(), counts.locator
	s.addCounts(counts.byTest)
	s.addNotes(report, seed)
	if isNew := s.addFailures(q.kept, seed); len(isNew) > 0 {
		s.firsts = append(s.firsts, firstRun{q, seed, report.Failures, isNew})
	} else {
		q.close()
	}
	return nil
}

func (s *series) addCounts(byTest map[testID]wire.TestSummary) {
	s.runs++
	for test, c := range byTest {
		old, known := s.worst[test]
		if !known || cmp.Or(c.Failed-old.Failed, c.NotRun-old.NotRun, c.Passed-old.Passed) > 0 {
			s.worst[test] = c
		}
		s.ran[test] += min(c.Passed+c.Failed, 1)
	}
}

func (s *series) addNotes(run Report, seed int) {
	all := &s.report
	if run.Status == wire.StatusFailed {
		all.Status, all.Seed = wire.StatusFailed, cmp.Or(all.Seed, seed)
	}
	all.Warnings, all.Truncated = unique(append(all.Warnings, run.Warnings...)), cmp.Or(all.Truncated, run.Truncated)
	all.SanitizerFailure = cmp.Or(all.SanitizerFailure, run.SanitizerFailure)
	earlier := all.Findings
	for _, f := range run.Findings {
		if !slices.ContainsFunc(earlier, func(old api.SanitizerFinding) bool {
			return old.Category == f.Category && old.Location == f.Location
		}) {
			all.Findings = append(all.Findings, f)
		}
	}
}

// addFailures counts a run's failures, and returns what had not failed before.
func (s *series) addFailures(failures []keptFailure, seed int) (isNew map[caseID]bool) {
	isNew, counted := map[caseID]bool{}, map[caseID]bool{}
	cut := map[testID]framework.Report{}
	for _, f := range failures {
		id, started := caseOf(f), f.result.Verdict != build.NotRun
		rate := s.rates[id]
		if rate == nil {
			rate, isNew[id] = &api.FlakyTest{Test: f.Test, Case: f.Case}, true
			s.rates[id], s.listed = rate, append(s.listed, id)
		}
		if started && !counted[id] {
			isNew[id] = rate.Failed == 0
			rate.Failed, rate.Seed, counted[id] = rate.Failed+1, cmp.Or(rate.Seed, seed), true
		}
		if !isNew[id] {
			delete(isNew, id)
		}
		if end := f.result; end.Verdict == build.Crashed || end.Verdict == build.TimedOut || end.Report.EndedEarly() {
			cut[id.test] = end.Report
		}
	}
	for test, report := range cut {
		s.cutShort[test] = append(s.cutShort[test], cutRun{report, counted})
	}
	return isNew
}

// runsOf leaves out the runs that may have ended before a case had its turn.
func (s *series) runsOf(id caseID) int {
	runs := s.ran[id.test]
	for _, run := range s.cutShort[id.test] {
		if id.isCase() && !run.failed[id] && !run.report.SawPass(cmp.Or(id.caseName, id.name)) {
			runs--
		}
	}
	return runs
}

// flaky returns what has failed in some runs and not in others, the most frequent first.
func (s *series) flaky() (flaky []api.FlakyTest) {
	for _, id := range s.listed {
		rate := *s.rates[id]
		if rate.Runs = s.runsOf(id); rate.Failed > 0 && rate.Failed < rate.Runs {
			flaky = append(flaky, rate)
		}
	}
	slices.SortStableFunc(flaky, func(a, b api.FlakyTest) int { return b.Failed*a.Runs - a.Failed*b.Runs })
	return flaky
}

// finish returns the report without its failures. What failed in any run counts as failed, once.
func (s *series) finish() Report {
	report, failedCases := s.report, map[testID]int{}
	var always []string
	for _, id := range s.listed {
		failed := s.rates[id].Failed
		if failed > 0 && id.isCase() {
			failedCases[id.test]++
		}
		if failed > 1 && failed == s.runsOf(id) {
			always = append(always, cmp.Or(id.caseName, id.name))
		}
	}
	for test, c := range s.worst {
		// Where cases are counted, different ones may have failed in different runs.
		more := min(max(failedCases[test]-c.Failed, 0), c.Passed)
		c.Passed, c.Failed = c.Passed-more, c.Failed+more
		report.Summary = plus(report.Summary, c)
	}
	if report.Flaky = s.flaky(); len(always) > 0 {
		report.Warnings = append(report.Warnings, "failed every time: "+bound.Few(always))
	}
	if report.Status = cmp.Or(report.Status, wire.StatusPassed); report.Summary.Failed+report.Summary.NotRun > 0 {
		report.Status = wire.StatusFailed
	}
	return report
}

// addFirstFailures gives the report the first failure of each test and case, with the stacks of the earliest.
func (r *Runner) addFirstFailures(ctx context.Context, s *series, report *Report) {
	const mostRetries = 20
	for n, first := range s.firsts {
		// The search for a stack needs all of a test's failures.
		tests, kept := map[testID]bool{}, first.kept
		for id := range first.isNew {
			tests[id.test] = true
		}
		part := Report{Truncated: report.Truncated}
		first.kept = nil
		for i, f := range kept {
			if tests[idOf(f.result.Test)] {
				first.kept, part.Failures = append(first.kept, f), append(part.Failures, first.failures[i])
			}
		}
		if r.order != nil {
			r.order.seed = first.seed
		}
		if first.retries = min(s.runs-1, mostRetries); n < limit.StackTests {
			first.addStacks(ctx, &part)
		}
		for i, f := range first.kept {
			if first.isNew[caseOf(f)] {
				report.Failures = append(report.Failures, part.Failures[i])
			}
		}
		report.Warnings, report.Truncated = append(report.Warnings, part.Warnings...), part.Truncated
	}
	report.Failures = groupFailures(report.Failures)
}

// unique keeps the first of each text.
func unique(texts []string) (kept []string) {
	for _, text := range texts {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}
