package nav

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Target is what a client's question is about.
type Target struct {
	// At is the place that the client pointed to, or else the first symbol's home.
	At Place
	// Symbols has several for an overload set. They have one name. It is empty if At is on an #include line.
	Symbols []*Symbol
}

// A candidate is a symbol that a client may mean, and where it was seen.
type candidate struct {
	*Symbol
	at       Place
	declared bool
}

// ByName finds a symbol anywhere in the project.
func (n *Navigator) ByName(ctx context.Context, text string) (Target, error) {
	wanted := parseName(text)
	word := wordOf(wanted.base)
	var found []candidate
	// What a library declares is in the index only where it is used.
	for _, files := range []func() []string{
		func() []string { return n.mayDeclare(wanted) },
		func() []string { return n.naming(word) },
	} {
		if err := n.cover(files()); err != nil {
			return Target{}, err
		}
		for _, s := range n.named(wanted.base) {
			if n.fits(wanted, s) {
				found = append(found, candidate{s, s.Home(), true})
			}
		}
		if len(found) == 0 && len(wanted.scopes) == 0 {
			found = n.macrosNamed(word)
		}
		if len(found) > 0 {
			break
		}
	}
	if len(found) == 0 && n.Gap() == "" {
		var err error
		if found, err = n.unindexedByName(ctx, wanted); err != nil {
			return Target{}, err
		}
	}
	if len(found) == 0 {
		return Target{}, n.notFound(wanted)
	}
	found = prefer(found, func(c candidate) bool { return c.Library == nil })
	found = prefer(found, func(c candidate) bool { _, inside := n.catalog.FS.Rel(c.at.Path); return inside })
	found = prefer(found, func(c candidate) bool { return n.catalog.IsBuilt(c.at.Path) })
	return n.choose(wanted, found)
}

// named is namesakes for a client's spelling, in which an operator may have other spaces than clang gives it.
func (n *Navigator) named(base string) []*Symbol {
	if !strings.HasPrefix(base, "operator ") {
		return n.namesakes(base)
	}
	return n.symbolsWhere(func(s *index.Symbol) bool {
		return strings.HasPrefix(s.Name, "operator ") && withoutSpace(s.Name) == withoutSpace(base)
	})
}

// unindexedByName parses the files in which the index does not explain a
// spelling. The index has no namespaces, and leaves out some generated names.
func (n *Navigator) unindexedByName(ctx context.Context, wanted name) (found []candidate, err error) {
	files := n.mayDeclare(wanted)
	for _, path := range files[:min(len(files), limit.ClangdCandidates)] {
		text, err := n.catalog.Text(path)
		if err != nil {
			continue
		}
		spellings := filter(text.Spellings(wordOf(wanted.base)), func(i int) bool {
			return mayBeDeclaration(token{text, i}) && len(n.spelledAt(token{text, i})) == 0
		})
		found, err = n.among(ctx, text, spellings, func(s *Symbol) bool { return !s.Local && n.fits(wanted, s) })
		if err != nil || len(found) > 0 {
			return found, err
		}
	}
	return nil, nil
}

func (n *Navigator) notFound(wanted name) error {
	if gap := n.Gap(); gap != "" {
		return fault.New(errcode.IndexIncomplete, "%q has not been found yet: %s", wanted, gap)
	}
	missing := fault.New(errcode.SymbolNotFound, "no symbol is named %q", wanted)
	var similar []string
	for _, s := range n.namesakes(wanted.base) {
		if rel, inside := n.catalog.FS.Rel(s.Home().Path); inside && !n.catalog.FS.Hides(rel) {
			similar = append(similar, s.Qualified())
		}
	}
	if len(similar) == 0 {
		similar = n.similarWords(wanted.base)
	}
	if similar = slices.Compact(similar); len(similar) > 0 {
		return missing.WithHint("did you mean %s?", strings.Join(similar[:min(len(similar), 3)], " or "))
	}
	return missing
}

// ByNameIn finds a name on a line of a file, else among the file's declarations,
// else among its uses. The line may be 0, and the cursor -1.
func (n *Navigator) ByNameIn(ctx context.Context, symbol, path string, line, cursor int) (Target, error) {
	text, err := n.indexedText(path)
	if err != nil {
		return Target{}, err
	}
	wanted := parseName(symbol)
	all := text.Spellings(wordOf(wanted.base))
	// A declaration that a macro makes, and an operator's use, do not spell the name.
	for _, m := range n.mentions(text, 0, len(text.Tokens)) {
		if m.symbol.Name == wanted.base {
			all = append(all, int(m.Token))
		}
	}
	all = sortedSet(all)
	onLine := filter(all, func(i int) bool { return text.Line(i) == line })
	onLine = prefer(onLine, func(i int) bool { return i == text.At(cursor) || i == text.At(cursor-1) })
	declared := filter(all, func(i int) bool { return slices.ContainsFunc(n.mentions(text, i, i), mention.Declares) })
	around := filter(declared, func(i int) bool {
		return text.Line(text.StatementStart(i)) <= line && line <= text.Line(text.DeclarationEnd(i))
	})
	for _, tokens := range [][]int{onLine, around, declared, all} {
		found, err := n.among(ctx, text, tokens, func(s *Symbol) bool { return n.fits(wanted, s) })
		if err != nil {
			return Target{}, err
		}
		if len(found) > 0 {
			return n.choose(wanted, prefer(found, func(c candidate) bool { return c.declared }))
		}
	}
	return Target{}, fault.New(errcode.SymbolNotFound, "%s has no symbol named %q", n.nameOf(path), wanted).
		WithHint("leave out path to search the project; clangd__document_symbols lists the file's symbols")
}

// OnLine finds what a line declares, else what it calls, else what it names.
func (n *Navigator) OnLine(ctx context.Context, path string, line int) (Target, error) {
	text, err := n.indexedText(path)
	if err != nil {
		return Target{}, err
	}
	first, end := text.From(text.Doc.LineStart(line)), text.From(text.Doc.LineStart(line+1))
	var declared, called, named []int
	for i := first; i < end; i++ {
		t := token{text, i}
		switch directive := text.Tokens[i]; {
		case strings.HasPrefix(directive.Directive, "include") && directive.Index == 2:
			return Target{At: Place{path, directive.Offset + 1}}, nil
		case directive.Directive == "define" && directive.Index == 2, slices.ContainsFunc(n.mentions(text, i, i), mention.Declares):
			declared = append(declared, i)
		case !cxxlex.IsName(t.word()):
		case len(n.pastedAt(t)) > 0 && n.afterArguments(t).word() != "(":
			named = append(named, i)
		case t.after() == "(":
			called = append(called, i)
		default:
			named = append(named, i)
		}
	}
	// Of a class and its members on one line, the class is meant.
	declared = filter(declared, func(i int) bool { return text.Parent(i) < declared[0] })
	for _, tokens := range [][]int{declared, called, named} {
		made, spelled := n.madeByMacros(text, tokens)
		found, err := n.among(ctx, text, spelled, nil)
		if err != nil {
			return Target{}, err
		}
		found = addCandidates(found, made...)
		if len(found) > 0 {
			return n.choose(name{base: fmt.Sprint("line ", line)}, found)
		}
	}
	return Target{}, fault.New(errcode.SymbolNotFound, "line %d of %s names no symbol", line, n.nameOf(path)).
		WithHint("lines start at 1")
}

// AtPlace finds the symbol whose name touches a place.
func (n *Navigator) AtPlace(ctx context.Context, at Place) (Target, error) {
	text, err := n.indexedText(at.Path)
	if err != nil {
		return Target{}, err
	}
	for _, i := range []int{text.At(at.Offset), text.At(at.Offset - 1)} {
		if i >= 0 && strings.HasPrefix(text.Tokens[i].Directive, "include") {
			return Target{At: at}, nil
		}
		if i >= 0 && cxxlex.IsIdentifier(text.Word(i)) {
			if macro, pasted := n.pastedWith(token{text, i}); len(pasted) > 0 {
				return n.choose(name{base: text.Word(i)}, n.candidatesOf(macro, pasted))
			}
		}
		found, err := n.among(ctx, text, filter([]int{i}, func(i int) bool { return i >= 0 }), nil)
		if err != nil {
			return Target{}, err
		}
		if len(found) > 0 {
			return targetOf(filter(found, func(c candidate) bool { return c.Name == found[0].Name })), nil
		}
	}
	return Target{}, n.noSymbolAt(at)
}

// DeclaredAt finds a symbol again by its name and one of its declarations.
func (n *Navigator) DeclaredAt(ctx context.Context, symbol string, at Place) (Target, error) {
	if n.catalog.Has(at.Path) {
		if err := n.cover([]string{at.Path}); err != nil {
			return Target{}, err
		}
	}
	if found := filter(n.namesakes(symbol), func(s *Symbol) bool { return slices.Contains(s.Declarations, at) }); len(found) > 0 {
		return Target{At: at, Symbols: found}, nil
	}
	return n.AtPlace(ctx, at)
}

// DefinitionOf returns the definition of what a place declares, or else that place.
func (n *Navigator) DefinitionOf(at Place) (Place, error) {
	t, ok := n.tokenAt(at)
	if !ok || len(n.spelledAt(t)) == 0 {
		return at, nil
	}
	s, err := n.Complete(n.symbolOf(n.spelledAt(t)[0].symbol, at.Path))
	if err != nil || len(s.Definitions) == 0 || slices.Contains(s.Definitions, at) {
		return at, err
	}
	return s.Home(), nil
}

func (n *Navigator) nameOf(path string) string { return n.session.Location(Place{Path: path}).Path }

func (n *Navigator) noSymbolAt(p Place) error { return NoSymbolAt(n.session.Location(p)) }

// NoSymbolAt is the error for a place that names nothing.
func NoSymbolAt(at wire.Location) error {
	return fault.New(errcode.SymbolNotFound, "clangd knows no symbol at %s:%d:%d: %s", at.Path, at.Line, at.Column, at.Text).
		WithHint("lines and columns start at 1; clangd__diagnostics shows whether the code there compiles")
}

func (n *Navigator) indexedText(path string) (*catalog.Text, error) {
	if err := n.cover([]string{path}); err != nil {
		return nil, err
	}
	return n.catalog.Text(path)
}

// among returns the distinct symbols at some tokens. With a test, it takes any
// that passes; without one, those that a person would say each token names.
func (n *Navigator) among(ctx context.Context, text *catalog.Text, tokens []int, wanted func(*Symbol) bool) (found []candidate, err error) {
	probes := 0
	for _, i := range tokens {
		t := token{text, i}
		mentions := n.mentions(text, i, i)
		if wanted == nil {
			mentions = n.namedAt(t)
		}
		var here []candidate
		for _, m := range mentions {
			if m.symbol.Kind != shard.Using {
				here = append(here, candidate{n.symbolOf(m.symbol, text.Path), t.place(), m.Declares()})
			}
		}
		if len(n.spelledAt(t)) == 0 && cxxlex.IsName(t.word()) && (wanted != nil || len(here) == 0) && probes < limit.ClangdProbes {
			probes++
			parsed, err := n.unindexedAt(ctx, t)
			if err != nil {
				return nil, err
			}
			here = append(here, parsed...)
		}
		for _, c := range here {
			known := slices.IndexFunc(found, func(other candidate) bool { return other.is(c.Symbol) })
			if known >= 0 && c.declared && !found[known].declared {
				found[known] = c
			} else if known < 0 && (wanted == nil || wanted(c.Symbol)) {
				found = append(found, c)
			}
		}
	}
	return found, nil
}

// namedAt returns the references that a token stands for, leaving out those that merely start there.
func (n *Navigator) namedAt(t token) []mention {
	for back := 1; back <= 3; back++ {
		owner := t.at(t.i - back)
		if owner.word() == "~" && back == 1 || owner.word() == "operator" && (back == 1 || !cxxlex.IsIdentifier(t.word())) {
			found := filter(n.mentions(t.Text, owner.i, owner.i), func(m mention) bool { return m.symbol.Kind.IsFunction() })
			if len(found) > 0 {
				return found
			}
		}
	}
	if !cxxlex.IsIdentifier(t.word()) {
		return n.mentions(t.Text, t.i, t.i)
	}
	spelled := n.spelledAt(t)
	constructors := filter(spelled, func(m mention) bool { return m.symbol.Kind == shard.Constructor })
	if t.after() == "(" && len(constructors) > 0 {
		return constructors
	}
	return prefer(prefer(spelled, mention.Declares), func(m mention) bool { return m.symbol.Kind != shard.Constructor })
}

// unindexedAt finds a macro, a local, a namespace, or what a parse guesses for a name in a template.
func (n *Navigator) unindexedAt(ctx context.Context, t token) (found []candidate, err error) {
	if macro := n.macroAt(t); macro != nil {
		return []candidate{{macro, t.place(), slices.Contains(macro.Declarations, t.place())}}, nil
	}
	parsed, err := n.parse(ctx, t)
	for _, p := range parsed {
		s, err := n.adopt(p, t.Path)
		if err != nil {
			return nil, err
		}
		found = append(found, candidate{s, t.place(), slices.Contains(s.Declarations, t.place())})
	}
	return found, err
}

// choose makes a target of one symbol or one overload set, or lists the candidates.
func (n *Navigator) choose(wanted name, found []candidate) (Target, error) {
	// A class's name means its constructor only with parameters, or with the class for a scope.
	found = prefer(found, func(c candidate) bool { return (c.Kind == shard.Constructor) == (wanted.parameters != "") })
	var symbols []*Symbol
	for _, c := range found {
		symbols = append(symbols, c.Symbol)
	}
	symbols = narrowByArguments(wanted, symbols)
	found = filter(found, func(c candidate) bool { return slices.Contains(symbols, c.Symbol) })
	if wanted.parameters != "" {
		found = prefer(found, func(c candidate) bool { return n.hasParameters(c.Symbol, wanted.parameters) })
		found = prefer(found, func(c candidate) bool {
			_, isConst, _ := n.parameters(c.Symbol)
			return isConst == strings.HasSuffix(wanted.parameters, "const")
		})
	}
	// Overloads go together, and so do a C struct and its typedef.
	differs := func(c candidate) bool {
		first := found[0]
		return c.Scope+c.Name != first.Scope+first.Name || c.unindexed || c.Kind.IsFunction() != first.Kind.IsFunction() ||
			c.private != first.private || !c.Kind.IsFunction() && c.Kind == first.Kind
	}
	if len(found) == 1 || wanted.parameters == "" && !slices.ContainsFunc(found[1:], differs) {
		return targetOf(found), nil
	}
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(a.at.Compare(b.at), strings.Compare(a.Qualified(), b.Qualified()))
	})
	var list strings.Builder
	for _, c := range found[:min(len(found), limit.ClangdCandidates)] {
		at := n.session.Location(c.at)
		fmt.Fprintf(&list, "\n%s at %s:%d:%d: %s", c.Qualified(), at.Path, at.Line, at.Column, at.Text)
	}
	ambiguous := fault.New(errcode.AmbiguousSymbol, "%q fits %d symbols:%s", wanted, len(found), list.String())
	for i, c := range found[1:] {
		if first := found[i]; first.at == c.at && first.Qualified() != c.Qualified() {
			return Target{}, ambiguous.WithHint("a column cannot tell them all apart; pass one as symbol, such as %s", first.Qualified())
		}
	}
	return Target{}, ambiguous
}

func targetOf(found []candidate) Target {
	target := Target{At: found[0].at}
	for _, c := range found {
		target.Symbols = append(target.Symbols, c.Symbol)
	}
	return target
}
