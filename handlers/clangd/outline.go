package clangd

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
)

// DocumentSymbols serves clangd__document_symbols.
func (h *Handler) DocumentSymbols(ctx context.Context, in api.ClangdDocumentSymbolsInput) (out api.ClangdDocumentSymbolsOutput, err error) {
	err = h.in(ctx, in.Path, session.Need{}, func(q *session.Query, doc *session.Document) error {
		outline, err := q.Outline(ctx, doc)
		all := flatten(nil, outline, 0)
		from, _ := page{offset: in.Offset}.bounds(len(all))
		out = api.ClangdDocumentSymbolsOutput{Symbols: all[from:], Note: q.Coverage().Note}
		return err
	})
	return out, err
}

func flatten(list []api.ClangdOutlineEntry, symbols []lsp.DocumentSymbol, depth int) []api.ClangdOutlineEntry {
	for _, s := range symbols {
		entry := api.ClangdOutlineEntry{Name: s.Name, Kind: s.Kind.String(), Depth: depth, Line: s.Range.Start.Line + 1, EndLine: s.Range.End.Line + 1}
		if s.Detail == "struct" || s.Detail == "union" {
			entry.Kind = s.Detail
		} else if s.Detail != entry.Kind {
			entry.Detail = s.Detail
		}
		list = flatten(append(list, entry), s.Children, depth+1)
	}
	return list
}
