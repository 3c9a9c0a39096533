package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A hierarchy holds which classes derive from which, and which methods override which, as far as the index knows.
type hierarchy struct {
	bases, derived map[shard.ID][]related
}

// related is one end of a relation, and the file that records it.
type related struct {
	*index.Symbol
	in string
}

func (n *Navigator) hierarchy() *hierarchy {
	if h := n.memo().hierarchy; h != nil {
		return h
	}
	h := &hierarchy{map[shard.ID][]related{}, map[shard.ID][]related{}}
	for _, view := range n.index.All() {
		if len(view.Relations) == 0 {
			continue
		}
		byID := map[shard.ID]*index.Symbol{}
		for i := range view.Symbols {
			byID[view.Symbols[i].ID] = &view.Symbols[i]
		}
		for _, r := range view.Relations {
			h.bases[r.Derived] = append(h.bases[r.Derived], related{byID[r.Base], view.Path})
			h.derived[r.Base] = append(h.derived[r.Base], related{byID[r.Derived], view.Path})
		}
	}
	n.memo().hierarchy = h
	return h
}

func (n *Navigator) follow(s *Symbol, edges map[shard.ID][]related) (found []*Symbol) {
	for _, id := range s.ids {
		for _, r := range edges[id] {
			if other := n.symbolOf(r.Symbol, r.in); !slices.ContainsFunc(found, other.is) && !other.is(s) {
				found = append(found, other)
			}
		}
	}
	return found
}

// Bases returns a class's direct bases, or the methods that a method directly overrides.
func (n *Navigator) Bases(s *Symbol) []*Symbol {
	bases := n.follow(s, n.hierarchy().bases)
	if len(bases) > 0 || !mayBeVirtual(s) {
		return bases
	}
	// The index records no override of a template's method, nor one whose declaration has an error.
	ancestors := n.ancestorClasses(s.class)
	mine, isConst, spelled := n.parameters(s)
	return filter(n.namesakes(s.Name), func(other *Symbol) bool {
		if !mayBeVirtual(other) || !ancestors[other.class] || !n.isVirtual(other) {
			return false
		}
		theirs, theirConst, ok := n.parameters(other)
		return (!spelled || !ok || len(mine) == len(theirs) && isConst == theirConst) &&
			(s.broken || n.isTemplated(s) || n.isTemplated(other) || n.declares(s, "override", "final"))
	})
}

func mayBeVirtual(s *Symbol) bool {
	return s.Kind == shard.Method || s.Kind == shard.Conversion || s.Kind == shard.Destructor
}

func (n *Navigator) isVirtual(s *Symbol) bool {
	h := n.hierarchy()
	return mayBeVirtual(s) && (len(h.bases[s.ID])+len(h.derived[s.ID]) > 0 || n.declares(s, "virtual", "override", "final"))
}

func (n *Navigator) isTemplated(s *Symbol) bool {
	t, ok := n.tokenAt(s.Declaration())
	return ok && t.InTemplate(t.i)
}

func (n *Navigator) ancestorClasses(class shard.ID) map[shard.ID]bool {
	found := map[shard.ID]bool{}
	for next := []shard.ID{class}; len(next) > 0; next = next[1:] {
		for _, base := range n.hierarchy().bases[next[0]] {
			if !found[base.ID] {
				found[base.ID], next = true, append(next, base.ID)
			}
		}
	}
	return found
}

// derived is the opposite of Bases, among what is indexed.
func (n *Navigator) derived(s *Symbol) []*Symbol {
	found := n.follow(s, n.hierarchy().derived)
	if !n.isVirtual(s) {
		return found
	}
	for _, other := range n.namesakes(s.Name) {
		if !slices.ContainsFunc(found, other.is) && slices.ContainsFunc(n.Bases(other), s.is) {
			found = append(found, other)
		}
	}
	return found
}

// closure returns all that a step leads to from some symbols, without those.
func closure(from []*Symbol, step func(*Symbol) []*Symbol) []*Symbol {
	all := slices.Clone(from)
	for i := 0; i < len(all); i++ {
		for _, next := range step(all[i]) {
			if !slices.ContainsFunc(all, next.is) {
				all = append(all, next)
			}
		}
	}
	return all[len(from):]
}

// Supertypes returns a class's direct bases.
func (n *Navigator) Supertypes(class *Symbol) ([]*Symbol, error) {
	class, err := n.Complete(class)
	if err != nil {
		return nil, err
	}
	return n.Bases(class), nil
}

// Derived returns the classes that derive directly from a class, or the methods that directly override a method.
func (n *Navigator) Derived(s *Symbol) ([]*Symbol, error) {
	words, derives := []string{wordOf(s.Name)}, mayBeDeclaration
	switch {
	case s.Kind.IsClass():
		words, derives = n.withAliases(s.Name), inBaseClause
	case s.Kind == shard.Destructor:
		words, derives = n.withAliases(words[0]), inBaseClause
	case !n.isVirtual(s):
		return nil, nil
	}
	var files []string
	var spellings []token
	inReach := n.catalog.Reach(homes([]*Symbol{s})...)
	for _, word := range words {
		for path, tokens := range n.namingTokens(word, inReach) {
			text, err := n.catalog.Text(path)
			for _, i := range tokens {
				if t := (token{text, i}); err == nil && t.word() != word {
					files = append(files, path)
				} else if err == nil && derives(t) {
					files, spellings = append(files, path), append(spellings, t)
				}
			}
		}
	}
	if err := n.cover(sortedSet(files)); err != nil {
		return nil, err
	}
	for _, t := range spellings {
		if len(n.spelledAt(t)) > 0 || t.InDirective(t.i) || n.waiting[t.Path] {
			continue
		}
		if why := n.whyUnresolved(t); why != dependent && why != dropped {
			n.derivations[t.place()] = string(why)
		}
	}
	return n.derived(n.current(s)), nil
}

// UnresolvedDerivations returns the places where more may derive than Derived has found.
func (n *Navigator) UnresolvedDerivations() []Doubt { return sortedDoubts(n.derivations) }

// inBaseClause reports whether a token is in the head of a class, after its colon.
func inBaseClause(t token) bool {
	head := t.Head(t.i)
	return slices.Contains(head, ":") && (slices.Contains(head, "class") || slices.Contains(head, "struct"))
}

// withAliases returns a type's name, and those of the typedefs and aliases that may stand for it.
func (n *Navigator) withAliases(word string) []string {
	words := []string{word}
	for i := 0; i < len(words); i++ {
		n.anySpelling(n.catalog.Spelling(words[i]), words[i], func(t token) bool {
			if alias := aliasDeclaredBy(t); alias != "" && !slices.Contains(words, alias) {
				words = append(words, alias)
			}
			return false
		})
	}
	return words
}

// aliasDeclaredBy returns the name that the typedef or alias declaration around a token declares, or "".
func aliasDeclaredBy(t token) string {
	end := t.StatementEnd(t.i)
	head := t.Head(end)
	if using := slices.Index(head, "using"); using >= 0 && using+2 < len(head) && head[using+2] == "=" {
		return head[using+1]
	}
	if !slices.Contains(head, "typedef") {
		return ""
	}
	alias := head[len(head)-1]
	if t.Word(end) == "{" {
		alias = t.Word(t.Next(t.End(end))) // typedef struct tag {...} alias;
	}
	if !cxxlex.IsName(alias) {
		return ""
	}
	return alias
}

// hasUnknownBase reports whether a method's class is a template with a base that its arguments decide.
func (n *Navigator) hasUnknownBase(method *Symbol) bool {
	t, ok := n.tokenAt(method.Declaration())
	if !ok || !t.InTemplate(t.i) || t.Enclosing(t.i, cxxlex.Class) < 0 {
		return false
	}
	head := t.Head(t.Enclosing(t.i, cxxlex.Class))
	colon := slices.Index(head, ":")
	if colon < 0 {
		return false
	}
	bases, angles := 1, 0
	for _, word := range head[colon:] {
		angles += map[string]int{"<": 1, ">": -1}[word]
		if word == "," && angles == 0 {
			bases++
		}
	}
	known := map[shard.ID]bool{}
	for _, base := range n.hierarchy().bases[method.class] {
		known[base.ID] = true
	}
	return len(known) < bases
}

// Implementations returns all that derives from a class or overrides a method, at any depth.
func (n *Navigator) Implementations(s *Symbol) (found []*Symbol, err error) {
	found = closure([]*Symbol{s}, func(base *Symbol) []*Symbol {
		derived, failed := n.Derived(base)
		if failed != nil {
			err = failed
		}
		return derived
	})
	return found, err
}

// homes returns the files that declare some symbols.
func homes(symbols []*Symbol) (paths []string) {
	for _, s := range symbols {
		for _, p := range s.Declarations {
			paths = append(paths, p.Path)
		}
	}
	return sortedSet(paths)
}

// specializations returns those of a template, or the same member of those of its class.
func (n *Navigator) specializations(s *Symbol) []*Symbol {
	return filter(n.namesakes(s.Name), func(other *Symbol) bool {
		if other.is(s) || other.Kind.IsFunction() != s.Kind.IsFunction() || other.private != s.private && s.private != "" {
			return false
		}
		if other.Scope == s.Scope {
			return other.Arguments != s.Arguments && (!s.Kind.IsFunction() || n.isTemplate(s) && n.isTemplate(other))
		}
		return templateScope(other.Scope) == templateScope(s.Scope)
	})
}

// isTemplate reports whether a function is a template, or a specialization of one.
func (n *Navigator) isTemplate(s *Symbol) bool {
	t, ok := n.tokenAt(s.Declaration())
	return ok && slices.Contains(t.Head(t.i), "template")
}

// templateScope drops the template arguments from a scope.
func templateScope(scope string) string {
	scopes := splitScopes(scope)
	for i := range scopes {
		scopes[i] = withoutArguments(scopes[i])
	}
	return strings.Join(scopes, "::")
}
