package testrun

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/job"
)

// An Ending is what came of one test of a selection.
type Ending struct {
	// Summary counts the test, or the cases that were asked of it.
	Summary  wire.TestSummary
	Failures []api.TestFailure
	// Complete means that its program ran all of its cases, and that Failures has each failure.
	Complete bool
}

// Endings runs a selection for a caller that compares runs. It returns how each test ended, by its
// name, with no stacks and with no failures grouped.
func (r *Runner) Endings(ctx context.Context, chosen Selection, settings Settings) (map[string]Ending, error) {
	endings := map[string]Ending{}
	err := r.withFreshHelpers(ctx, chosen, func(runCtx context.Context, chosen Selection) error {
		tallies, complete := map[string]*tally{}, map[string]bool{}
		err := r.execute(runCtx, execution{Selection: chosen, Settings: settings, log: job.Log(ctx), ended: func(end result) {
			name := end.Test.Name
			if tallies[name] == nil {
				tallies[name] = r.newTally(ctx)
			}
			tallies[name].add(end)
			complete[name] = !end.Test.Suite && end.Report.Counted && end.Report.Unfinished == "" &&
				(end.Verdict == build.Passed || end.Verdict == build.Failed)
		}})
		clear(endings)
		for name, t := range tallies {
			ending := Ending{Summary: t.summary, Complete: complete[name] && t.omitted == 0}
			for _, f := range t.kept() {
				ending.Failures = append(ending.Failures, f.withExitCode())
			}
			endings[name] = ending
		}
		return err
	})
	return endings, err
}

// CaseLister returns what lists the cases of a built test. Cases without a framework are
// the one case that the test is made to run, and so cannot be selected apart from it.
func (r *Runner) CaseLister(ctx context.Context) func(*build.Test) Cases {
	selectors := map[string]framework.Selector{}
	return func(test *build.Test) Cases { return r.listCases(ctx, test, selectors) }
}
