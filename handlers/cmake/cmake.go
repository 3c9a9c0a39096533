// Package cmake implements the tools that are about CMake and CTest themselves.
// The work is done by the driver in internal/build/cmake, and by the shared workflows.
package cmake

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
)

// Handler serves the cmake toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	builds   *build.Workspace
	driver   *cmake.System
	debugger testrun.Debugger
}

// New returns a handler. It reads and starts nothing.
func New(builds *build.Workspace, debugger testrun.Debugger) *Handler {
	return &Handler{builds: builds, driver: builds.System(cmake.Name).(*cmake.System), debugger: debugger}
}

// Component describes the current build tree for project__status.
func (h *Handler) Component() api.Component {
	if system, err := h.builds.Identify(); err != nil || system != "" && system != cmake.Name {
		return api.Component{}
	}
	return h.builds.Component("cmake", build.Selection{System: cmake.Name})
}

func (h *Handler) current() build.Selection { return h.builds.Current(h.driver) }

// openConfigured returns a tree for a tool that only reads it.
func (h *Handler) openConfigured(ctx context.Context, sel build.Selection) (*cmake.Tree, error) {
	tree, err := h.driver.Resolve(ctx, sel, h.current())
	if err != nil {
		return nil, err
	}
	return tree, tree.RequireConfigured(h.builds.UsedTrees())
}
