package nav

import (
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A spelling is a token with the name, which may or may not mean the symbol.
type spelling struct {
	token
	reason reason
}

// A reason says why the index does not settle a spelling.
type reason string

const (
	switchedOff reason = "in code that #if switches off"
	dependent   reason = "depends on a template's argument"
	// overloaded and lateFound have references, which are only what the template's definition could see.
	overloaded reason = "a template's argument decides between overloads"
	lateFound  reason = "a template's argument may lead to this overload"
	inErrors   reason = "in code that does not compile with its flags"
	unparsed   reason = "clangd cannot parse this file with its flags"
	dropped    reason = "a macro drops this name, or makes a string or another name of it"
)

// checkSpellings settles what the index and the tokens can, and leaves the rest open.
func (s *search) checkSpellings() error {
	var bodies []token
	var more, alone []*compdb.Unit
	hasNamesake := s.hasNamesake()
	for _, path := range slices.Sorted(maps.Keys(s.tokens)) {
		text, err := s.catalog.Text(path)
		if err != nil || s.waiting[path] {
			continue
		}
		opened, settled := len(s.open), true
		spellings := filter(s.tokens[path], func(i int) bool { return text.Word(i) == s.word })
		locals := s.locals(text, spellings)
		if s.unindexed {
			clear(locals) // that a name has no reference says nothing then
		}
		for _, i := range spellings {
			t := token{text, i}
			macro, inMacro := text.MacroAround(i)
			switch {
			case inMacro && macro.Name == i:
				if s.renaming {
					s.doubt(t.place(), "a macro has the same name")
				}
			case inMacro && slices.Contains(macro.Parameters, s.word), inMacro && (t.before() == "##" || t.after() == "##"):
			case inMacro && !locals[i] && !s.cannotMean(t):
				bodies = append(bodies, t)
			case !inMacro:
				s.judge(t, locals[i])
				_, sure := s.uses[t.place()]
				settled = settled && (sure || locals[i])
			}
		}
		// A macro may expand to the name under other flags.
		settled = settled && !slices.ContainsFunc(s.tokens[path], func(i int) bool {
			_, sure := s.uses[token{text, i}.place()]
			return !sure && text.Word(i) != s.word && !text.InDirective(i)
		})
		// With other flags, a spelling that means the symbol may mean a namesake, and the other way round.
		if hasNamesake && (!settled || s.renaming) {
			alone = append(alone, s.otherConfigurations(path)...)
		}
		if !settled || hasNamesake && s.renaming {
			more = append(more, s.otherTargets(path)...)
			alone = append(alone, s.otherIncluders(path, s.open[opened:])...)
		}
	}
	// Both start before either is waited for.
	moreErr, aloneErr := s.require(more, false), s.require(alone, true)
	if moreErr != nil || aloneErr != nil {
		return ErrIndexing
	}
	for _, t := range bodies {
		macro, _ := t.MacroAround(t.i)
		s.settleMacroBody(t, t.Word(macro.Name))
	}
	for _, pasting := range s.catalog.Pastings(s.word) {
		for _, t := range s.pastingSites(pasting) {
			if s.inReach(t.Path) && s.isSwitchedOff(t) {
				s.doubt(t.place(), "this macro can paste the name together, in code that #if switches off")
			}
		}
	}
	return nil
}

// judge settles one spelling outside a #define, or leaves it open.
func (s *search) judge(t token, isLocal bool) {
	named := s.spelledAt(t)
	if s.symbols[0].Kind == shard.Destructor && t.before() != "~" {
		return
	}
	mine := filter(named, func(m mention) bool { return s.means(m, t) })
	others := filter(named, func(m mention) bool {
		// A constructor's name also refers to its class, and an override's to what it overrides.
		return !s.means(m, t) && !s.family[m.symbol.ID] && len(mine) > 0 &&
			m.symbol.Kind.IsFunction() == mine[0].symbol.Kind.IsFunction()
	})
	declares := slices.ContainsFunc(mine, mention.Declares)
	isCall := !declares && t.Is(t.Next(t.i), "(", "<") && t.Function(t.i) >= 0 && t.InTemplate(t.i)
	switch {
	case len(mine) > 0 && isCall && slices.ContainsFunc(others, func(m mention) bool { return m.view == mine[0].view }):
		s.open = append(s.open, spelling{t, overloaded})
	case len(mine) > 0:
		s.add(Use{Place: t.place(), Declares: declares, Spelled: true, Shared: len(others) > 0})
	case len(named) > 0:
		if why := s.mayYetMean(t, named, isCall); why != "" {
			s.open = append(s.open, spelling{t, why})
		}
	case isLocal, s.cannotMean(t), s.isLabel(t), s.isOtherMember(t):
	default:
		s.open = append(s.open, spelling{t, s.whyUnresolved(t)})
	}
}

// mayYetMean says why a spelling that the index gives to other symbols cannot be dismissed, if it cannot.
func (s *search) mayYetMean(t token, named []mention, isCall bool) reason {
	first := s.symbols[0]
	for _, m := range named {
		switch other := s.symbolOf(m.symbol, t.Path); {
		case s.family[m.symbol.ID]:
		case other.broken && other.private == "" && other.Kind == first.Kind && other.Scope == first.Scope && s.isBroken(t.Path):
			// An unknown type makes a declaration look like another overload.
			return inErrors
		case m.Declares():
		case s.twins[m.symbol.ID] && t.InTemplate(t.i):
			return overloaded
		case isCall && first.Kind == shard.Function && m.symbol.Kind == shard.Function && !t.IsQualified(t.i):
			return lateFound
		}
	}
	return ""
}

func (n *Navigator) whyUnresolved(t token) reason {
	switch {
	case len(n.index.Views(t.Path)) == 0:
		return unparsed
	case n.isSwitchedOff(t):
		return switchedOff
	case t.InTemplate(t.i):
		return dependent
	case n.isBroken(t.Path):
		return inErrors
	}
	return dropped
}

// cannotMean reports whether the tokens around a spelling rule the symbols out.
func (s *search) cannotMean(t token) bool {
	kind := s.symbols[0].Kind
	switch {
	case t.IsMemberAccess(t.i):
		return !s.member && t.before() != "~" && t.after() != "::"
	case t.before() == "goto":
		return !s.unindexed
	case kind == shard.Constructor && t.Is(t.Next(t.i), "*", "&"):
		return true
	case kind == shard.Constructor && isTemplateArgument(t) && t.after() != "<":
		// What a template does with the class is a matter for the objects, which lack only what is switched off.
		return !s.isSwitchedOff(t)
	case s.word == "operator" && t.Function(t.i) < 0 && !t.InDirective(t.i):
		// It declares an operator, which is one of the symbols only in their own class or namespace.
		class := t.Enclosing(t.i, cxxlex.Class)
		own := withoutArguments(strings.Join(s.classScope(s.symbols[0]), ""))
		return s.member && !slices.Contains(t.Head(t.i), own) && (class < 0 || !slices.Contains(t.Head(class), own))
	case t.after() == "::", t.before() == "namespace":
		return kind.IsFunction() || kind == shard.Variable || kind == shard.Field || kind == shard.Enumerator
	case t.Is(t.Previous(t.i), "struct", "union", "enum", "class"):
		return kind == shard.Function || kind == shard.Method || kind == shard.Field
	case t.before() == "::" && t.Word(t.Previous(t.Previous(t.i))) == "std":
		return s.symbols[0].Library == nil && !strings.HasPrefix(s.symbols[0].Scope, "std::")
	}
	return false
}

// locals returns the spellings that declare a parameter or a local variable, or are in the scope of one.
func (s *search) locals(text *catalog.Text, spellings []int) map[int]bool {
	locals, until := map[int]bool{}, -1
	for _, i := range spellings {
		t := token{text, i}
		if len(s.spelledAt(t)) > 0 || text.IsQualified(i) || text.InDirective(i) != text.InDirective(max(until, 0)) && i <= until {
			continue
		}
		// "WORD name(1);" is a call if the word is a macro, and in code that was parsed a call would have a reference.
		mayBeCall := t.after() == "(" && (t.InDirective(i) || s.isSwitchedOff(t) || s.isBroken(t.Path))
		if end := text.LocalScope(i); end >= 0 && !mayBeCall {
			until = max(until, end)
		}
		// A member's initializer, as in "size(size)", names the member first.
		locals[i] = i <= until && !(t.Is(t.Next(i), "(", "{") && t.Is(t.Previous(i), ":", ",") && t.Function(i) < 0)
	}
	return locals
}

// isLabel reports whether a word is an argument that a macro pastes into a name which it declares, as TEST(Box, fits) does.
func (s *search) isLabel(t token) bool {
	open := t.Parent(t.i)
	if t.Word(open) != "(" || !t.Is(t.Previous(t.i), "(", ",") || !t.Is(t.Next(t.i), ",", ")") {
		return false
	}
	macro := t.Previous(open)
	if s.isSwitchedOff(t) {
		// Only a fixture's class is really named by a macro that starts a test.
		startsTest := t.Function(t.i) < 0 && t.Word(t.Next(t.Partner(open))) == "{" && strings.Contains(t.Word(macro), "TEST")
		return startsTest && !s.symbols[0].Kind.IsClass()
	}
	return slices.ContainsFunc(s.mentions(t.Text, macro, macro), func(m mention) bool {
		return m.Declares() && m.symbol.Name != s.word && strings.Contains(m.symbol.Name, s.word)
	}) && !slices.ContainsFunc(s.mentions(t.Text, macro, macro), func(m mention) bool { return s.family[m.symbol.ID] })
}

// isOtherMember reports whether an unqualified word is in a class that declares a member of that name itself.
func (s *search) isOtherMember(t token) bool {
	class := t.Enclosing(t.i, cxxlex.Class)
	if class < 0 || t.IsQualified(t.i) {
		return false
	}
	members := filter(s.mentions(t.Text, class, t.End(class)), func(m mention) bool {
		return m.Declares() && m.symbol.Name == s.word && t.Parent(int(m.Token)) == class &&
			m.symbol.Kind != shard.Using && m.symbol.Kind != shard.Function
	})
	return len(members) > 0 && !slices.ContainsFunc(members, func(m mention) bool { return s.family[m.symbol.ID] })
}

// isSwitchedOff reports whether a token is in a branch of an #if in which no parse has found anything.
func (n *Navigator) isSwitchedOff(t token) bool {
	hash, end := t.Branch(t.i)
	hasRefs := func(v *index.View) bool { return len(v.Between(hash, end-1)) > 0 }
	return hash >= 0 && !slices.ContainsFunc(n.index.Views(t.Path), hasRefs)
}

// isBroken reports whether every parse of a file had errors.
func (n *Navigator) isBroken(path string) bool {
	return !slices.ContainsFunc(n.index.Views(path), func(v *index.View) bool { return !v.Broken })
}

// pastingSites returns the uses of a pasting macro whose arguments have a piece of the name.
func (s *search) pastingSites(pasting catalog.Pasting) (sites []token) {
	for _, path := range pasting.Files {
		text, err := s.catalog.Text(path)
		if err != nil {
			continue
		}
		for i, t := range text.Tokens {
			if !pasting.Macros[t.Text] || t.Index >= 0 || text.Word(i+1) != "(" {
				continue
			}
			arguments := text.Tokens[i+1 : text.End(i+1)+1]
			if !slices.ContainsFunc(pasting.Arguments, func(piece string) bool {
				return !slices.ContainsFunc(arguments, func(a cxxlex.Token) bool { return a.Text == piece })
			}) {
				sites = append(sites, token{text, i})
			}
		}
	}
	return sites
}
