package testrun

import "context"

// builtTargets is what a runner has brought up to date.
type builtTargets struct{}

// withFreshHelpers calls run, which runs the selection that it is given from the start.
func (r *Runner) withFreshHelpers(ctx context.Context, chosen Selection, run func(context.Context, Selection) error) error {
	return run(ctx, chosen)
}

// ChooseToStart is Choose for a caller that starts the named test itself.
func (r *Runner) ChooseToStart(ctx context.Context, name string) (Selection, error) {
	return r.Choose(ctx, Query{Names: []string{name}}, true)
}
