package project

import (
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/handlers/internal/build/custom"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake"
	"forgemcp.example/forgemcp/handlers/internal/build/meson"
)

// Host is what the build systems stand on, and the operator's defaults for all of them.
type Host = build.Host

// BuildOptions are the settings of the build layer.
type BuildOptions struct {
	Host
	// LockDir is where the servers of one workspace keep their locks on build trees.
	LockDir string
	CMake   CMakeOptions
	Custom  CustomOptions
}

// CMakeOptions are the operator's defaults that only CMake has.
type CMakeOptions = cmake.Options

// CustomOptions are the operator's own commands.
type CustomOptions = custom.Options

// NewBuilds returns the build layer of one workspace, which all toolsets share. It reads and starts nothing.
//
// Each build system is registered here. Of two with equal claims to a project, the earlier one is used.
func NewBuilds(opts BuildOptions) *build.Workspace {
	host := &opts.Host
	systems := []build.System{
		cmake.New(host, opts.CMake),
		meson.New(host),
		gnumake.New(host),
	}
	if opts.Custom != (CustomOptions{}) {
		systems = append([]build.System{custom.New(host, opts.Custom)}, systems...)
	}
	return build.NewWorkspace(host, opts.LockDir, systems...)
}
