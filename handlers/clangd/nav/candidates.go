package nav

import (
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// namingTokens returns the tokens that can put a word into the code, by file: the
// word itself, and the macros that expand to it or can paste it together.
func (n *Navigator) namingTokens(word string, inReach func(path string) bool) map[string][]int {
	words, files := n.catalog.Expanding(word), n.catalog.Naming(word)
	words[word] = true
	for _, pasting := range n.catalog.Pastings(word) {
		maps.Copy(words, pasting.Macros)
		files = append(files, pasting.Files...)
	}
	tokens := map[string][]int{}
	for _, path := range filter(sortedSet(files), inReach) {
		text, err := n.catalog.Text(path)
		if err != nil {
			continue
		}
		for i, t := range text.Tokens {
			// Of the directives, only a #define has code.
			if words[t.Text] && (t.Index < 0 || t.Directive == "define") {
				tokens[path] = append(tokens[path], i)
			}
		}
	}
	return tokens
}

// naming returns the files whose code can have a word.
func (n *Navigator) naming(word string) []string {
	return slices.Sorted(maps.Keys(n.namingTokens(word, func(string) bool { return true })))
}

// mayDeclare returns the files that can declare a name. As a rule they are far fewer than those that use it.
func (n *Navigator) mayDeclare(wanted name) (paths []string) {
	inScope := func(string) bool { return true }
	if last := len(wanted.scopes) - 1; last >= 0 {
		scope := withoutArguments(wanted.scopes[last])
		files := n.catalog.Naming(scope)
		for _, pasting := range n.catalog.Pastings(scope) {
			files = append(files, pasting.Files...)
		}
		files = sortedSet(files)
		inScope = func(path string) bool { return len(catalog.Common([]string{path}, files)) > 0 }
	}
	for path, tokens := range n.namingTokens(wordOf(wanted.base), inScope) {
		text, err := n.catalog.Text(path)
		if err == nil && slices.ContainsFunc(tokens, func(i int) bool {
			t := token{text, i}
			return mayBeDeclaration(t) && (t.word() != "operator" || spellsOperator(t, wanted.base))
		}) {
			paths = append(paths, path)
		}
	}
	return sortedSet(paths)
}

// spellsOperator reports whether the word "operator" starts a name. A conversion's type has many spellings, so any will do.
func spellsOperator(t token, name string) bool {
	if strings.HasPrefix(name, "operator ") {
		return cxxlex.IsIdentifier(t.after()) || t.after() == "::"
	}
	return strings.HasPrefix(t.Joined(t.i, t.i+4), name)
}

// mayBeDeclaration is false of a name in a function's body, and of one that is plainly used as a type or a member.
func mayBeDeclaration(t token) bool {
	switch {
	case t.InDirective(t.i), t.IsMemberAccess(t.i):
		return false
	case t.word() == "operator":
	case t.before() == "namespace":
		return true
	case t.Is(t.Next(t.i), "*", "&", "::", ">"):
		return false
	case cxxlex.IsName(t.after()) && t.Is(t.Previous(t.i), "(", ",", "const") && t.Is(t.Parent(t.i), "("):
		return false // a parameter's type
	}
	return t.Function(t.i) < 0
}
