package clangd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// SymbolContext serves clangd__symbol_context.
func (h *Handler) SymbolContext(ctx context.Context, in api.ClangdSymbolContextInput) (out api.ClangdSymbolContextOutput, err error) {
	var isClass bool
	err = h.at(ctx, in.ClangdTarget, session.Index, func(q *session.Query, place session.Place) error {
		details, err := q.Details(ctx, place)
		if err != nil || len(details) == 0 {
			return cmp.Or(err, noSymbolAt(q, place))
		}
		var hover struct{ Contents lsp.Markup }
		if err := q.Call(ctx, "textDocument/hover", place.Params(), &hover); err != nil {
			return err
		}
		kind, _, _ := strings.Cut(hover.Contents.Value, " ")
		isClass = kind == "class" || kind == "struct"
		out = api.ClangdSymbolContextOutput{
			Name: lsp.Qualify(details[0].Container, details[0].Name), Signature: h.opts.FS.Scrub(signatureIn(hover.Contents.Value)), ClangdCoverage: q.Coverage(),
		}
		if err := addCallers(ctx, q, place, &out); err != nil {
			return err
		}
		return addSource(ctx, q, place, &out)
	})
	if err != nil || !isClass {
		return out, err
	}
	// Only a class pays for bringing the relations up to date.
	query := api.HierarchyQuery{ClangdTarget: in.ClangdTarget, Limit: limit.ContextEntries}
	if !out.Complete {
		query.WaitSeconds = new(0.0)
	}
	derived, err := h.Subtypes(ctx, api.ClangdSubtypesInput{HierarchyQuery: query})
	if err != nil {
		return out, err
	}
	query.WaitSeconds = new(0.0)
	bases, err := h.Supertypes(ctx, api.ClangdSupertypesInput{HierarchyQuery: query})
	out.Bases, out.Derived = bases.Items, derived.Items
	if !derived.Complete {
		out.ClangdCoverage = derived.ClangdCoverage
	}
	noteOmitted(&out, "derived", derived.Total)
	return out, err
}

// signatureIn returns the code that ends a hover, without its scope and access.
func signatureIn(hover string) string {
	code := hover[strings.LastIndex(hover, "\n\n")+1:]
	if code = strings.TrimSpace(code); strings.HasPrefix(code, "// In ") {
		_, code, _ = strings.Cut(code, "\n")
	}
	return strings.TrimPrefix(code, "public: ")
}

func addCallers(ctx context.Context, q *session.Query, place session.Place, out *api.ClangdSymbolContextOutput) error {
	_, found, err := findReferences(ctx, q, place, false)
	slices.SortFunc(found, func(a, b reference) int { return session.Compare(a.Location, b.Location) })
	found = slices.CompactFunc(found, func(a, b reference) bool { return session.Compare(a.Location, b.Location) == 0 })
	found = insideFirst(q, found, func(r reference) lsp.URI { return r.URI })
	for _, r := range found[:min(len(found), limit.ContextEntries)] {
		out.Callers = append(out.Callers, api.Caller{Name: r.ContainerName, Location: q.Locate(r.URI, r.Range.Start)})
	}
	out.TotalCallers = len(found)
	noteOmitted(out, "callers", len(found))
	return err
}

func noteOmitted(out *api.ClangdSymbolContextOutput, field string, total int) {
	if total <= limit.ContextEntries {
		return
	}
	if out.Truncated == nil {
		out.Truncated = &wire.Truncation{Omitted: map[string]int{}, Hint: "clangd__references and clangd__subtypes list them all"}
	}
	out.Truncated.Omitted[field] = total - limit.ContextEntries
}

// addSource adds the declaration, the definition, and the text of the last of them.
func addSource(ctx context.Context, q *session.Query, place session.Place, out *api.ClangdSymbolContextOutput) error {
	declarations, declarationErr := findDeclaration(ctx, q, place)
	definitions, err := findDefinition(ctx, q, place)
	if err = cmp.Or(declarationErr, err); err != nil || len(declarations) == 0 || len(definitions) == 0 {
		return err
	}
	declared, defined := declarations[0], definitions[0]
	out.Declaration, out.Definition = new(q.Locate(declared.URI, declared.Range.Start)), new(q.Locate(defined.URI, defined.Range.Start))
	if doc := q.Read(declared.URI); doc != nil {
		out.Documentation = cxxlex.DocComment(doc.Text, doc.LineStart(out.Declaration.Line))
	}
	if q.Read(defined.URI) == nil {
		return nil
	}
	doc, err := q.OpenURI(ctx, defined.URI)
	if err != nil {
		return err
	}
	first, last, err := extent(ctx, q, doc, defined.Range.Start)
	if err != nil {
		return err
	}
	out.Body = doc.Text[doc.LineStart(first):doc.LineStart(last+1)]
	out.Documentation = cmp.Or(out.Documentation, cxxlex.DocComment(doc.Text, doc.LineStart(first)))
	if *out.Declaration != *out.Definition {
		return nil
	}
	// Without a definition, clangd gives the declaration in its place.
	details, err := q.Details(ctx, session.Place{Doc: doc, Position: defined.Range.Start})
	if len(details) > 0 && details[0].Declaration != nil && details[0].Definition == nil {
		out.Definition = nil
	} else {
		out.Declaration = nil
	}
	return err
}

// extent returns the lines of the declaration whose name is at a position.
func extent(ctx context.Context, q *session.Query, doc *session.Document, name lsp.Position) (first, last int, err error) {
	symbols, err := q.Outline(ctx, doc)
	first, last = name.Line+1, name.Line+1
	for len(symbols) > 0 {
		s := symbols[0]
		if symbols = append(symbols[1:], s.Children...); s.SelectionRange.Touches(name) {
			first, last = s.Range.Start.Line+1, s.Range.End.Line+1
			break
		}
	}
	// The outline has neither a template's head nor a macro.
	for strings.HasPrefix(strings.TrimSpace(doc.Line(first-1)), "template") && strings.HasSuffix(doc.Line(first-1), ">") {
		first--
	}
	for strings.HasSuffix(doc.Line(last), `\`) {
		last++
	}
	return first, last, err
}
