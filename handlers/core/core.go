// Package core implements the tools that describe the server and its jobs.
package core

import (
	"context"
	"time"

	"github.com/sourcegraph/conc/panics"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/tool"
)

// A Reporter says what its toolset last saw. It must return at once, start
// nothing and change nothing.
type Reporter interface {
	Component() api.Component
}

// Options are what the handler describes.
type Options struct {
	Version string
	Tools   *tool.Dispatcher
	// Reporters are keyed by toolset. Only those that are on are asked.
	Reporters map[string]Reporter
}

// Handler implements api.CoreHandler.
type Handler struct {
	opts    Options
	started time.Time
}

// New returns the core toolset's handler.
func New(options Options) *Handler { return &Handler{opts: options, started: time.Now()} }

// ServerStatus implements server_status.
func (h *Handler) ServerStatus(context.Context, api.ServerStatusInput) (api.ServerStatusOutput, error) {
	return api.ServerStatusOutput{
		Version:       h.opts.Version,
		State:         "running",
		Mode:          string(h.opts.Tools.Surface.Mode),
		Toolsets:      h.opts.Tools.Surface.Toolsets(),
		Tools:         len(h.opts.Tools.Surface.Specs()),
		UptimeSeconds: int(time.Since(h.started).Seconds()),
	}, nil
}

// ProjectStatus implements project__status.
func (h *Handler) ProjectStatus(context.Context, api.ProjectStatusInput) (api.ProjectStatusOutput, error) {
	out := api.ProjectStatusOutput{Health: "healthy", Activity: "idle"}
	for _, toolset := range h.opts.Tools.Surface.Toolsets() {
		reporter := h.opts.Reporters[toolset]
		if reporter == nil {
			continue
		}
		var component api.Component
		if panics.Try(func() { component = reporter.Component() }) != nil {
			out.Partial, out.Health = true, "degraded"
			continue
		}
		if component.ID == "" {
			continue // The toolset has no bearing on this project.
		}
		switch component.State {
		case "failed":
			out.Health = "degraded"
		case "paused":
			out.Activity = "paused"
		}
		out.Components = append(out.Components, component)
	}
	for _, j := range h.opts.Tools.Jobs.Running() {
		out.Activity = "busy"
		out.Jobs = append(out.Jobs, api.RunningJob{JobID: j.ID, Tool: j.Tool, Progress: j.Progress()})
	}
	return out, nil
}

// Cancel implements job__cancel.
func (h *Handler) Cancel(_ context.Context, in api.JobCancelInput) (api.JobCancelOutput, error) {
	j, err := h.opts.Tools.Jobs.Find(in.JobID)
	if err != nil {
		return api.JobCancelOutput{}, err
	}
	wasRunning := j.Running()
	j.Cancel()
	return api.JobCancelOutput{JobID: j.ID, Cancelled: wasRunning}, nil
}
