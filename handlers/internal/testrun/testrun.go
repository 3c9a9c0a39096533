// Package testrun chooses tests, runs them, and gives the verdict and the cause
// of each failure. It works on any tree that is a [build.Tester].
//
// When only some tests are chosen, a target is built first if a test's command, environment, script or the strings
// in its sources name the target's file. A case that is new is looked for in the targets whose sources spell its
// name, and then in all. The run is watched for other outputs that the tests open. An output that has never been
// built is replaced meanwhile by a stand-in that fails, and a test that runs the build tool has everything built.
//
// A run in the debugger is not watched. It gets the helpers that the test used before, those that it names and every
// plug-in, and if it can call a shell, every program that is not a test.
package testrun

import (
	"cmp"
	"context"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Runner runs tests in the tree of one lease.
type Runner struct {
	lease  *build.Lease
	tester build.Tester
	// env is added to the tree's for all that the runner starts.
	env []string
	// built is what this runner has brought up to date.
	built builtTargets
	// order is nil unless the tests are being shuffled.
	order *order
}

// New gives unsupported if the tree's system has no tests. env may be nil.
func New(lease *build.Lease, env []string) (*Runner, error) {
	tester, ok := lease.Tree.(build.Tester)
	if !ok {
		return nil, build.Unsupported(lease.Tree, "run tests").WithHint("build the test program, and run it by itself")
	}
	return &Runner{lease: lease, tester: tester, env: env}, nil
}

// List returns every test of a configured tree.
func (r *Runner) List(ctx context.Context) ([]*build.Test, error) { return r.tester.Tests(ctx, r.env) }

// Command returns the command of a selected test, with its whole environment. The test has one.
func (r *Runner) Command(test *build.Test, cases Cases) proc.Command {
	return proc.Command{
		Path: test.Command[0], Args: slices.Concat(test.Command[1:], cases.args(), r.order.args(test)),
		Dir: cmp.Or(test.Dir, r.lease.Tree.Info().Dir),
		Env: test.Environ(slices.Concat(r.baseEnv(), cases.filter(), r.order.env())), ReplaceEnv: true,
	}
}

// baseEnv is the environment of a test that changes nothing in it.
func (r *Runner) baseEnv() []string {
	return slices.Concat(r.lease.Runner.Env(), r.lease.Tree.Info().Env, r.env)
}

// Settings say how tests run. Each is zero for its default.
type Settings struct {
	// Timeout ends the run, limit.TestGrace late.
	Timeout time.Duration
	// TestTimeout ends each test.
	TestTimeout time.Duration
	// Jobs is how many tests run at once.
	Jobs int
	// Debugger gives failures their stacks. Without one they have none.
	Debugger Debugger
	// Repeat is how often the tests run.
	Repeat int
	// Shuffle gives each run its own order of tests and cases. Seed implies it, and is that of the first run.
	Shuffle bool
	Seed    int
	// BeforeRun is called whenever the tests are about to run from the start. It returns more variables for them.
	BeforeRun func() (env []string, err error)
	// Ended hears of each test's end.
	Ended func(name string, verdict build.Verdict)
	// oneCause is set for an answer that has no list of failures.
	oneCause bool
}

// A Report is the answer about a run.
type Report struct {
	Status    wire.Status
	Summary   wire.TestSummary
	Failures  []api.TestFailure
	Findings  []api.SanitizerFinding
	Warnings  []string
	Truncated *wire.Truncation
	// Flaky and Runs are set if the tests were repeated, and Seed if they were shuffled.
	Flaky      []api.FlakyTest
	Runs, Seed int
	// SanitizerFailure says why a sanitizer could not do its work, if one could not.
	SanitizerFailure string
}

// DebuggerIn returns a debugger that takes other files for the workspace, or nil if d cannot.
func DebuggerIn(d Debugger, files *workfs.FS) Debugger {
	if movable, ok := d.(interface{ In(*workfs.FS) Debugger }); ok {
		return movable.In(files)
	}
	return nil
}

// Run runs a selection. If no test passed or failed, the error is no_tests_ran.
func (r *Runner) Run(ctx context.Context, chosen Selection, settings Settings) (Report, error) {
	if settings.Repeat > 1 || settings.Shuffle || settings.Seed != 0 {
		return r.repeat(ctx, chosen, settings)
	}
	return r.run(ctx, chosen, settings, func(q *stackFinder, report *Report) {
		q.addStacks(ctx, report)
		report.Failures = groupFailures(report.Failures)
	})
}

// run runs a selection, and has complete finish the report, whose failures are those that the stackFinder has kept.
func (r *Runner) run(
	ctx context.Context, chosen Selection, settings Settings, complete func(*stackFinder, *Report),
) (Report, error) {
	if err := r.lease.BeforeTests(build.AllFixtures.With(chosen.All, chosen.Tests)); err != nil {
		return Report{}, err
	}
	var counts *tally
	q := r.newStackFinder(settings)
	defer q.close()
	err := r.withFreshHelpers(ctx, chosen, func(runCtx context.Context, chosen Selection) (err error) {
		q.monitor.close()
		q.monitor = r.newMonitor(settings, proc.TraceNothing)
		defer job.Offer(ctx, q.monitor.soFar)()
		counts, err = r.runOnce(ctx, runCtx, q, chosen, settings)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	r.lease.AfterTests()
	report, err := counts.report(job.ID(ctx))
	if err != nil {
		return report, err
	}
	q.kept, q.locator = counts.kept(), counts.locator
	defer job.Offer(ctx, q.soFar)()
	complete(q, &report)
	return report, ctx.Err()
}

func (r *Runner) newStackFinder(settings Settings) *stackFinder {
	return &stackFinder{monitor: r.newMonitor(settings, proc.TraceNothing), reruns: map[*build.Test]*rerun{}}
}

// runOnce runs a selection under the monitor of q. runCtx ends the tests, and ctx is the call's.
func (r *Runner) runOnce(
	ctx, runCtx context.Context, q *stackFinder, chosen Selection, settings Settings,
) (counts *tally, err error) {
	m := q.monitor
	counts, q.all = r.newTally(ctx), chosen.All
	e := execution{
		Selection: chosen, Settings: settings, log: job.Log(ctx), started: m.started, line: counts.sanitizers.line,
		ended: func(end result) {
			m.ended(end)
			if counts.add(end); !settings.oneCause {
				m.noteFailures(counts.first)
			}
			if settings.Ended != nil {
				settings.Ended(end.Test.Name, end.Verdict)
			}
		},
	}
	if settings.BeforeRun != nil {
		if e.env, err = settings.BeforeRun(); err != nil {
			return counts, err
		}
	}
	return counts, r.execute(m.watch.Context(runCtx), e)
}
