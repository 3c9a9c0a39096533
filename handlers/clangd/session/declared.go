package session

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// addDeclarations says where the symbols at an offset are declared and defined, which symbolInfo
// does only from clangd 16. The document is the one that was opened last.
func (q *Query) addDeclarations(ctx context.Context, offset int, details []lsp.SymbolDetails) error {
	placed := func(d lsp.SymbolDetails) bool { return d.Declaration != nil || d.IsMacro() }
	if len(details) == 0 || slices.ContainsFunc(details, placed) {
		return nil
	}
	var declared, defined []lsp.Location
	if err := q.Call(ctx, "textDocument/declaration", q.current.At(offset), &declared); err != nil {
		return err
	}
	if err := q.Call(ctx, "textDocument/definition", q.current.At(offset), &defined); err != nil {
		return err
	}
	if len(declared) != len(defined) {
		defined = declared
	}
	for i := range details {
		d := &details[i]
		j := q.locationOf(details, i, declared)
		if j < 0 {
			continue
		}
		d.Declaration, d.Definition = &declared[j], &defined[j]
		if declared[j] != defined[j] || d.IsLocal() || d.IsNamespace() {
			continue
		}
		// At a declaration both requests lead to the definition, and at the definition to the declaration.
		here, err := q.declarationAt(ctx, offset)
		if err != nil {
			return err
		}
		if here != nil && here.URI == defined[j].URI && here.Range.Start.Compare(defined[j].Range.Start) < 0 {
			d.Declaration = here
		} else if here != nil {
			d.Definition = here
		}
	}
	return nil
}

// locationOf returns which of the locations is that of one symbol, or -1. Those of one name are in the same order.
func (q *Query) locationOf(details []lsp.SymbolDetails, i int, locations []lsp.Location) int {
	if len(details) == 1 && len(locations) == 1 {
		return 0
	}
	var namesakes, spelling []int
	for j, d := range details {
		if d.Name == details[i].Name {
			namesakes = append(namesakes, j)
		}
	}
	for j, l := range locations {
		at := q.PlaceOf(l.URI, l.Range.Start)
		length := l.Range.End.Character - l.Range.Start.Character
		if doc := q.Read(at.Path); doc != nil && length == textpos.UTF16.Count(details[i].Name) &&
			strings.HasPrefix(doc.Text[min(at.Offset, len(doc.Text)):], details[i].Name) {
			spelling = append(spelling, j)
		}
	}
	if len(spelling) != len(namesakes) {
		return -1
	}
	return spelling[slices.Index(namesakes, i)]
}

// declarationAt returns the name at an offset if it declares its symbol, and nil if it is a use.
func (q *Query) declarationAt(ctx context.Context, offset int) (*lsp.Location, error) {
	doc := q.current
	at := doc.PositionOf(offset)
	find := func(declarations bool) (*lsp.Location, error) {
		params := doc.At(offset)
		params["context"] = lsp.Object{"includeDeclaration": declarations}
		var found []lsp.Location
		err := q.Call(ctx, "textDocument/references", params, &found)
		for _, l := range found {
			if l.URI.Path() == doc.abs && l.Range.Start.Compare(at) <= 0 && at.Compare(l.Range.End) < 0 {
				return &l, err
			}
		}
		return nil, err
	}
	if use, err := find(false); use != nil || err != nil {
		return nil, err
	}
	return find(true)
}
