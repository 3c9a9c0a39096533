package clangd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
)

// SymbolContext serves clangd__symbol_context.
func (h *Handler) SymbolContext(ctx context.Context, in api.ClangdSymbolContextInput) (out api.ClangdSymbolContextOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, n *nav.Navigator, target nav.Target) error {
		found, err := n.Uses(ctx, target)
		if err != nil {
			return err
		}
		out = api.ClangdSymbolContextOutput{Name: target.Symbols[0].Qualified()}
		if slices.ContainsFunc(target.Symbols, func(s *nav.Symbol) bool { return s.Scope != target.Symbols[0].Scope }) {
			out.Name = cmp.Or(chosen(in.ClangdTarget, target), out.Name)
		}
		doubts, err := addCallers(ctx, q, n, found, &out)
		if err != nil {
			return err
		}
		// The search has brought the symbols up to date, and put the target's own first.
		symbols := found.Symbols[:min(len(target.Symbols), limit.ClangdCandidates)]
		if err := h.addRelatives(q, n, symbols[0], &out); err != nil {
			return err
		}
		for _, s := range symbols {
			if err := h.addSource(ctx, q, s, &out); err != nil {
				return err
			}
		}
		out.ClangdCoverage = q.Coverage()
		out.Unverified = unverified(q, &out.ClangdCoverage, slices.Concat(found.Doubts, doubts))
		return nil
	})
	return out, err
}

// addCallers also returns the places of which it is not sure who holds them.
func addCallers(ctx context.Context, q *session.Query, n *nav.Navigator, found *nav.Uses, out *api.ClangdSymbolContextOutput) ([]nav.Doubt, error) {
	held, total, doubts, err := n.Holdings(ctx, found, limit.ContextEntries)
	for _, use := range held {
		caller := api.Caller{Location: q.Location(use.Place)}
		if use.Holder != nil {
			caller.Name = use.Holder.Qualified()
		}
		out.Callers = append(out.Callers, caller)
	}
	out.TotalCallers = total
	noteOmitted(out, "callers", total)
	return doubts, err
}

func (h *Handler) addRelatives(q *session.Query, n *nav.Navigator, class *nav.Symbol, out *api.ClangdSymbolContextOutput) error {
	if !class.Kind.IsClass() {
		return nil
	}
	derived, err := n.Derived(class)
	out.Bases, out.Derived = h.describeAll(q, n.Bases(class), limit.ContextEntries), h.describeAll(q, derived, limit.ContextEntries)
	noteOmitted(out, "derived", len(derived))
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

// addSource adds a symbol's signature, comment and text. Of an overload set, the first gives the places.
func (h *Handler) addSource(ctx context.Context, q *session.Query, s *nav.Symbol, out *api.ClangdSymbolContextOutput) error {
	home, declared := s.Home(), s.Declaration()
	if home.Path == "" {
		return nil
	}
	if out.Declaration == nil && out.Definition == nil {
		if len(s.Definitions) > 0 {
			out.Definition = new(q.Location(home))
		}
		if !slices.Contains(s.Definitions, declared) {
			out.Declaration = new(q.Location(declared))
		}
	}
	if doc := q.Read(declared.Path); doc != nil {
		out.Documentation = cmp.Or(out.Documentation, cxxlex.DocComment(doc.Text, doc.LineStart(doc.LineOf(declared.Offset))))
	}
	doc := q.Read(home.Path)
	if doc == nil {
		return nil
	}
	first, last, err := extent(ctx, q, s)
	if err != nil {
		return err
	}
	// A readable definition of what a denied header declares has a body, but no signature.
	contents, err := hoverOf(ctx, q, s, home)
	if err != nil && !fault.Is(err, errcode.PathDenied) {
		return err
	}
	signature := signatureIn(contents)
	if err == nil && contents == "" && s.IsIndexed() {
		signature = declarationHead(doc, home.Offset)
	}
	out.Signature = strings.TrimSpace(out.Signature + "\n" + h.opts.FS.Scrub(signature))
	if body := doc.Text[doc.LineStart(first):doc.LineStart(last+1)]; !strings.Contains(out.Body, body) {
		out.Body += body
	}
	out.Documentation = cmp.Or(out.Documentation, cxxlex.DocComment(doc.Text, doc.LineStart(first)))
	return nil
}

// signatureIn returns the code that ends a hover, without its scope and access.
func signatureIn(hover string) string {
	code := hover[strings.LastIndex(hover, "\n\n")+1:]
	if code = strings.TrimSpace(code); strings.HasPrefix(code, "// In ") {
		_, code, _ = strings.Cut(code, "\n")
	}
	return strings.TrimPrefix(code, "public: ")
}

// extent returns the lines of the declaration at a symbol's home.
func extent(ctx context.Context, q *session.Query, symbol *nav.Symbol) (first, last int, err error) {
	doc, err := q.OpenAt(ctx, symbol.Home())
	if err != nil {
		return 0, 0, err
	}
	symbols, err := q.Outline(ctx, doc)
	name := doc.PositionOf(symbol.Home().Offset)
	for len(symbols) > 0 {
		s := symbols[0]
		if symbols = append(symbols[1:], s.Children...); s.SelectionRange.Touches(name) {
			first, last = s.Range.Start.Line+1, s.Range.End.Line+1
			break
		}
	}
	if first == 0 && symbol.IsIndexed() {
		start, _, end := declarationAround(doc, symbol.Home().Offset)
		first, last = doc.LineOf(start), doc.LineOf(end)
	} else if first == 0 {
		first, last = name.Line+1, name.Line+1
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
