package cxxlex

import (
	"slices"
	"strings"
)

// A Macro is a #define. Its fields name tokens.
type Macro struct {
	Name int
	// Body is the first token of the replacement, and End the one after its last.
	Body, End  int
	Parameters []string
	// TakesArguments is true of a function-like macro, even one without parameters.
	TakesArguments bool
}

// Macros returns every #define, whether or not an #if switches it off.
func (s *Source) Macros() (macros []Macro) {
	for i, t := range s.Tokens {
		if t.Index == 2 && t.Directive == "define" {
			macros = append(macros, s.macroNamedAt(i))
		}
	}
	return macros
}

// MacroAround returns the #define whose name, parameters or body hold a token.
func (s *Source) MacroAround(i int) (_ Macro, ok bool) {
	if t := s.Tokens[i]; t.Directive == "define" && t.Index >= 2 {
		return s.macroNamedAt(i - t.Index + 2), true
	}
	return Macro{}, false
}

func (s *Source) macroNamedAt(name int) Macro {
	m := Macro{Name: name, Body: name + 1, End: name + 1}
	for s.Next(m.End-1) >= 0 {
		m.End++
	}
	t := s.Tokens[name]
	if m.TakesArguments = strings.HasPrefix(s.Text[t.Offset+len(t.Text):], "("); !m.TakesArguments {
		return m
	}
	for ; m.Body < m.End && s.Word(m.Body-1) != ")"; m.Body++ {
		if word := s.Word(m.Body); word == "..." {
			m.Parameters = append(m.Parameters, "__VA_ARGS__")
		} else if IsIdentifier(word) {
			m.Parameters = append(m.Parameters, word)
		}
	}
	return m
}

// Pastes returns the pieces of each name that a macro's body joins with "##".
// A piece that an argument supplies is "".
func (s *Source) Pastes(m Macro) (pastes [][]string) {
	for i := m.Body; i < m.End; i++ {
		if s.Word(s.Next(i)) != "##" || s.Word(i) == "," {
			continue
		}
		var pieces []string
		for ; i < m.End; i += 2 {
			piece := s.Word(i)
			if slices.Contains(m.Parameters, piece) {
				piece = ""
			}
			if pieces = append(pieces, piece); s.Word(s.Next(i)) != "##" {
				break
			}
		}
		pastes = append(pastes, pieces)
	}
	return pastes
}
