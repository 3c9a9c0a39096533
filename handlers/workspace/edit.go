package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/patch"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// ReplaceText needs no hash: the old text is its guard.
func (h *Handler) ReplaceText(ctx context.Context, in api.WorkspaceReplaceTextInput) (out api.WorkspaceReplaceTextOutput, err error) {
	replacements, err := replacementsOf(in)
	if err != nil {
		return out, err
	}
	write := edit.Write{Path: in.Path, Content: func(old *workfs.File) (raw []byte, err error) {
		raw, out.Replacements, err = patch.Replace(ctx, old.Path, old.Document, replacements)
		return raw, err
	}}
	if in.ExpectedSHA256 != "" {
		if write.Expect, err = workfs.ParseHash("expected_sha256", in.ExpectedSHA256); err != nil {
			return out, err
		}
	}
	out.Edited, err = h.commit(ctx, []edit.Write{write}, in.DryRun)
	if err == nil && in.Check {
		h.check(ctx, &out.Edited)
	}
	return out, err
}

// replacementsOf lets the call's expected_occurrences or replace_all stand for
// each edit that has neither.
func replacementsOf(in api.WorkspaceReplaceTextInput) ([]patch.Replacement, error) {
	edits := in.Edits
	switch single := in.OldText != nil || in.NewText != nil; {
	case single && len(edits) > 0:
		return nil, fault.New(errcode.InvalidArguments, "give old_text and new_text, or edits, not both")
	case len(edits) > 0:
	case in.OldText == nil || in.NewText == nil:
		return nil, fault.New(errcode.InvalidArguments, "old_text and new_text are both needed, or else edits").
			WithHint(`new_text "" removes the text`)
	default:
		edits = []api.Replacement{{OldText: *in.OldText, NewText: *in.NewText}}
	}
	count := func(expected int, all bool) int {
		if expected == 0 && all {
			return patch.All
		}
		return expected
	}
	replacements := make([]patch.Replacement, len(edits))
	for i, e := range edits {
		n := cmp.Or(count(e.ExpectedOccurrences, e.ReplaceAll), count(in.ExpectedOccurrences, in.ReplaceAll), 1)
		replacements[i] = patch.Replacement{Old: e.OldText, New: e.NewText, Count: n}
	}
	return replacements, nil
}

// ApplyUnifiedPatch changes and creates files. It deletes and renames only after AllowRemoval.
func (h *Handler) ApplyUnifiedPatch(ctx context.Context, in api.WorkspaceApplyUnifiedPatchInput) (out api.WorkspaceApplyUnifiedPatchOutput, err error) {
	if len(in.Patch) > limit.PatchSize {
		return out, fault.New(errcode.InputTooLarge, "the patch has %d bytes; the limit is %d", len(in.Patch), limit.PatchSize)
	}
	files, err := patch.Parse(in.Patch)
	if err != nil {
		return out, err
	}
	g, err := h.parseGuards(in.ExpectedSnapshots)
	if err != nil {
		return out, err
	}
	var writes []edit.Write
	hunks := map[string][]patch.Hunk{} // a file may have several sections
	for _, file := range files {
		out.Hunks += len(file.Hunks)
		if h.mayRemove && h.rearranges(file) {
			more, err := h.rearrangingWrites(ctx, file, g)
			if err != nil {
				return out, err
			}
			writes = append(writes, more...)
			continue
		}
		rel, err := h.patchedPath(file, g)
		if err != nil {
			return out, err
		}
		if _, seen := hunks[rel]; !seen {
			write := edit.Write{Path: rel, Executable: file.Executable, Content: func(old *workfs.File) ([]byte, error) {
				return patch.Apply(ctx, rel, old.Document, hunks[rel])
			}}
			if file.From == "" {
				write.Expect = edit.Absent
			}
			writes = append(writes, write)
		}
		hunks[rel] = append(hunks[rel], file.Hunks...)
	}
	out.Edited, err = h.commitGuarded(ctx, writes, g, in.DryRun)
	if err == nil && in.Check {
		h.check(ctx, &out.Edited)
	}
	return out, err
}

func (h *Handler) patchedPath(file patch.File, g guards) (rel string, err error) {
	if rel, err = h.files.Resolve(cmp.Or(file.To, file.From)); err != nil {
		return "", err
	}
	const hint = "the workspace tools only change and create files; nothing was written"
	if file.To == "" {
		return "", fault.New(errcode.Unsupported, "the patch deletes %s", rel).WithHint(hint)
	}
	if file.From != "" {
		from, err := h.files.Resolve(file.From)
		if err != nil {
			return "", err
		}
		if from != rel {
			return "", fault.New(errcode.Unsupported, "the patch renames or copies %s to %s", from, rel).WithHint(hint)
		}
		if old, new := path.Base(file.From), path.Base(file.To); old != new && strings.EqualFold(old, new) {
			return "", fault.New(errcode.Unsupported, "the patch changes only the letter case of the name %s", rel).
				WithHint("workspace__move does that; nothing was written")
		}
	}
	// Only the guards can tell that "a/" on both header lines is no folder.
	if side, rest, _ := strings.Cut(rel, "/"); (side == "a" || side == "b") && g[rel] == "" && g[rest] != "" {
		return rest, nil
	}
	return rel, nil
}

// ApplyTextEdits replaces ranges, all given in the files as they are now.
func (h *Handler) ApplyTextEdits(ctx context.Context, in api.WorkspaceApplyTextEditsInput) (out api.WorkspaceApplyTextEditsOutput, err error) {
	var writes []edit.Write
	for _, name := range slices.Sorted(maps.Keys(in.EditsByPath)) {
		edits := in.EditsByPath[name]
		out.Edits += len(edits)
		writes = append(writes, edit.Write{Path: name, Content: func(old *workfs.File) ([]byte, error) { return applyAt(old, edits) }})
	}
	if out.Edits == 0 {
		return out, fault.New(errcode.InvalidArguments, "edits_by_path has no edit")
	}
	if out.Edits > limit.Edits {
		return out, fault.New(errcode.InputTooLarge, "there are %d edits; the limit is %d", out.Edits, limit.Edits)
	}
	g, err := h.parseGuards(in.ExpectedSnapshots)
	if err != nil {
		return out, err
	}
	out.Edited, err = h.commitGuarded(ctx, writes, g, in.DryRun)
	if err == nil && in.Check {
		h.check(ctx, &out.Edited)
	}
	return out, err
}

func applyAt(file *workfs.File, edits []api.TextEdit) ([]byte, error) {
	const hint = "positions start at 1, and the end is exclusive: a whole line N ends at line N+1, column 1"
	spans := make([]textpos.Edit, len(edits))
	for i, e := range edits {
		var err error
		if spans[i], err = spanOf(file.Document, e); err != nil {
			return nil, fault.New(errcode.InvalidArguments, "%s, edit %d: %v", file.Path, i+1, err).WithHint(hint)
		}
	}
	if _, err := file.Sorted(spans); err != nil {
		return nil, fault.New(errcode.InvalidArguments, "%s: %v", file.Path, err).WithHint(hint)
	}
	return file.ApplyFitted(spans)
}

func spanOf(d *textpos.Document, e api.TextEdit) (span textpos.Edit, err error) {
	if e.EndLine != 0 && e.EndColumn == 0 {
		return span, errors.New("end_line needs end_column")
	}
	if span.Start, err = d.Offset(e.Line, e.Column, textpos.CodePoints); err != nil {
		return span, err
	}
	if span.End, err = d.Offset(cmp.Or(e.EndLine, e.Line), cmp.Or(e.EndColumn, e.Column), textpos.CodePoints); err != nil {
		return span, err
	}
	if span.End < span.Start {
		return span, errors.New("it ends before it starts")
	}
	span.New = e.NewText
	// What is put on the line after an unended last line must not join that line.
	if e.Line > d.LineCount() && d.Text != "" && !strings.HasSuffix(d.Text, "\n") && e.NewText != "" {
		span.New = "\n" + span.New
	}
	return span, nil
}
