package cmake

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/bound"
)

// ListTests lists the tests without running any of the project's code.
func (h *Handler) ListTests(
	ctx context.Context, in api.CMakeCTestListTestsInput,
) (out api.CMakeCTestListTestsOutput, err error) {
	filter, err := testrun.ParseFilter(in.Filter)
	if err != nil {
		return out, err
	}
	tree, err := h.openConfigured(ctx, build.Selection{
		BinaryDir: in.BinaryDir, Preset: in.Preset, Configuration: in.Configuration, Purpose: build.ForTesting,
	})
	if err != nil {
		return out, err
	}
	preview, err := tree.PeekTests(ctx)
	if err != nil {
		return out, err
	}

	out.BinaryDir, out.Configuration = tree.Info().RelDir, tree.Info().Configuration
	var unbuilt []string
	for _, test := range preview.Tests {
		if target := test.Unbuilt; target != "" {
			unbuilt = append(unbuilt, target)
		} else if filter == nil || filter.MatchString(test.Name) {
			if out.Total++; out.Total > in.Offset {
				out.Tests = append(out.Tests, api.ListedTest{Name: test.Name, Labels: test.Labels, Disabled: test.Disabled})
			}
		}
	}
	if len(unbuilt) > 0 {
		out.Warnings = append(out.Warnings,
			"build first: the tests of "+bound.Few(unbuilt)+" are not known until then; cmake__ctest_run builds them")
	}
	if preview.Undiscovered {
		out.Warnings = append(out.Warnings,
			"the list may be incomplete: some tests are found by running the project's code, which cmake__ctest_run does")
	}
	if why := tree.State().Stale; why != "" {
		out.Warnings = append(out.Warnings, "the list may be out of date, until the next configure or build: "+why)
	}
	return out, nil
}

// RunTests serves cmake__ctest_run.
func (h *Handler) RunTests(ctx context.Context, in api.CMakeCTestRunInput) (api.CMakeCTestRunOutput, error) {
	r, err := workflow.Test(ctx, h.builds, workflow.TestRequest{
		Selection: build.Selection{
			System: cmake.Name, BinaryDir: in.BinaryDir, Preset: in.Preset, Configuration: in.Configuration,
		},
		Names: in.TestNames, Filter: in.Filter, Affected: in.Affected, Since: in.Since, SkipBuild: !in.Build,
		Settings: testrun.Settings{
			Timeout: workflow.Seconds(in.TimeoutSeconds), TestTimeout: workflow.Seconds(in.TestTimeoutSeconds),
			Jobs: in.ParallelJobs, Debugger: h.debugger,
		},
	})
	r.OfferBrief(ctx)
	return api.CMakeCTestRunOutput{
		Status: r.Status, Summary: r.Summary, Failures: r.Failures, Affected: r.Affected, Findings: r.Findings,
		BinaryDir: r.BinaryDir, Configuration: r.Configuration, Warnings: r.Warnings, Truncated: r.Truncated,
	}, err
}

// ExplainFailure serves cmake__explain_failure.
func (h *Handler) ExplainFailure(
	ctx context.Context, in api.CMakeExplainFailureInput,
) (api.CMakeExplainFailureOutput, error) {
	sel := build.Selection{System: cmake.Name, BinaryDir: in.BinaryDir, Preset: in.Preset,
		Configuration: in.Configuration}
	e, err := workflow.Explain(ctx, h.builds, h.debugger, sel, in.Test, workflow.Seconds(in.TimeoutSeconds))
	return api.CMakeExplainFailureOutput{
		Status: e.Status, Test: e.Test, Case: e.Case, Kind: e.Kind, Message: e.Message, Location: e.Location,
		Expected: e.Expected, Actual: e.Actual, Output: e.Output, OtherFailures: e.OtherFailures,
		Frames: e.Frames, Locals: e.Locals, OtherThreads: e.OtherThreads,
		Findings: e.Findings, Warnings: e.Warnings,
	}, err
}
