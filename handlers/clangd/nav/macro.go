package nav

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// macrosNamed returns one symbol for each file that defines a macro. Several
// definitions in one file are as a rule the branches of one #if.
func (n *Navigator) macrosNamed(word string) (found []candidate) {
	for _, m := range n.catalog.Definitions(word) {
		text, err := n.catalog.Text(m.Path)
		if err != nil || len(found) > 0 && found[len(found)-1].at.Path == m.Path {
			continue
		}
		sum := sha256.Sum256([]byte(m.Path + "\x00" + word))
		id := shard.ID(sum[:len(shard.ID{})])
		s := &Symbol{Symbol: index.Symbol{ID: id, Kind: shard.Macro, Name: word}, ids: []shard.ID{id}, unindexed: true}
		for _, i := range text.Spellings(word) {
			if t := text.Tokens[i]; t.Directive == "define" && t.Index == 2 {
				s.Definitions = append(s.Definitions, Place{m.Path, t.Offset})
			}
		}
		if s.Declarations = s.Definitions; len(s.Definitions) > 0 {
			found = append(found, candidate{s, s.Home(), true})
		}
	}
	return found
}

// macroAt returns the project's macro that a token surely names, or nil.
func (n *Navigator) macroAt(t token) *Symbol {
	all := n.macrosNamed(t.word())
	for _, c := range all {
		if slices.Contains(c.Definitions, t.place()) {
			return c.Symbol
		}
	}
	// Which of several definitions holds at a place takes a parse to tell, if there is anything to parse.
	all = filter(all, func(c candidate) bool { return n.catalog.Reach(c.at.Path)(t.Path) })
	if len(all) != 1 || len(all[0].Definitions) > 1 && !t.InDirective(t.i) && !n.isSwitchedOff(t) {
		return nil
	}
	definition, _ := n.tokenAt(all[0].at)
	if macro, _ := definition.MacroAround(definition.i); macro.TakesArguments && t.after() != "(" && !t.InDirective(t.i) {
		return nil
	}
	return all[0].Symbol
}

// findMacro lists a macro's spellings. The preprocessor replaces them whatever surrounds them, so no parse is needed.
func (s *search) findMacro() {
	macro := s.symbols[0]
	inReach := s.catalog.Reach(macro.Home().Path)
	others := filter(s.macrosNamed(s.word), func(c candidate) bool { return c.at.Path != macro.Home().Path })
	for _, path := range s.catalog.Spelling(s.word) {
		text, err := s.catalog.Text(path)
		// A file that cannot see this definition, and sees another, uses that one.
		isSeen := func(c candidate) bool { return s.catalog.Reach(c.at.Path)(path) }
		if err != nil || !inReach(path) && slices.ContainsFunc(others, isSeen) {
			continue
		}
		for _, i := range text.Spellings(s.word) {
			t, directive := token{text, i}, text.Tokens[i]
			around, inDefine := text.MacroAround(i)
			switch {
			case inDefine && slices.Contains(around.Parameters, s.word), directive.Index == 1:
			case strings.HasPrefix(directive.Directive, "include") && directive.Index > 2, directive.Directive == "error":
			case inReach(path) || t.InDirective(i):
				s.add(Use{Place: t.place(), Spelled: true, Declares: inDefine && around.Name == i})
			default:
				s.doubt(t.place(), "this file does not include the macro's definition")
			}
		}
	}
	if defined, ok := s.tokenAt(macro.Home()); ok && s.configuresLibrary(defined) {
		s.doubt(defined.place(), "a library's header that is included later may test it")
	}
	for _, pasting := range s.catalog.Pastings(s.word) {
		for _, t := range s.pastingSites(pasting) {
			s.doubt(t.place(), "this macro can paste the name together")
		}
	}
}

// configuresLibrary reports whether a #define may be meant for a library: its name is reserved, or nothing here uses it.
func (s *search) configuresLibrary(name token) bool {
	isUsed := slices.ContainsFunc(slices.Collect(maps.Values(s.uses)), func(u Use) bool { return !u.Declares })
	includesLibrary := slices.ContainsFunc(name.Tokens[name.i:], func(t cxxlex.Token) bool {
		return t.Directive == "include" && t.Index == 2 && t.Text == "<"
	})
	return s.catalog.Has(name.Path) && (s.word == "NDEBUG" || strings.HasPrefix(s.word, "_") && !isUsed || includesLibrary && !isUsed)
}

// settleMacroBody judges a spelling in a #define by what the macro's expansions refer to.
func (s *search) settleMacroBody(t token, macro string) {
	names := s.catalog.Expanding(macro)
	names[macro] = true
	var ours, others, unresolved, plain int
	for path, tokens := range s.tokens {
		text, err := s.catalog.Text(path)
		if err != nil {
			continue
		}
		for _, i := range tokens {
			site := token{text, i}
			if !names[site.word()] || site.InDirective(i) {
				continue
			}
			named := filter(s.mentions(text, i, i), func(m mention) bool { return wordOf(m.symbol.Name) == s.word })
			mine := len(filter(named, func(m mention) bool { return s.means(m, t) }))
			ours, others = ours+mine, others+len(named)-mine
			if len(named) > 0 {
				continue
			}
			if unresolved++; site.word() == macro && !s.isSwitchedOff(site) && !s.isBroken(path) {
				plain++
			}
		}
	}
	// A bare word that no expansion resolves is a local of the macro's users, unless this definition is not the one in force.
	isLocal := plain > 0 && plain == unresolved && !t.IsQualified(t.i) && !t.Is(t.Next(t.i), "(", "<", "::", ",", ")") &&
		!s.unindexed && len(s.catalog.Definitions(macro)) == 1 && len(t.Conditions(t.i)) <= 1
	switch {
	case ours > 0:
		s.add(Use{Place: t.place(), Spelled: true, Shared: others > 0 || unresolved > 0 && t.IsMemberAccess(t.i)})
	case others > 0 && unresolved == 0, isLocal, s.word == "operator" && !t.IsQualified(t.i):
	case others == 0 && s.isOnlyMeaning(t):
		s.add(Use{Place: t.place(), Spelled: true})
	case others+unresolved == 0:
		s.doubt(t.place(), "in a macro that nothing here expands")
	default:
		s.doubt(t.place(), "in a macro whose expansions could not be resolved")
	}
}
