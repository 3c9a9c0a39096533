package rename

import (
	"context"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A spelling is the old name somewhere in the text.
type spelling struct {
	spot
	cxxlex.Use
}

// evidence is what the references of the symbols with the old name show.
type evidence struct {
	// indirect holds the symbol's uses that do not spell it, by the word that
	// stands there: as a rule, a macro.
	indirect map[string][]spot
	// foreign holds the spellings of other symbols, and foreignMacros the
	// macros that expand to them.
	foreign       map[spot]bool
	foreignMacros map[string]bool
}

// audit sorts every spelling and reference that clangd's edits leave out.
func (p *planner) audit(ctx context.Context, place session.Place) error {
	e := evidence{map[string][]spot{}, map[spot]bool{}, map[string]bool{}}
	references, err := p.references(ctx, place)
	if err != nil {
		return err
	}
	for _, reference := range references {
		s, err := p.spotAt(reference)
		switch {
		case err != nil:
			return err
		case s.word() != p.oldName:
			e.indirect[s.word()] = append(e.indirect[s.word()], s)
		case s.doc.External:
			p.certain[s] = true
		}
	}
	spellings, err := p.spellings(ctx)
	if err != nil {
		return err
	}
	for _, s := range spellings {
		if s.Macro == "" && !p.certain[s.spot] && !e.foreign[s.spot] && p.doubts[s.spot] == "" {
			if err := p.explain(ctx, s.spot, e); err != nil {
				return err
			}
		}
	}
	followed := map[string]bool{}
	for _, s := range spellings {
		switch ours := e.indirect[s.Macro] != nil; {
		case s.Macro == "":
		case p.certain[s.spot], ours && !s.Member && !e.foreignMacros[s.Macro]:
			p.certain[s.spot], followed[s.Macro] = true, true
		case ours || !e.foreignMacros[s.Macro]:
			p.doubts[s.spot], followed[s.Macro] = "in a macro's body", true
		}
	}
	maps.DeleteFunc(e.indirect, func(word string, _ []spot) bool { return followed[word] })
	return p.doubtIndirect(ctx, e.indirect)
}

// spellings returns the old name wherever it could mean the symbol.
func (p *planner) spellings(ctx context.Context) (found []spelling, err error) {
	add := func(doc *session.Document, from, to int) {
		for _, use := range cxxlex.Uses(doc.Text, p.oldName) {
			if from <= use.Offset && use.Offset < to && (!use.Member || p.symbol.MayBeMember()) {
				found = append(found, spelling{spot{doc, use.Offset}, use})
			}
		}
	}
	if p.symbol.IsLocal() {
		s, err := p.spotAt(*p.symbol.Declaration)
		if err == nil {
			add(s.doc, s.offset, cxxlex.ScopeEnd(s.doc.Text, s.offset))
		}
		return found, err
	}
	docs := map[string]*session.Document{}
	for s := range p.certain {
		docs[s.doc.Path] = s.doc
	}
	// What is private to a source file cannot be named in another.
	if declared := p.symbol.Declaration; declared == nil || p.symbol.HasLinkage() || !cxxfile.IsSource(declared.URI.Path()) {
		// A member cannot be declared anew, so it is named only where its class is seen.
		inReach := func(string) bool { return true }
		if p.symbol.IsMember() {
			inReach = p.q.CompiledWith(slices.Collect(maps.Values(docs)))
		}
		err = p.fs.Walk(ctx, ".", workfs.WalkOptions{}, func(entry workfs.Entry) error {
			if entry.Type().IsRegular() && cxxfile.IsCode(entry.Path) && docs[entry.Path] == nil && inReach(entry.Path) {
				if file, err := p.fs.Read(entry.Path); err == nil && strings.Contains(file.Text, p.oldName) {
					docs[entry.Path] = p.q.Read(lsp.FileURI(p.fs.Abs(entry.Path)))
				}
			}
			return nil
		})
	}
	for _, path := range slices.Sorted(maps.Keys(docs)) {
		if doc := docs[path]; doc != nil {
			add(doc, 0, len(doc.Text))
		}
	}
	return found, err
}

// explain asks what one spelling means. If it is another symbol, that symbol's
// references explain its other spellings, whose files then need no parse.
func (p *planner) explain(ctx context.Context, s spot, e evidence) error {
	symbol, err := p.identify(ctx, s)
	switch {
	case err != nil:
		return err
	case !p.mayParse(s.doc):
		p.doubts[s] = notExamined
		return nil
	case symbol.USR == "":
		label, err := p.isLabel(ctx, s)
		if !label {
			p.doubts[s] = "unresolved (switched off by #if, dependent on a template, or in broken code)"
		}
		return err
	case symbol.USR == p.symbol.USR, p.isRenamed(symbol.Declaration):
		p.certain[s] = true
		return nil
	}
	references, err := p.references(ctx, s.place())
	theirs, shared := []spot{s}, false
	for _, reference := range references {
		if other, err := p.spotAt(reference); err == nil {
			theirs, shared = append(theirs, other), shared || p.certain[other]
		}
	}
	for _, other := range theirs {
		switch {
		case other.word() != p.oldName:
			e.foreignMacros[other.word()] = true
		case shared && !p.certain[other]:
			p.doubts[other] = "another symbol, which shares an override or a use with this one"
		default:
			e.foreign[other] = true
		}
	}
	return err
}

// isLabel reports whether a word that names nothing is an argument which a macro
// pastes into a name that it declares, as TEST(Box, fits) does.
func (p *planner) isLabel(ctx context.Context, s spot) (bool, error) {
	before, after := strings.TrimSpace(s.doc.Text[:s.offset]), strings.TrimSpace(s.doc.Text[s.offset+len(p.oldName):])
	if before == "" || after == "" || !strings.Contains("(,", before[len(before)-1:]) || !strings.Contains(",)", after[:1]) {
		return false, nil
	}
	pasted := func(d lsp.DocumentSymbol) bool { return strings.Contains(d.Name, p.oldName) }
	whole := func(d lsp.DocumentSymbol) bool { return d.Name == p.oldName }
	macros, err := p.q.Declarations(ctx, s.doc, func(_ string, d lsp.DocumentSymbol) bool {
		start := s.doc.OffsetOf(d.SelectionRange.End)
		return d.Kind.String() == "macro" && start < s.offset && !strings.ContainsAny(s.doc.Text[start:s.offset], "){;") &&
			slices.ContainsFunc(d.Children, pasted) && !slices.ContainsFunc(d.Children, whole)
	})
	if fault.Is(err, errcode.ToolFailed) {
		return false, nil
	}
	return len(macros) > 0, err
}

// isRenamed reports whether a declaration is among the edits, as that of a
// template's specialization is when the template is renamed.
func (p *planner) isRenamed(declaration *lsp.Location) bool {
	if declaration == nil {
		return false
	}
	s, err := p.spotAt(*declaration)
	return err == nil && p.certain[s]
}

// doubtIndirect finds the uses that depend on the name without spelling it.
// The others, such as a constructor's call at a variable, do not depend on it.
func (p *planner) doubtIndirect(ctx context.Context, indirect map[string][]spot) error {
	for _, word := range slices.Sorted(maps.Keys(indirect)) {
		first := slices.MinFunc(indirect[word], spot.compare)
		symbol, err := p.identify(ctx, first)
		switch {
		case err != nil:
			return err
		case symbol.IsMacro(), !p.mayParse(first.doc):
			p.doubts[first] = "used through a macro that does not spell the name"
		case word == "" && (p.oldName == "begin" || p.oldName == "end"):
			p.doubts[first] = "called by a range-based for"
		}
	}
	return nil
}
