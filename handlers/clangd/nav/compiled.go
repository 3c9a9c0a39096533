package nav

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

// evidence is what one object file records about the functions that have a name.
type evidence struct {
	// usable is false unless the object lists every direct call with its line.
	usable    bool
	functions []objects.Function
	uses      []objects.Use
}

type evidenceKey struct {
	object, name string
	// inlined says that the function may be inlined even without optimisation, and so have no symbol.
	inlined bool
	written      time.Time
}

// A line is one of a file's.
type line struct {
	path   string
	number int
}

// freshObject returns when a compilation's object was written, or zero if it is missing or older than an input.
func (n *Navigator) freshObject(u *compdb.Unit) time.Time {
	info, err := os.Stat(u.Object())
	if err != nil || u.Optimised() {
		return time.Time{}
	}
	inputs := n.index.Read(u)
	if inputs == nil {
		inputs = n.catalog.Inputs(u)
	}
	if slices.ContainsFunc(inputs, func(path string) bool { return n.catalog.Changed(path).After(info.ModTime()) }) {
		return time.Time{}
	}
	return info.ModTime()
}

// readEvidence reads the fresh objects of some compilations, side by side. The result has an entry for each.
func (n *Navigator) readEvidence(ctx context.Context, units []*compdb.Unit, name string, inlined bool) map[*compdb.Unit]*evidence {
	known, keys := n.memo().evidence, map[*compdb.Unit]evidenceKey{}
	var unread []evidenceKey
	for _, u := range units {
		key := evidenceKey{u.Object(), name, inlined, n.freshObject(u)}
		if keys[u] = key; key.written.IsZero() {
			known[key] = &evidence{}
		} else if known[key] == nil {
			unread = append(unread, key)
		}
	}
	own := map[string]bool{}
	for _, path := range n.catalog.Files() {
		own[path] = true
	}
	mapper := iter.Mapper[evidenceKey, *evidence]{MaxGoroutines: runtime.NumCPU()}
	for i, e := range mapper.Map(unread, func(key *evidenceKey) *evidence { return readObject(ctx, *key, own) }) {
		if ctx.Err() == nil {
			known[unread[i]] = e
		}
	}
	found := map[*compdb.Unit]*evidence{}
	for u, key := range keys {
		found[u] = known[key]
	}
	return found
}

func readObject(ctx context.Context, key evidenceKey, own map[string]bool) *evidence {
	file, err := objects.Open(key.object)
	if err != nil {
		return &evidence{}
	}
	defer file.Close()
	if ctx.Err() == nil && !file.Mentions(key.name) && (!key.inlined || !file.HasLines()) {
		return &evidence{usable: true}
	}
	e := &evidence{usable: ctx.Err() == nil && file.HasLines()}
	if e.usable {
		isOwn := map[string]bool{}
		e.functions = file.Functions(key.name)
		e.uses, err = file.Uses(key.name, func(path string) bool {
			if _, known := isOwn[path]; !known {
				isOwn[path] = own[path] || own[realPath(path)]
			}
			return isOwn[path]
		})
		e.usable = err == nil
	}
	return e
}

// consultObjects adds the calls that a fresh build has compiled, which include
// those in templates and those that have no spelling, and settles open spellings with them.
func (s *search) consultObjects(ctx context.Context) error {
	first := s.symbols[0]
	if !first.Kind.IsFunction() || first.Library != nil && len(s.open) == 0 || s.renaming && s.word != first.Name {
		return nil
	}
	var units []*compdb.Unit
	seen := map[*compdb.Unit]bool{}
	paths := homes(s.symbols)
	for _, o := range s.open {
		paths = append(paths, o.Path)
	}
	for _, path := range sortedSet(paths) {
		for _, u := range s.catalog.BuiltReaders(path) {
			if !seen[u] {
				seen[u], units = true, append(units, u)
			}
		}
	}
	name := first.Name
	if first.Kind == shard.Conversion {
		name = objects.AnyConversion
	}
	s.evidence = s.readEvidence(ctx, units, name, slices.ContainsFunc(s.symbols, s.isAlwaysInlined))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := s.indexImplicitCallers(); err != nil {
		return err
	}
	s.applyCalls(s.compiledCalls(units))
	return nil
}

// isAlwaysInlined reports whether a function's declaration has the attribute, or a macro that may stand for it.
func (n *Navigator) isAlwaysInlined(function *Symbol) bool {
	macros := n.catalog.Expanding("always_inline", "__always_inline__")
	return slices.ContainsFunc(function.Declarations, func(p Place) bool {
		t, ok := n.tokenAt(p)
		return ok && slices.ContainsFunc(t.Tokens[t.StatementStart(t.i):t.StatementEnd(t.i)], func(word cxxlex.Token) bool {
			return macros[word.Text] || word.Text != "inline" && strings.Contains(strings.ToLower(word.Text), "inline")
		})
	})
}

// compiledCalls says whose calls each line has.
func (s *search) compiledCalls(units []*compdb.Unit) map[line]*lineCalls {
	defined := map[string]objects.Place{}
	for _, u := range units {
		for _, f := range s.evidence[u].functions {
			if !f.Local && f.Defined.Path != "" {
				defined[f.Symbol] = f.Defined
			}
		}
	}
	calls, verdicts := map[line]*lineCalls{}, map[string]verdict{}
	for _, u := range units {
		for _, use := range s.evidence[u].uses {
			callee := use.Callee
			if callee.Defined.Path == "" && !callee.Local {
				callee.Defined = defined[callee.Symbol]
			}
			key := callee.Symbol + callee.Defined.Path
			if verdicts[key] == 0 {
				verdicts[key] = s.identify(callee)
			}
			places := use.Origins
			if len(places) == 0 && use.At.Path != "" {
				places = []objects.Place{use.At}
			}
			for _, at := range places {
				l := line{s.catalog.Canonical(at.Path), at.Line}
				if calls[l] == nil {
					calls[l] = &lineCalls{}
				}
				c := calls[l]
				if c.verdicts |= verdicts[key]; verdicts[key] != calleeOther {
					c.column = at.Column
					if !s.catalog.Has(s.catalog.Canonical(use.At.Path)) {
						c.library = use.At
					}
				}
			}
		}
	}
	return calls
}

// lineCalls sums up the calls on one line of the functions that have the name.
type lineCalls struct {
	verdicts verdict
	column   int
	// library is where a library's template makes a call that the line leads to, if one does.
	library objects.Place
}

// A verdict says whether a compiled function is one of the symbols. It is a set of bits.
type verdict uint8

const (
	calleeOurs verdict = 1 << iota
	calleeOther
	calleeUnsure
)

// identify finds the symbol of a compiled function: by where its code is, and failing that by its signature.
func (s *search) identify(f objects.Function) verdict {
	found := filter(s.namesakes(s.symbols[0].Name), func(symbol *Symbol) bool { return symbol.Kind.IsFunction() })
	fitsSignature := func(symbol *Symbol) bool {
		list, isConst, spelled := s.parameters(symbol)
		variadic := slices.ContainsFunc(list, func(words []string) bool { return slices.Contains(words, "...") })
		return !spelled || f.Parameters == nil || isConst == f.Const && (variadic || len(list) == len(f.Parameters))
	}
	fitsScope := func(symbol *Symbol) bool {
		scopes := filter(f.Scopes, func(scope string) bool { return !s.isInlineNamespace(scope) })
		return f.Parameters == nil && symbol.Kind == shard.Function || strings.Join(scopes, "::") == templateScope(symbol.Scope)
	}
	if text, err := s.catalog.Text(s.catalog.Canonical(f.Defined.Path)); err == nil && s.catalog.Has(text.Path) {
		definedAt := func(test func(first, last int) bool) func(*Symbol) bool {
			return func(symbol *Symbol) bool {
				return slices.ContainsFunc(symbol.Definitions, func(p Place) bool {
					i := text.At(p.Offset)
					return p.Path == text.Path && i >= 0 && test(text.StatementStart(i), text.DeclarationEnd(i))
				})
			}
		}
		here := filter(found, definedAt(func(first, last int) bool {
			return text.Line(first) <= f.Defined.Line && f.Defined.Line <= text.Line(last)
		}))
		// The compiler may have taken another branch of an #if than clangd did.
		if len(here) == 0 && !s.isSwitchedOff(token{text, min(text.From(text.Doc.LineStart(f.Defined.Line)), len(text.Tokens)-1)}) {
			return calleeOther
		}
		if len(here) > 0 {
			at := text.At(text.OffsetOf(f.Defined.Line, f.Defined.Column))
			found = prefer(prefer(here, fitsScope), definedAt(func(first, last int) bool { return first <= at && at <= last }))
			fitsScope = func(*Symbol) bool { return true }
			// A constructor that the compiler makes up has the line of its class, which may hold another.
			if s.symbols[0].Kind != shard.Constructor && len(found) == 1 {
				fitsSignature = fitsScope
			}
		}
	} else if f.Defined.Path != "" {
		found = filter(found, func(symbol *Symbol) bool { return symbol.Library != nil })
	} else {
		found = prefer(filter(found, fitsScope), func(symbol *Symbol) bool { return symbol.private == "" })
	}
	found = filter(filter(found, fitsScope), fitsSignature)
	switch mine := filter(found, func(symbol *Symbol) bool { return slices.ContainsFunc(s.symbols, symbol.is) }); len(mine) {
	case 0:
		return calleeOther
	case len(found):
		return calleeOurs
	}
	return calleeUnsure
}

// statementLines returns the lines on which a compiler may record a call that is spelled at a token.
func statementLines(t token) (lines []line) {
	for number := t.Line(t.StatementStart(t.i)); number <= t.Line(t.StatementEnd(t.i)); number++ {
		lines = append(lines, line{t.Path, number})
	}
	// All that a macro expands to is on the line of its name, or of its closing parenthesis.
	for open := t.Parent(t.i); open >= 0; open = t.Parent(open) {
		if before := t.at(open).before(); t.Word(open) == "(" && before != "" && before == strings.ToUpper(before) {
			lines = append(lines, line{t.Path, t.Line(t.Previous(open))}, line{t.Path, t.Line(t.End(open))})
		}
	}
	return lines
}

// applyCalls settles the open spellings that it can, and adds the calls that no spelling explains.
func (s *search) applyCalls(calls map[line]*lineCalls) {
	explained := map[line]bool{}
	for at, use := range s.uses {
		if t, ok := s.tokenAt(at); ok && !use.Declares && len(calls) > 0 {
			for _, l := range statementLines(t) {
				explained[l] = true
			}
		}
	}
	var settled []line
	s.open = slices.DeleteFunc(s.open, func(o spelling) bool {
		var verdicts verdict
		lines := statementLines(o.token)
		for _, l := range lines {
			if c := calls[l]; c != nil {
				verdicts |= c.verdicts
			}
		}
		// A statement may go on in a branch that is switched off.
		if o.reason == switchedOff && calls[line{o.Path, o.Line(o.i)}] == nil {
			return false
		}
		settled = append(settled, lines...)
		if verdicts&calleeOurs != 0 {
			shared := verdicts != calleeOurs || slices.ContainsFunc(lines, func(l line) bool { return explained[l] })
			s.add(Use{Place: o.place(), Spelled: true, Shared: shared || o.reason == overloaded})
			return true
		}
		return verdicts&calleeUnsure == 0 && s.isCompiledOtherwise(o, verdicts == calleeOther)
	})
	for _, l := range settled {
		explained[l] = true
	}
	for l, c := range calls {
		text, err := s.catalog.Text(l.path)
		if explained[l] || c.verdicts == calleeOther || err != nil {
			continue
		}
		at := Place{l.path, text.OffsetOf(l.number, max(c.column, 1))}
		switch {
		case c.verdicts&calleeOurs == 0:
			s.doubt(at, "the build calls a function of this name here, which could not be told from its overloads")
		case s.renaming && c.library.Path != "":
			s.doubt(at, "a library's template calls it by name from here")
		default:
			s.add(Use{Place: at})
		}
	}
}

// isCompiledOtherwise reports whether the objects prove that a spelling, on whose
// lines they have no call of the symbols, does not mean them.
func (s *search) isCompiledOtherwise(o spelling, callsAnother bool) bool {
	// A virtual call has no callee in an object.
	if o.reason == switchedOff || o.reason == dropped || slices.ContainsFunc(s.symbols, s.isVirtual) || len(s.ancestors) > 0 || !isEvaluated(o.token) {
		return false
	}
	readers := s.catalog.BuiltReaders(o.Path)
	inReach := filter(readers, func(u *compdb.Unit) bool { return s.inReach(u.File) })
	if len(inReach) == 0 || slices.ContainsFunc(inReach, func(u *compdb.Unit) bool { return !s.evidence[u].usable }) {
		return false
	}
	if callsAnother || o.reason == lateFound {
		return true
	}
	// The template was instantiated, so the name is a field or a virtual method of something else.
	return !slices.ContainsFunc(s.symbols, func(symbol *Symbol) bool { return s.declares(symbol, "constexpr", "consteval") }) &&
		slices.ContainsFunc(readers, func(u *compdb.Unit) bool { return s.evidence[u].usable && hasCode(u.Object(), o.Path, o.Line(o.i)) })
}

func hasCode(object, path string, line int) bool {
	file, err := objects.Open(object)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.HasCode(path, line)
}

// isEvaluated reports whether a token is in code that runs, and not in what only the compiler looks at.
func isEvaluated(t token) bool {
	for open := t.Parent(t.i); open >= 0; open = t.Parent(open) {
		if t.Is(t.Previous(open), "decltype", "sizeof", "noexcept", "static_assert", "requires", "constexpr", "alignof") {
			return false
		}
	}
	head := t.Head(t.i)
	return t.Function(t.i) >= 0 && !slices.Contains(head, "constexpr") || t.Function(t.i) < 0 && slices.Contains(head, ":") && slices.Contains(head, "(")
}
