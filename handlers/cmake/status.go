package cmake

import (
	"context"

	"github.com/sourcegraph/conc"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Status serves cmake__status. What is wrong with the set-up is part of the
// answer, not an error.
func (h *Handler) Status(ctx context.Context, _ api.CMakeStatusInput) (out api.CMakeStatusOutput, err error) {
	var probes conc.WaitGroup
	probes.Go(func() { out.CMake = h.describeProgram(ctx, toolchain.CMake) })
	probes.Go(func() { out.CTest = h.describeProgram(ctx, toolchain.CTest) })
	probes.Wait()
	out.Available, out.MinimumCMakeVersion = out.CMake.Available && out.CTest.Available, cmake.MinimumVersion

	warn := func(err error) { out.Warnings = append(out.Warnings, h.builds.FS.Scrub(fault.From(err).Message)) }
	tree, err := h.driver.Resolve(ctx, build.Selection{}, h.current())
	if err != nil {
		warn(err)
		return out, ctx.Err()
	}
	profile, problems := tree.Profile()
	out.Profile, out.CompilationDatabase = profile, tree.DescribeDatabase()
	for _, problem := range problems {
		warn(problem)
	}
	return out, nil
}

func (h *Handler) describeProgram(ctx context.Context, id toolchain.ID) api.CMakeProgram {
	program, err := h.builds.Tools.Find(ctx, id)
	if err != nil {
		e := fault.From(err)
		return api.CMakeProgram{Error: e.Message + "; " + e.Hint}
	}
	return api.CMakeProgram{Available: true, Version: program.Version}
}

// ListBuildTrees serves cmake__list_build_trees.
func (h *Handler) ListBuildTrees(
	ctx context.Context, _ api.CMakeListBuildTreesInput,
) (api.CMakeListBuildTreesOutput, error) {
	trees, complete, err := h.driver.Trees(ctx, h.current(), h.builds.UsedTrees())
	return api.CMakeListBuildTreesOutput{BuildTrees: trees, Complete: complete}, err
}

// ListKits serves cmake__list_kits.
func (h *Handler) ListKits(ctx context.Context, _ api.CMakeListKitsInput) (api.CMakeListKitsOutput, error) {
	kits := h.driver.Kits(ctx)
	return api.CMakeListKitsOutput{Kits: kits}, ctx.Err()
}

// SelectKit serves cmake__select_kit.
func (h *Handler) SelectKit(ctx context.Context, in api.CMakeSelectKitInput) (out api.CMakeSelectKitOutput, err error) {
	if out.Kit, out.Generation, err = h.driver.SelectKit(ctx, in.Kit); err != nil {
		return out, err
	}
	// The tree last used would otherwise outrank the kit.
	h.builds.ResetCurrent()
	return out, nil
}
