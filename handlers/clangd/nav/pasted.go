package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// nameMacro reports whether a word is a macro of the project's that always expands to one name, and whether "##" makes that name.
func (n *Navigator) nameMacro(word string, outer ...string) (isName, pastes bool) {
	macros := n.macrosNamed(word)
	if slices.Contains(outer, word) {
		return true, false // a macro is not expanded within itself
	}
	for _, macro := range macros {
		for _, at := range macro.Definitions {
			t, ok := n.tokenAt(at)
			if !ok {
				return false, false
			}
			m, _ := t.MacroAround(t.i)
			isName, pasted := n.isOneName(t.at(m.Body), m.End, append(outer, word))
			if !isName {
				return false, false
			}
			pastes = pastes || pasted
		}
	}
	return len(macros) > 0, pastes
}

// isOneName is nameMacro for the tokens of one macro's body.
func (n *Navigator) isOneName(first token, end int, outer []string) (isName, pastes bool) {
	switch {
	case first.i >= end:
		return false, false
	case first.i+1 == end && len(n.catalog.Definitions(first.word())) == 0:
		return cxxlex.IsName(first.word()), false
	case first.i+1 == end, first.after() == "(" && first.Partner(first.i+1) == end-1:
		return n.nameMacro(first.word(), outer...)
	}
	for i := first.i + 1; i < end; i += 2 {
		if first.Word(i) != "##" {
			return false, false
		}
	}
	return true, true
}

// pastedAt returns the references to the names that the macro at a token pastes together, if it makes nothing else.
// There are several if the file is compiled several times.
func (n *Navigator) pastedAt(t token) []mention {
	mentions := n.mentions(t.Text, t.i, t.i)
	if len(mentions) == 0 || len(n.spelledAt(t)) > 0 {
		return nil
	}
	if _, pastes := n.nameMacro(t.word()); !pastes {
		return nil
	}
	return mentions
}

// pastedWith returns the references to the names of which a macro's argument is a piece.
func (n *Navigator) pastedWith(argument token) (macro token, found []mention) {
	for open := argument.Parent(argument.i); argument.Word(open) == "(" && len(found) == 0; open = argument.Parent(open) {
		if macro = argument.at(argument.Previous(open)); macro.i >= 0 {
			found = filter(n.pastedAt(macro), func(m mention) bool { return strings.Contains(m.symbol.Name, argument.word()) })
		}
	}
	return macro, found
}

// madeByMacros returns the symbols that the macros among some tokens declare, or whose names they paste, and the other tokens.
func (n *Navigator) madeByMacros(text *catalog.Text, tokens []int) (made []candidate, others []int) {
	for _, i := range tokens {
		t := token{text, i}
		mentions := n.pastedAt(t)
		if len(n.spelledAt(t)) == 0 && cxxlex.IsName(t.word()) {
			all := n.mentions(text, i, i)
			declared := filter(all, func(m mention) bool { return m.Declares() && m.symbol.Kind != shard.Using })
			// A class stands for its members.
			declared = prefer(declared, func(m mention) bool {
				return m.Container < 0 || !slices.ContainsFunc(declared, func(d mention) bool { return d.symbol.ID == m.view.Symbols[m.Container].ID })
			})
			if len(declared) > 0 {
				mentions = declared
			}
		}
		if made = addCandidates(made, n.candidatesOf(t, mentions)...); len(mentions) == 0 {
			others = append(others, i)
		}
	}
	return made, others
}

// afterArguments returns the token that follows a macro's name and its arguments.
func (n *Navigator) afterArguments(macro token) token {
	next := macro.at(macro.Next(macro.i))
	for _, c := range n.macrosNamed(macro.word()) {
		if t, ok := n.tokenAt(c.at); ok && next.word() == "(" {
			if m, _ := t.MacroAround(t.i); m.TakesArguments {
				return macro.at(macro.Next(macro.End(next.i)))
			}
		}
	}
	return next
}

// candidatesOf returns the distinct symbols of some references in a file.
func (n *Navigator) candidatesOf(in token, mentions []mention) (found []candidate) {
	for _, m := range mentions {
		found = addCandidates(found, candidate{n.symbolOf(m.symbol, in.Path), in.at(int(m.Token)).place(), m.Declares()})
	}
	return found
}

// addCandidates adds those that are new.
func addCandidates(found []candidate, more ...candidate) []candidate {
	for _, c := range more {
		if !slices.ContainsFunc(found, func(other candidate) bool { return other.is(c.Symbol) }) {
			found = append(found, c)
		}
	}
	return found
}
