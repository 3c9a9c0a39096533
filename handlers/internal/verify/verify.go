// Package verify answers whether a change is ready. It runs a list of checks on the files that differ
// from a commit, in build trees of its own, and keeps of their findings those that concern the change.
//
// The baseline check leaves failed_before out for a test that failed in another way at the base. After the
// sanitizers check, it does not name a test in which they find a fault without the change.
package verify

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/progress"
)

// Options are what the checks stand on.
type Options struct {
	Builds   *build.Workspace
	Debugger testrun.Debugger
	Linter   Linter
}

// A check adds its findings to the run's answer. An error means that it could not run.
type check struct {
	name string
	run  func(*run, context.Context) (outcome, error)
	// essential means that a change is not ready while this check cannot run.
	essential bool
}

// checks are in the order of their cost.
var checks = []check{
	{name: "format", run: (*run).checkFormat},
	{name: "build", run: (*run).checkBuild, essential: true},
	{name: "tests", run: (*run).checkTests, essential: true},
	{name: "tidy", run: (*run).checkTidy},
	{name: "coverage", run: (*run).checkCoverage},
	{name: "sanitizers", run: (*run).checkSanitizers},
	{name: "baseline", run: (*run).checkBaseline},
}

// A run is one call. Its checks run one after the other, on the job's goroutine. Only measure runs ahead of its check.
type run struct {
	Options
	change *change
	// out is the answer so far.
	out api.ProjectVerifyOutput
	// tree is where the change is built with the project's own flags. It is nil until a check needs it.
	tree *ownTree
	// tested is the report of the tests check. It is nil unless that ran some tests.
	tested *testrun.Report
	// testsTook is how long that run of the tests took.
	testsTook time.Duration
	// untested is the outcome of a tests check that found no test to run. Other trees would find none either.
	untested *outcome
	// measure is nil until coverage is first wanted.
	measure measurement
	// broken means that the project does not build, so that no further check runs.
	broken bool
}

// Run serves project__verify.
func Run(ctx context.Context, opts Options, in api.ProjectVerifyInput) (api.ProjectVerifyOutput, error) {
	change, err := readChange(ctx, opts.Builds.Host, in.Since)
	if err != nil {
		return api.ProjectVerifyOutput{}, err
	}
	r := &run{Options: opts, change: change}
	defer r.releaseTree()
	if len(change.touched) == 0 {
		r.warn("no file has changed; pass since, such as HEAD~1, to verify commits")
	}
	var soFar atomic.Pointer[map[string]any]
	soFar.Store(r.members())
	defer job.Offer(ctx, func(context.Context) map[string]any { return *soFar.Load() })()

	var background conc.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	isChosen := func(name string) bool { return len(in.Checks) == 0 || slices.Contains(in.Checks, name) }
	var outcomes []outcome
	for _, c := range checks {
		if !isChosen(c.name) {
			continue
		}
		// clang-tidy takes one processor for each changed file, which mostly leaves some idle.
		if c.name == "tidy" && isChosen("coverage") {
			r.startCoverage(ctx, &background)
		}
		o := r.perform(ctx, c, len(in.Checks) > 0)
		if err := ctx.Err(); err != nil {
			return api.ProjectVerifyOutput{}, err
		}
		outcomes = append(outcomes, o)
		reason := bound.Start(r.Builds.FS.Scrub(o.reason), limit.CheckReason)
		r.out.Checks = append(r.out.Checks, api.VerifyCheck{Name: c.name, Status: o.status, Reason: reason})
		soFar.Store(r.members())
	}
	r.warnOfUncompiled(ctx)
	r.out.Status = verdict(outcomes)
	return r.out, r.checkUnedited(ctx)
}

// perform runs one check. named means that the call asked for it by name.
func (r *run) perform(ctx context.Context, c check, named bool) outcome {
	if r.broken {
		return notRun("the build failed")
	}
	progress.Report(ctx, "checking "+c.name, 0, 0)
	o, err := c.run(r, ctx)
	if err != nil {
		o = outcome{status: statusNotRun, reason: reasonOf(err), broke: true}
	}
	o.blocks = o.broke && (c.essential || named || r.broken)
	return o
}

func reasonOf(err error) string {
	cause := fault.From(err)
	reason := bound.Start(cause.Message, limit.CheckReason*2/3)
	if cause.Code != errcode.CompileFailed { // That hint is about the user's own tree, which may build.
		reason += "; " + cause.Hint
	}
	return reason
}

// checkUnedited withdraws a pass if the code is no longer what was checked.
func (r *run) checkUnedited(ctx context.Context) error {
	edited, err := r.change.editedSince(ctx, r.Builds.Host)
	if err != nil || len(edited) == 0 {
		return err
	}
	r.out.Status = wire.StatusFailed
	r.warn(bound.Few(edited) + " changed while the checks ran; verify again")
	for i, c := range r.out.Checks {
		if c.Status == statusPassed {
			r.out.Checks[i].Status, r.out.Checks[i].Reason = statusNotRun, "the files changed meanwhile"
		}
	}
	return nil
}

// members copies the answer so far for a "running" answer. It leaves out what is
// empty, so that a test run that is under way can offer its failures and warnings.
func (r *run) members() *map[string]any {
	members := map[string]any{"checks": append([]api.VerifyCheck{}, r.out.Checks...)}
	offer(members, "diagnostics", r.out.Diagnostics)
	offer(members, "failures", r.out.Failures)
	offer(members, "findings", r.out.Findings)
	offer(members, "uncovered", r.out.Uncovered)
	return &members
}

func offer[T any](members map[string]any, name string, items []T) {
	if len(items) > 0 {
		members[name] = slices.Clone(items)
	}
}

// warn adds warnings to the answer, once each.
func (r *run) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(r.out.Warnings, warning) {
			r.out.Warnings = append(r.out.Warnings, warning)
		}
	}
}
