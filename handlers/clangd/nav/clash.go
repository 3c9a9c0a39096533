package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// clashes finds where a new name for some symbols already means something.
// Several of these would compile, and change what the program does.
func (n *Navigator) clashes(found *Uses, newName string) ([]Doubt, error) {
	var files []string
	for _, use := range found.Sure {
		files = append(files, use.Path)
	}
	files = sortedSet(files)
	inReach := n.catalog.Reach(filter(files, n.catalog.Has)...)
	first := found.Symbols[0]
	declaring := n.mayDeclare(name{base: newName})
	if first.IsMember() || first.private != "" {
		declaring = filter(declaring, inReach)
	}
	if !first.Local {
		if err := n.cover(declaring); err != nil {
			return nil, err
		}
	}
	clashes := map[Place]string{}
	for _, macro := range n.macrosNamed(newName) {
		if inReach(macro.at.Path) {
			clashes[macro.at] = "an existing macro"
		}
	}
	for _, other := range n.namesakes(newName) {
		for _, s := range found.Symbols {
			if why := n.clash(s, other, inReach); why != "" && !first.Local {
				clashes[other.Declaration()] = why
			}
		}
	}
	for _, path := range files {
		n.findHiding(found, path, newName, clashes)
	}
	return sortedDoubts(clashes), nil
}

// clash says why a symbol cannot take the name of another, if it cannot.
func (n *Navigator) clash(s, other *Symbol, inReach func(string) bool) string {
	zero := shard.ID{}
	neverMeet := other.private+s.private != "" && other.Library == nil && !slices.ContainsFunc(homes([]*Symbol{other}), inReach)
	switch {
	case s.Kind == shard.Constructor || s.Kind == shard.Destructor || other.Kind == shard.Constructor:
		return ""
	case neverMeet:
		return ""
	case s.class != zero && n.ancestorClasses(s.class)[other.class]:
		return "a base class's " + other.Kind.String() + ", which it would hide"
	case s.class != zero && other.class != zero && n.ancestorClasses(other.class)[s.class]:
		return "a derived class's " + other.Kind.String() + ", which would hide or override it"
	case s.class != zero && other.Library != nil && n.inheritsFrom(s.class, other.Scope):
		return "a base class's " + other.Kind.String() + ", which it would hide"
	case other.has(s.class):
		return "its own class"
	case other.Scope != s.Scope || n.differInConst(s, other):
		return ""
	}
	return "an existing " + other.Kind.String()
}

// inheritsFrom reports whether a class derives from the one that a scope names.
func (n *Navigator) inheritsFrom(class shard.ID, scope string) bool {
	ancestors := n.ancestorClasses(class)
	ancestors[class] = true
	for id := range ancestors {
		for _, base := range n.hierarchy().bases[id] {
			if templateScope(base.Scope+base.Name+"::") == templateScope(scope) {
				return true
			}
		}
	}
	return false
}

// differInConst reports whether two methods are the const and the other form of one, which is an overload that means the same.
func (n *Navigator) differInConst(a, b *Symbol) bool {
	first, firstConst, ok := n.parameters(a)
	second, secondConst, _ := n.parameters(b)
	return ok && a.Kind == shard.Method && b.Kind == shard.Method && firstConst != secondConst &&
		slices.EqualFunc(first, second, func(x, y []string) bool { return strings.Join(x, " ") == strings.Join(y, " ") })
}

// findHiding adds the places in a file where the new name and a renamed use would hide one another.
func (n *Navigator) findHiding(found *Uses, path, newName string, clashes map[Place]string) {
	text, err := n.catalog.Text(path)
	if err != nil {
		return
	}
	var renamed []int
	for _, use := range found.Sure {
		if i := text.At(use.Offset); use.Path == path && i >= 0 && !text.IsQualified(i) {
			renamed = append(renamed, i)
		}
	}
	within := func(first, last int) bool {
		return slices.ContainsFunc(renamed, func(i int) bool { return first < i && i <= last })
	}
	first := found.Symbols[0]
	for _, i := range text.Spellings(newName) {
		t := token{text, i}
		if t.IsQualified(i) {
			continue
		}
		named := n.spelledAt(t)
		switch {
		case first.Local:
			if len(renamed) > 0 && i <= t.OuterScopeEnd(renamed[0]) && (i > renamed[0] || t.LocalScope(i) >= renamed[0]) {
				clashes[t.place()] = "in the scope of the renamed symbol"
			}
		case len(named) == 0:
			isLocal := !t.InDirective(i) && (t.Function(i) >= 0 || t.LocalScope(i) >= 0)
			if isLocal && within(i, t.OuterScopeEnd(t.i)) && !n.isInitializer(t, renamed) {
				clashes[t.place()] = "a local name that would hide the renamed symbol"
			}
		case named[0].Declares():
			class := t.Enclosing(i, cxxlex.Class)
			if class >= 0 && within(class, t.End(class)) && !strings.HasPrefix(first.Scope, named[0].symbol.Scope) {
				clashes[t.place()] = "a member that would hide the renamed symbol"
			}
		case named[0].symbol.Scope != first.Scope && n.wouldCapture(first, t):
			clashes[t.place()] = "a use of another symbol, which the renamed one would hide"
		}
	}
	// A method that is defined elsewhere sees its class's members too.
	for _, other := range n.namesakes(newName) {
		for _, i := range renamed {
			if first.Local || first.IsMember() || !other.IsMember() || text.Function(i) < 0 {
				break
			}
			holder := n.holder(token{text, i}.place())
			if holder != nil && n.inherits(holder, other) {
				clashes[other.Declaration()] = "a member that would hide the renamed symbol"
			}
		}
	}
}

// inherits reports whether the class of one member has another, as its own or a base's.
func (n *Navigator) inherits(member, other *Symbol) bool {
	return member.class != shard.ID{} && (member.class == other.class || n.ancestorClasses(member.class)[other.class])
}

// isInitializer reports whether the only renamed uses in a parameter's scope are
// in "member(parameter)", where they do not clash.
func (n *Navigator) isInitializer(t token, renamed []int) bool {
	end := t.OuterScopeEnd(t.i)
	return !slices.ContainsFunc(renamed, func(i int) bool {
		return t.i < i && i <= end && !(t.Is(t.Previous(i), ":", ",") && t.Is(t.Next(i), "(", "{") && t.Function(i) < 0)
	})
}

// wouldCapture reports whether an unqualified use is in the scope that a symbol belongs to.
func (n *Navigator) wouldCapture(s *Symbol, use token) bool {
	holder := n.holder(use.place())
	if holder == nil || s.Scope == "" {
		return false
	}
	used := n.spelledAt(use)[0].symbol
	inScope := strings.HasPrefix(holder.Scope+holder.Name+"::", s.Scope) || n.inherits(holder, s)
	return inScope && !strings.HasPrefix(used.Scope, s.Scope)
}
