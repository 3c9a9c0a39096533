package remedy

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A name is a demangled symbol, taken apart.
type name struct {
	text string
	// table is "vtable", "typeinfo" or "VTT" for one of a class's tables. The rest then names the class.
	table string
	// scopes and base have no template arguments. base is such as "area", "~Box" or "operator<<".
	scopes []string
	base   string
	// function is false for a variable, and for anything with C linkage.
	function, isConst, template bool
	parameters                  []string
}

var (
	namePrefix   = lazy.Regexp(`^(?:(vtable|typeinfo|VTT) for |(?:non-)?virtual thunk to |TLS \w+ function for )`)
	nameNoise    = lazy.Regexp(`\[abi:\w+\]|\(anonymous namespace\)::|@.*`)
	nameEnd      = lazy.Regexp(`\)( const)?( volatile)?( &&?)?$`)
	operatorName = lazy.Regexp(`\boperator\b`)
)

func parseName(text string) name {
	n := name{text: text}
	if prefix := namePrefix.Get().FindStringSubmatch(text); prefix != nil {
		n.table, text = prefix[1], text[len(prefix[0]):]
	}
	text = nameNoise.Get().ReplaceAllString(text, "")
	if end := nameEnd.Get().FindStringSubmatchIndex(text); end != nil {
		if open := openParenthesis(text, end[0]); open > 0 {
			n.function, n.isConst = true, end[2] >= 0
			n.parameters, text = splitParameters(text[open+1:end[0]]), text[:open]
		}
	}
	var operator string
	if at := operatorName.Get().FindStringIndex(text); at != nil {
		operator, _, n.template = strings.Cut(text[at[1]:], " <")
		operator, text = strings.ReplaceAll(operator, " ", ""), text[:at[1]]
	}
	plain := mangled.WithoutArguments(text)
	n.template = n.template || plain != text
	parts := strings.Split(plain[strings.LastIndexByte(plain, ' ')+1:], "::") // A template has its return type first.
	n.scopes, n.base = parts[:len(parts)-1], parts[len(parts)-1]+operator
	return n
}

// word is the identifier by which the name can be found in a source.
func (n name) word() string {
	if at := operatorName.Get().FindStringIndex(n.base); at != nil {
		return "operator"
	}
	return strings.TrimPrefix(n.base, "~")
}

func (n name) qualified() string { return strings.Join(append(slices.Clip(n.scopes), n.base), "::") }

// sameAs reports whether two names are of one symbol, or would be but for an anonymous namespace.
// Linkers space their text differently.
func (n name) sameAs(other name) bool { return squeeze(n.text) == squeeze(other.text) }

func squeeze(text string) string {
	text, _, _ = strings.Cut(text, "@")
	return strings.ReplaceAll(strings.ReplaceAll(text, "(anonymous namespace)::", ""), " ", "")
}

func openParenthesis(text string, closing int) int {
	depth := 0
	for i := closing; i >= 0; i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func splitParameters(list string) (parameters []string) {
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case c == ',' && depth == 0 && i > start:
			parameters, start = append(parameters, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return parameters
}
