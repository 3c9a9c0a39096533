package clangd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// DocumentSymbols serves clangd__document_symbols.
func (h *Handler) DocumentSymbols(
	ctx context.Context, in api.ClangdDocumentSymbolsInput,
) (out api.ClangdDocumentSymbolsOutput, err error) {
	var whole outline
	err = h.about(ctx, api.ClangdTarget{Path: in.Path, Line: 1}, func(q *session.Query) error {
		doc, err := q.File(in.Path)
		if err != nil {
			return err
		}
		whole.symbols, whole.note, err = wholeOutline(ctx, q, doc)
		whole.note = strings.Trim(whole.note+"; "+q.Coverage().Note, "; ")
		return err
	})
	if err == nil && strings.TrimSpace(in.Symbol) != "" {
		whole.symbols, err = symbolsNamed(whole.symbols, in.Symbol, in.Path)
		whole.minDepth = 1
	}
	if err != nil {
		return out, err
	}
	if in.Depth != nil {
		out, _ = whole.toDepth(*in.Depth)
	} else {
		out = whole.within(in.MaxBytes)
	}
	out.Symbols = out.Symbols[min(in.Offset, len(out.Symbols)):]
	return out, nil
}

// outline is a tree of symbols, from which answers of different sizes are made.
type outline struct {
	symbols []lsp.DocumentSymbol
	note    string
	// minDepth is the least depth that answers the question: one who names a class wants its members.
	minDepth int
}

// toDepth returns the answer for one depth, and how many symbols lie deeper.
func (o outline) toDepth(limit int) (out api.ClangdDocumentSymbolsOutput, deeper int) {
	out.Note = o.note
	var add func(symbols []lsp.DocumentSymbol, depth int)
	add = func(symbols []lsp.DocumentSymbol, depth int) {
		for _, s := range symbols {
			entry := outlineEntry(s, depth)
			if depth == limit {
				entry.Nested = countSymbols(s.Children)
				deeper += entry.Nested
			}
			out.Symbols = append(out.Symbols, entry)
			if depth < limit {
				add(s.Children, depth+1)
			}
		}
	}
	add(o.symbols, 0)
	if deeper > 0 {
		out.Depth = &limit
	}
	return out, deeper
}

// within returns the deepest answer that shows the whole file in a budget. If that would show little but closed
// namespaces, it goes one level deeper: without details if that fits, and otherwise in pages.
func (o outline) within(budget int) (best api.ClangdDocumentSymbolsOutput) {
	for depth := 0; ; depth++ {
		out, deeper := o.toDepth(depth)
		if deeper > 0 {
			out.Truncated = &wire.Truncation{
				Omitted: map[string]int{"nested": deeper},
				Hint:    fmt.Sprintf("pass symbol to look inside one, or depth %d", depth+1),
			}
		}
		switch {
		case encodedSize(out) <= budget && deeper > 0:
			best = out
		case encodedSize(out) <= budget:
			return out
		case depth > o.minDepth && !isMostlyClosed(best.Symbols):
			return best
		default:
			if brief := withoutDetails(out); encodedSize(brief) <= budget {
				return brief
			}
			return out
		}
	}
}

// isMostlyClosed reports whether entries say too little to be an outline: they are one class, or a handful of
// declarations beside namespaces that hide more.
func isMostlyClosed(entries []api.ClangdOutlineEntry) bool {
	const handful = 10
	shown, hidden := 0, 0
	for _, entry := range entries {
		if entry.Kind == "namespace" {
			hidden += entry.Nested
		} else {
			shown++
		}
	}
	return shown <= 1 || shown < handful && hidden > shown
}

func withoutDetails(out api.ClangdDocumentSymbolsOutput) api.ClangdDocumentSymbolsOutput {
	truncated := wire.Truncation{Omitted: map[string]int{}, Hint: "raise max_bytes for the details"}
	if out.Truncated != nil {
		truncated.Omitted["nested"] = out.Truncated.Omitted["nested"]
		truncated.Hint = out.Truncated.Hint + "; " + truncated.Hint
	}
	out.Symbols, out.Truncated = slices.Clone(out.Symbols), &truncated
	for i := range out.Symbols {
		if out.Symbols[i].Detail != "" {
			out.Symbols[i].Detail = ""
			truncated.Omitted["symbols.detail"]++
		}
	}
	return out
}

func encodedSize(out api.ClangdDocumentSymbolsOutput) int {
	data, _ := bound.Marshal(out) // Strings and numbers always encode.
	return len(data)
}

func outlineEntry(s lsp.DocumentSymbol, depth int) api.ClangdOutlineEntry {
	entry := api.ClangdOutlineEntry{
		Name: s.Name, Kind: s.Kind.String(), Depth: depth, Line: s.Range.Start.Line + 1, EndLine: s.Range.End.Line + 1,
	}
	if s.Detail == "struct" || s.Detail == "union" {
		entry.Kind = s.Detail
	} else if s.Detail != entry.Kind {
		entry.Detail = s.Detail
	}
	return entry
}

func countSymbols(symbols []lsp.DocumentSymbol) int {
	count := len(symbols)
	for _, s := range symbols {
		count += countSymbols(s.Children)
	}
	return count
}

// symbolsNamed returns the outermost symbols that have a name, and the members of it that are defined outside it, such
// as Box::area for Box.
func symbolsNamed(symbols []lsp.DocumentSymbol, name, path string) (found []lsp.DocumentSymbol, err error) {
	wanted, global := outlineScopes(name), strings.HasPrefix(strings.TrimSpace(name), "::")
	var names []string
	var visit func(outer []string, symbols []lsp.DocumentSymbol)
	visit = func(outer []string, symbols []lsp.DocumentSymbol) {
		for _, s := range symbols {
			scopes := slices.Concat(outer, outlineScopes(s.Name))
			matches := false
			for start := 0; len(wanted) > 0 && start+len(wanted) <= len(scopes) && (start == 0 || !global); start++ {
				matches = matches || slices.EqualFunc(wanted, scopes[start:start+len(wanted)], namesScope)
			}
			switch {
			case matches:
				found = append(found, s)
			case s.Kind.String() == macroExpansion:
				visit(outer, s.Children)
			default:
				names = append(names, s.Name)
				visit(scopes, s.Children)
			}
		}
	}
	visit(nil, symbols)
	if len(found) > 0 {
		return found, nil
	}
	hint := "leave out symbol for the whole outline; clangd__workspace_symbols searches the project"
	if slices.Sort(names); len(wanted) > 0 {
		if near := fault.Nearest(wanted[len(wanted)-1], slices.Compact(names), 3); len(near) > 0 {
			hint = "did you mean " + strings.Join(near, " or ") + "?"
		}
	}
	return nil, fault.New(errcode.SymbolNotFound, "%s declares no symbol named %q", path, name).WithHint("%s", hint)
}

// macroExpansion is the kind of the entry under which clangd lists what a macro declares. It is no scope.
const macroExpansion = "macro"

// namesScope reports whether one part of a client's name fits a scope. Without template arguments, it fits every
// specialization.
func namesScope(wanted, scope string) bool {
	rest, ok := strings.CutPrefix(scope, wanted)
	return ok && (rest == "" || rest[0] == '<' && strings.HasSuffix(rest, ">") && rest != "<=>")
}

// outlineScopes splits a qualified name. It drops spaces, parameters and anonymous namespaces.
func outlineScopes(name string) (scopes []string) {
	rest := strings.Join(strings.Fields(strings.ReplaceAll(name, "(anonymous namespace)", "")), "")
	for rest != "" {
		end, nesting := 0, 0
		if strings.HasPrefix(rest, "operator()") {
			end = len("operator()")
		}
		for ; end < len(rest); end++ {
			if nesting == 0 && (strings.HasPrefix(rest[end:], "::") || rest[end] == '(' && end > 0) {
				break
			}
			if rest[end] == '<' && !strings.HasSuffix(strings.TrimRight(rest[:end], "<"), "operator") {
				nesting++
			} else if rest[end] == '>' && nesting > 0 {
				nesting--
			}
		}
		if end > 0 {
			scopes = append(scopes, rest[:end])
		}
		var more bool
		if rest, more = strings.CutPrefix(rest[end:], "::"); !more {
			break
		}
	}
	return scopes
}
