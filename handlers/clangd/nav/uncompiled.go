package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// isConstexpr reports whether the compiler may evaluate a function itself, and leave no call in an object.
func (n *Navigator) isConstexpr(function *Symbol) bool {
	words := []string{"constexpr", "consteval"}
	for macro := range n.catalog.Expanding(words...) {
		words = append(words, macro)
	}
	return n.declares(function, words...)
}

// doubtUncompiled covers the code that a fresh build leaves out of its objects,
// and in which the index sees no unspelled call either: what is evaluated at
// compile time, inline functions that nothing uses, and what the build does not compile at all.
func (s *search) doubtUncompiled(function *Symbol) {
	byName := strings.Contains(calledByName, " "+function.Name+" ")
	if !byName && (!isImplicit(function) || s.renaming) || !s.catalog.IsBuilt(function.Declaration().Path) {
		return
	}
	files := filter(s.catalog.Files(), s.inReach)
	if s.word == "begin" || s.word == "end" {
		s.doubtUncompiledLoops(filter(files, s.catalog.Reach(homes(s.symbols)...)))
	}
	isConstexpr, unbuilt := s.isConstexpr(function), false
	for _, t := range s.classSpellings(function, files) {
		inBody, isBuilt := t.Function(t.i) >= 0, s.catalog.IsBuilt(t.Path)
		unbuilt = unbuilt || !isBuilt
		switch {
		case t.InDirective(t.i):
		case isConstexpr && function.Kind != shard.Constructor && isConstantContext(t):
			s.doubt(t.place(), "a call may be evaluated here at compile time, which no object shows")
		case function.Kind == shard.Constructor && !isBuilt && isTemplateArgument(t):
			s.doubt(t.place(), "this template may construct it, in a file that the build leaves out")
		case function.Kind == shard.Destructor && inBody && t.LocalScope(t.Next(t.i)) >= 0 && !t.InTemplate(t.i) && !s.isCompiled(t):
			s.add(Use{Place: t.place()}) // a variable of the class
		case s.word == "operator" && s.isSwitchedOff(t) && hasOperator(t, t.DeclarationEnd(max(t.i, t.Function(t.i))), function.Name):
			s.doubt(t.place(), "an operator may be applied to it here, "+string(switchedOff))
		}
	}
	if s.word == "operator" && unbuilt {
		s.doubtUnbuiltTemplates(function, files)
	}
}

// isConstantContext reports whether a token is in a static_assert, or in the declaration of a constexpr variable.
func isConstantContext(t token) bool {
	head := t.Head(t.StatementEnd(t.i))
	equals, list := slices.Index(head, "="), slices.Index(head, "(")
	isVariable := list < 0 || equals >= 0 && equals < list && !slices.Contains(head, "operator")
	return slices.Contains(head, "static_assert") || slices.Contains(head, "constexpr") && isVariable
}

// hasOperator reports whether an operator's mark stands between a token and a later one. A conversion needs none.
func hasOperator(first token, last int, name string) bool {
	mark := strings.TrimPrefix(name, "operator")
	if strings.HasPrefix(mark, " ") || mark == "()" || mark == "[]" {
		mark = strings.Trim(mark[:1], " ")
	}
	return strings.Contains(first.Joined(first.i, last), mark)
}

// doubtUncompiledLoops lists the range-based for loops outside templates that no object has.
func (s *search) doubtUncompiledLoops(files []string) {
	s.anySpelling(filter(s.catalog.Spelling("for"), func(path string) bool { return slices.Contains(files, path) }), ":", func(t token) bool {
		if isRangeColon(t) && t.after() != "{" && !t.InTemplate(t.i) && !s.isCompiled(t) {
			s.doubt(t.place(), "a range-based for may call it, in code that no object has")
		}
		return false
	})
}

// doubtUnbuiltTemplates lists the templates with an operator's mark in the files that the build leaves out.
func (s *search) doubtUnbuiltTemplates(operator *Symbol, files []string) {
	unbuilt := filter(s.catalog.Spelling("template"), func(path string) bool {
		return !s.catalog.IsBuilt(path) && len(s.catalog.GuessedReaders(path)) > 0 && slices.Contains(files, path)
	})
	s.anySpelling(unbuilt, "template", func(t token) bool {
		body := t.StatementEnd(t.i)
		isFunction := t.after() == "<" && t.Word(body) == "{" && t.BlockAt(body) == cxxlex.Code
		if isFunction && hasOperator(t.at(body), t.End(body), operator.Name) {
			s.doubt(t.place(), "this template may call it, in a file that the build leaves out")
		}
		return false
	})
}
