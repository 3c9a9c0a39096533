// Package checkpoints saves a workspace's files as commits under private refs,
// and puts them back.
//
// Git only names the files and stores the bytes. They are read and written here,
// so no attribute, filter or index flag can alter or hide them.
package checkpoints

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Handler implements the checkpoints toolset.
type Handler struct {
	files *workfs.FS
	git   *gitcmd.Git
	lock  string
}

// New returns a Handler that keeps its lock in the workspace's state folder.
func New(files *workfs.FS, git *gitcmd.Git, stateDir string) *Handler {
	return &Handler{files: files, git: git, lock: filepath.Join(stateDir, "checkpoints.lock")}
}

// open makes calls take turns, across servers too, so that none sees half of a restore.
func (h *Handler) open(ctx context.Context) (s *store, release func(), err error) {
	if release, err = filelock.Wait(ctx, h.lock); err != nil {
		return nil, nil, err
	}
	edit.New(h.files).Repair()
	if s, err = openStore(ctx, h.files, h.git); err != nil {
		release()
	}
	return s, release, err
}

// Create implements checkpoint__create.
func (h *Handler) Create(ctx context.Context, in api.CheckpointCreateInput) (out api.CheckpointCreateOutput, err error) {
	s, release, err := h.open(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	if len(s.records) >= limit.Checkpoints {
		return out, fault.New(errcode.InputTooLarge, "the workspace has %d checkpoints; the limit is %d", len(s.records), limit.Checkpoints).
			WithHint("checkpoint__delete makes room; the oldest is %s", s.records[len(s.records)-1].id)
	}
	now, err := scan(ctx, h.files, h.git)
	if err != nil {
		return out, err
	}
	if err := now.addIgnored(ctx, h.git); err != nil {
		return out, err
	}
	if len(now.blobs) == 0 && len(now.unseen) > 0 && s.prefix != "" {
		return out, fault.New(errcode.NotARepository, "the repository above the workspace ignores all of it, so a checkpoint would hold nothing").
			WithHint("run `git init` in the workspace")
	}
	out.Checkpoint, err = s.save(ctx, in.Name, now, nil)
	out.LeftAlone, out.Warning = report(h.files, now.skipped)
	return out, err
}

// List implements checkpoint__list.
func (h *Handler) List(ctx context.Context, in api.CheckpointListInput) (out api.CheckpointListOutput, err error) {
	s, err := openStore(ctx, h.files, h.git)
	if err != nil {
		return out, err
	}
	for _, r := range s.records {
		if r.Version == formatVersion {
			out.Checkpoints = append(out.Checkpoints, r.summary())
		}
	}
	out.Total = len(out.Checkpoints)
	if others := len(s.records) - out.Total; others > 0 {
		out.Warning = fmt.Sprintf("checkpoints in a format that this version cannot read are left out: %d", others)
	}
	out.Checkpoints = out.Checkpoints[min(in.Offset, out.Total):]
	return out, nil
}

// Inspect implements checkpoint__inspect.
func (h *Handler) Inspect(ctx context.Context, in api.CheckpointInspectInput) (out api.CheckpointInspectOutput, err error) {
	s, release, err := h.open(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	p, err := planRestore(ctx, s, in.CheckpointID)
	if err != nil {
		return out, err
	}
	out.Name, out.Current, out.Restoration = p.saved.Name, p.now.digest(), p.summary()
	out.Changes = out.Changes[min(in.Offset, len(out.Changes)):]
	return out, nil
}

// Restore implements checkpoint__restore.
func (h *Handler) Restore(ctx context.Context, in api.CheckpointRestoreInput) (out api.CheckpointRestoreOutput, err error) {
	s, release, err := h.open(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	p, err := planRestore(ctx, s, in.CheckpointID)
	if err != nil {
		return out, err
	}
	if p.now.digest() != in.ExpectedCurrent {
		return out, fault.New(errcode.SnapshotConflict, "expected_current does not match the files as they are now; nothing was written").
			WithHint("call checkpoint__inspect, check what would change, and pass its `current`")
	}
	// A restore that a hook blocks leaves no checkpoint to undo it.
	if err := edit.New(h.files).Permit(ctx, p.summary().Changes); err != nil {
		return out, err
	}
	if err := p.now.addIgnored(ctx, h.git); err != nil {
		return out, err
	}
	undo, err := s.save(ctx, "before restoring "+in.CheckpointID, p.now, p.created())
	if err != nil {
		return out, err
	}
	// Saving reads files again. Each one that is replaced must be in what was saved.
	if p.now.digest() != in.ExpectedCurrent {
		return out, fault.New(errcode.SnapshotConflict, "another program is changing the files; nothing was written").
			WithHint("call checkpoint__inspect again once it has finished")
	}
	outcome, err := edit.New(h.files).Replace(ctx, p.steps, s.reader(ctx, p.saved, p.incoming()))
	if err != nil {
		return out, err
	}
	out.UndoCheckpointID, out.Restoration = undo.CheckpointID, p.summary()
	if outcome.Warning != "" {
		out.Warning = strings.TrimPrefix(out.Warning+"; "+outcome.Warning, "; ")
	}
	return out, nil
}

// Delete implements checkpoint__delete.
func (h *Handler) Delete(ctx context.Context, in api.CheckpointDeleteInput) (out api.CheckpointDeleteOutput, err error) {
	s, release, err := h.open(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	r, err := s.find(in.CheckpointID)
	if err != nil {
		return out, err
	}
	out.Checkpoint = r.summary()
	return out, s.remove(ctx, r)
}
