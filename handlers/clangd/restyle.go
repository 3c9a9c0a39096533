package clangd

import (
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/clangd/layout"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// keepLayout rewrites a refactoring's edits so that they restyle nothing in files for which the project chose no
// style.
func (h *Handler) keepLayout(q *session.Query, changes map[lsp.URI][]lsp.TextEdit) error {
	for uri, given := range changes {
		doc := q.Read(uri.Path())
		if doc == nil || doc.External || hasStyle(filepath.Dir(h.opts.FS.Abs(doc.Path))) {
			continue
		}
		var edits []textpos.Edit
		for _, e := range given {
			start, end := doc.OffsetOf(e.Range.Start), doc.OffsetOf(e.Range.End)
			edits = append(edits, textpos.Edit{Start: start, End: end, New: e.NewText})
		}
		edits, err := doc.Sorted(edits)
		if err != nil {
			return err
		}
		changes[uri] = nil
		for _, e := range layout.Keep(doc.Text, edits) {
			place := lsp.Range{Start: doc.PositionOf(e.Start), End: doc.PositionOf(e.End)}
			changes[uri] = append(changes[uri], lsp.TextEdit{Range: place, NewText: e.New})
		}
	}
	return nil
}

// hasStyle reports whether clang-format finds a configuration for the files in a folder.
func hasStyle(dir string) bool {
	if hostfs.IsFile(filepath.Join(dir, ".clang-format")) || hostfs.IsFile(filepath.Join(dir, "_clang-format")) {
		return true
	}
	return dir != filepath.Dir(dir) && hasStyle(filepath.Dir(dir))
}
