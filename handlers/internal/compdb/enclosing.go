package compdb

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// An enclosure describes the code around an #include.
type enclosure struct {
	// namespaces holds the text that opens each namespace and linkage block around it.
	namespaces []string
	// start and end bound the declaration that it is in the middle of. If it
	// stands between declarations, they are the directive's own bounds.
	start, end int
	inside     bool
	// codeBefore and codeAfter say whether the file declares anything outside those bounds.
	codeBefore, codeAfter bool
}

// chosenBranches says, for each directive, whether the text after it counts. Of the
// branches that may be read, that is the one with the given directive, or else the first.
func (s step) chosenBranches() []bool {
	directives := s.outline.directives
	// holders are the directives that begin the branches around the #include, and groups their #if lines.
	var holders, groups []int
	for i, d := range directives[:s.directive] {
		switch last := len(groups) - 1; {
		case d.opens():
			holders, groups = append(holders, i), append(groups, i)
		case d.continues() && last >= 0:
			holders[last] = i
		case d.name == "endif" && last >= 0:
			holders, groups = holders[:last], groups[:last]
		}
	}
	type group struct{ outer, decided bool }
	var open []group
	chosen, counts := make([]bool, len(directives)), true
	for i, d := range directives {
		if d.opens() {
			open = append(open, group{counts, slices.Contains(groups, i)})
		}
		switch last := len(open) - 1; {
		case d.opens(), d.continues() && last >= 0:
			counts = slices.Contains(holders, i) || open[last].outer && !open[last].decided && s.live[i] != no
			open[last].decided = open[last].decided || counts
		case d.name == "endif" && last >= 0:
			counts, open = open[last].outer, open[:last]
		}
		chosen[i] = counts
	}
	return chosen
}

// A codeToken is a token outside directives, with the bounds of the text that it came from.
type codeToken struct {
	text       string
	start, end int
}

// codeTokens returns the tokens of the chosen branches. Macros are expanded only
// if they open or close braces, as those do that begin a library's namespace.
func (s step) codeTokens(text string, chosen []bool, defined macros) (out []codeToken) {
	var tokens []codeToken
	var words []string
	directive := -1
	for t := range cxxlex.Tokens(text) {
		if t.Index == 0 {
			directive++
		} else if t.Index < 0 && (directive < 0 || chosen[directive]) {
			tokens, words = append(tokens, codeToken{t.Text, t.Offset, t.Offset + len(t.Text)}), append(words, t.Text)
		}
	}
	for i := 0; i < len(tokens); i++ {
		if m := defined[words[i]]; m != nil {
			end := i + 1
			if m.parse().takesArguments {
				if _, rest, ok := splitArguments(words[end:]); ok {
					end = len(words) - len(rest)
				}
			}
			e := expander{macros: defined}
			if expanded := e.expand(words[i:end], nil); netBraces(expanded) != 0 {
				for _, word := range expanded {
					out = append(out, codeToken{word, tokens[i].start, tokens[end-1].end})
				}
				i = end - 1
				continue
			}
		}
		out = append(out, tokens[i])
	}
	return out
}

func netBraces(words []string) (net int) {
	for _, word := range words {
		if word == "{" {
			net++
		} else if word == "}" {
			net--
		}
	}
	return net
}

// A nesting follows code token by token, and knows where declarations at namespace scope end.
type nesting struct {
	namespaces []string
	// depth counts the other open brackets.
	depth int
	// pending is the declaration so far, without what is inside brackets.
	pending []codeToken
	// declares is set once a declaration has ended.
	declares bool
}

// add reports whether the token ends a declaration, or begins or ends a namespace.
func (n *nesting) add(t codeToken) (boundary bool) {
	outermost := n.depth == 0
	switch {
	case t.text == "{" && outermost && namespaceHead(n.pending) != "":
		n.namespaces, n.pending = append(n.namespaces, namespaceHead(n.pending)+" {"), nil
		return true
	case t.text == "}" && outermost:
		n.namespaces, n.pending = n.namespaces[:max(0, len(n.namespaces)-1)], nil
		return true
	case t.text == ";" && outermost:
		n.pending, n.declares = nil, true
		return true
	case t.text == "{", t.text == "(", t.text == "[":
		n.depth++
	case t.text == "}", t.text == ")", t.text == "]":
		n.depth = max(0, n.depth-1)
	}
	if outermost {
		n.pending = append(n.pending, t)
	}
	if t.text == "}" && n.depth == 0 && isFunction(n.pending) {
		n.pending, n.declares = nil, true
		return true
	}
	return false
}

// namespaceHead returns the end of a declaration's start if a "{" after that opens a
// namespace or a linkage block, and otherwise "".
func namespaceHead(pending []codeToken) string {
	last := len(pending) - 1
	if last > 0 && pending[last-1].text == "extern" && strings.HasPrefix(pending[last].text, `"`) {
		return "extern " + pending[last].text
	}
	at := slices.IndexFunc(pending, func(t codeToken) bool { return t.text == "namespace" })
	if at < 0 {
		return ""
	}
	head := "namespace "
	if at > 0 && pending[at-1].text == "inline" {
		head = "inline " + head
	}
	// Attributes are left out: a name is taken first, and then only after "::".
	for i, wanted := at+1, true; i <= last; i++ {
		if word := pending[i].text; strings.HasPrefix(word, ":") {
			head, wanted = head+word, true
		} else if wanted && cxxlex.IsIdentifier(word) {
			if head, wanted = head+word, word == "inline"; wanted {
				head += " "
			}
		}
	}
	return head
}

// isFunction tells a definition that ends with its body from one that needs a ";".
func isFunction(pending []codeToken) bool {
	body := slices.IndexFunc(pending, func(t codeToken) bool { return t.text == "(" })
	if body < 0 {
		return false
	}
	angles := 0
	for i, t := range pending {
		switch t.text {
		case "<":
			angles++
		case ">":
			angles--
		case "operator":
			return true
		case "=":
			if angles <= 0 {
				return false
			}
		case "class", "struct", "union", "enum":
			// A function that returns a struct has its body straight after the parameters.
			if angles <= 0 && (i > body || pending[len(pending)-2].text != "(") {
				return false
			}
		}
	}
	return true
}

// onlyMacros reports whether the start of a declaration is nothing but macros, which
// are then taken to be whole declarations or pragmas.
func onlyMacros(pending []codeToken, defined macros) bool {
	return !slices.ContainsFunc(pending, func(t codeToken) bool {
		looksLikeOne := cxxlex.IsIdentifier(t.text) && t.text == strings.ToUpper(t.text)
		return !looksLikeOne && defined[t.text] == nil && t.text != "(" && t.text != "_Pragma"
	})
}

// enclose finds what surrounds the step's #include in the includer's text.
func (s step) enclose(text string, chosen []bool, defined macros) enclosure {
	d := s.outline.directives[s.directive]
	tokens := s.codeTokens(text, chosen, defined)
	var n nesting
	for len(tokens) > 0 && tokens[0].start < d.start {
		n.add(tokens[0])
		tokens = tokens[1:]
	}
	e := enclosure{namespaces: slices.Clone(n.namespaces), start: d.start, end: d.end}
	e.inside = n.depth > 0 || !onlyMacros(n.pending, defined)
	if e.codeBefore = n.declares || !e.inside && len(n.pending) > 0; e.inside {
		e.start = n.pending[0].start
		for ended := false; !ended && len(tokens) > 0 && (n.depth > 0 || tokens[0].text != "}"); tokens = tokens[1:] {
			e.end, ended = tokens[0].end, n.add(tokens[0])
		}
	}
	e.codeAfter = slices.ContainsFunc(tokens, func(t codeToken) bool { return t.text == ";" || t.text == "{" })
	return e
}
