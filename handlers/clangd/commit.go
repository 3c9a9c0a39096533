package clangd

import (
	"context"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// writeOf guards edits with the hash of the text that they were made for.
func writeOf(doc *session.Document, edits []textpos.Edit) edit.Write {
	return edit.Write{Path: doc.Path, Expect: doc.SHA256, Content: func(old *workfs.File) ([]byte, error) { return old.ApplyFitted(edits) }}
}

// writesOf turns clangd's edits into writes.
func writesOf(q *session.Query, changes map[lsp.URI][]lsp.TextEdit) (writes []edit.Write, err error) {
	for _, uri := range slices.Sorted(maps.Keys(changes)) {
		doc := q.Read(uri.Path())
		if doc == nil || doc.External {
			return nil, fault.New(errcode.PathDenied, "the edit changes %s, which is not a file of the workspace; nothing was written", q.Locate(uri, lsp.Position{}).Path)
		}
		var edits []textpos.Edit
		for _, e := range changes[uri] {
			if !doc.Holds(e.Range.Start) || !doc.Holds(e.Range.End) {
				return nil, fault.New(errcode.Unsupported, "the edit also changes the file that includes %s; nothing was written", doc.Path).
					WithHint("make the change by hand")
			}
			edits = append(edits, textpos.Edit{Start: doc.OffsetOf(e.Range.Start), End: doc.OffsetOf(e.Range.End), New: e.NewText})
		}
		writes = append(writes, writeOf(doc, edits))
	}
	return writes, nil
}

// requireHash holds a document to a client's expected_sha256, if it gave one.
func requireHash(doc *session.Document, expected string) error {
	if expected != "" && !strings.EqualFold(expected, doc.SHA256) {
		return fault.New(errcode.SnapshotConflict, "%s does not have the hash in expected_sha256; nothing was written", doc.Path)
	}
	return nil
}

// commit ends every edit tool. It runs after the query that made the writes,
// since a query may be repeated.
func (h *Handler) commit(ctx context.Context, writes []edit.Write, dryRun bool) (api.Refactored, error) {
	do := edit.New(h.opts.FS).CommitWithDiff
	if dryRun {
		do = edit.New(h.opts.FS).Preview
	}
	outcome, err := do(ctx, writes)
	out := api.Refactored{Applied: !dryRun, Changes: outcome.Changes, Diff: outcome.Diff, Warning: outcome.Warning}
	if err == nil && !dryRun {
		out.Checked = h.Check(ctx, outcome.Changes)
	}
	return out, err
}
