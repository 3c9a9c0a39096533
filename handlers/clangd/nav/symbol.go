package nav

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A Symbol is one thing that has a name, with all that is known of it.
type Symbol struct {
	index.Symbol
	// Declarations includes the Definitions. If the build reads any, those of other files come last.
	Declarations, Definitions []Place
	// Local is true of what a function declares.
	Local bool

	// ids has several if the declaration means different things to different compilations, as to C and C++.
	ids []shard.ID
	// private is the one source that can name the symbol, or "".
	private string
	// class is the one that the symbol is a member of, or zero.
	class shard.ID
	// unindexed says that the index has no references to it, so only a parse can tell a use.
	unindexed bool
	// broken says that every parse of its declaration had errors.
	broken bool
}

// Qualified is the name with its scopes.
func (s *Symbol) Qualified() string { return s.Scope + s.Name + s.Arguments }

// Home is the definition, or else the first declaration. It is zero for what the compiler itself declares.
func (s *Symbol) Home() Place {
	if places := slices.Concat(s.Definitions, s.Declarations); len(places) > 0 {
		return places[0]
	}
	return Place{}
}

// Declaration is the first that is no definition, or else Home.
func (s *Symbol) Declaration() Place {
	for _, p := range s.Declarations {
		if !slices.Contains(s.Definitions, p) {
			return p
		}
	}
	return s.Home()
}

// IsMember reports whether a class declares the symbol.
func (s *Symbol) IsMember() bool {
	isMethod := s.Kind.IsFunction() && s.Kind != shard.Function
	return isMethod || s.Kind == shard.Field || s.Kind == shard.StaticField || s.class != shard.ID{}
}

// IsIndexed is false of a macro, a namespace, a local, and whatever else only a parse knows.
func (s *Symbol) IsIndexed() bool { return !s.unindexed }

// Is reports whether a parse has found this symbol.
func (s *Symbol) Is(p Parsed) bool { return s.has(p.ID) }

func (s *Symbol) has(id shard.ID) bool { return slices.Contains(s.ids, id) }

// is tells whether two values, perhaps made from different states of the index, are one symbol.
func (s *Symbol) is(other *Symbol) bool {
	return s == other || s.private == other.private && slices.ContainsFunc(s.ids, other.has)
}

// A declaration is one view's claim that a token declares a symbol.
type declaration struct {
	mention
	at token
}

// isOneOfMany reports whether a macro made several declarations of the token. A constructor's name has two references.
func (d declaration) isOneOfMany() bool {
	return d.view.Path == d.at.Path && len(d.view.Between(d.at.i, d.at.i)) > 2
}

// hasCopy reports whether another pass over the file declares another symbol of the same name at the token.
func (d declaration) hasCopy() bool {
	return d.view.Path == d.at.Path && slices.ContainsFunc(d.view.Between(d.at.i, d.at.i), func(r index.Ref) bool {
		other := &d.view.Symbols[r.Symbol]
		return r.Declares() && other.ID != d.symbol.ID && other.Kind == d.symbol.Kind && other.Name == d.symbol.Name && other.Scope != d.symbol.Scope
	})
}

// namesakes returns the indexed symbols that have a name, in the order of their homes.
func (n *Navigator) namesakes(name string) []*Symbol {
	symbols, known := n.memo().symbols[name]
	if !known {
		symbols = n.symbolsWhere(func(s *index.Symbol) bool { return s.Name == name })
		n.memo().symbols[name] = symbols
	}
	return symbols
}

func (n *Navigator) symbolsWhere(wanted func(*index.Symbol) bool) []*Symbol {
	all, declarations := map[shard.ID]index.Symbol{}, map[shard.ID][]declaration{}
	for _, view := range n.index.All() {
		var matches map[int32]bool
		for i := range view.Symbols {
			if s := &view.Symbols[i]; s.Kind != shard.Using && wanted(s) {
				if matches == nil {
					matches = map[int32]bool{}
				}
				all[s.ID], matches[int32(i)] = *s, true
				if d, ok := n.originOf(s, view); ok {
					declarations[s.ID] = append(declarations[s.ID], d)
				}
			}
		}
		if matches == nil {
			continue
		}
		for _, ref := range view.Refs {
			if !ref.Declares() || !matches[ref.Symbol] {
				continue
			}
			if s, text := &view.Symbols[ref.Symbol], n.textOf(view); text != nil {
				declarations[s.ID] = append(declarations[s.ID], declaration{mention{ref, s, view}, token{text, int(ref.Token)}})
			}
		}
	}
	var symbols []*Symbol
	for _, ids := range sameSymbols(all, declarations) {
		var declared []declaration
		for _, id := range ids {
			declared = append(declared, declarations[id]...)
		}
		for private, part := range splitPrivate(declared) {
			symbols = append(symbols, n.assemble(all[ids[0]], ids, private, part))
		}
	}
	slices.SortFunc(symbols, func(a, b *Symbol) int {
		return cmp.Or(a.Home().Compare(b.Home()), cmp.Compare(a.Kind, b.Kind), bytes.Compare(a.ID[:], b.ID[:]))
	})
	return symbols
}

// originOf returns the declaration that a view has seen in a file of which it says nothing else.
func (n *Navigator) originOf(s *index.Symbol, view *index.View) (_ declaration, ok bool) {
	if s.Origin == nil {
		return declaration{}, false
	}
	text, err := n.catalog.Text(s.Origin.Path)
	if err != nil || s.Origin.Token < 0 || s.Origin.Token >= len(text.Tokens) {
		return declaration{}, false
	}
	return declaration{mention{index.Ref{Container: -1}, s, view}, token{text, s.Origin.Token}}, true
}

// sameSymbols groups the IDs that different views give to one declaration.
func sameSymbols(all map[shard.ID]index.Symbol, declarations map[shard.ID][]declaration) (groups [][]shard.ID) {
	type key struct {
		at   Place
		name string
		kind shard.Kind
	}
	type claim struct {
		group int
		view  *index.View
	}
	claims := map[key]claim{}
	for _, id := range slices.SortedFunc(maps.Keys(all), func(a, b shard.ID) int { return bytes.Compare(a[:], b[:]) }) {
		group, hasCopy := len(groups), slices.ContainsFunc(declarations[id], declaration.hasCopy)
		keyOf := func(d declaration) key {
			// A name that a macro's body spells may be any of several overloads.
			if d.at.word() != wordOf(d.symbol.Name) {
				return key{}
			}
			if hasCopy {
				return key{d.at.place(), d.symbol.Scope + d.symbol.Name + d.symbol.Arguments, d.symbol.Kind}
			}
			return key{d.at.place(), d.symbol.Name + d.symbol.Arguments, d.symbol.Kind}
		}
		for _, d := range declarations[id] {
			if c, claimed := claims[keyOf(d)]; claimed && c.view != d.view && !d.isOneOfMany() {
				group = c.group
			}
		}
		if group == len(groups) {
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], id)
		for _, d := range declarations[id] {
			if k := keyOf(d); k != (key{}) {
				claims[k] = claim{group, d.view}
			}
		}
	}
	return groups
}

// splitPrivate tells apart what is private to different sources. Its ID has only the source's base name.
func splitPrivate(declared []declaration) map[string][]declaration {
	parts := map[string][]declaration{}
	for _, d := range declared {
		if !cxxfile.IsSource(d.at.Path) {
			return map[string][]declaration{"": declared}
		}
		parts[d.at.Path] = append(parts[d.at.Path], d)
	}
	for _, part := range parts {
		if !slices.ContainsFunc(part, isInternal) {
			return map[string][]declaration{"": declared}
		}
	}
	if len(parts) == 0 {
		parts[""] = nil
	}
	return parts
}

// isInternal reports whether a declaration has internal linkage.
func isInternal(d declaration) bool {
	t := d.at
	for open := t.Enclosing(t.i, cxxlex.Namespace); open >= 0; open = t.Enclosing(open, cxxlex.Namespace) {
		if t.at(open).before() == "namespace" {
			return true
		}
	}
	return (d.symbol.Kind == shard.Function || d.symbol.Kind == shard.Variable) && slices.Contains(t.Head(t.i), "static")
}

func (n *Navigator) assemble(first index.Symbol, ids []shard.ID, private string, declared []declaration) *Symbol {
	s := &Symbol{Symbol: first, ids: ids, private: private, broken: len(declared) > 0}
	for _, d := range declared {
		s.Declarations, s.broken = append(s.Declarations, d.at.place()), s.broken && d.view.Broken
		if d.Role&shard.Defines != 0 {
			s.Definitions = append(s.Definitions, d.at.place())
		}
		if d.Container >= 0 {
			if holder := d.view.Symbols[d.Container]; holder.Kind.IsClass() && strings.HasPrefix(s.Scope, holder.Scope+holder.Name) {
				s.class = holder.ID
			}
		}
		if s.Kind.IsFunction() && s.Arguments == "" {
			s.Arguments = specializationArguments(d.at)
		}
	}
	for _, places := range []*[]Place{&s.Declarations, &s.Definitions} {
		*places = sortedPlaces(*places)
		built := filter(*places, func(p Place) bool { return n.catalog.IsBuilt(p.Path) })
		*places = append(built, filter(*places, func(p Place) bool { return !n.catalog.IsBuilt(p.Path) })...)
	}
	if s.Library != nil {
		s.Declarations = append(n.libraryPlace(s.Library.Declaration), s.Declarations...)
		if len(s.Definitions) == 0 {
			s.Definitions = n.libraryPlace(s.Library.Definition)
		}
	}
	return s
}

// specializationArguments returns such as "<bool>" for the name of a function
// template's explicit specialization, or "<>" if they are deduced.
func specializationArguments(name token) string {
	start := name.StatementStart(name.i)
	if name.Joined(start, start+2) != "template<>" || name.before() == "::" && name.Word(name.i-2) == ">" {
		return ""
	}
	end := name.i
	for name.after() == "<" && name.Next(end) >= 0 && !name.Is(name.Next(end), "(", ";") {
		end = name.Next(end)
	}
	return cmp.Or(name.Joined(name.i+1, end), "<>")
}

func (n *Navigator) libraryPlace(p shard.Place) []Place {
	text, err := n.catalog.Text(p.Path)
	if err != nil {
		return nil
	}
	return []Place{{p.Path, text.OffsetOf(p.Line+1, p.Character+1)}}
}

// symbolOf returns the symbol that a reference names.
func (n *Navigator) symbolOf(s *index.Symbol, in string) *Symbol {
	found := filter(n.namesakes(s.Name), func(other *Symbol) bool { return other.has(s.ID) })
	if len(found) > 1 {
		found = prefer(found, func(other *Symbol) bool { return n.catalog.Reach(other.private)(in) })
	}
	if len(found) == 0 {
		return &Symbol{Symbol: *s, ids: []shard.ID{s.ID}}
	}
	return found[0]
}

// adopt returns the index's symbol for one that a parse found, or else an unindexed one.
func (n *Navigator) adopt(p Parsed, in string) (*Symbol, error) {
	// clangd gives a label no ID that says that it is local.
	if t, ok := n.tokenAt(p.Declaration); ok && t.after() == ":" && t.Is(t.Previous(t.i), ";", "{", "}", ":") && t.Function(t.i) >= 0 {
		p.Local = true
	}
	if !p.Local && p.Kind == shard.Unknown {
		if n.catalog.Has(p.Declaration.Path) {
			if err := n.cover([]string{p.Declaration.Path}); err != nil {
				return nil, err
			}
		}
		found := filter(n.namesakes(p.Name), func(s *Symbol) bool {
			return s.has(p.ID) || slices.Contains(s.Declarations, p.Declaration)
		})
		if found = prefer(found, func(s *Symbol) bool { return s.has(p.ID) }); len(found) > 0 {
			return n.symbolOf(&found[0].Symbol, in), nil
		}
	}
	s := &Symbol{ids: []shard.ID{p.ID}, Local: p.Local, unindexed: true}
	s.Symbol = index.Symbol{ID: p.ID, Kind: p.Kind, Name: p.Name, Scope: p.Scope}
	for _, at := range []Place{p.Declaration, p.Definition} {
		if at.Path != "" && !slices.Contains(s.Declarations, at) {
			s.Declarations = append(s.Declarations, at)
		}
	}
	if p.Definition.Path != "" {
		s.Definitions = []Place{p.Definition}
	}
	return s, nil
}

// Complete indexes the files that may declare or define a symbol, and returns it with all its declarations.
func (n *Navigator) Complete(s *Symbol) (*Symbol, error) {
	if s.unindexed {
		return s, nil
	}
	files := n.mayDeclare(name{base: s.Name, scopes: n.classScope(s)})
	if s.private != "" {
		files = filter(files, n.catalog.Reach(s.private))
	}
	if err := n.cover(files); err != nil {
		return nil, err
	}
	return n.current(s), nil
}

// current returns a symbol as the index knows it now.
func (n *Navigator) current(s *Symbol) *Symbol {
	if i := slices.IndexFunc(n.namesakes(s.Name), s.is); i >= 0 && !s.unindexed {
		return n.namesakes(s.Name)[i]
	}
	return s
}

// classScope returns the name of a member's class, which every declaration of the member spells.
func (n *Navigator) classScope(s *Symbol) []string {
	scopes := splitScopes(s.Scope)
	if s.IsMember() && len(scopes) > 0 && cxxlex.IsIdentifier(withoutArguments(scopes[len(scopes)-1])) {
		return scopes[len(scopes)-1:]
	}
	return nil
}

// declares reports whether the text of one of a symbol's declarations has one of some words outside its body.
func (n *Navigator) declares(s *Symbol, words ...string) bool {
	return slices.ContainsFunc(s.Declarations, func(p Place) bool {
		t, ok := n.tokenAt(p)
		return ok && slices.ContainsFunc(t.Head(t.StatementEnd(t.i)), func(word string) bool { return slices.Contains(words, word) })
	})
}

// parameters returns those of a function as its declaration spells them. It is not ok if a macro makes the declaration.
func (n *Navigator) parameters(s *Symbol) (list [][]string, isConst, ok bool) {
	for _, p := range s.Declarations {
		if t, found := n.tokenAt(p); found && t.word() == wordOf(s.Name) && !t.Is(t.Next(t.i), ",", ")") {
			list, isConst = t.Parameters(t.i)
			return list, isConst, true
		}
	}
	return nil, false, false
}
