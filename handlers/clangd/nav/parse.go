package nav

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// parse returns the symbols that a token spells. Code that #if switches off is parsed with its branch
// switched on, and an expression that a macro drops is parsed without the macro.
func (n *Navigator) parse(ctx context.Context, t token) ([]Parsed, error) {
	if parsed, known := n.memo().parses[t.place()]; known {
		return parsed, nil
	}
	n.parsed[t.Path] = true
	variants := []string{""}
	if hash, end := t.Branch(t.i); n.isSwitchedOff(t) {
		variants = append(variants, n.switchedOn(t))
		// A short branch without references may be compiled after all, and have only local names.
		if end-hash > shortBranch {
			variants = variants[1:]
		}
	}
	if macro := n.droppingMacro(t); macro >= 0 {
		name := t.Tokens[macro]
		text := cmp.Or(variants[len(variants)-1], t.Source.Text)
		blanked := text[:name.Offset] + strings.Repeat(" ", len(name.Text)) + text[name.Offset+len(name.Text):]
		variants = slices.Insert(variants, 0, blanked)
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

// droppingMacro returns the name of the macro that expands to nothing of the expression around a token, as a
// disabled assert does, or -1. A bare word may be only a label, and what Qt's macros quote is no expression.
func (n *Navigator) droppingMacro(t token) int {
	for open := t.Parent(t.i); t.Is(open, "(", "[") && t.Function(t.i) >= 0; open = t.Parent(open) {
		macro := t.Previous(open)
		word := t.Word(macro)
		if word != "assert" && (len(n.catalog.Definitions(word)) == 0 && word != strings.ToUpper(word) || !cxxlex.IsName(word)) {
			continue
		}
		isBare := t.Parent(t.i) == open && t.Is(t.Previous(t.i), "(", ",") && t.Is(t.Next(t.i), ",", ")")
		if word == "SLOT" || word == "SIGNAL" || isBare && word != "assert" || len(n.mentions(t.Text, macro, t.End(open))) > 0 {
			break
		}
		return macro
	}
	return -1
}

func (n *Navigator) switchedOn(t token) string {
	return t.SwitchOn(t.i, func(hash int) bool { return n.isSwitchedOff(t.at(hash)) })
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
		if s.symbols[0].Kind == shard.Constructor && o.reason == switchedOff {
			if parsed, err = s.constructorAfter(ctx, o.token, parsed); err != nil {
				return err
			}
		}
		s.settleParsed(o, parsed)
	}
	return nil
}

// constructorAfter returns the constructor that "Class name(...)" or "Class name;" calls, in place of the class.
func (s *search) constructorAfter(ctx context.Context, class token, parsed []Parsed) ([]Parsed, error) {
	if len(parsed) != 1 || parsed[0].ID != s.symbols[0].class || !cxxlex.IsName(class.after()) {
		return parsed, nil
	}
	next := class.at(class.Next(class.Next(class.i)))
	if next.word() == ";" {
		defaults := filter(s.namesakes(s.word), func(c *Symbol) bool {
			return c.Kind == shard.Constructor && c.class == parsed[0].ID && s.takesNoArguments(c)
		})
		if len(defaults) == 1 {
			return []Parsed{{ID: defaults[0].ID, Name: s.word, Scope: defaults[0].Scope, Declaration: defaults[0].Declaration()}}, nil
		}
	}
	if !next.Is(next.i, "(", "{") {
		return parsed, nil
	}
	found, err := s.session.SymbolsAt(ctx, next.place(), s.switchedOn(class))
	if found = filter(found, func(p Parsed) bool { return p.Name == s.word && p.ID != parsed[0].ID }); len(found) > 0 {
		return found, err
	}
	return parsed, err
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
	case len(parsed) == 0 && (o.reason != dependent && s.isOnlyMeaning(o.token) || s.isInstantiated(o.token)):
		s.add(Use{Place: o.place(), Spelled: true})
	case len(parsed) == 0, len(mine) > 0, o.reason == inErrors && len(s.spelledAt(o.token)) > 0,
		slices.ContainsFunc(parsed, func(p Parsed) bool { return s.twins[p.ID] }):
		s.doubt(o.place(), string(o.reason))
	case o.reason != switchedOff && o.reason != inErrors, parsed[0].Local:
	case first.Kind == shard.Constructor && parsed[0].ID == first.class && !o.Is(o.Next(o.i), "*", "&", "::"):
		s.doubt(o.place(), "may be constructed "+string(o.reason))
	case s.isUnknown(parsed[0]) && (parsed[0].Scope == first.Scope || s.isVirtual(first)):
		// It is declared only in code that does not compile here, perhaps as another form or an override of the symbol.
		s.doubt(o.place(), string(o.reason))
	}
}

// isOnlyMeaning reports whether a token is a plain call of a free function, where nothing else has that name.
func (s *search) isOnlyMeaning(t token) bool {
	_, inMacro := t.MacroAround(t.i)
	isCall := t.after() == "(" && !t.IsQualified(t.i) && (inMacro || t.Function(t.i) >= 0) && t.LocalScope(t.i) < 0
	// In Qt's SLOT(name()), and in the like, the name is a method's.
	macro := t.Word(t.Previous(t.Parent(t.i)))
	if !isCall || macro == "SLOT" || macro == "SIGNAL" || strings.HasSuffix(macro, "_CALL") {
		return false
	}
	first := s.symbols[0]
	isAnother := func(other *Symbol) bool { return !s.ours[other.ID] || other.private != first.private }
	return first.Kind == shard.Function && first.Library == nil && len(s.catalog.Definitions(s.word)) == 0 &&
		s.catalog.Reach(homes(s.symbols)...)(t.Path) && !slices.ContainsFunc(s.namesakes(s.word), isAnother)
}

// isInstantiated reports whether a token is in an explicit instantiation, of which clangd
// keeps no names, and nothing else that has the name could stand there.
func (s *search) isInstantiated(t token) bool {
	head := t.Head(t.StatementEnd(t.i))
	keyword := t.StatementStart(t.i)
	for keyword < t.i && t.Word(keyword) != "template" {
		keyword++
	}
	if !slices.Contains(head, "template") || t.Word(keyword+1) == "<" || t.Function(t.i) >= 0 || keyword == t.i {
		return false
	}
	// A parameter's name follows its type.
	if t.Word(t.Parent(t.i)) == "(" && t.Is(t.Next(t.i), ",", ")") && !t.Is(t.Previous(t.i), "(", ",", "::", "const") {
		return false
	}
	isFunction := t.Parent(t.i) == t.Parent(keyword) && t.OpenAngle(t.i) < 0 &&
		t.Is(t.Next(t.i), "(", "<") && s.symbols[0].Kind.IsFunction()
	return (isFunction || !s.symbols[0].Kind.IsFunction()) && !slices.ContainsFunc(s.namesakes(s.word), func(other *Symbol) bool {
		return !s.ours[other.ID] && !s.twins[other.ID] && other.Kind.IsFunction() == isFunction && other.Kind != shard.Field
	})
}

func (s *search) isOurs(p Parsed) bool {
	first := s.symbols[0]
	return s.ours[p.ID] && p.ID != shard.ID{} || slices.ContainsFunc(s.symbols, func(symbol *Symbol) bool {
		return p.Name == symbol.Name && slices.Contains(symbol.Declarations, p.Declaration)
	}) || first.Kind.IsClass() && !p.Local && templateScope(p.Scope) == templateScope(first.Scope+first.Name+"::")
}

// isUnknown reports whether the index has nothing of a symbol that the project declares.
func (s *search) isUnknown(p Parsed) bool {
	return p.Kind == shard.Unknown && s.catalog.Has(p.Declaration.Path) &&
		!slices.ContainsFunc(s.namesakes(p.Name), func(other *Symbol) bool { return other.has(p.ID) })
}
