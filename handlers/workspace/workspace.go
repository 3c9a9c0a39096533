// Package workspace lists, searches, reads and edits files. The path policy and the
// commit engine are in runtime/workfs, and the matching of text in runtime/patch.
package workspace

import (
	"context"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/workspace/search"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Handler implements the workspace toolset.
type Handler struct {
	files *workfs.FS
	*search.Searcher
	checker   Checker
	mayRemove bool
}

// Checker gives the diagnostics of files that were just written. It cannot
// fail, since the edit stands: it says what it left unchecked, and why.
type Checker interface {
	Check(ctx context.Context, changes []wire.Change) api.Checked
}

var _ api.WorkspaceHandler = (*Handler)(nil)

// New returns the toolset for one workspace. checker may be nil.
func New(files *workfs.FS, searcher *search.Searcher, checker Checker) *Handler {
	return &Handler{files: files, Searcher: searcher, checker: checker}
}

// commit ends every edit tool.
func (h *Handler) commit(ctx context.Context, writes []edit.Write, dryRun bool) (api.Edited, error) {
	do := edit.New(h.files).Commit
	if dryRun {
		do = edit.New(h.files).Preview
	}
	outcome, err := do(ctx, writes)
	return api.Edited{Applied: !dryRun, Changes: outcome.Changes, Diff: outcome.Diff, Warning: outcome.Warning}, err
}

// check adds diagnostics to the result of an edit that succeeded.
func (h *Handler) check(ctx context.Context, edited *api.Edited) {
	switch {
	case !edited.Applied:
		edited.Unchecked = "a dry run writes nothing to check"
	case h.checker == nil:
		edited.Unchecked = "the clangd toolset is off"
	default:
		edited.Checked = h.checker.Check(ctx, edited.Changes)
	}
}

// guards is expected_snapshots by rel, with each value as an edit.Write.Expect.
type guards map[string]string

func (h *Handler) parseGuards(expected map[string]string) (guards, error) {
	g := guards{}
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		rel, err := h.files.Resolve(name)
		if err != nil {
			return nil, err
		}
		expect := edit.Absent
		if expected[name] != "" {
			if expect, err = workfs.ParseHash("expected_snapshots for "+rel, expected[name]); err != nil {
				return nil, err
			}
		}
		if other, named := g[rel]; named && other != expect {
			return nil, fault.New(errcode.InvalidArguments, "expected_snapshots has two different values for %s", rel)
		}
		g[rel] = expect
	}
	return g, nil
}

func noGuard(rel string) error {
	return fault.New(errcode.InvalidArguments, "expected_snapshots has no entry for %s", rel).
		WithHint(`give the sha256 from workspace__read_text or workspace__get_snapshot, or "" for a new file`)
}

// commitGuarded holds each write to its guard, which it must have. A guard on a
// file that is not written is checked too: the edit may depend on that file.
func (h *Handler) commitGuarded(ctx context.Context, writes []edit.Write, g guards, dryRun bool) (api.Edited, error) {
	unused := maps.Clone(g)
	for i := range writes {
		rel, err := h.files.ResolveWritable(writes[i].Path)
		if err != nil {
			return api.Edited{}, err
		}
		switch expect := g[rel]; {
		case expect == "":
			return api.Edited{}, noGuard(rel)
		case writes[i].Expect == edit.Absent && expect != edit.Absent:
			return api.Edited{}, fault.New(errcode.InvalidArguments, "the patch creates %s, but expected_snapshots has a hash for it", rel).
				WithHint(`give "" for a new file, or patch the existing one`)
		default:
			writes[i].Expect, writes[i].Create = expect, expect == edit.Absent
		}
		delete(unused, rel)
	}
	for _, rel := range slices.Sorted(maps.Keys(unused)) {
		now, err := h.snapshot(ctx, rel)
		if err != nil {
			return api.Edited{}, err
		}
		if now.SHA256 != g[rel] && (now.Exists || g[rel] != edit.Absent) {
			return api.Edited{}, fault.New(errcode.SnapshotConflict, "%s is not as expected_snapshots says; nothing was written", rel)
		}
	}
	return h.commit(ctx, writes, dryRun)
}
