package testrun

import (
	"context"
	"io"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// HasFixtures reports whether other tests run before or after the selected ones.
func (s Selection) HasFixtures() bool {
	return len(build.AllFixtures.With(s.All, s.Tests)) > len(s.Tests)
}

// SetUpFixtures runs what comes before the one chosen test, for a caller that starts the test
// itself. cleanUp runs what comes after it, and may be called when the job is over. The
// runner's lease has been released by now, so both lock the tree for themselves.
func (r *Runner) SetUpFixtures(ctx context.Context, chosen Selection) (cleanUp func(), err error) {
	builds, tree := r.lease.Workspace(), r.lease.Tree
	lease, err := builds.Lock(ctx, tree)
	if err != nil {
		return nil, err
	}
	defer lease.Release()

	ended := map[*build.Test]bool{chosen.Tests[0]: true}
	var failure error
	err = r.execute(ctx, execution{
		Selection: Selection{All: chosen.All, Tests: build.SetUpOnly.With(chosen.All, chosen.Tests)[1:]},
		fixtures:  build.SetUpOnly, log: job.Log(ctx),
		ended: func(end result) {
			ended[end.Test] = true
			if failure == nil && (end.Verdict.IsFailure() || end.Verdict == build.NotRun) {
				failure = fault.New(errcode.ToolFailed,
					"the fixture %.200q failed, so the test was not started: %s", end.Test.Name, end.Reason).
					WithHint("job__read_log with job_id %s has its output", job.ID(ctx))
			}
		},
	})
	if err != nil {
		return nil, err
	}
	if failure != nil {
		r.cleanUpFixtures(ctx, chosen, ended, job.Log(ctx))
		return nil, failure
	}
	return func() {
		ctx := context.Background()
		if lease, err := builds.Lock(ctx, tree); err == nil {
			defer lease.Release()
			r.cleanUpFixtures(ctx, chosen, ended, io.Discard)
		}
	}, nil
}

// cleanUpFixtures runs those of the chosen tests' fixtures that have not ended.
// Their verdicts do not bear on the answer, and are left to the log.
func (r *Runner) cleanUpFixtures(ctx context.Context, chosen Selection, ended map[*build.Test]bool, log io.Writer) {
	left := build.AllFixtures.With(chosen.All, chosen.Tests)
	left = slices.DeleteFunc(left, func(test *build.Test) bool { return ended[test] })
	_ = r.execute(ctx,
		execution{Selection: Selection{All: chosen.All, Tests: left}, fixtures: build.NoFixtures, log: log})
}
