package rename

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// clashes finds where the new name is taken. Several of these would compile,
// and change what the program does.
func (p *planner) clashes(ctx context.Context, files []File) ([]wire.Note, error) {
	found, err := p.neighbours(ctx, files)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, use := range cxxlex.Uses(file.Doc.Text, p.newName) {
			s := spot{file.Doc, use.Offset}
			if use.Member || use.Macro != "" {
				continue
			}
			reason, err := p.shadowing(ctx, s, file.Edits)
			if err != nil {
				return nil, err
			}
			if reason != "" {
				found = append(found, p.note(s, reason))
			}
		}
	}
	return found, nil
}

// neighbours returns the macros, and the symbols of the same scope, that have the new name.
func (p *planner) neighbours(ctx context.Context, files []File) (found []wire.Note, err error) {
	symbols, err := p.q.Search(ctx, p.newName)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(symbols, func(a, b lsp.IndexSymbol) int { return session.Compare(a.Location, b.Location) })
	for _, other := range symbols {
		macro := other.Kind.String() == "macro"
		if other.Name != p.newName || !macro && (p.symbol.IsLocal() || other.Qualified() != lsp.Qualify(p.symbol.Container, p.newName)) {
			continue
		}
		s, err := p.spotAt(other.Location)
		if err != nil {
			continue
		}
		// What is private to a source file matters only if the symbol is used there.
		if cxxfile.IsSource(s.doc.Path) && !slices.ContainsFunc(files, func(f File) bool { return f.Doc == s.doc }) {
			symbol, err := p.identify(ctx, s)
			if err != nil {
				return nil, err
			}
			if symbol.USR != "" && !symbol.HasLinkage() {
				continue
			}
		}
		found = append(found, p.note(s, "an existing "+other.Kind.String()))
	}
	return found, nil
}

// shadowing says how a spelling of the new name and the renamed symbol would
// hide one another, if they would.
func (p *planner) shadowing(ctx context.Context, s spot, edits []textpos.Edit) (reason string, err error) {
	text := s.doc.Text
	if isQualified(text, s.offset) {
		return "", nil
	}
	if declared := edits[0].Start; p.symbol.IsLocal() && declared < s.offset && s.offset < cxxlex.ScopeEnd(text, declared) {
		return "in the scope of the renamed symbol", nil
	}
	end := cxxlex.ScopeEnd(text, s.offset)
	if p.symbol.IsLocal() || !slices.ContainsFunc(edits, func(e textpos.Edit) bool { return s.offset < e.Start && e.Start < end && !isQualified(text, e.Start) }) {
		return "", nil
	}
	symbol, err := p.identify(ctx, s)
	if !p.mayParse(s.doc) {
		return notExamined, err
	}
	if symbol.IsLocal() && symbol.Declaration.Range.Start == s.place().Position {
		return "a local name that would hide the renamed symbol", nil
	}
	return "", err
}

func isQualified(text string, offset int) bool {
	before := strings.TrimRight(text[:offset], " \t\r\n")
	return strings.HasSuffix(before, ".") || strings.HasSuffix(before, "->") || strings.HasSuffix(before, "::")
}
