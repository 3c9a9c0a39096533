// Package app puts a server together: it opens a workspace, gives it its toolsets, and
// decides what may run in it. It parses no flags and prints nothing but its log.
package app

import (
	"log/slog"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/runtime/redact"
)

// A Program is what all the workspaces of one process share.
type Program struct {
	Version string
	Config  *config.Config
	Secrets *redact.Redactor
	Log     *slog.Logger
	// AllowElevated lets arbitrary commands run with an administrator's rights.
	AllowElevated bool
	// Background means that builds run in other processes, whose choice of a tree each call must follow.
	Background bool
}
