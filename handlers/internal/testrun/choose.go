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
	"forgemcp.example/forgemcp/runtime/fault"
)

// Choose answers a query and, if buildFirst is set, leaves every chosen test's
// executable up to date or fails with compile_failed.
//
// The default target is built even for one test, since nothing says which
// plug-ins or other programs a test loads.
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
	if err := r.lease.EnsureBuilt(ctx); err != nil {
		return Selection{}, err
	}
	// The default target may leave test programs out. Building one may
	// change the list of tests, and so what else has to be built.
	built := map[string]bool{}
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
		changed, err := r.buildPrograms(ctx, needed, built)
		if err != nil || !changed {
			return chosen, cmp.Or(err, selectErr)
		}
	}
}

// buildPrograms builds those of the tests' targets that are not in built, and
// adds them to it. It reports whether that wrote any of their files.
func (r *Runner) buildPrograms(ctx context.Context, tests []*build.Test, built map[string]bool) (bool, error) {
	targets, err := r.Targets(ctx, tests)
	maps.DeleteFunc(targets, func(name, _ string) bool { return built[name] })
	if err != nil || len(targets) == 0 {
		return false, err
	}
	before := modTimes(targets)
	if err := r.lease.EnsureBuilt(ctx, slices.Sorted(maps.Keys(targets))...); err != nil {
		return false, err
	}
	for name := range targets {
		built[name] = true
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
