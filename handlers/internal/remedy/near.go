package remedy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
)

// This file explains a symbol that nothing defines.

// nearDefinition explains a symbol by a definition that differs in signature or in scope.
func (s *search) nearDefinition(n name, l link) hint {
	type near struct {
		hint
		score int
	}
	var found []near
	consider := func(at hint, shown string, scopes []string, sameSignature bool, score int) {
		// A definition that has its own declaration is a fellow overload, or another class's function.
		if s.isDeclaredApart(n, at) {
			return
		}
		switch {
		case slices.Equal(scopes, n.scopes) || sameScopeEnd(scopes, n.scopes) && !sameSignature:
			at.text, score = "the definition here has another signature"+shown, score+1<<16
		case sameSignature:
			at.text = "the definition here is in another namespace or class" + shown
		default:
			return
		}
		found = append(found, near{at, score + l.rank(at.path, "")})
	}
	if n.table != "" {
		return hint{}
	}
	for _, d := range s.compiled[n.word()] {
		if d.base == n.base && d.table == "" && !d.local && !d.weak && d.function == n.function && !d.sameAs(n) {
			same := squeeze(strings.Join(d.parameters, ",")) == squeeze(strings.Join(n.parameters, ","))
			shown := ": '" + d.text + "'"
			if strings.Contains(d.text, "cxx11") != strings.Contains(n.text, "cxx11") &&
				strings.Contains(d.text+n.text, "std::string") {
				shown += "; check _GLIBCXX_USE_CXX11_ABI"
			}
			consider(s.placeOf(d), shown, d.scopes, same && (d.isConst == n.isConst || !d.isConst),
				commonPrefix(d.text, n.text))
		}
	}
	for _, d := range s.written[n.word()] {
		if d.defines && d.base == n.base && !d.class && !d.inClass && !d.internal && d.function == n.function &&
			!s.readSources[d.path] && d.compare(n) == differs {
			consider(hint{path: d.path, line: d.line}, "", d.scopes, d.compareSignature(n) != differs, 0)
		}
	}
	if len(found) == 0 {
		return hint{}
	}
	return best(found, func(c near) int { return c.score }).hint
}

// sameScopeEnd reports whether the shorter list of scopes is the end of the longer.
func sameScopeEnd(a, b []string) bool {
	n := min(len(a), len(b))
	return n > 0 && slices.Equal(a[len(a)-n:], b[len(b)-n:])
}

// isDeclaredApart reports whether the definition at a place is declared beside the wanted symbol, in one file.
func (s *search) isDeclaredApart(wanted name, at hint) bool {
	all := s.written[wanted.word()]
	i := slices.IndexFunc(all, func(d declaration) bool { return d.path == at.path && d.line == at.line && d.defines })
	if i < 0 {
		return false
	}
	defined := all[i]
	own := matching(all, func(d declaration) bool {
		return !d.defines && d.compare(wanted) != agrees && d.sameFunction(defined)
	})
	return slices.ContainsFunc(own, func(d declaration) bool {
		return !slices.Equal(d.scopes, wanted.scopes) && d.inClass ||
			slices.ContainsFunc(all, func(other declaration) bool {
				return other.path == d.path && other.line != d.line && !other.defines &&
					other.compare(wanted) > d.compare(wanted)
			})
	})
}

// sameFunction reports whether two declarations are spelled alike, but for the names of their parameters.
func (d declaration) sameFunction(other declaration) bool {
	return d.base == other.base && d.isConst == other.isConst &&
		(slices.Equal(d.scopes, other.scopes) || sameScopeEnd(d.scopes, other.scopes)) &&
		slices.EqualFunc(d.parameters, other.parameters, func(a, b []string) bool {
			n := max(len(a), len(b)) - 1
			return n <= min(len(a), len(b)) && n >= 0 && slices.Equal(a[:n], b[:n]) && (n > 0 || slices.Equal(a, b))
		})
}

// onlyDeclared points at the declaration of a symbol for which the whole search found no definition.
func (s *search) onlyDeclared(n name, l link) hint {
	all := s.written[n.word()]
	found := matching(all, func(d declaration) bool { return !d.defines && d.compare(n) != differs })
	if s.ctx.Err() != nil || n.table != "" || len(found) == 0 ||
		slices.ContainsFunc(s.compiled[n.word()], n.sameAsDefined) ||
		slices.ContainsFunc(all, func(d declaration) bool { return d.defines && d.compare(n) == agrees }) {
		return hint{}
	}
	d := best(found, func(d declaration) int {
		return int(d.compare(n))<<16 + commonPrefix(d.path, cmp.Or(l.source, d.path))
	})
	if d.inClass && !d.function {
		return hint{path: d.path, line: d.line,
			text: "this static member is only declared: make it inline, or define '" + n.qualified() +
				"' in one source"}
	}
	if h := s.misspelt(d); h.text != "" {
		return h
	}
	return hint{path: d.path, line: d.line,
		text: "declared here; no definition was found in the workspace: write one, or link the library that has it"}
}

func (n name) sameAsDefined(d definition) bool { return n.sameAs(d.name) }

// misspelt looks in the source that is named like a declaration's header for a function with a near name
// and the same parameters, which that header does not declare.
func (s *search) misspelt(declared declaration) hint {
	stem := func(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
	inHeader := map[string]bool{}
	for _, word := range cxxlex.Words(string(s.read(declared.path))) {
		inHeader[word] = true
	}
	for _, file := range s.files() {
		if !cxxfile.IsSource(file) || stem(file) != stem(declared.path) {
			continue
		}
		source := cxxlex.Lex(string(s.read(file)))
		for i, token := range source.Tokens {
			if gap := len(token.Text) - len(declared.base); gap < -2 || gap > 2 || inHeader[token.Text] ||
				source.Word(i+1) != "(" || fault.Nearest(declared.base, []string{token.Text}, 1) == nil {
				continue
			}
			d, ok := declarationAt(source, i, file)
			if d.base = declared.base; ok && d.defines && !d.internal && d.sameFunction(declared) {
				return hint{path: file, line: d.line,
					text: "no definition was found, but this one has a near name: " + token.Text}
			}
		}
	}
	return hint{}
}
