package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// findSymbols reads the sources and the objects once, for all the undefined symbols.
func (s *search) findSymbols(missing []buildout.Missing) {
	s.compiled, s.written, s.readSources = map[string][]definition{}, map[string][]declaration{}, map[string]bool{}
	var words []string
	for _, m := range missing {
		if word := parseName(m.Name).word(); m.Kind == buildout.MissingSymbol && word != "" &&
			!slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return
	}
	likely := s.readSourceText(words)
	// A class's tables are emitted with its key function.
	var keys []string
	for _, word := range words {
		for _, d := range s.written[word] {
			if d.key != nil && !slices.Contains(words, strings.TrimPrefix(d.key.base, "~")) {
				keys = append(keys, d.key.base)
			}
		}
	}
	if len(keys) > 0 {
		s.readSourceText(keys)
	}
	s.readObjects(words, likely)
}

// symbolHint tries the explanations of an undefined symbol, from the surest to the least sure.
func (s *search) symbolHint(m buildout.Missing) hint {
	n, l := parseName(m.Name), s.linkOf(m)
	if n.text == "main" {
		return l.mainHint()
	}
	for _, explain := range []func(name, link) hint{
		s.compiledElsewhere, s.inSystemLibrary, s.inOtherLanguage, s.tableNotEmitted, s.notEmitted, s.nearDefinition,
		s.onlyDeclared,
	} {
		if h := explain(n, l); h.text != "" {
			return h
		}
	}
	return hint{}
}

// compiledElsewhere explains a symbol that an object offers, and that the link did not get.
func (s *search) compiledElsewhere(n name, l link) hint {
	found := matching(s.compiled[n.word()], func(d definition) bool { return d.sameAs(n) && !d.local })
	if len(found) == 0 {
		return hint{}
	}
	d := best(found, func(d definition) int { return l.rank(d.source, d.object) })
	// Another program's own sqrt, or its instance of a template, is not what this one lacks.
	targets := s.compiling(d.source, d.object)
	if len(targets) > 0 && targets[0].Program && (systemLibrary(n) != "" || d.weak && n.template) {
		return hint{}
	}
	h := s.placeOf(d)
	h.text, h.shared = l.whyNotLinked(n, d.source, d.object, d.hidden), true
	return h
}

// placeOf finds the line of a compiled definition in the text. Without one, the place is the source.
func (s *search) placeOf(d definition) hint {
	found := matching(s.written[d.word()], func(w declaration) bool {
		return w.defines && w.base == d.base && !w.class && d.table == "" &&
			(w.path == d.source || (d.weak || d.local) && w.compare(d.name) != differs)
	})
	if len(found) == 0 {
		return hint{path: d.source}
	}
	w := best(found, func(w declaration) int {
		if w.path == d.source {
			return 2*int(w.compare(d.name)) + 1
		}
		return 2 * int(w.compare(d.name))
	})
	return hint{path: w.path, line: w.line}
}

// inOtherLanguage explains a C function that is used as one of C++, and the reverse.
func (s *search) inOtherLanguage(n name, l link) hint {
	var found []hint
	add := func(h hint, cLinkage bool) {
		if h.text = `defined here with C linkage, but used as C++: put its declaration in extern "C"`; !cLinkage {
			h.text = `defined here as C++, but used with C linkage: define it extern "C", ` +
				`or include the header that declares it so`
		}
		found = append(found, h)
	}
	isMember := slices.ContainsFunc(s.written[n.word()], func(d declaration) bool {
		return d.inClass && d.compare(n) != differs
	})
	if n.table != "" || n.template || isMember || !n.function && len(n.scopes) > 0 {
		return hint{}
	}
	for _, d := range s.compiled[n.word()] {
		if d.isCode && !d.local && d.function != n.function && len(d.scopes) == 0 && d.base == n.base {
			add(s.placeOf(d), !d.function)
		}
	}
	// A definition in a C++ source may have C linkage from a header.
	inHeader := slices.ContainsFunc(s.written[n.word()], func(d declaration) bool { return !cxxfile.IsSource(d.path) })
	for _, d := range s.written[n.word()] {
		if d.defines && d.function && !d.internal && !s.readSources[d.path] && d.cLinkage == n.function &&
			(d.cLinkage && len(d.parameters) == len(n.parameters) || !d.cLinkage && !inHeader && len(d.scopes) == 0) {
			add(hint{path: d.path, line: d.line}, d.cLinkage)
		}
	}
	// A definition in the caller's own language is the likelier one.
	if len(found) == 0 || slices.ContainsFunc(s.written[n.word()], func(d declaration) bool {
		return d.defines && d.cLinkage != n.function && d.compare(n) == agrees && !s.readSources[d.path] && !d.internal
	}) {
		return hint{}
	}
	h := best(found, func(h hint) int { return l.rank(h.path, "") })
	h.shared = true
	return h
}

// tableNotEmitted explains a class's missing vtable or typeinfo.
func (s *search) tableNotEmitted(n name, l link) hint {
	if n.table == "" {
		return hint{}
	}
	for _, d := range s.compiled[n.word()] {
		if n.table == "typeinfo" && d.table == "vtable" && d.qualified() == n.qualified() {
			return hint{text: "this source has the class's vtable but no typeinfo, as with -fno-rtti", path: d.source}
		}
	}
	classes := matching(s.written[n.word()], func(d declaration) bool {
		return d.class && len(d.scopes) <= len(n.scopes) &&
			slices.Equal(d.scopes, n.scopes[len(n.scopes)-len(d.scopes):])
	})
	if len(classes) == 0 {
		return hint{}
	}
	class := best(classes, func(d declaration) int { return commonPrefix(d.path, l.source) })
	if class.needsMoc {
		return hint{path: class.path, line: class.line, text: "the class has Q_OBJECT, so moc writes its vtable: " +
			"run moc on this file (in CMake, list it among the target's sources and set AUTOMOC)"}
	}
	key := class.key
	if key == nil {
		return hint{}
	}
	text := fmt.Sprintf("the %s is emitted with '%s::%s', the first virtual function without a body", n.table, n.base,
		key.base)
	for _, d := range s.written[strings.TrimPrefix(key.base, "~")] {
		if d.defines && d.base == key.base && len(d.scopes) > 0 && d.scopes[len(d.scopes)-1] == n.base &&
			len(d.parameters) == len(key.parameters) && d.isConst == key.isConst {
			if why := l.whyNotLinked(n, d.path, "", false); why != "" && !s.readSources[d.path] {
				return hint{text: text + "; that is " + why, path: d.path, line: d.line}
			}
			return hint{text: text + ", whose definition was not linked", path: d.path, line: d.line}
		}
	}
	return hint{text: text + ": define it", path: key.path, line: key.line}
}

// notEmitted explains a definition that is in the text, but that no object offers.
func (s *search) notEmitted(n name, l link) hint {
	found := matching(s.written[n.word()], func(d declaration) bool {
		agreement := d.compare(n)
		return d.defines && n.table == "" && agreement != differs && (agreement == agrees || !d.inClass) &&
			(!d.template || n.template) && !(d.cLinkage && n.function) &&
			// An object that was read settles whether an ordinary definition is this one.
			(!s.readSources[d.path] || d.internal || d.inline || d.template || d.condition != "" && !s.hasCode(d))
	})
	locals := matching(s.compiled[n.word()], func(d definition) bool { return d.local && d.sameAs(n) })
	const internal = "defined here with internal linkage (static, const, or in an anonymous namespace), " +
		"so other files cannot use it"
	if len(found) == 0 && len(locals) == 0 {
		return hint{}
	}
	if len(found) == 0 {
		h := s.placeOf(best(locals, func(d definition) int { return l.rank(d.source, d.object) }))
		h.text = internal
		return h
	}
	d := best(found, func(d declaration) int {
		score := l.rank(d.path, "") + int(d.compare(n))<<16
		if !d.internal {
			score += 1 << 15
		}
		return score
	})
	h := hint{path: d.path, line: d.line}
	switch inSource := cxxfile.IsSource(d.path); {
	case d.template && inSource:
		h.text = "the template is defined in this source, where other files cannot instantiate it: " +
			"move it to the header, or instantiate it explicitly here"
		return h
	case d.internal:
		h.text = internal
	case d.inline && inSource:
		h.text = "defined inline here, so only this file has it: remove inline, or move it to the header"
	case d.inline && !n.function && d.function:
		h.text = "defined inline here, which in C makes no symbol: make it static inline, or declare " +
			"it extern in one source"
	case d.condition != "" && (s.readSources[d.path] || !inSource):
		h.text = "defined here under " + d.condition + ", and this build has not compiled it"
	case !inSource:
		h.text = "defined in this header: include it where the symbol is used"
	default:
		h.text, h.shared = l.whyNotLinked(n, d.path, "", false), true
		if d.condition != "" {
			h.text = cmp.Or(h.text, "defined here") + "; it is under " + d.condition + ", so check that this holds"
		}
	}
	if h.text != "" && d.compare(n) == mayAgree && !d.template && !s.isOnlyOverload(d, n) {
		h.text = "probably " + h.text
	}
	return h
}

// isOnlyOverload reports whether no other definition in the text could be the symbol's.
func (s *search) isOnlyOverload(d declaration, n name) bool {
	return !slices.ContainsFunc(s.written[n.word()], func(other declaration) bool {
		return other.defines && other.compare(n) != differs && (other.path != d.path || other.line != d.line)
	})
}

// hasCode reports whether an object has the symbol that a definition in the text makes.
func (s *search) hasCode(d declaration) bool {
	return slices.ContainsFunc(s.compiled[name{base: d.base}.word()], func(c definition) bool {
		at := s.placeOf(c)
		return at.path == d.path && at.line == d.line
	})
}
