package nav

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// clashes finds where a new name for some symbols already means something.
// Several of these would compile, and change what the program does.
func (n *Navigator) clashes(ctx context.Context, found *Uses, newName string) ([]Doubt, error) {
	var files []string
	for _, use := range found.Sure {
		files = append(files, use.Path)
	}
	files = sortedSet(files)
	inReach := n.catalog.Reach(filter(files, n.catalog.Has)...)
	first := found.Symbols[0]
	if !first.Local {
		// Another symbol of the new name may be declared anywhere, and its uses matter where this one can be seen.
		files = sortedSet(append(files, filter(n.naming(newName), inReach)...))
		declaring := filter(n.mayDeclare(name{base: newName}), func(string) bool { return !first.IsMember() && first.private == "" })
		if err := n.cover(slices.Concat(filter(files, n.catalog.Has), declaring)); err != nil {
			return nil, err
		}
	}
	clashes := map[Place]string{}
	if err := n.probeName(ctx, found, newName, clashes); err != nil {
		return nil, err
	}
	for _, macro := range n.macrosNamed(newName) {
		if inReach(macro.at.Path) {
			clashes[macro.at] = "an existing macro"
		}
	}
	for _, other := range n.namesakes(newName) {
		for _, s := range found.Symbols {
			if why := n.clash(s, other, inReach); why != "" && !first.Local {
				clashes[cmp.Or(other.Declaration(), s.Declaration())] = why
			}
		}
	}
	for _, path := range files {
		n.findHiding(found, path, newName, clashes)
	}
	return sortedDoubts(clashes), nil
}

// probeName asks a parse of one file whether a library or a compiler flag has the new name, which the index would not know.
func (n *Navigator) probeName(ctx context.Context, found *Uses, newName string, clashes map[Place]string) error {
	first := found.Symbols[0]
	uses := prefer(found.Sure, func(u Use) bool { return cxxfile.IsSource(u.Path) && n.catalog.IsBuilt(u.Path) })
	if len(uses) == 0 {
		return nil
	}
	text, err := n.catalog.Text(uses[0].Path)
	if err != nil {
		return nil // the search has doubted it
	}
	lead := text.Text + "\nstatic void forgemcp_probe(void) { (void)"
	parsed, err := n.session.SymbolsAt(ctx, Place{text.Path, len(lead)}, lead+newName+"; }\n")
	for _, p := range filter(parsed, func(p Parsed) bool { return p.Name == newName && !n.catalog.Has(p.Declaration.Path) }) {
		if p.Kind == shard.Macro {
			clashes[first.Declaration()] = "a library or a compiler flag defines a macro of that name"
		} else if first.Scope == "" && !first.Local && p.Scope == "" {
			clashes[cmp.Or(p.Declaration, first.Declaration())] = "a library declares that name"
		}
	}
	if strings.HasPrefix(newName, "__") && strings.HasSuffix(newName, "__") {
		clashes[first.Declaration()] = "names of this form are the compiler's"
	}
	return err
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
	case namedScope(other.Scope) != namedScope(s.Scope), n.differInConst(s, other):
		return ""
	}
	return "an existing " + other.Kind.String()
}

// namedScope leaves out the anonymous structs and unions, whose members belong to the scope around them.
func namedScope(scope string) string {
	return strings.Join(filter(splitScopes(scope), func(part string) bool { return !strings.HasPrefix(part, "(anonymous") }), "::")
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

// differInConst reports whether two methods can be the const and the other form
// of one: their parameters are the same, and the const one is called only where the other cannot be.
func (n *Navigator) differInConst(a, b *Symbol) bool {
	first, firstConst, ok := n.parameters(a)
	second, secondConst, _ := n.parameters(b)
	if !ok || a.Kind != shard.Method || b.Kind != shard.Method || firstConst == secondConst || !slices.EqualFunc(first, second, slices.Equal) {
		return false
	}
	if !firstConst {
		a = b
	}
	return !n.anySpelling(n.catalog.Spelling(a.Name), a.Name, func(t token) bool {
		return !isOnConstObject(t) && slices.ContainsFunc(n.spelledAt(t), func(m mention) bool { return a.has(m.symbol.ID) && !m.Declares() })
	})
}

// isOnConstObject reports whether a method is plainly called on a const local, or from a const method.
func isOnConstObject(call token) bool {
	body := call.Function(call.i)
	if body < 0 {
		return false
	}
	if !call.IsMemberAccess(call.i) {
		head := call.Head(body)
		return slices.Contains(head[max(slices.Index(head, "("), 0):], "const")
	}
	object := call.i - 2
	for i := object - 1; i >= call.StatementStart(body) && !call.IsQualified(object); i-- {
		if call.Word(i) == call.Word(object) && call.LocalScope(i) >= object {
			for !call.Is(i, "(", ",", ";", "{", "}", "const", "") {
				i--
			}
			return call.Word(i) == "const" && call.Word(i-1) != "*"
		}
	}
	return false
}
