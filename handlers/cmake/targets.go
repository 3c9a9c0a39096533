package cmake

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// ListTargets serves cmake__list_targets.
func (h *Handler) ListTargets(
	ctx context.Context, in api.CMakeListTargetsInput,
) (out api.CMakeListTargetsOutput, err error) {
	sel := build.Selection{BinaryDir: in.BinaryDir, Preset: in.Preset, Configuration: in.Configuration}
	tree, err := h.openConfigured(ctx, sel)
	if err != nil {
		return out, err
	}
	all, configuration, err := tree.TargetNames()
	if err != nil {
		return out, err
	}
	filter := strings.ToLower(in.Filter)
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return !strings.Contains(strings.ToLower(name), filter)
	})
	out = api.CMakeListTargetsOutput{
		BinaryDir: tree.Info().RelDir, Configuration: configuration, Configurations: tree.Configurations(),
		Stale: tree.Staleness(), Total: len(names),
	}
	// Reading a target costs a file, so stop once the budget is surely spent.
	// The runtime cuts the list to size, and says where to go on.
	locator, size := place.NewLocator(h.builds.FS), 0
	for _, name := range names[min(in.Offset, len(names)):] {
		entry := api.Target{Name: name}
		if size <= in.MaxBytes {
			target, err := tree.DescribeTarget(name)
			if err != nil {
				return out, err
			}
			entry = h.describeTarget(target, in.Details, locator)
			size += len(`{"name":"","type":""}`) + len(name) + len(entry.Type)
		}
		out.Targets = append(out.Targets, entry)
	}
	return out, nil
}

func (h *Handler) describeTarget(target fileapi.Target, details bool, locator *place.Locator) api.Target {
	display := func(paths []string) (shown []string) {
		for _, path := range paths {
			shown = append(shown, h.builds.Display(path))
		}
		return shown
	}
	entry := api.Target{Name: target.Name, Type: target.Type}
	// An object library's artifacts are all of its object files.
	if target.Type != "OBJECT_LIBRARY" {
		entry.Artifacts = display(target.Artifacts)
	}
	if details {
		entry.Sources, entry.Dependencies = display(target.Sources), target.Dependencies
		if target.File != "" {
			entry.DefinedAt = new(locator.At(target.File, target.Line, 0))
		}
	}
	return entry
}
