// Package project implements the tools that build, test and run a project with
// whichever build system it has, and registers the drivers of those systems.
package project

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/verify"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Handler serves the project toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	builds   *build.Workspace
	debugger testrun.Debugger
	linter   verify.Linter
}

// New returns a handler. It reads and starts nothing.
func New(builds *build.Workspace, debugger testrun.Debugger, linter verify.Linter) *Handler {
	return &Handler{builds: builds, debugger: debugger, linter: linter}
}

// Build serves project__build.
func (h *Handler) Build(ctx context.Context, in api.ProjectBuildInput) (api.ProjectBuildOutput, error) {
	sel := build.Selection{BinaryDir: in.BinaryDir, Preset: in.Preset, Configuration: in.Configuration}
	if in.ListOptions {
		return h.listOptions(ctx, sel, in.Options)
	}
	r, err := workflow.Build(ctx, h.builds, sel, build.Request{Targets: in.Targets}, in.Options)
	if err != nil {
		return api.ProjectBuildOutput{}, err
	}
	return api.ProjectBuildOutput{
		Status: r.Status(), Diagnostics: r.Diagnostics, ErrorCount: r.Errors, WarningCount: r.Warnings,
		System: r.Tree.System.Name, BinaryDir: r.Tree.RelDir, Configuration: r.Tree.Configuration,
		Configured: r.Configured, UpToDate: r.UpToDate(), Warnings: r.SetUpWarnings,
	}, nil
}

func (h *Handler) listOptions(
	ctx context.Context, sel build.Selection, changes map[string]string,
) (out api.ProjectBuildOutput, err error) {
	r, options, err := workflow.Options(ctx, h.builds, sel, changes)
	if err != nil {
		return out, err
	}
	out = api.ProjectBuildOutput{
		Status: r.Status(), Diagnostics: r.Diagnostics, ErrorCount: r.Errors, WarningCount: r.Warnings,
		System: r.Tree.System.Name, BinaryDir: r.Tree.RelDir, Configuration: r.Tree.Configuration,
		Configured: r.Configured, Warnings: r.SetUpWarnings,
	}
	for _, o := range options {
		out.Options = append(out.Options, api.BuildOption{
			Name: o.Name, Value: h.builds.FS.Scrub(o.Value), Description: o.Description, Choices: o.Choices,
		})
	}
	return out, nil
}

// Test serves project__test.
func (h *Handler) Test(ctx context.Context, in api.ProjectTestInput) (api.ProjectTestOutput, error) {
	env, err := workflow.Environment(in.Environment, nil)
	if err != nil {
		return api.ProjectTestOutput{}, err
	}
	r, err := workflow.Test(ctx, h.builds, workflow.TestRequest{
		Selection: build.Selection{BinaryDir: in.BinaryDir, Preset: in.Preset, Configuration: in.Configuration},
		Options:   in.Options, Sanitizers: in.Sanitizers, Env: env,
		Names: in.TestNames, Filter: in.Filter, Affected: in.Affected, Since: in.Since, SkipBuild: !in.Build,
		Settings: testrun.Settings{
			Timeout: workflow.Seconds(in.TimeoutSeconds), TestTimeout: workflow.Seconds(in.TestTimeoutSeconds),
			Jobs: in.ParallelJobs, Debugger: h.debugger, Repeat: in.Repeat, Shuffle: in.Shuffle, Seed: in.Seed,
		},
	})
	r.OfferBrief(ctx)
	return api.ProjectTestOutput{
		Status: r.Status, Summary: r.Summary, Failures: r.Failures, Affected: r.Affected, Findings: r.Findings,
		BinaryDir: r.BinaryDir, Configuration: r.Configuration, Warnings: r.Warnings, Truncated: r.Truncated,
		Flaky: r.Flaky, Runs: r.Runs, Seed: r.Seed,
	}, err
}

// Run serves project__run.
func (h *Handler) Run(ctx context.Context, in api.ProjectRunInput) (api.ProjectRunOutput, error) {
	if (in.Target == "") == (in.Program == "") {
		return api.ProjectRunOutput{}, fault.New(errcode.InvalidArguments, "give exactly one of target and program").
			WithHint("target is a name in the build system, and program a path in the workspace")
	}
	env, err := workflow.Environment(in.Environment, in.Args)
	if err != nil {
		return api.ProjectRunOutput{}, err
	}
	return workflow.Run(ctx, h.builds, h.debugger, workflow.RunRequest{
		Target: in.Target, Program: in.Program, Args: in.Args, Input: in.Input, Env: env,
		Sanitizers: in.Sanitizers, Timeout: workflow.Seconds(in.TimeoutSeconds),
	})
}
