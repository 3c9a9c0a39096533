package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A name is a symbol as a client spells it. Its parts have no needless space.
type name struct {
	// scopes keep their template arguments, as in "codec<bool>".
	scopes []string
	base   string
	// arguments are the template arguments of base.
	arguments string
	// global is set by a leading "::", which allows no further scopes.
	global bool
	// parameters is such as "(int,int)const", or empty.
	parameters string
}

func parseName(text string) (n name) {
	text = strings.TrimSpace(strings.NewReplacer("(anonymous namespace)::", "", "(anonymous)::", "").Replace(text))
	text, n.global = strings.CutPrefix(text, "::")
	operator := ""
	for at, word := range cxxlex.Words(text) {
		if word == "operator" {
			text, operator = text[:at], text[at:]
			break
		}
	}
	if operator != "" {
		skip := len("operator")
		if strings.HasPrefix(withoutSpace(operator), "operator()") {
			skip = strings.IndexByte(operator, ')')
		}
		if open := strings.IndexByte(operator[skip:], '('); open >= 0 {
			operator, n.parameters = operator[:skip+open], withoutSpace(operator[skip+open:])
		}
		n.scopes, n.base = splitScopes(text), normalOperator(operator)
		return n
	}
	if open := indexOutsideArguments(text, "("); open >= 0 {
		text, n.parameters = text[:open], withoutSpace(text[open:])
	}
	parts := splitScopes(text + "::")
	n.scopes, n.base = parts[:len(parts)-1], withoutArguments(parts[len(parts)-1])
	n.arguments = parts[len(parts)-1][len(n.base):]
	return n
}

// normalOperator spells an operator as clang does: with a space only before a word.
func normalOperator(text string) string {
	rest := strings.Join(strings.Fields(strings.TrimPrefix(text, "operator")), " ")
	if cxxlex.WordAt(rest, 0) != "" {
		return "operator " + rest
	}
	return "operator" + withoutSpace(rest)
}

// splitScopes splits a text in which "::" follows each scope.
func splitScopes(text string) (scopes []string) {
	for end := indexOutsideArguments(text, "::"); end >= 0; end = indexOutsideArguments(text, "::") {
		scopes, text = append(scopes, withoutSpace(text[:end])), text[end+2:]
	}
	if rest := withoutSpace(text); rest != "" {
		scopes = append(scopes, rest)
	}
	return scopes
}

func indexOutsideArguments(text, wanted string) int {
	depth := 0
	for i := range len(text) {
		switch {
		case depth == 0 && strings.HasPrefix(text[i:], wanted):
			return i
		case text[i] == '<':
			depth++
		case text[i] == '>' && depth > 0:
			depth--
		}
	}
	return -1
}

func withoutArguments(text string) string {
	before, _, _ := strings.Cut(text, "<")
	return before
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func (n name) String() string {
	return strings.Join(append(slices.Clone(n.scopes), n.base+n.arguments), "::") + n.parameters
}

// fits reports whether a symbol's qualified name ends in a name, template arguments aside.
func (n *Navigator) fits(wanted name, s *Symbol) bool {
	if withoutSpace(s.Name) != withoutSpace(wanted.base) {
		return false
	}
	scopes := filter(splitScopes(s.Scope), func(scope string) bool { return !strings.HasPrefix(scope, "(") })
	for _, scope := range slices.Backward(wanted.scopes) {
		scope = withoutArguments(scope)
		if last := len(scopes) - 1; last >= 0 && withoutArguments(scopes[last]) == scope {
			scopes = scopes[:last]
		} else if !n.isInlineNamespace(scope) && !n.isEnumOf(s, scope) {
			return false
		}
	}
	return !wanted.global || len(scopes) == 0
}

// isInlineNamespace reports whether a scope is one that the index leaves out of names.
func (n *Navigator) isInlineNamespace(scope string) bool {
	if scope == "__cxx11" || scope == "__1" {
		return true
	}
	return n.anySpelling(n.catalog.SpellingAll(scope, "inline", "namespace"), scope, func(t token) bool {
		return slices.Contains([]string{"inlinenamespace", "::inline"}, t.Joined(t.i-2, t.i-1))
	})
}

func (n *Navigator) isEnumOf(s *Symbol, scope string) bool {
	t, ok := n.tokenAt(s.Home())
	return ok && s.Kind == shard.Enumerator && t.Parent(t.i) >= 0 && slices.Contains(t.Head(t.Parent(t.i)), scope)
}

// anySpelling reports whether a test holds for a spelling of a word in one of some files.
func (n *Navigator) anySpelling(paths []string, word string, test func(token) bool) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		text, err := n.catalog.Text(path)
		return err == nil && slices.ContainsFunc(text.Spellings(word), func(i int) bool { return test(token{text, i}) })
	})
}

// narrowByArguments keeps the specializations that a name asks for. Without
// arguments, or with some that nothing is specialized for, it means the template itself.
func narrowByArguments(wanted name, found []*Symbol) []*Symbol {
	hasArguments := func(part string) bool { return strings.Contains(part, "<") }
	given := filter(append(slices.Clone(wanted.scopes), wanted.arguments), hasArguments)
	exact := filter(found, func(s *Symbol) bool {
		parts := append(splitScopes(s.Scope), withoutSpace(s.Arguments))
		return len(given) > 0 && !slices.ContainsFunc(given, func(part string) bool { return !slices.Contains(parts, part) })
	})
	if len(exact) > 0 {
		return exact
	}
	return prefer(found, func(s *Symbol) bool { return !strings.Contains(s.Scope+s.Arguments, "<") })
}

// hasParameters reports whether a function is declared with a list such as "(int,int)", with or without the names.
func (n *Navigator) hasParameters(s *Symbol, wanted string) bool {
	list, isConst, ok := n.parameters(s)
	rest := strings.Replace(wanted, "(void)", "()", 1)[1:]
	for _, words := range list {
		ends := func(text string) bool { return strings.HasPrefix(rest, text+",") || strings.HasPrefix(rest, text+")") }
		text := strings.Join(words, "")
		if last := len(words) - 1; !ends(text) && last > 0 && cxxlex.IsName(words[last]) {
			text = strings.Join(words[:last], "")
		}
		if !ends(text) {
			return false
		}
		rest = strings.TrimPrefix(rest[len(text):], ",")
	}
	return ok && strings.HasPrefix(rest, ")") && (isConst || !strings.Contains(rest, "const"))
}
