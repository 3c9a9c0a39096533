package testrun

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A tally turns the results of a run, as they come, into the tool's answer.
type tally struct {
	fs      *workfs.FS
	locator *place.Locator
	tree    build.Info
	// warnings returns those of the call so far.
	warnings func() []string
	// placeOf returns where a test case is defined, for a failure that names no line.
	placeOf     func(test *build.Test, name string) (file string, line int)
	placesAsked int

	sanitizers *testFindings

	summary wire.TestSummary
	// byTest has each test's share of the summary.
	byTest map[testID]wire.TestSummary
	// In the order of their worth: each test's first failure, the tests that
	// could not run, and the further failures.
	first, notRun, further []keptFailure
	omitted                int
	// Tests that their runner passed, although they ran no case, or reported a failure and then overruled it.
	empty, contradicted []string
}

// A keptFailure is a failure of the answer, with what it was made from.
type keptFailure struct {
	api.TestFailure
	result  result
	failure framework.Failure
}

// withExitCode returns the failure as the answer has it. It is called when the run is over.
func (f keptFailure) withExitCode() api.TestFailure {
	out, ending := f.TestFailure, f.result.TestResult
	if out.Kind != string(framework.Exit) {
		return out
	}
	if late := f.result.lateExitCode; late != nil && *late != 0 {
		ending.Reason = build.ExitReason(*late)
		out.Message = strings.Replace(out.Message, f.result.Reason, ending.Reason, 1)
	}
	out.ExitCode = ending.ExitCode()
	return out
}

// kept returns the failures in the order in which the report has them.
func (t *tally) kept() []keptFailure { return slices.Concat(t.first, t.notRun, t.further) }

func (r *Runner) newTally(ctx context.Context) *tally {
	return &tally{
		fs: r.lease.FS, locator: place.NewLocator(r.lease.FS), tree: r.lease.Tree.Info(), warnings: r.lease.Warnings,
		sanitizers: r.newFindings(job.Log(ctx)), byTest: map[testID]wire.TestSummary{},
		placeOf: func(test *build.Test, name string) (string, int) { return r.placeOf(ctx, test, name) },
	}
}

func (t *tally) add(r result) {
	cause := t.sanitizers.end(r)
	onlyFinding := cause != nil && (r.Verdict == build.Passed || r.Verdict == build.Skipped)
	if onlyFinding {
		r.Verdict, r.Reason = build.Failed, "a sanitizer reported a fault"
	}
	others := t.summary
	t.summary = wire.TestSummary{}
	defer func() {
		t.byTest[idOf(r.Test)], t.summary = plus(t.byTest[idOf(r.Test)], t.summary), plus(others, t.summary)
	}()
	s, units := &t.summary, max(1, len(r.Cases.Names))
	switch {
	case r.Verdict == build.Disabled:
		s.Disabled += units
	case r.Verdict == build.Skipped:
		s.Skipped += units
	case r.Verdict == build.NotRun:
		s.NotRun += units
		if target := r.Test.Unbuilt; target != "" {
			r.Reason = "the target " + target + " is not built"
		}
		// One fixture or one time-out can stop thousands, and a few say it all.
		const enough = 10
		if n := len(t.notRun); n >= enough && t.notRun[n-enough].Message == r.Reason {
			t.omitted++
		} else {
			t.keep(&t.notRun, r, r.failures()[0], nil)
		}
	case r.Verdict == build.Passed && r.Report.RanNothing() && !r.Test.OwnVerdict:
		t.empty = append(t.empty, r.Test.Name)
		if c := r.Report.Cases; c.Disabled > 0 && c.Skipped == 0 {
			s.Disabled += units
		} else {
			s.Skipped += units
		}
	case r.Test.Suite && r.Report.Counted:
		t.countSuite(r)
	case len(r.Cases.Names) > 0:
		t.countCases(r)
	case r.Verdict == build.Passed:
		s.Passed++
	default:
		s.Failed++
	}

	if r.Verdict == build.Passed && r.Report.Cases.Failed > 0 && !r.Test.OwnVerdict {
		t.contradicted = append(t.contradicted, r.Test.Name)
	}
	if onlyFinding {
		ending := framework.Failure{Kind: kindSanitizer, Message: r.Reason, Count: 1}
		t.keep(&t.first, r, ending, cause)
	} else if r.Verdict.IsFailure() {
		t.omitted += r.Report.Omitted
		list := &t.first
		for _, f := range r.failures() {
			t.keep(list, r, f, cause)
			list, cause = &t.further, nil
		}
	}
}

// countSuite counts the tests that one command ran, as its output tells them.
func (t *tally) countSuite(r result) {
	c := r.Report.Cases
	if r.Verdict.IsFailure() {
		c.Failed = max(1, c.Failed)
	}
	t.count(c)
}

func (t *tally) count(c framework.Cases) {
	t.summary.Passed += c.Passed
	t.summary.Failed += c.Failed
	t.summary.Skipped += c.Skipped
	t.summary.Disabled += c.Disabled
}

// countCases counts each of the cases that were asked of one test.
func (t *tally) countCases(r result) {
	c := r.Report.Cases
	if r.Verdict == build.Passed {
		// The test's verdict stands, whatever its cases printed.
		c.Passed, c.Failed = max(0, len(r.Cases.Names)-c.Skipped-c.Disabled), 0
	} else {
		c.Failed = max(1, c.Failed)
	}
	t.count(c)
	t.summary.NotRun += max(0, len(r.Cases.Names)-c.Passed-c.Failed-c.Skipped-c.Disabled)
}

// keep adds a failure to a list. cause, if not nil, is a finding that may explain it.
func (t *tally) keep(list *[]keptFailure, r result, f framework.Failure, cause *api.SanitizerFinding) {
	if len(*list) == limit.RunFailures {
		t.omitted++
		return
	}
	if f.Line == 0 && f.Case != "" && t.placesAsked < limit.CasePlaces {
		t.placesAsked++
		f.File, f.Line = t.placeOf(r.Test, f.Case)
	}
	failure := api.TestFailure{
		Test: r.nameOf(r.Test, f.Case), Case: f.Case, Kind: string(f.Kind), Location: t.locate(r.Test, f),
		Message: t.fs.Scrub(f.Message), Expected: t.fs.Scrub(f.Expected), Actual: t.fs.Scrub(f.Actual),
		Output: t.fs.Scrub(f.Output),
	}
	if failure.Case == failure.Test {
		failure.Case = ""
	}
	if f.Count > 1 {
		failure.Count = f.Count
	}
	if cause != nil && (f.Kind == kindSanitizer || f.Output != "" && !r.shouldHaveFailed()) {
		blameFinding(&failure, cause)
	}
	blameMissingEmulator(&failure, r.Test)
	*list = append(*list, keptFailure{failure, r, f})
}

// locate finds the file that a failure names. __FILE__ is relative to wherever
// the compiler ran, or to what -ffile-prefix-map made it, and the test's own
// output may stand before it on the line.
func (t *tally) locate(test *build.Test, f framework.Failure) wire.Location {
	if f.File == "" || f.Line == 0 {
		return wire.Location{}
	}
	candidates := []string{f.File}
	if !filepath.IsAbs(f.File) {
		candidates = nil
		for _, dir := range []string{t.tree.Dir, t.tree.Source, test.Dir, t.fs.Root()} {
			candidates = append(candidates, filepath.Join(dir, f.File))
		}
	}
	if i := strings.LastIndex(filepath.ToSlash(f.File), filepath.ToSlash(t.fs.Root())+"/"); i > 0 {
		candidates = append(candidates, f.File[i:])
	}
	for _, path := range candidates {
		if hostfs.IsFile(path) {
			return t.locator.At(filepath.Clean(path), f.Line, 0)
		}
	}
	if filepath.IsAbs(f.File) {
		return t.locator.At(filepath.Clean(f.File), f.Line, 0)
	}
	return wire.Location{Path: t.fs.Scrub(filepath.ToSlash(f.File)), Line: f.Line}
}

// report returns the answer, or no_tests_ran.
func (t *tally) report(jobID string) (Report, error) {
	s := t.summary
	out := Report{Status: wire.StatusPassed, Summary: s, Warnings: t.warnings()}
	for _, f := range t.kept() {
		out.Failures = append(out.Failures, f.withExitCode())
	}
	if s.Passed+s.Failed == 0 {
		t.sanitizers.addTo(&out)
		return out, t.nothingRan()
	}
	if s.Failed+s.NotRun > 0 {
		out.Status = wire.StatusFailed
	}
	if len(t.empty) > 0 {
		out.Warnings = append(out.Warnings, "no case ran in "+bound.Few(t.empty)+"; not counted as passed")
	}
	if len(t.contradicted) > 0 {
		out.Warnings = append(out.Warnings,
			"passed by their own last word, but with failed cases in the output: "+bound.Few(t.contradicted))
	}
	if t.omitted > 0 {
		out.Truncated = &wire.Truncation{
			Omitted: map[string]int{"failures": t.omitted},
			Hint:    "run fewer tests, or search the output with job__read_log and job_id " + jobID,
		}
	}
	t.sanitizers.addTo(&out)
	return out, nil
}

func (t *tally) nothingRan() error {
	var why []string
	count := func(n int, one, many string) {
		if n == 1 {
			why = append(why, "1 "+one)
		} else if n > 1 {
			why = append(why, fmt.Sprintf("%d %s", n, many))
		}
	}
	count(t.summary.Disabled, "is disabled", "are disabled")
	count(t.summary.Skipped, "was skipped", "were skipped")
	count(t.summary.NotRun, "could not start (not_run)", "could not start (not_run)")
	message := "no selected test ran: " + strings.Join(why, ", ")
	if len(t.empty) > 0 {
		message += "\nno case ran in " + bound.Few(t.empty)
	}
	for _, f := range t.notRun[:min(len(t.notRun), 3)] {
		message += "\n" + f.Test + ": " + f.Message
	}
	e := fault.New(errcode.NoTestsRan, "%s", message)
	if t.summary.NotRun > 0 {
		return e.WithHint("build the tests, or fix their commands")
	}
	return e.WithHint("select other tests, or enable these")
}
