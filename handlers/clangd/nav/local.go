package nav

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// findLocal takes a local name's uses from a parse, and checks them against the spellings in its function.
func (s *search) findLocal(ctx context.Context) error {
	local := s.symbols[0]
	s.ours = idsOf(s.symbols)
	declared, ok := s.tokenAt(local.Declaration())
	if !ok {
		return s.noSymbolAt(local.Declaration())
	}
	found, err := s.session.UsesInFile(ctx, declared.place())
	if err != nil {
		return err
	}
	for _, at := range found {
		if t, ok := s.tokenAt(at); ok {
			s.add(Use{Place: t.place(), Declares: slices.Contains(local.Declarations, t.place()), Spelled: t.word() == s.word})
		}
	}
	s.add(Use{Place: declared.place(), Declares: true, Spelled: declared.word() == s.word})
	last := declared.DeclarationEnd(declared.i)
	if body := declared.Function(declared.i); body >= 0 {
		last = declared.End(body)
	}
	// A local that no bracket holds is a template's parameter, or else in a file that a function includes.
	isIncluded := declared.Parent(declared.i) < 0 && declared.OpenAngle(declared.i) < 0
	if isIncluded {
		last = len(declared.Tokens) - 1
	} else if end := declared.LocalScope(declared.i); end >= 0 {
		last, s.member = min(last, end), false
	}
	first := declared
	if body := declared.Function(declared.i); body >= 0 && declared.after() == ":" && declared.LocalScope(declared.i) < 0 {
		first = declared.at(body) // a label is seen from all of its function
	}
	s.checkLocalSpellings(first, last)
	// An #include in the function, or of the file that declares the name, carries the scope into other files.
	includes := slices.ContainsFunc(declared.Tokens[declared.i:last+1], func(t cxxlex.Token) bool { return t.Directive == "include" })
	if includes || isIncluded {
		related := s.catalog.Includers([]string{declared.Path})
		for _, path := range s.catalog.Naming(s.word) {
			text, err := s.catalog.Text(path)
			if err != nil || path == declared.Path {
				continue
			}
			isFragment := includes && slices.Contains(s.catalog.Includers([]string{path}), declared.Path)
			if isFragment || isIncluded && slices.Contains(related, path) {
				s.checkLocalSpellings(token{text, 0}, len(text.Tokens)-1)
			}
		}
	}
	return s.parseOpen(ctx)
}

// checkLocalSpellings opens the spellings in a range of tokens that are not yet known to be uses.
func (s *search) checkLocalSpellings(first token, last int) {
	expanding := s.catalog.Expanding(s.word)
	for i := first.i; i <= last; i++ {
		t := first.at(i)
		if _, sure := s.uses[t.place()]; sure || t.word() != s.word && !expanding[t.word()] {
			continue
		}
		switch {
		case slices.ContainsFunc(s.mentions(t.Text, i, i), func(m mention) bool { return m.symbol.Name == s.word }):
		case t.word() != s.word:
			if s.capturedBy(t.word()) {
				s.doubt(t.place(), "this macro's body has the name")
			}
		case !s.cannotMean(t) && t.before() != "::":
			s.open = append(s.open, spelling{t, s.whyUnresolved(t)})
		}
	}
}

// capturedBy reports whether a macro, or one that it expands, has the word as a name that it does not declare itself.
func (s *search) capturedBy(macro string) bool {
	for _, path := range s.catalog.Spelling(s.word) {
		text, err := s.catalog.Text(path)
		if err != nil {
			continue
		}
		spellings := text.Spellings(s.word)
		locals := s.locals(text, spellings)
		if slices.ContainsFunc(spellings, func(i int) bool {
			m, inMacro := text.MacroAround(i)
			return inMacro && !locals[i] && !text.IsQualified(i) && !slices.Contains(m.Parameters, s.word) &&
				(text.Word(m.Name) == macro || s.catalog.Expanding(text.Word(m.Name))[macro])
		}) {
			return true
		}
	}
	return false
}
