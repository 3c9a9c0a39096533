package clangd

import (
	"context"
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// wholeOutline returns what a document declares in all the passes over it. The note says what may be missing.
func wholeOutline(ctx context.Context, q *session.Query, doc *session.Document) (symbols []lsp.DocumentSymbol, note string, _ error) {
	left, err := q.EachPass(ctx, doc, 0, func() (bool, error) {
		more, err := q.Outline(ctx, doc)
		symbols = mergeSymbols(symbols, withoutNameMacros(more))
		return true, err
	})
	if left > 0 {
		note = passesLeft(left)
	} else if len(symbols) == 0 {
		note = whyEmpty(doc)
	}
	return symbols, note, err
}

// mergeSymbols adds the symbols of another pass to an outline, apart from those that it has.
func mergeSymbols(known, more []lsp.DocumentSymbol) []lsp.DocumentSymbol {
	if len(known) == 0 {
		return more
	}
	for _, s := range more {
		i := slices.IndexFunc(known, func(k lsp.DocumentSymbol) bool {
			return k.SelectionRange == s.SelectionRange && k.Name == s.Name && k.Detail == s.Detail
		})
		if i < 0 {
			known = append(known, s)
		} else {
			known[i].Children = mergeSymbols(known[i].Children, s.Children)
		}
	}
	slices.SortStableFunc(known, func(a, b lsp.DocumentSymbol) int { return a.Range.Start.Compare(b.Range.Start) })
	return known
}

// withoutNameMacros puts a declaration in place of the macro that makes only its name, under which clangd lists it.
func withoutNameMacros(symbols []lsp.DocumentSymbol) []lsp.DocumentSymbol {
	for i, s := range symbols {
		if s.Kind.String() == macroExpansion && len(s.Children) == 1 && s.Children[0].Range.Start.Compare(s.SelectionRange.Start) < 0 {
			symbols[i] = s.Children[0]
			symbols[i].SelectionRange = s.SelectionRange
		}
		withoutNameMacros(symbols[i].Children)
	}
	return symbols
}

// whyEmpty explains an empty outline of a file that has code under an #if.
func whyEmpty(doc *session.Document) string {
	source := cxxlex.Lex(doc.Text)
	for i, t := range source.Tokens {
		if t.Index >= 0 {
			continue
		}
		if hash, _ := source.Branch(i); hash >= 0 {
			return fmt.Sprintf("nothing is declared with this build's flags; the condition on line %d may switch the code off",
				doc.LineOf(source.Tokens[hash].Offset))
		}
	}
	return ""
}
