// Package doctor reports which programs the server would use, and what to
// install. Its output holds no host path, so it can be pasted into a bug report.
package doctor

import (
	"context"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/project"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Report is the outcome of a check-up.
type Report struct {
	// Configuration is what print-config prints.
	Configuration any       `json:"configuration"`
	Discovery     Discovery `json:"discovery"`
	// Servers are the other MCP servers in mcp.json. None is contacted.
	Servers []api.ExternalServer `json:"external_servers,omitempty"`
	// Warnings name the settings that are not honoured.
	Warnings []string `json:"warnings,omitempty"`
}

// Discovery is what was found on the machine.
type Discovery struct {
	// System is the build system that the server would use in the workspace, if it has a project.
	System string `json:"system,omitempty"`
	// Ready says that this project, or without one a CMake project, can be built and tested.
	Ready bool   `json:"ready"`
	Tools []Tool `json:"tools"`
	Kits  []Kit  `json:"kits"`
	// Suites are the installations of Visual Studio or Xcode.
	Suites []toolchain.Suite `json:"suites,omitempty"`
	// Problems say why Ready is false.
	Problems []string `json:"problems"`
	// Install is one command that installs the missing programs.
	Install string `json:"install,omitempty"`
}

// Tool is one program.
type Tool struct {
	ID        toolchain.ID     `json:"id"`
	Available bool             `json:"available"`
	Version   string           `json:"version,omitempty"`
	Source    toolchain.Source `json:"source,omitempty"`
	Reason    toolchain.Reason `json:"reason,omitempty"`
	Problem   string           `json:"problem,omitempty"`
	Hint      string           `json:"hint,omitempty"`
}

// Kit is one pair of compilers.
type Kit struct {
	ID      string           `json:"id"`
	Family  string           `json:"compiler_family"`
	Version string           `json:"compiler_version"`
	Origin  toolchain.Source `json:"origin"`
	Ready   bool             `json:"ready"`
	Reasons []string         `json:"reasons,omitempty"`
	// Automatic marks the kit that is used when none is chosen.
	Automatic bool `json:"automatic,omitempty"`
}

// Examine looks for every program and kit.
func Examine(ctx context.Context, finder *toolchain.Finder, needs project.Needs, configuration any) Report {
	ids := toolchain.IDs()
	if finder.Named(toolchain.CompilerLauncher) {
		ids = append(ids, toolchain.CompilerLauncher)
	}
	d := Discovery{Tools: make([]Tool, len(ids)), Kits: []Kit{}, Problems: append([]string{}, needs.Problems...)}
	d.System = needs.System
	var probes sync.WaitGroup
	for i, id := range ids {
		probes.Go(func() {
			f := finder.Examine(ctx, id)
			d.Tools[i] = Tool{id, f.Reason == "", f.Version, f.Source, f.Reason, f.Problem, f.Hint}
		})
	}
	probes.Wait()

	var missing []toolchain.ID
	have := map[toolchain.ID]bool{}
	for _, tool := range d.Tools {
		have[tool.ID] = tool.Available
		if tool.Reason == toolchain.NotFound && tool.Source != toolchain.Explicit {
			missing = append(missing, tool.ID)
		}
		if !tool.Available && isRequired(d.System, tool.ID) {
			d.Problems = append(d.Problems, tool.Problem+"; "+tool.Hint)
		}
	}
	d.Install = toolchain.InstallCommand(missing...)
	d.Suites = finder.Suites(ctx)

	automatic, err := finder.AutoKit(ctx)
	// Only CMake is given a kit. The other systems choose their own compilers, which may be any.
	if usesCMake(d.System) && len(automatic.Generators) == 0 && (err == nil || !have[toolchain.Ninja] && !have[toolchain.Make]) {
		d.Problems = append(d.Problems, "there is no build tool; install ninja or make")
	}
	if err != nil && d.System != "custom" {
		d.Problems = append(d.Problems, fault.From(err).Message+"; "+fault.From(err).Hint)
	} else if usesCMake(d.System) && automatic.CXX == "" {
		d.Problems = append(d.Problems, automatic.ID+" has no C++ compiler; install g++ or clang++")
	} else if usesCMake(d.System) && automatic.DriverMode == "cl" && !automatic.Ready() {
		d.Problems = append(d.Problems, automatic.ID+" has "+words(strings.Join(automatic.Reasons, ", "))+"; use the Visual Studio Installer")
	}
	for _, k := range finder.CachedKits() {
		d.Kits = append(d.Kits, Kit{k.ID, k.Family, k.Version, k.Origin, k.Ready(), k.Reasons, k.ID == automatic.ID})
	}
	d.Ready = len(d.Problems) == 0
	return Report{Configuration: configuration, Discovery: d}
}

func usesCMake(system string) bool { return system == "" || system == "cmake" }

// isRequired reports whether a system's projects cannot be built or tested without a program.
func isRequired(system string, id toolchain.ID) bool {
	switch id {
	case toolchain.CMake, toolchain.CTest, toolchain.CompilerLauncher:
		return usesCMake(system)
	case toolchain.Ninja:
		return system == "meson"
	}
	// Make and Meson are programs of their systems' names.
	return string(id) == system
}
