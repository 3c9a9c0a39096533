// Package discovery gives the bodies of the resources, and the completions of
// their arguments and the prompts'. It gets its facts by calling read tools, so
// it can show nothing that a client could not ask for.
package discovery

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/discover"
	"forgemcp.example/forgemcp/runtime/eventlog"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/tool"
)

// Options are where the facts come from.
type Options struct {
	Version string
	Tools   *tool.Dispatcher
	Events  *eventlog.Log
	// Generation counts the edits that were made through the server.
	Generation func() uint64
}

// Handler implements api.ResourceHandler and api.CompletionHandler.
type Handler struct {
	opts Options
	// instance tells this server's cursors from another's.
	instance func() string
}

// New returns a handler.
func New(options Options) *Handler {
	return &Handler{opts: options, instance: sync.OnceValue(func() string { return rand.Text()[:8] })}
}

type arguments = map[string]any

// call returns a read tool's result.
func call[Out any](ctx context.Context, h *Handler, name string, given arguments) (out Out, err error) {
	data, _ := json.Marshal(given)
	result, failure := h.opts.Tools.Call(ctx, name, data)
	if failure != nil {
		return out, failure
	}
	return out, json.Unmarshal(result, &out)
}

// About implements forgemcp://about.
func (h *Handler) About(context.Context, discover.Values) (any, error) {
	surface := h.opts.Tools.Surface
	return map[string]any{"name": "ForgeMCP", "version": h.opts.Version, "mode": surface.Mode, "toolsets": surface.Toolsets()}, nil
}

// ProjectStatus implements forgemcp://project/status.
func (h *Handler) ProjectStatus(ctx context.Context, _ discover.Values) (any, error) {
	return call[json.RawMessage](ctx, h, "project__status", nil)
}

// GitStatus implements forgemcp://git/status.
func (h *Handler) GitStatus(ctx context.Context, _ discover.Values) (any, error) {
	return call[json.RawMessage](ctx, h, "git__status", arguments{"max_bytes": limit.TextBudget})
}

// CMakeTargets implements forgemcp://cmake/targets.
func (h *Handler) CMakeTargets(ctx context.Context, _ discover.Values) (any, error) {
	return h.CMakeProfileTargets(ctx, nil)
}

// CMakeProfileTargets implements forgemcp://cmake/targets/{profile}.
func (h *Handler) CMakeProfileTargets(ctx context.Context, values discover.Values) (any, error) {
	return call[json.RawMessage](ctx, h, "cmake__list_targets", arguments{"binary_dir": values["profile"], "max_bytes": limit.TextBudget})
}

// WorkspaceFiles implements forgemcp://workspace/files.
func (h *Handler) WorkspaceFiles(ctx context.Context, _ discover.Values) (any, error) {
	return h.filesFrom(ctx, 0)
}

// cursorFormat is the server's instance, then the offset, generation and expiry.
const cursorFormat = "%8s-%x-%x-%x"

// WorkspaceFilesPage implements forgemcp://workspace/files/{cursor}.
func (h *Handler) WorkspaceFilesPage(ctx context.Context, values discover.Values) (any, error) {
	var (
		instance   string
		offset     int
		generation uint64
		expires    int64
	)
	_, err := fmt.Sscanf(values["cursor"], cursorFormat, &instance, &offset, &generation, &expires)
	if err != nil || instance != h.instance() || generation != h.opts.Generation() || time.Now().Unix() > expires {
		return nil, fault.New(errcode.HandleExpired, "the cursor is unknown or old, or files were edited since").WithHint("read forgemcp://workspace/files again")
	}
	return h.filesFrom(ctx, offset)
}

type filesPage struct {
	Files      []api.ListedFile `json:"files"`
	Total      int              `json:"total"`
	Unreadable []string         `json:"unreadable,omitempty"`
	NextCursor string           `json:"next_cursor,omitempty"`
}

func (h *Handler) filesFrom(ctx context.Context, offset int) (filesPage, error) {
	generation := h.opts.Generation()
	page, err := call[filesPage](ctx, h, "workspace__list_files", arguments{
		"recursive": true, "offset": offset, "limit": limit.ManifestPage, "max_bytes": limit.TextBudget,
	})
	if next := offset + len(page.Files); next < page.Total {
		page.NextCursor = fmt.Sprintf(cursorFormat, h.instance(), next, generation, time.Now().Add(limit.CursorLife).Unix())
	}
	return page, err
}

// RecentLogs implements forgemcp://logs/recent.
func (h *Handler) RecentLogs(context.Context, discover.Values) (any, error) {
	return map[string]any{"events": h.opts.Events.Recent(slog.LevelDebug, limit.RecentEvents)}, nil
}

// FilteredLogs implements forgemcp://logs/recent/{level}/{limit}.
func (h *Handler) FilteredLogs(_ context.Context, values discover.Values) (any, error) {
	level, known := eventlog.ParseLevel(strings.ToLower(values["level"]))
	count, err := strconv.Atoi(values["limit"])
	if !known || err != nil || count < 1 || count > limit.RecentEvents {
		return nil, fault.New(errcode.InvalidArguments, "the level or the limit is not valid").
			WithHint("the level is one of %s, and the limit is from 1 to %d", strings.Join(eventlog.LevelNames, ", "), limit.RecentEvents)
	}
	return map[string]any{"events": h.opts.Events.Recent(level, count)}, nil
}
