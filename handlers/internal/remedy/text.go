package remedy

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/mangled"
)

// A declaration is a function, a variable or a class as a source spells it, whether or not that was compiled.
type declaration struct {
	path   string
	line   int
	scopes []string
	base   string

	function, isConst bool
	parameters        [][]string
	// defines is false for a declaration that is no definition.
	defines bool
	// internal means static, or in an anonymous namespace.
	internal, inline, template bool
	// inClass means in a class's body, and qualified that the name follows "::".
	inClass, qualified bool
	cLinkage           bool
	// condition is the line of the innermost #if around it, unless that is an include guard.
	condition string

	// These are for the definition of a class. Its key function is the first virtual one without a body.
	class, needsMoc bool
	key             *declaration
}

// readSourceText collects the declarations of the words, and returns the files that have any.
func (s *search) readSourceText(words []string) map[string]bool {
	files := matching(s.files(), cxxfile.IsCode)
	for _, t := range s.Targets { // Generated and fetched sources are ignored by git.
		files = append(files, t.Compiled...)
	}
	slices.Sort(files)
	having := map[string]bool{}
	for _, path := range slices.Compact(files) {
		if s.ctx.Err() != nil {
			break
		}
		text := s.read(path)
		if !slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) }) {
			continue
		}
		source := cxxlex.Lex(string(text))
		for i, token := range source.Tokens {
			if !slices.Contains(words, token.Text) || s.ctx.Err() != nil {
				continue
			}
			if d, ok := declarationAt(source, i, path); ok {
				s.written[token.Text], having[path] = append(s.written[token.Text], d), true
			}
		}
	}
	return having
}

// definesMain reports whether a source has a main function that no #if can leave out.
func (s *search) definesMain(path string) bool {
	source := cxxlex.Lex(string(s.read(path)))
	for i, token := range source.Tokens {
		if token.Text != "main" {
			continue
		}
		if d, ok := declarationAt(source, i, path); ok && d.function && d.defines && len(d.scopes) == 0 {
			return d.condition == ""
		}
	}
	return false
}

// read returns a file of the workspace, or nil if it is not one or may not be read.
func (s *search) read(path string) []byte {
	rel, inside := s.FS.Rel(path)
	if !inside {
		return nil
	}
	text, _, _ := s.FS.ReadBytes(rel)
	return text
}

// declarationAt reads the declaration whose name is at a token, if there is one.
func declarationAt(src *cxxlex.Source, i int, path string) (d declaration, ok bool) {
	if src.InDirective(i) || src.Is(src.Parent(i), "(", "[") || src.IsMemberAccess(i) || src.Function(i) >= 0 {
		return d, false
	}
	d = declaration{path: path, base: src.Word(i), cLinkage: filepath.Ext(path) == ".c"}
	first, next := i, src.Next(i)
	if src.Word(src.Previous(i)) == "~" {
		first, d.base = src.Previous(i), "~"+d.base
	}
	for d.base == "operator" && next >= 0 || strings.HasPrefix(d.base, "operator") && src.Word(i) == "operator" &&
		next >= 0 && !src.Is(next, "(", ";", "{") {
		d.base, next = d.base+src.Word(next), src.Next(next)
	}
	first = d.readQualifiers(src, first)
	head := src.Head(first)
	has := func(words ...string) bool {
		return slices.ContainsFunc(head, func(word string) bool { return slices.Contains(words, word) })
	}
	if has("=", "typedef", "using", "namespace") || has("(") && has(":") && src.Is(src.Previous(first), ":", ",") {
		return d, false
	}
	if !d.readScopes(src, i) {
		return d, false
	}
	end := src.StatementEnd(i)
	isType := src.Word(end) == "{" && src.BlockAt(end) == cxxlex.Class
	switch {
	case isType && className(src.Head(end)) == d.base && src.Is(next, "{", ":", "final"):
		d.class, d.defines = true, true
		d.readClass(src, end)
	case isType, src.Is(src.Previous(first), "class", "struct", "union", "enum"):
		return d, false
	case src.Word(next) == "(":
		d.function = true
		d.parameters, d.isConst = src.Parameters(i)
		d.defines = src.Word(end) == "{" || src.Word(src.Previous(end)) == "default"
	case src.Is(next, ";", "=", "[", "{", ",") && len(head) > 0 && (!d.inClass || has("static")):
		d.defines = d.inClass && has("inline", "constexpr") || !d.inClass && (!has("extern") || src.Is(next, "=", "{"))
	default:
		return d, false
	}
	d.line = 1 + strings.Count(src.Text[:src.Tokens[i].Offset], "\n")
	d.internal = d.internal || has("static") && !d.inClass
	d.inline, d.template = has("inline", "constexpr") || d.inClass && d.defines, src.InTemplate(i)
	d.cLinkage = d.cLinkage || has(`"C"`)
	d.condition = conditionAround(src, i)
	return d, true
}

// readQualifiers reads the "A::B<T>::" before a token, and returns its first token.
func (d *declaration) readQualifiers(src *cxxlex.Source, first int) int {
	for src.Word(src.Previous(first)) == "::" {
		scope := src.Previous(src.Previous(first))
		if src.Word(scope) == ">" && src.OpenAngle(scope) >= 0 {
			scope = src.Previous(src.OpenAngle(scope))
		}
		if !cxxlex.IsName(src.Word(scope)) {
			break
		}
		d.scopes, d.qualified, first = slices.Insert(d.scopes, 0, src.Word(scope)), true, scope
	}
	return first
}

// readScopes adds the namespaces and classes around a token. It fails in any other block.
func (d *declaration) readScopes(src *cxxlex.Source, i int) bool {
	for open := src.Parent(i); open >= 0; open = src.Parent(open) {
		head := src.Head(open)
		switch kind, keyword := src.BlockAt(open), slices.Index(head, "namespace"); {
		case kind == cxxlex.Class && !slices.Contains(head, "enum"):
			d.scopes, d.inClass = slices.Insert(d.scopes, 0, className(head)), true
		case kind != cxxlex.Namespace:
			return false
		case keyword < 0:
			d.cLinkage = slices.Contains(head, `"C"`)
		default:
			names := matching(head[keyword+1:], cxxlex.IsName)
			d.scopes, d.internal = slices.Insert(d.scopes, 0, names...), d.internal || len(names) == 0
		}
	}
	return true
}

// className finds the name in the head of a class, which may have an access label and an export macro before it.
func className(head []string) (name string) {
	keyword := slices.IndexFunc(head, func(word string) bool {
		return word == "class" || word == "struct" || word == "union"
	})
	for _, word := range head[keyword+1:] {
		if word == ":" || word == "<" {
			break
		}
		if cxxlex.IsName(word) && word != "final" {
			name = word
		}
	}
	return name
}

// readClass finds the key function in a class's body.
func (d *declaration) readClass(src *cxxlex.Source, open int) {
	for i := src.Next(open); i >= 0 && i < src.End(open); i = src.Next(max(i, src.Partner(i))) {
		if d.needsMoc = src.Word(i) == "Q_OBJECT"; d.needsMoc {
			return
		}
		if src.Word(i) != "(" || !cxxlex.IsName(src.Word(src.Previous(i))) {
			continue
		}
		end := src.StatementEnd(i)
		words := src.Head(end)
		virtual := slices.Contains(words, "virtual") || slices.Contains(words, "override") ||
			slices.Contains(words, "final")
		if virtual && src.Word(end) == ";" && !slices.Contains(words, "=") && !slices.Contains(words, "inline") {
			if key, ok := declarationAt(src, src.Previous(i), d.path); ok {
				d.key = &key
			}
			return
		}
	}
}

// conditionAround returns the directive that starts the innermost branch around a token, unless that is an
// include guard.
func conditionAround(src *cxxlex.Source, i int) string {
	hash, _ := src.Branch(i)
	if hash < 0 || hash == 0 && src.Word(1) == "ifndef" && src.Word(4) == "define" {
		return ""
	}
	line, _, _ := strings.Cut(src.Text[src.Tokens[hash].Offset:], "\n")
	return strings.TrimSpace(line)
}

// An agreement says whether a declaration is of a symbol. Typedefs and macros leave some cases open.
type agreement int

const (
	differs agreement = iota
	mayAgree
	agrees
)

// compare says whether the declaration is of the named symbol, whatever its linkage.
func (d declaration) compare(n name) agreement {
	switch {
	case d.base != n.base || d.class:
		return differs
	case !n.function && len(n.scopes) == 0:
		if len(d.scopes) > 0 && !d.cLinkage {
			return differs
		}
		return agrees
	case d.function != n.function:
		return differs
	case slices.Equal(d.scopes, n.scopes):
		return d.compareSignature(n)
	case d.qualified && len(d.scopes) < len(n.scopes) && slices.Equal(d.scopes, n.scopes[len(n.scopes)-len(d.scopes):]):
		return d.compareSignature(n) // "using namespace" or a macro supplies the rest.
	}
	return differs
}

func (d declaration) compareSignature(n name) agreement {
	if len(d.parameters) != len(n.parameters) || d.isConst != n.isConst {
		if d.template && slices.ContainsFunc(d.parameters, func(p []string) bool { return slices.Contains(p, "...") }) {
			return mayAgree
		}
		return differs
	}
	result := agrees
	for i, written := range d.parameters {
		result = min(result, compareType(written, n.parameters[i]))
	}
	return result
}

var builtinTypes = []string{"void", "bool", "char", "short", "int", "long", "unsigned", "float", "double"}

// compareType compares a parameter's tokens with a demangled type.
func compareType(written []string, demangled string) agreement {
	tokens := func(text string) (words []string) {
		for token := range cxxlex.Tokens(mangled.WithoutArguments(text)) {
			words = append(words, strings.TrimPrefix(token.Text, "basic_"))
		}
		return words
	}
	have, want := tokens(strings.Join(written, " ")), tokens(demangled)
	// shape is what is left of a type without its names.
	shape := func(words []string) string {
		kept := matching(words, func(word string) bool {
			return slices.Contains(builtinTypes, word) && word != "int" || word == "*" || word == "&" || word == "&&"
		})
		slices.Sort(kept)
		if indirect := slices.IndexFunc(words, func(w string) bool { return w == "*" || w == "&" }); indirect >= 0 &&
			slices.Contains(words[:indirect], "const") {
			kept = append(kept, "const")
		}
		return strings.Join(kept, "")
	}
	isBuiltin := func(word string) bool { return slices.Contains(builtinTypes, word) }
	names := matching(want, cxxlex.IsName)
	switch {
	case slices.Contains(have, "[") || slices.Contains(have, "("):
		return mayAgree
	case slices.ContainsFunc(have, isBuiltin):
		if len(names) > 0 {
			return differs
		}
	case len(names) == 0 || !slices.Contains(have, names[len(names)-1]):
		return mayAgree
	}
	if shape(have) != shape(want) {
		return differs
	}
	return agrees
}
