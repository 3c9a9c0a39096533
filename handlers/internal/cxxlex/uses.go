package cxxlex

import "slices"

// Use is one spelling of a name in code or in a macro's body.
type Use struct {
	Offset int
	// Member says that the use follows "." or "->".
	Member bool
}

// Uses returns the uses of name in order. A macro's name and parameters are none.
func Uses(text, name string) (uses []Use) {
	s := Lex(text)
	for i, t := range s.Tokens {
		if t.Text != name {
			continue
		}
		if m, inMacro := s.MacroAround(i); t.Index < 0 || inMacro && i >= m.Body && !slices.Contains(m.Parameters, name) {
			uses = append(uses, Use{t.Offset, s.IsMemberAccess(i)})
		}
	}
	return uses
}

// ScopeEnd returns an offset that the scope of a local name declared at offset
// does not pass. A parameter's scope ends with the block that follows it.
func ScopeEnd(text string, offset int) int {
	s := Lex(text)
	name := s.At(offset)
	if name < 0 {
		return len(text)
	}
	return s.Tokens[s.OuterScopeEnd(name)].Offset
}

// OuterScopeEnd is LocalScope for a name that is known to be local, in whatever form it is declared.
func (s *Source) OuterScopeEnd(name int) int {
	if end := s.LocalScope(name); end >= 0 {
		return end
	}
	if open := s.Parent(name); s.Word(open) == "{" && s.Function(name) >= 0 {
		return s.End(open)
	}
	return s.DeclarationEnd(name)
}
