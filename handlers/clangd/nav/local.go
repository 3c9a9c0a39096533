package nav

import (
	"context"
	"slices"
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
	if end := declared.LocalScope(declared.i); end >= 0 {
		last, s.member = min(last, end), false
	}
	expanding := s.catalog.Expanding(s.word)
	for i := declared.i; i <= last; i++ {
		t := declared.at(i)
		if _, sure := s.uses[t.place()]; sure || len(s.spelledAt(t)) > 0 {
			continue
		}
		resolved := slices.ContainsFunc(s.mentions(t.Text, i, i), func(m mention) bool { return m.symbol.Name == s.word })
		if t.word() == s.word && !s.cannotMean(t) && t.before() != "::" {
			s.open = append(s.open, spelling{t, s.whyUnresolved(t)})
		} else if expanding[t.word()] && !resolved && s.capturedBy(t.word()) {
			s.doubt(t.place(), "this macro's body has the name")
		}
	}
	return s.parseOpen(ctx)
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
