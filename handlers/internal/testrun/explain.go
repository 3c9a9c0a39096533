package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// An Explanation is the cause of one test's failure.
type Explanation struct {
	Status wire.Status
	// TestFailure has no Kind if nothing went wrong.
	api.TestFailure
	OtherFailures int
	Findings      []api.SanitizerFinding
	Warnings      []string
	// Stop is where the debugger found a test that crashed or hung, and otherwise zero.
	Stop api.DebugStop
}

// Explain builds and runs one test. Its runner gives the verdict, and only a test that
// crashed or hung is then run again, in the debugger. A zero timeout means the default.
func (r *Runner) Explain(ctx context.Context, name string, timeout time.Duration, d Debugger) (Explanation, error) {
	chosen, err := r.Choose(ctx, Query{Names: []string{name}}, true)
	if err != nil {
		return Explanation{}, err
	}
	if _, err := chosen.One(name); err != nil {
		return Explanation{}, err
	}
	timeout = cmp.Or(timeout, min(r.lease.TestTimeout, limit.ExplainTimeout))
	var failed *result
	var took time.Duration
	counts, ended, started := r.newTally(ctx), map[*build.Test]bool{}, time.Now()
	err = r.execute(ctx, execution{
		Selection: chosen, Settings: Settings{Timeout: timeout}, log: job.Log(ctx), line: counts.sanitizers.line,
		fixtures: build.SetUpOnly, // The debugger needs them as they were set up.
		ended: func(end result) {
			ended[end.Test] = true
			if failed == nil && end.Verdict.IsFailure() {
				failed, took = &end, time.Since(started)
			}
			counts.add(end)
		},
	})
	if err != nil {
		return Explanation{}, err
	}
	defer r.cleanUpFixtures(ctx, chosen, ended, job.Log(ctx))
	report, err := counts.report(job.ID(ctx))
	if err != nil || failed == nil {
		return firstFailure(name, report), err
	}

	crashed, onlyFailure := failed.Verdict == build.Crashed, report.Summary.Failed == 1 && report.Summary.NotRun == 0
	if crashed && onlyFailure && report.Failures[0].Kind == string(framework.Assertion) {
		// The stack will be that of the last failure, which ended the test.
		slices.Reverse(report.Failures)
	}
	out := firstFailure(name, report)
	switch {
	case failed.Verdict == build.TimedOut:
		if took >= timeout {
			out.Warnings = append(out.Warnings, fmt.Sprintf("if the test needs more than %v, raise timeout_seconds", timeout))
		}
		r.addStop(ctx, &out, d, failed, max(min(took, timeout), time.Second))
	case out.Kind == string(framework.Crash) || crashed && out.Kind != kindSanitizer:
		r.addStop(ctx, &out, d, failed, timeout+took)
	}
	return out, ctx.Err()
}

// firstFailure reduces the run of one test to its cause.
func firstFailure(test string, run Report) Explanation {
	out := Explanation{Status: run.Status, Findings: run.Findings, Warnings: run.Warnings}
	out.Test, out.Message = test, "the test passes now"
	if len(run.Failures) > 0 {
		out.TestFailure, out.OtherFailures = run.Failures[0], len(run.Failures)-1
	}
	// One of UBSan's checks may be what failed the test, and is all that there is to go by.
	if len(run.Findings) > 0 && (out.Kind == "" || out.Kind == string(framework.Exit)) {
		f := run.Findings[0]
		out.Kind, out.Message, out.Location = kindSanitizer, f.Message, cmp.Or(f.Location, out.Location)
	}
	return out
}

// addStop runs a test that crashed or hung in the debugger, and adds where it
// stopped to out, or else a warning that says why that is not known.
func (r *Runner) addStop(ctx context.Context, out *Explanation, d Debugger, failed *result, timeout time.Duration) {
	if command := failed.Test.Command; len(command) == 0 || !place.NewLocator(r.lease.FS).Inside(command[0]) {
		out.Warnings = append(out.Warnings, noStack+"the test's command is not a program in the workspace")
		return
	}
	rerun := Rerun{
		Command: r.Command(failed.Test,
			failed.Cases), Noun: "test", Hung: failed.Verdict == build.TimedOut, Timeout: timeout,
	}
	stop, warnings := rerun.FindStop(ctx, r.lease.FS, d)
	out.Stop, out.Warnings = stop, append(out.Warnings, warnings...)
	if !rerun.Hung && out.Kind == string(framework.Crash) && stop.Description != "" && len(out.Findings) == 0 {
		out.Message = "crashed: " + stop.Description
		if !strings.Contains(stop.Description, stop.Signal) {
			out.Message += " (" + stop.Signal + ")"
		}
	}
	hasOwnLine := out.Kind == string(framework.Assertion) && out.Line > 0
	if stop.Line > 0 && !stop.External && !hasOwnLine {
		out.Location = stop.Location
	}
}
