// Package profile implements the tools that say where a build's time, a
// program's time and a program's bytes go, and what the compiler makes of a file.
package profile

import (
	"forgemcp.example/forgemcp/handlers/internal/build"
)

// Handler serves the profile toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	builds *build.Workspace
}

// New returns a handler. It reads and starts nothing.
func New(builds *build.Workspace) *Handler {
	return &Handler{builds: builds}
}
