package workspace

import (
	"context"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/patch"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// AllowRemoval lets patches delete, rename and copy. Call it before any tool.
func (h *Handler) AllowRemoval() { h.mayRemove = true }

// rearranges reports whether a part of a patch deletes, renames or copies.
func (h *Handler) rearranges(file patch.File) bool {
	from, _ := h.files.Resolve(file.From)
	to, _ := h.files.Resolve(file.To)
	return file.From != "" && (file.To == "" || from != to)
}

// rearrangingWrites adds to g that the new name must be free, unless g says otherwise.
func (h *Handler) rearrangingWrites(ctx context.Context, file patch.File, g guards) (writes []edit.Write, err error) {
	from, err := h.files.Resolve(file.From)
	if err != nil {
		return nil, err
	}
	raw, info, err := h.files.ReadBytes(from)
	switch {
	case err != nil:
		return nil, err
	case g[from] == "":
		return nil, noGuard(from)
	case g[from] != workfs.Hash(raw):
		return nil, fault.New(errcode.SnapshotConflict, "%s is not as expected_snapshots says; nothing was written", from)
	}
	if len(file.Hunks) > 0 {
		text, err := textpos.Decode(raw)
		if err != nil {
			return nil, fault.New(errcode.EncodingError, "%s is a binary file", from)
		}
		if raw, err = patch.Apply(ctx, from, text, file.Hunks); err != nil {
			return nil, err
		}
	}
	if !file.Copy {
		writes = append(writes, edit.Write{Path: from, Delete: true})
	}
	if file.To == "" {
		return writes, nil
	}
	to, err := h.files.Resolve(file.To)
	if g[to] == "" {
		g[to] = edit.Absent
	}
	return append(writes, edit.Write{Path: to, Mode: info.Mode().Perm(), Bytes: func([]byte) ([]byte, error) { return raw, nil }}), err
}
