package nav

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// closeness says how well a name matches a query in lower case. Lower is better, and -1 is no match.
func closeness(query, name string) int {
	switch lower := strings.ToLower(name); {
	case lower == query:
		return 0
	case strings.Contains(lower, query):
		return 1
	case abbreviates(strings.ReplaceAll(query, "_", ""), name):
		return 2
	}
	return -1
}

// abbreviates reports whether a query is made of starts of a name's words, as "gtv" is of getTotalValue.
func abbreviates(query, name string) bool {
	if query == "" {
		return true
	}
	for i := range len(name) {
		mayMatch := i == 0 || name[i-1] == '_' || unicode.IsUpper(rune(name[i])) && !unicode.IsUpper(rune(name[i-1]))
		if mayMatch && unicode.ToLower(rune(name[i])) == rune(query[0]) && abbreviates(query[1:], name[i+1:]) {
			return true
		}
	}
	return false
}

// similarWords returns the project's words that are close to a name, closest first.
func (n *Navigator) similarWords(base string) (similar []string) {
	query := strings.ToLower(base)
	for word := range n.catalog.Words() {
		if word != base && closeness(query, word) >= 0 {
			similar = append(similar, word)
		}
	}
	slices.SortFunc(similar, func(a, b string) int {
		return cmp.Or(closeness(query, a)-closeness(query, b), len(a)-len(b), strings.Compare(a, b))
	})
	return filter(similar[:min(len(similar), 20)], func(word string) bool {
		return slices.ContainsFunc(n.mayDeclare(name{base: word}), func(path string) bool {
			rel, inside := n.catalog.FS.Rel(path)
			return inside && !n.catalog.FS.Hides(rel)
		})
	})
}

// Search returns the symbols that loosely match a query, in an order that pages
// can rely on. A library's symbol matches only its exact name, since thousands would match loosely.
func (n *Navigator) Search(text string) ([]*Symbol, error) {
	wanted := parseName(text)
	query := strings.ToLower(wanted.base)
	var words []string
	var found []*Symbol
	for word := range n.catalog.Words() {
		if closeness(query, word) >= 0 || word == wordOf(wanted.base) {
			words = append(words, word)
			for _, macro := range n.macrosNamed(word) {
				found = append(found, macro.Symbol)
			}
		}
	}
	macros := n.catalog.Expanding(words...)
	files := n.catalog.Spelling(slices.AppendSeq(words, maps.Keys(macros))...)
	for _, pasting := range n.catalog.Pastings(wanted.base) {
		files = append(files, pasting.Files...)
	}
	if err := n.cover(sortedSet(files)); err != nil {
		return nil, err
	}
	found = append(found, n.symbolsWhere(func(s *index.Symbol) bool {
		match := closeness(query, s.Name)
		return match == 0 || match > 0 && s.Library == nil
	})...)
	found = append(found, n.namespaces(words)...)
	scope := strings.ToLower(strings.Join(wanted.scopes, "::"))
	found = filter(found, func(s *Symbol) bool {
		return s.Home().Path != "" && (scope == "" || strings.HasSuffix(strings.ToLower(withoutSpace(s.Scope)), scope+"::"))
	})
	rank := func(s *Symbol) int {
		if _, inside := n.catalog.FS.Rel(s.Home().Path); !inside {
			return 3
		}
		return closeness(query, s.Name)
	}
	slices.SortStableFunc(found, func(a, b *Symbol) int { return cmp.Or(rank(a)-rank(b), a.Home().Compare(b.Home())) })
	return found, nil
}

// namespaces returns one symbol for each word that names a namespace. The index has none.
func (n *Navigator) namespaces(words []string) (found []*Symbol) {
	wanted := map[string]bool{}
	for _, word := range words {
		wanted[word] = true
	}
	for _, path := range n.catalog.Spelling(words...) {
		if text, err := n.catalog.Text(path); err == nil {
			for _, i := range text.Spellings("namespace") {
				if t := (token{text, i + 1}); wanted[t.word()] && t.Is(i+2, "{", "::") && t.Word(i-1) != "using" {
					delete(wanted, t.word())
					namespace := index.Symbol{Kind: shard.Namespace, Name: t.word()}
					found = append(found, &Symbol{Symbol: namespace, Declarations: []Place{t.place()}})
				}
			}
		}
	}
	return found
}

// HeadersFor returns the headers that declare the name at a place, or a part of it if it is qualified.
func (n *Navigator) HeadersFor(at Place) (headers []string, err error) {
	t, ok := n.tokenAt(at)
	for ; ok && cxxlex.IsName(t.word()); t = t.at(t.i + 2) {
		declaring := filter(n.mayDeclare(name{base: t.word()}), cxxfile.IsHeader)
		if err := n.cover(declaring); err != nil {
			return nil, err
		}
		symbols := filter(n.namesakes(t.word()), func(s *Symbol) bool { return !s.IsMember() })
		headers, ok = append(headers, filter(homes(symbols), cxxfile.IsHeader)...), t.after() == "::"
	}
	return headers, nil
}

// Counterpart returns a source's header or a header's source, or "": one with
// the same stem that is near or included, else the one that shares most symbols with it.
func (n *Navigator) Counterpart(path string) (string, error) {
	stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	isOther := func(other string) bool {
		return cxxfile.IsSource(path) && cxxfile.IsHeader(other) || !cxxfile.IsSource(path) && cxxfile.IsSource(other)
	}
	isBeside := func(other string) bool { return stem(other) == stem(path) }
	together := n.catalog.Reach(path)
	named := filter(n.catalog.Files(), func(other string) bool {
		sameStem := filepath.Base(stem(other)) == filepath.Base(stem(path))
		return isOther(other) && sameStem && (isBeside(other) || together(other))
	})
	if named = prefer(named, isBeside); len(named) == 1 || len(named) > 1 && isBeside(named[0]) {
		return named[0], nil
	}
	text, err := n.indexedText(path)
	if err != nil {
		return "", err
	}
	votes, best := map[string]int{}, ""
	for _, m := range n.mentions(text, 0, len(text.Tokens)) {
		if !m.Declares() || !m.symbol.Kind.IsFunction() && m.symbol.Kind != shard.Variable {
			continue
		}
		s, failed := n.Complete(n.symbolOf(m.symbol, path))
		if failed != nil {
			err = failed // the other symbols' files are indexed meanwhile
			continue
		}
		for _, other := range filter(homes([]*Symbol{s}), isOther) {
			if votes[other]++; votes[other] > votes[best] {
				best = other
			}
		}
	}
	return best, err
}
