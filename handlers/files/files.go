// Package files writes, copies, moves and deletes whole files and folders. The
// checks and the work on the disk are in runtime/workfs.
package files

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Searcher runs one search.
type Searcher interface {
	Find(context.Context, api.SearchQuery) (api.SearchResult, error)
}

// Checker gives the diagnostics of files that were just written.
type Checker interface {
	Check(context.Context, []wire.Change) api.Checked
}

// Handler implements the files toolset.
type Handler struct {
	files    *workfs.FS
	searcher Searcher
	checker  Checker
}

var _ api.FilesHandler = (*Handler)(nil)

// New returns the toolset for one workspace. checker may be nil.
func New(files *workfs.FS, searcher Searcher, checker Checker) *Handler {
	return &Handler{files, searcher, checker}
}

// Stat implements workspace__stat.
func (h *Handler) Stat(ctx context.Context, in api.WorkspaceStatInput) (out api.WorkspaceStatOutput, err error) {
	if out.Path, err = h.files.Resolve(in.Path); err != nil {
		return out, err
	}
	abs := h.files.Abs(out.Path)
	if own, err := os.Lstat(abs); err == nil {
		out.Link = own.Mode().Type() == fs.ModeSymlink
	}
	info, err := os.Stat(abs)
	if err != nil {
		return out, nil // Resolve has reported every cause but absence
	}
	out.Exists, out.Kind = true, "directory"
	out.ModifiedAt, out.Permissions = info.ModTime().UTC().Format(time.RFC3339), fmt.Sprintf("%04o", info.Mode().Perm())
	if !info.IsDir() {
		out.Kind, out.SizeBytes = "file", new(int(info.Size()))
		if !h.files.IsSecret(out.Path) { // a hash would let a short secret be guessed
			out.SHA256, err = h.files.HashFile(ctx, out.Path)
		}
	}
	return out, err
}

// Mkdir implements workspace__mkdir.
func (h *Handler) Mkdir(_ context.Context, in api.WorkspaceMkdirInput) (out api.WorkspaceMkdirOutput, err error) {
	out.Path, out.Created, err = edit.New(h.files).MakeFolder(in.Path)
	return out, err
}

// Copy implements workspace__copy.
func (h *Handler) Copy(ctx context.Context, in api.WorkspaceCopyInput) (out api.WorkspaceCopyOutput, err error) {
	out.Rearranged, err = guarded(in.ExpectedSHA256, func(expect string) (edit.Outcome, error) {
		return edit.New(h.files).Copy(ctx, in.Path, in.Destination, expect, in.Recursive)
	})
	return out, err
}

// Move implements workspace__move.
func (h *Handler) Move(ctx context.Context, in api.WorkspaceMoveInput) (out api.WorkspaceMoveOutput, err error) {
	out.Rearranged, err = guarded(in.ExpectedSHA256, func(expect string) (edit.Outcome, error) {
		return edit.New(h.files).Move(ctx, in.Path, in.Destination, expect)
	})
	return out, err
}

// Delete implements workspace__delete.
func (h *Handler) Delete(ctx context.Context, in api.WorkspaceDeleteInput) (out api.WorkspaceDeleteOutput, err error) {
	out.Rearranged, err = guarded(in.ExpectedSHA256, func(expect string) (edit.Outcome, error) {
		return edit.New(h.files).Remove(ctx, in.Path, expect, in.Recursive)
	})
	return out, err
}

// guarded makes a change with the call's hash, or "" if it has none.
func guarded(hash string, change func(expect string) (edit.Outcome, error)) (done api.Rearranged, err error) {
	if hash != "" {
		if hash, err = workfs.ParseHash("expected_sha256", hash); err != nil {
			return done, err
		}
	}
	outcome, err := change(hash)
	return api.Rearranged{Changes: outcome.Changes, Warning: outcome.Warning}, err
}
