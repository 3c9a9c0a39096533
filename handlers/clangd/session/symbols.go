package session

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// Navigator returns what answers questions about the whole project.
func (q *Query) Navigator(ctx context.Context) (*nav.Navigator, error) {
	if s := q.session; q.navigator == nil {
		if err := s.catalog.Load(ctx); err != nil {
			return nil, err
		}
		if err := s.index.Refresh(); err != nil {
			return nil, err
		}
		q.navigator = nav.New(s.catalog, s.index, q, &s.memo)
	}
	return q.navigator, nil
}

// CheckTarget refuses a target that names nothing.
func CheckTarget(t api.ClangdTarget) error {
	if strings.TrimSpace(t.Symbol) == "" && (t.Path == "" || t.Line == 0) || t.Line > 0 && t.Path == "" || t.Column > 0 && t.Line == 0 {
		return fault.New(errcode.InvalidArguments, "pass symbol, or path and line").
			WithHint("symbol is a name such as ns::Type::method; path, line and column narrow it")
	}
	return nil
}

// Cursor returns the place that a target's path, line and column give.
func (q *Query) Cursor(target api.ClangdTarget) (nav.Place, error) {
	doc, err := q.File(target.Path)
	if err != nil {
		return nav.Place{}, err
	}
	offset, err := doc.Offset(max(target.Line, 1), max(target.Column, 1), textpos.CodePoints)
	if err != nil {
		return nav.Place{}, fault.New(errcode.InvalidArguments, "%s: %v", doc.Path, err).WithHint("lines and columns start at 1")
	}
	return doc.Place(offset), nil
}

// Resolve finds the symbols that a client means.
func (q *Query) Resolve(ctx context.Context, target api.ClangdTarget) (nav.Target, error) {
	n, err := q.Navigator(ctx)
	if err != nil {
		return nav.Target{}, err
	}
	if target.Path == "" {
		return n.ByName(ctx, target.Symbol)
	}
	at, err := q.Cursor(target)
	switch {
	case err != nil:
		return nav.Target{}, err
	case target.Symbol != "" && target.Column == 0:
		return n.ByNameIn(ctx, target.Symbol, at.Path, target.Line, -1)
	case target.Symbol != "":
		return n.ByNameIn(ctx, target.Symbol, at.Path, target.Line, at.Offset)
	case target.Column == 0:
		return n.OnLine(ctx, at.Path, target.Line)
	}
	return n.AtPlace(ctx, at)
}

// details returns the symbols at an offset of the document that was opened last.
func (q *Query) details(ctx context.Context, offset int) (details []lsp.SymbolDetails, err error) {
	err = q.Call(ctx, "textDocument/symbolInfo", q.current.At(offset), &details)
	return details, err
}

// SymbolsAt implements nav.Session.
func (q *Query) SymbolsAt(ctx context.Context, at nav.Place, variant string) (symbols []nav.Parsed, err error) {
	doc := q.Read(at.Path)
	if doc == nil {
		return nil, nil
	}
	if err := q.choosePass(ctx, doc, at.Offset); err != nil {
		return nil, err
	}
	if variant != "" {
		doc = doc.withText(variant)
	}
	if err := q.Parse(ctx, doc); err != nil {
		return nil, err
	}
	details, err := q.details(ctx, at.Offset)
	if errors.Is(err, errUnparsed) {
		return nil, nil
	}
	if err == nil && !q.session.index.Options.Program.AtLeast("16") {
		err = q.addDeclarations(ctx, at.Offset, details)
	}
	for _, d := range details {
		symbol := nav.Parsed{Name: d.Name, Scope: lsp.Qualify(d.Container, ""), Local: d.IsLocal()}
		_, _ = hex.Decode(symbol.ID[:], []byte(d.ID[:min(len(d.ID), 2*len(symbol.ID))]))
		if d.IsMacro() {
			symbol.Kind, symbol.Local = shard.Macro, false
			// symbolInfo does not say where a macro is defined.
			var defined []lsp.Location
			if q.Call(ctx, "textDocument/definition", doc.At(at.Offset), &defined) == nil && len(defined) > 0 {
				d.Declaration, d.Definition = &defined[0], &defined[0]
			}
		} else if d.IsNamespace() {
			symbol.Kind = shard.Namespace
		}
		if d.Declaration != nil {
			symbol.Declaration = q.PlaceOf(d.Declaration.URI, d.Declaration.Range.Start)
		}
		if d.Definition != nil {
			symbol.Definition = q.PlaceOf(d.Definition.URI, d.Definition.Range.Start)
		}
		symbols = append(symbols, symbol)
	}
	return symbols, err
}

// UsesInFile implements nav.Session.
func (q *Query) UsesInFile(ctx context.Context, at nav.Place) ([]nav.Place, error) {
	return q.Places(ctx, "textDocument/documentHighlight", at)
}

// Places makes a request at a place whose answer is a list of locations, or of ranges in the same file.
func (q *Query) Places(ctx context.Context, method string, at nav.Place) (places []nav.Place, err error) {
	doc, err := q.OpenAt(ctx, at)
	if err != nil {
		return nil, err
	}
	var found []lsp.Location
	err = q.Call(ctx, method, doc.At(at.Offset), &found)
	for _, l := range found {
		if l.URI == "" {
			l.URI = doc.URI
		}
		places = append(places, q.PlaceOf(l.URI, l.Range.Start))
	}
	return places, err
}

// Outline returns a document's symbols, as a tree.
func (q *Query) Outline(ctx context.Context, doc *Document) (symbols []lsp.DocumentSymbol, err error) {
	if err := q.Parse(ctx, doc); err != nil {
		return nil, err
	}
	err = q.Call(ctx, "textDocument/documentSymbol", lsp.Object{"textDocument": doc.ID()}, &symbols)
	maskSymbols(q.Mask(doc), symbols)
	return ownSymbols(doc, symbols), err
}

// ownSymbols puts the children of a symbol that only surrounds the document in its place.
func ownSymbols(doc *Document, symbols []lsp.DocumentSymbol) (own []lsp.DocumentSymbol) {
	for _, s := range symbols {
		if doc.Holds(s.SelectionRange.Start) {
			own = append(own, s)
		} else {
			own = append(own, ownSymbols(doc, s.Children)...)
		}
	}
	return own
}
