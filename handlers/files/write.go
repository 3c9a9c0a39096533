package files

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// WriteText implements workspace__write_text.
func (h *Handler) WriteText(ctx context.Context, in api.WorkspaceWriteTextInput) (out api.WorkspaceWriteTextOutput, err error) {
	rel, err := h.files.ResolveWritable(in.Path)
	if err != nil {
		return out, err
	}
	out.Rearranged, err = guarded(in.ExpectedSHA256, func(expect string) (edit.Outcome, error) {
		outcome, err := edit.New(h.files).Commit(ctx, []edit.Write{{
			Path: rel, Expect: cmp.Or(expect, edit.Absent), Create: true,
			Bytes: func(old []byte) ([]byte, error) { return encode(in, old) },
		}})
		if expect == "" && fault.Is(err, errcode.SnapshotConflict) {
			err = edit.Occupied(rel)
		}
		return outcome, err
	})
	switch {
	case err != nil || !in.Check:
	case h.checker == nil:
		out.Unchecked = "the clangd toolset is off"
	default:
		out.Checked = h.checker.Check(ctx, out.Changes)
	}
	return out, err
}

// encode keeps the encoding and byte order mark of a text that is replaced, so
// that writing back what was read changes nothing.
func encode(in api.WorkspaceWriteTextInput, old []byte) ([]byte, error) {
	if in.Encoding == "base64" {
		raw, err := base64.StdEncoding.DecodeString(in.Content)
		if err != nil {
			return nil, fault.New(errcode.InvalidArguments, "content is not base64: %v", err)
		}
		return raw, nil
	}
	before, err := textpos.Decode(old)
	if err != nil || in.Encoding != "" || strings.HasPrefix(in.Content, textpos.BOM) {
		return []byte(in.Content), nil
	}
	return before.Apply([]textpos.Edit{{End: len(before.Text), New: in.Content}})
}
