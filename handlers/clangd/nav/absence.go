package nav

import (
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

// isCompiledOtherwise reports whether the objects prove that a spelling, on whose
// lines they have no call of the symbols, does not mean them.
func (s *search) isCompiledOtherwise(o spelling, callsAnother bool) bool {
	// A virtual call has no callee in an object.
	isVirtual := slices.ContainsFunc(s.symbols, s.isVirtual) || len(s.ancestors) > 0
	if isVirtual || o.reason == switchedOff || o.reason == dropped || !isEvaluated(o.token) {
		return false
	}
	readers := s.catalog.BuiltReaders(o.Path)
	inReach := filter(readers, func(u *compdb.Unit) bool { return s.inReach(u.File) })
	if len(inReach) == 0 || slices.ContainsFunc(inReach, func(u *compdb.Unit) bool { return !s.evidence[u].usable }) {
		return false
	}
	// That a line has no call at all proves nothing: a compiler drops a branch that a constant rules out.
	isProven := callsAnother || o.reason == lateFound && !slices.ContainsFunc(s.symbols, s.isConstexpr)
	return isProven && !s.isReachedFromUncompiled(o.token, s.classScope(s.symbols[0]))
}

// mayMeanAnother reports whether a template's spelling, which the objects give to the symbols
// alone, may also stand for what they do not show: a virtual method, a field, or a discarded instantiation.
func (s *search) mayMeanAnother(o spelling) bool {
	others := filter(s.namesakes(s.symbols[0].Name), func(other *Symbol) bool { return !s.family[other.ID] })
	isIndirect := func(other *Symbol) bool {
		return !other.Kind.IsFunction() || s.isVirtual(other) || s.isConstexpr(other)
	}
	return o.InTemplate(o.i) && slices.ContainsFunc(others, func(other *Symbol) bool {
		return isIndirect(other) || s.isReachedFromUncompiled(o.token, s.classScope(other))
	})
}

// isCompiled reports whether a fresh object has code for a token's line.
func (s *search) isCompiled(t token) bool {
	return slices.ContainsFunc(s.catalog.BuiltReaders(t.Path), func(u *compdb.Unit) bool {
		file, known := s.objects[u]
		if !known && !s.freshObject(u).IsZero() {
			file, _ = objects.Open(u.Object())
		}
		s.objects[u] = file
		return file != nil && file.HasCode(t.Path, t.Line(t.i))
	})
}

// closeObjects closes those that isCompiled has opened.
func (s *search) closeObjects() {
	for _, file := range s.objects {
		if file != nil {
			file.Close()
		}
	}
}

// isReachedFromUncompiled reports whether the template around a token is called, perhaps through other
// templates, by a function that names a class and that no object has. The compiler
// instantiates the template for an inline function that nothing uses, and then discards both.
func (s *search) isReachedFromUncompiled(t token, class []string) bool {
	templates := []*Symbol{s.holder(t.place())}
	for i := 0; i < len(templates) && len(class) > 0; i++ {
		if templates[i] == nil {
			continue
		}
		for _, call := range s.possibleCalls(templates[i]) {
			body := call.Function(call.i)
			if !call.InTemplate(call.i) {
				// A method may have it from a field.
				if around := call.Enclosing(body, cxxlex.Class); around >= 0 {
					body = around
				}
				function := call.Tokens[call.StatementStart(body):call.End(body)]
				namesClass := slices.ContainsFunc(function, func(t cxxlex.Token) bool { return t.Text == withoutArguments(class[0]) })
				if namesClass && !s.isCompiled(call) {
					return true
				}
			} else if caller := s.holder(call.place()); caller != nil && len(templates) < limit.ClangdCandidates &&
				!slices.ContainsFunc(templates, func(other *Symbol) bool { return other != nil && other.is(caller) }) {
				templates = append(templates, caller)
			}
		}
	}
	return false
}

// possibleCalls returns the spellings of a function in built code that the index does not give to another.
func (s *search) possibleCalls(function *Symbol) (calls []token) {
	word := wordOf(function.Name)
	s.anySpelling(filter(s.catalog.Spelling(word), s.catalog.IsBuilt), word, func(t token) bool {
		named := s.spelledAt(t)
		isOurs := slices.ContainsFunc(named, func(m mention) bool { return function.has(m.symbol.ID) })
		isUnindexed := len(s.index.Views(t.Path)) == 0
		if (isOurs || isUnindexed || len(named) == 0 && t.InTemplate(t.i)) && !t.InDirective(t.i) && t.Function(t.i) >= 0 {
			calls = append(calls, t)
		}
		return false
	})
	return calls
}

// isEvaluated reports whether a token is in code that runs, and not in what only the compiler looks at.
func isEvaluated(t token) bool {
	for open := t.Parent(t.i); open >= 0; open = t.Parent(open) {
		if t.Is(t.Previous(open), "decltype", "sizeof", "noexcept", "static_assert", "requires", "constexpr", "alignof") {
			return false
		}
	}
	head := t.Head(t.i)
	if t.Function(t.i) >= 0 {
		return !slices.Contains(head, "constexpr")
	}
	// Outside a body, only a constructor's initializers run.
	return slices.Contains(head, ":") && slices.Contains(head, "(")
}
