package nav

import (
	"cmp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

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
			isLocal := !t.InDirective(i) && (t.Function(i) >= 0 || t.LocalScope(i) >= 0 || t.Is(i-1, "class", "typename"))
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
	n.findMacroCapture(first, text, renamed, newName, clashes)
	for _, other := range n.namesakes(newName) {
		if first.Local || other.Library != nil || other.Scope == first.Scope || !n.catalog.Reach(homes([]*Symbol{other})...)(path) {
			continue
		}
		if slices.ContainsFunc(renamed, func(i int) bool { return n.wouldLose(first, other, token{text, i}) }) {
			clashes[cmp.Or(other.Declaration(), first.Declaration())] = "a " + other.Kind.String() + " that would hide the renamed symbol"
		}
	}
}

// wouldLose reports whether an unqualified use of a symbol would find another of the same name first.
func (n *Navigator) wouldLose(s, other *Symbol, use token) bool {
	holder := n.holder(use.place())
	switch {
	case holder == nil || s.IsMember() || slices.ContainsFunc(n.spelledAt(use), mention.Declares):
		return false
	case other.IsMember():
		return n.inherits(holder, other)
	}
	// An argument's type leads to the functions of its namespace.
	byArgument := s.Kind.IsFunction() && other.Kind.IsFunction() && other.Scope != "" && use.after() == "(" && use.Word(use.i+2) != ")"
	return byArgument || strings.HasPrefix(holder.Scope, other.Scope) && len(other.Scope) > len(s.Scope)
}

// findMacroCapture adds the macros whose bodies have the new name, where they and a renamed use meet.
func (n *Navigator) findMacroCapture(s *Symbol, text *catalog.Text, renamed []int, newName string, clashes map[Place]string) {
	macros := n.catalog.Expanding(newName)
	if len(macros) == 0 || len(renamed) == 0 {
		return
	}
	for i, t := range text.Tokens {
		if !macros[t.Text] || t.Index >= 0 {
			continue
		}
		isArgument := text.Word(i+1) == "(" && slices.ContainsFunc(renamed, func(use int) bool { return i < use && use < text.End(i+1) })
		if isArgument || s.Local && renamed[0] < i && i <= text.OuterScopeEnd(renamed[0]) {
			clashes[token{text, i}.place()] = "this macro's body has that name"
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
