// Package cmake is the driver for CMake and CTest.
//
// A selection is first resolved to a [Tree], which has no side effects. Whatever
// then runs in the tree reads it again, since another job may have changed it.
package cmake

import (
	"context"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// Name is the system's name in selections and results.
const Name = "cmake"

// MinimumVersion is that of the oldest CMake that the driver can use.
const MinimumVersion = "3.23"

// Options are the operator's defaults that only CMake has. Each may be empty.
type Options struct {
	Preset, Kit, Generator, Toolchain string
}

// System implements [build.System].
type System struct {
	*build.Host
	opts      Options
	databases compdb.Checker
	replies   fileapi.Replies

	mu          sync.Mutex
	kit         string // the id chosen with SelectKit
	kitCount    int    // how often a kit was chosen
	operatorKit string // the id that Options.Kit stands for, once looked up
}

// New returns the driver. It reads and starts nothing.
func New(host *build.Host, opts Options) *System { return &System{Host: host, opts: opts} }

// About implements [build.System].
func (s *System) About() build.About {
	return build.About{
		Name: Name, Title: "CMake", DiagnosticKind: "cmake", BuildTool: "cmake__build",
		ListTargets: "cmake__list_targets gives each target's type",
		ListTests:   "cmake__ctest_list_tests lists the tests",
		NoTests:     "tests need enable_testing() and add_test(); project__build has list_options",
		FlagsLost: "it may replace COMPILE_OPTIONS, set CMAKE_PROJECT_INCLUDE or pass -fno-sanitize; " +
			"if it has an option for sanitizers, turn that on and use cmake__ctest_run",
		OutputsOutside: "nothing was built; base the project's output directories on CMAKE_BINARY_DIR",
	}
}

// Claim implements [build.System].
func (s *System) Claim(sel build.Selection, folders build.Folders) build.Claim {
	standing := s.standingChoice()
	if sel.Preset+sel.Kit != "" || isProject(folders.Source) && standing.Preset+standing.Kit != "" {
		return build.Named
	}
	if tree, found := buildtree.At(folders.Dir); found && tree.System == buildtree.CMake {
		return build.HasTree
	}
	if isProject(folders.Source) {
		return build.HasProject
	}
	return build.NoClaim
}

// IsProjectFile implements [build.System].
func (s *System) IsProjectFile(name string) bool {
	return name == "CMakeLists.txt" || cxxfile.HasExtension(name, ".cmake") || strings.HasSuffix(name, "Presets.json")
}

// Locate implements [build.System].
func (s *System) Locate(sel, current build.Selection) (build.Tree, error) {
	return s.locate(sel, current)
}

// Open implements [build.System].
func (s *System) Open(ctx context.Context, sel, current build.Selection) (build.Tree, error) {
	return s.Resolve(ctx, sel, current)
}
