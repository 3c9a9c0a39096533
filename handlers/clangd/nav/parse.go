package nav

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
)

// parse returns the symbols that a token spells. Code that #if switches off is parsed with its branch switched on.
func (n *Navigator) parse(ctx context.Context, t token) ([]Parsed, error) {
	if parsed, known := n.memo().parses[t.place()]; known {
		return parsed, nil
	}
	n.parsed[t.Path] = true
	variants := []string{""}
	if hash, end := t.Branch(t.i); n.isSwitchedOff(t) {
		variants = append(variants, t.SwitchOn(t.i, func(hash int) bool { return n.isSwitchedOff(t.at(hash)) }))
		// A short branch without references may be compiled after all, and have only local names.
		if end-hash > shortBranch {
			variants = variants[1:]
		}
	}
	var parsed []Parsed
	for _, variant := range slices.Backward(variants) {
		all, err := n.session.SymbolsAt(ctx, t.place(), variant)
		if err != nil {
			return nil, err
		}
		// clangd also answers with what is around a place.
		if parsed = filter(all, func(p Parsed) bool { return wordOf(p.Name) == t.word() }); len(parsed) > 0 {
			break
		}
	}
	n.memo().parses[t.place()] = parsed
	return parsed, nil
}

// shortBranch is a number of tokens.
const shortBranch = 40

// parseOpen asks clangd's parser about the open spellings, and makes doubts of what is left.
func (s *search) parseOpen(ctx context.Context) error {
	for _, o := range s.open {
		if o.reason == overloaded || o.reason == lateFound || o.reason == unparsed {
			s.doubt(o.place(), string(o.reason))
			continue
		}
		_, known := s.memo().parses[o.place()]
		if !known && !s.parsed[o.Path] && len(s.parsed) >= limit.ClangdParses && !s.session.HasTime() {
			s.doubt(o.place(), "not examined in time; call again, or raise wait_seconds")
			continue
		}
		parsed, err := s.parse(ctx, o.token)
		if err != nil {
			return err
		}
		s.settleParsed(o, parsed)
	}
	return nil
}

func (s *search) settleParsed(o spelling, parsed []Parsed) {
	first := s.symbols[0]
	// A constructor's name also means its class.
	parsed = prefer(parsed, func(p Parsed) bool { return s.isOurs(p) || p.ID != first.class })
	mine := filter(parsed, func(p Parsed) bool {
		return s.isOurs(p) || s.ancestors[p.ID] && !s.renaming && (o.before() != "::" || o.after() != "(")
	})
	declares := len(parsed) > 0 && (parsed[0].Declaration == o.place() || parsed[0].Definition == o.place())
	switch {
	case len(mine) > 0 && len(mine) == len(parsed):
		s.add(Use{Place: o.place(), Spelled: true, Declares: declares})
	case len(parsed) == 0 && o.reason != dependent && s.isOnlyMeaning(o.token):
		s.add(Use{Place: o.place(), Spelled: true})
	case len(parsed) == 0, len(mine) > 0, o.reason == inErrors && len(s.spelledAt(o.token)) > 0,
		slices.ContainsFunc(parsed, func(p Parsed) bool { return s.twins[p.ID] }):
		s.doubt(o.place(), string(o.reason))
	case o.reason != switchedOff || parsed[0].Local:
	case first.Kind == shard.Constructor && parsed[0].ID == first.class && !o.Is(o.Next(o.i), "*", "&", "::"):
		s.doubt(o.place(), "may be constructed "+string(o.reason))
	case s.isUnknown(parsed[0]) && (parsed[0].Scope == first.Scope || s.isVirtual(first)):
		// It is declared only in the code that is switched off, perhaps as another form or an override of the symbol.
		s.doubt(o.place(), string(o.reason))
	}
}

// isOnlyMeaning reports whether a token is a plain call of a free function, where nothing else has that name.
func (s *search) isOnlyMeaning(t token) bool {
	_, inMacro := t.MacroAround(t.i)
	isCall := t.after() == "(" && !t.IsQualified(t.i) && (inMacro || t.Function(t.i) >= 0) && t.LocalScope(t.i) < 0
	// In Qt's SLOT(name()), and in the like, the name is a method's.
	if macro := t.Word(t.Previous(t.Parent(t.i))); !isCall || macro == "SLOT" || macro == "SIGNAL" || strings.HasSuffix(macro, "_CALL") {
		return false
	}
	first := s.symbols[0]
	return first.Kind == shard.Function && first.Library == nil && len(s.catalog.Definitions(s.word)) == 0 &&
		s.catalog.Reach(homes(s.symbols)...)(t.Path) &&
		!slices.ContainsFunc(s.namesakes(s.word), func(other *Symbol) bool { return !s.ours[other.ID] || other.private != first.private })
}

func (s *search) isOurs(p Parsed) bool {
	first := s.symbols[0]
	return s.ours[p.ID] || slices.ContainsFunc(s.symbols, func(symbol *Symbol) bool {
		return p.Name == symbol.Name && slices.Contains(symbol.Declarations, p.Declaration)
	}) || first.Kind.IsClass() && !p.Local && templateScope(p.Scope) == templateScope(first.Scope+first.Name+"::")
}

// isUnknown reports whether the index has nothing of a symbol that the project declares.
func (s *search) isUnknown(p Parsed) bool {
	return p.Kind == shard.Unknown && s.catalog.Has(p.Declaration.Path) &&
		!slices.ContainsFunc(s.namesakes(p.Name), func(other *Symbol) bool { return other.has(p.ID) })
}
