package verify

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/bound"
)

// checkSanitizers runs the affected tests under ASan and UBSan. It fails on a
// finding, and on a test that fails there and is not known to fail anyway.
func (r *run) checkSanitizers(ctx context.Context) (outcome, error) {
	if r.untested != nil {
		return *r.untested, nil
	}
	sanitizers := []string{"address", "undefined"}
	sel := build.Selection{Purpose: build.ForTesting}
	builds, release, err := r.Builds.Isolate(ctx, sel, workflow.Sanitized(sanitizers))
	if err != nil {
		return outcome{}, err
	}
	defer release()
	settings := testrun.Settings{}
	if len(r.out.Failures) == 0 {
		settings.Debugger = r.debuggerIn(builds) // A failure that is in the answer has its stack already.
	}
	result, err := workflow.Test(ctx, builds, workflow.TestRequest{
		Sanitizers: sanitizers, Affected: true, Since: r.change.since, Settings: settings,
	})
	if err != nil {
		return withoutTests(err, result.Affected)
	}
	r.warn(result.Warnings...)
	earlier := r.out.Findings // The user's own flags may have a sanitizer too.
	for _, finding := range result.Findings {
		known := slices.ContainsFunc(earlier, func(f api.SanitizerFinding) bool {
			return f.Category == finding.Category && f.Location == finding.Location
		})
		if !known {
			r.out.Findings = append(r.out.Findings, finding)
		}
	}
	failures := r.unreported(result.Failures, len(result.Findings) > 0)
	r.addFailures(failures)
	switch {
	case len(result.Findings) > 0:
		return failed("%s", bound.Count(len(result.Findings), "finding")), nil
	case len(failures) > 0:
		return failed("no finding, but with the sanitizers' flags %s", tally(result.Summary, 0)), nil
	case result.Summary.Failed > 0:
		return passed("no finding as far as the failed tests got"), nil
	}
	return passed(""), nil
}

// unreported returns the failures of a sanitized run that add something to the answer.
func (r *run) unreported(failures []api.TestFailure, hasFindings bool) (rest []api.TestFailure) {
	reported := map[string]bool{}
	for _, failure := range r.out.Failures {
		for _, test := range append([]string{failure.Test}, failure.AlsoIn...) {
			reported[test] = true
		}
	}
	isNew := func(test string) bool { return !reported[test] }
	for _, failure := range failures {
		if failure.Kind == "sanitizer" && hasFindings {
			continue // The finding names its tests.
		}
		if isNew(failure.Test) || slices.ContainsFunc(failure.AlsoIn, isNew) {
			rest = append(rest, failure)
		}
	}
	return rest
}
