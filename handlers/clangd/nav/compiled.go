package nav

import (
	"context"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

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
	calls := s.compiledCalls(units)
	s.applyCalls(calls)
	s.callers = map[line][]objects.Function{}
	for l, c := range calls {
		s.callers[l] = c.callers
	}
	isDefined := func(symbol *Symbol) bool { return len(symbol.Definitions) > 0 }
	isCalled := slices.ContainsFunc(slices.Collect(maps.Values(calls)), func(c *lineCalls) bool { return c.verdicts&calleeOurs != 0 })
	if s.renaming && isCalled && !slices.ContainsFunc(s.symbols, isDefined) {
		s.doubt(first.Declaration(), "the build calls it, but the project does not define it; a library may")
	}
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
				if verdicts[key] == calleeOurs && at == use.At && use.Caller.Defined.Path == at.Path {
					c.callers = append(c.callers, use.Caller)
				}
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
	// callers are the functions of the same file that call one of the symbols there.
	callers []objects.Function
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
			s.add(Use{Place: o.place(), Spelled: true, Shared: shared || o.reason == overloaded || s.renaming && s.mayMeanAnother(o)})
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
