package cmake

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
)

// Configure serves cmake__configure.
func (h *Handler) Configure(ctx context.Context, in api.CMakeConfigureInput) (out api.CMakeConfigureOutput, err error) {
	sel := build.Selection{
		SourceDir: in.SourceDir, BinaryDir: in.BinaryDir, Preset: in.Preset, Kit: in.Kit, Configuration: in.Configuration,
	}
	if sel.BinaryDir != "" && sel.Preset == "" && sel.Kit == "" {
		// Building in another compiler's tree is fine, but configuring it would
		// pass that compiler off as the selected one.
		sel.Kit = h.driver.StandingKit()
	}
	tree, err := h.driver.Resolve(ctx, sel, h.current())
	if err != nil {
		return out, err
	}
	lease, err := h.builds.Lock(ctx, tree)
	if err != nil {
		return out, err
	}
	defer lease.Release()
	r, err := tree.Configure(ctx, in.Generator, in.CacheVariables, in.Preset != "")
	lease.RecordConfigure(r)
	if err != nil {
		return out, err
	}
	info := tree.Info()
	out = api.CMakeConfigureOutput{
		Status: r.Status(), Diagnostics: r.Diagnostics, SourceDir: info.RelSource, BinaryDir: info.RelDir,
		Preset: info.Preset, Kit: info.Kit, Warnings: slices.Concat(lease.Warnings(), r.Notes),
	}
	if r.Passed {
		out.Generator, out.Compiler, out.Configuration = tree.Generator(), tree.Compiler().String(), info.Configuration
		out.CompilationDatabase = tree.DescribeDatabase()
	}
	return out, nil
}

// Build serves cmake__build.
func (h *Handler) Build(ctx context.Context, in api.CMakeBuildInput) (api.CMakeBuildOutput, error) {
	sel := build.Selection{
		System: cmake.Name, SourceDir: in.SourceDir, BinaryDir: in.BinaryDir, Preset: in.Preset, Kit: in.Kit,
		Configuration: in.Configuration,
	}
	r, err := workflow.Build(ctx, h.builds, sel, build.Request{Targets: in.Targets, Jobs: in.ParallelJobs}, nil)
	if err != nil {
		return api.CMakeBuildOutput{}, err
	}
	return api.CMakeBuildOutput{
		Status: r.Status(), Diagnostics: r.Diagnostics, ErrorCount: r.Errors, WarningCount: r.Warnings,
		BinaryDir: r.Tree.RelDir, Configuration: r.Tree.Configuration,
		Configured: r.Configured, UpToDate: r.UpToDate(), Warnings: r.SetUpWarnings,
	}, nil
}
