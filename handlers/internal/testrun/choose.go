package testrun

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Choose answers a query and, if buildFirst is set, leaves every chosen test's
// executable up to date or fails with compile_failed.
//
// For some of the tests it builds only their targets, if a run can then be
// watched for what else they use. Otherwise it builds the default ones too.
func (r *Runner) Choose(ctx context.Context, q Query, buildFirst bool) (Selection, error) {
	if !buildFirst {
		if err := r.lease.Tree.CheckConfigured(); err != nil {
			return Selection{}, err
		}
		return r.Select(ctx, q)
	}
	if err := r.checkHasTests(ctx); err != nil {
		return Selection{}, err
	}
	if _, divisible := r.lease.Tree.(build.Divider); divisible && (len(q.Names) > 0 || q.Filter != nil) {
		if err := r.lease.EnsurePrepared(ctx, build.Need{UpToDate: true}); err != nil {
			return Selection{}, err
		}
		if r.parts() != nil && usage.Available(r.lease.Tree.Info().Dir) {
			return r.chooseNarrowly(ctx, q)
		}
	}
	return r.chooseAfterFullBuild(ctx, q)
}

// chooseNarrowly builds the targets of the tests that match, and those that may have a case that does.
// That may change the list of tests, and so what else has to be built.
func (r *Runner) chooseNarrowly(ctx context.Context, q Query) (Selection, error) {
	var holdersFailure error
	for first := true; ; first = false {
		chosen, selectErr := r.Select(ctx, q)
		if selectErr != nil && !fault.Is(selectErr, errcode.NoTestsRan) {
			return chosen, selectErr
		}
		tests := build.AllFixtures.With(chosen.All, chosen.Tests)
		programs, err := r.Targets(ctx, tests)
		if err != nil {
			return chosen, err
		}
		needed := r.built.without(slices.Collect(maps.Keys(programs)))
		byCase := selectErr != nil || len(chosen.Cases) > 0
		if first {
			holders, err := r.likelyHolders(ctx, q, chosen.All, byCase)
			if err != nil {
				return chosen, err
			}
			if len(q.Names) == 0 {
				needed = append(needed, holders...) // Only its program can show that a filter matches none of its cases.
			} else if len(holders) > 0 {
				// A failure matters only if the names are not found elsewhere.
				holdersFailure = r.Build(ctx, holders...)
				if holdersFailure != nil && !fault.Is(holdersFailure, errcode.CompileFailed) {
					return chosen, holdersFailure
				}
				r.built.takeListChanged()
				continue
			}
		}
		if selectErr != nil && holdersFailure != nil {
			return chosen, holdersFailure
		}
		if selectErr != nil && len(needed) == 0 {
			return r.chooseFromAnyTarget(ctx, q)
		}
		if err := r.BuildFor(ctx, tests, needed); err != nil {
			return chosen, err
		}
		lacksCommand := slices.ContainsFunc(tests, func(test *build.Test) bool { return len(test.Command) == 0 })
		if !r.built.takeListChanged() && (len(needed) == 0 || !byCase && !lacksCommand) {
			return chosen, nil
		}
	}
}

// chooseFromAnyTarget is for a name that no source spells: a macro or a parameter may make it.
func (r *Runner) chooseFromAnyTarget(ctx context.Context, q Query) (Selection, error) {
	chosen, failure := r.chooseAfterFullBuild(ctx, q)
	if !fault.Is(failure, errcode.CompileFailed) || len(q.Names) == 0 {
		return chosen, failure
	}
	// The build went on after its errors, so the tests may be there by now.
	chosen, err := r.Select(ctx, q)
	if err != nil {
		return chosen, failure
	}
	tests := build.AllFixtures.With(chosen.All, chosen.Tests)
	programs, err := r.Targets(ctx, tests)
	if err == nil {
		err = r.BuildFor(ctx, tests, slices.Collect(maps.Keys(programs)))
	}
	if err != nil {
		return chosen, err
	}
	return r.Select(ctx, q)
}

func (r *Runner) chooseAfterFullBuild(ctx context.Context, q Query) (Selection, error) {
	if err := r.Build(ctx); err != nil {
		return Selection{}, err
	}
	// The default target may leave test programs out. Building one may
	// change the list of tests, and so what else has to be built.
	for {
		chosen, selectErr := r.Select(ctx, q)
		if selectErr != nil && !fault.Is(selectErr, errcode.NoTestsRan) {
			return chosen, selectErr
		}
		needed := build.AllFixtures.With(chosen.All, chosen.Tests)
		for _, test := range chosen.All {
			// What was not found may be in a target that is stale or unbuilt.
			if selectErr != nil || len(q.Names) == 0 && test.Unbuilt != "" {
				needed = append(needed, test)
			}
		}
		changed, err := r.buildPrograms(ctx, needed)
		if err != nil || !changed {
			return chosen, cmp.Or(err, selectErr)
		}
	}
}

// buildPrograms builds those of the tests' targets that the runner has not.
// It reports whether that wrote any of their files.
func (r *Runner) buildPrograms(ctx context.Context, tests []*build.Test) (bool, error) {
	targets, err := r.Targets(ctx, tests)
	maps.DeleteFunc(targets, func(name, _ string) bool { return r.built.names[name] })
	if err != nil || len(targets) == 0 {
		return false, err
	}
	before := modTimes(targets)
	if err := r.Build(ctx, slices.Collect(maps.Keys(targets))...); err != nil {
		return false, err
	}
	return !maps.EqualFunc(before, modTimes(targets), time.Time.Equal), nil
}

// Targets returns the targets that the enabled ones among the tests use, with an artifact of each.
func (r *Runner) Targets(ctx context.Context, tests []*build.Test) (map[string]string, error) {
	enabled := slices.DeleteFunc(slices.Clone(tests), func(test *build.Test) bool { return test.Disabled })
	return r.tester.TestTargets(ctx, enabled)
}

func modTimes(targets map[string]string) map[string]time.Time {
	times := map[string]time.Time{}
	for name, file := range targets {
		times[name] = treefile.ModTime(file)
	}
	return times
}

// ChooseToStart is Choose for a caller that starts the named test itself. Such a run is not
// watched, so this also builds, as far as they compile, the programs and libraries that the test may use.
func (r *Runner) ChooseToStart(ctx context.Context, name string) (Selection, error) {
	q := Query{Names: []string{name}}
	chosen, err := r.Choose(ctx, q, true)
	if err != nil || r.built.all {
		return chosen, err
	}
	helpers, err := r.possibleHelpers(ctx, chosen)
	if err == nil {
		err = r.buildIfPossible(ctx, helpers)
	}
	if err != nil || !r.built.takeListChanged() {
		return chosen, err
	}
	return r.Select(ctx, q)
}
