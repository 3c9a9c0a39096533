package clangd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// writeOf guards edits with the hash of the text that they were made for.
func writeOf(doc *session.Document, edits []textpos.Edit) workfs.Write {
	return workfs.Write{Path: doc.Path, Expect: doc.SHA256, Content: func(old *workfs.File) ([]byte, error) { return old.ApplyFitted(edits) }}
}

// writesOf turns clangd's edits into writes.
func writesOf(q *session.Query, changes map[lsp.URI][]lsp.TextEdit) (writes []workfs.Write, err error) {
	for _, uri := range slices.Sorted(maps.Keys(changes)) {
		doc := q.Read(uri.Path())
		if doc == nil || doc.External {
			return nil, fault.New(errcode.PathDenied, "the edit changes %s, which is not a file of the workspace; nothing was written", q.Locate(uri, lsp.Position{}).Path)
		}
		var edits []textpos.Edit
		for _, e := range changes[uri] {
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
func (h *Handler) commit(ctx context.Context, writes []workfs.Write, dryRun bool) (api.Refactored, error) {
	do := h.opts.FS.CommitWithDiff
	if dryRun {
		do = h.opts.FS.Preview
	}
	outcome, err := do(ctx, writes)
	out := api.Refactored{Applied: !dryRun, Changes: outcome.Changes, Diff: outcome.Diff, Warning: outcome.Warning}
	if err == nil && !dryRun {
		out.Checked = h.Check(ctx, outcome.Changes)
	}
	return out, err
}

// Check returns the diagnostics of files that were just written, errors first.
// It cannot fail, since the edit stands: it says what it left unchecked, and why.
func (h *Handler) Check(ctx context.Context, changes []wire.Change) (out api.Checked) {
	ctx, cancel := context.WithTimeout(ctx, limit.EditCheckTime)
	defer cancel()
	var found []wire.Diagnostic
	var left []string
	checked, why := 0, "not C or C++"
	for _, change := range changes {
		switch {
		case !cxxfile.IsCode(change.Path):
		case checked == limit.EditCheckFiles:
			why = fmt.Sprintf("only %d files are checked; cmake__build checks them all", checked)
		case ctx.Err() == nil:
			err := h.in(ctx, change.Path, session.Need{}, func(q *session.Query, doc *session.Document) error {
				report, err := q.Diagnose(ctx, doc)
				found, out.Note = appendNew(found, report.Code), q.Coverage().Note
				return err
			})
			if err == nil {
				checked++
				continue
			}
			failure := fault.From(err)
			why = h.opts.FS.Scrub(fmt.Sprintf("%s: %s; %s", failure.Code, failure.Message, failure.Hint))
			cancel()
		}
		left = append(left, change.Path)
	}
	if checked > 0 {
		if i := slices.IndexFunc(changes, func(c wire.Change) bool { return cxxfile.IsHeader(c.Path) }); i >= 0 {
			out.Note = strings.TrimSuffix(fmt.Sprintf("unedited files that include %s were not checked; %s", changes[i].Path, out.Note), "; ")
		}
		rank := func(d wire.Diagnostic) int {
			return map[wire.Severity]int{wire.SeverityError: -2, wire.SeverityWarning: -1}[d.Severity]
		}
		slices.SortStableFunc(found, func(a, b wire.Diagnostic) int { return rank(a) - rank(b) })
		out.Diagnostics = append([]wire.Diagnostic{}, found...)
	}
	if len(left) > 0 {
		out.Unchecked = fmt.Sprintf("%d of the %d edited files, first %s: %s", len(left), len(changes), left[0], why)
	}
	return out
}

// appendNew leaves out a header's error that another file has already shown.
func appendNew(known, more []wire.Diagnostic) []wire.Diagnostic {
	before := known
	for _, d := range more {
		if !slices.ContainsFunc(before, func(k wire.Diagnostic) bool {
			return k.Location == d.Location && strings.EqualFold(k.Message, d.Message)
		}) {
			known = append(known, d)
		}
	}
	return known
}
