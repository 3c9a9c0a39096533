package cmake

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
)

// ListPresets serves cmake__list_presets.
func (h *Handler) ListPresets(_ context.Context, in api.CMakeListPresetsInput) (api.CMakeListPresetsOutput, error) {
	set, source, err := h.driver.Presets(in.SourceDir, h.current())
	out := api.CMakeListPresetsOutput{SourceDir: source}
	if err != nil {
		return out, err
	}
	for _, file := range set.Files {
		out.PresetFiles = append(out.PresetFiles, h.builds.Display(file))
	}
	describe := func(p presets.Preset) api.Preset {
		return api.Preset{
			Name: p.Name, SourceFile: h.builds.Display(p.File), DisplayName: p.DisplayName,
			Description: p.Description, Hidden: p.Hidden, Disabled: p.Disabled,
		}
	}
	for _, p := range set.Configure {
		entry := describe(p.Preset)
		if p.Usable() {
			entry.Generator, entry.Configuration = p.Generator, string(p.CacheVariables["CMAKE_BUILD_TYPE"])
			if p.BinaryDir != "" {
				entry.BinaryDir, err = h.driver.PresetDir(p, source)
				if err != nil {
					entry.Disabled = "its binaryDir is outside the workspace, so it needs a binary_dir"
				}
			}
		}
		out.ConfigurePresets = append(out.ConfigurePresets, entry)
	}
	for _, p := range set.Build {
		entry := describe(p.Preset)
		entry.ConfigurePreset, entry.Configuration, entry.Targets = p.ConfigurePreset, p.Configuration, p.Targets
		out.BuildPresets = append(out.BuildPresets, entry)
	}
	for _, p := range set.Test {
		entry := describe(p.Preset)
		entry.ConfigurePreset, entry.Configuration = p.ConfigurePreset, p.Configuration
		out.TestPresets = append(out.TestPresets, entry)
	}
	return out, nil
}
