package nav

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]string{
		"area":                             "|area||",
		" ::geo::Box::area ":               "geo Box|area||",
		"codec<std::pair<a, b>>::read":     "codec<std::pair<a,b>>|read||",
		"twice<char>(char)":                "|twice|<char>|(char)",
		"call<void (int)>":                 "|call|<void(int)>|",
		"Box::get() const":                 "Box|get||()const",
		"(anonymous namespace)::Box::~Box": "Box|~Box||",
		"Set::operator ()(int)":            "Set|operator()||(int)",
		"operator << (a &, b)":             "|operator<<||(a&,b)",
		"Key::operator  const char *":      "Key|operator const char *||",
	} {
		n := parseName(text)
		assert.Equal(t, strings.Join([]string{strings.Join(n.scopes, " "), n.base, n.arguments, n.parameters}, "|"), want)
	}
}

func FuzzParseName(f *testing.F) {
	for _, text := range []string{"", "::", "a<", "a::b<c>(d) const", "operator", "x::operator()("} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := parseName(text)
		assert.Assert(t, n.parameters == "" || n.parameters[0] == '(')
	})
}

func TestCloseness(t *testing.T) {
	for query, want := range map[string]int{"gettotalvalue": 0, "total": 1, "gtv": 2, "get_val": 2, "gal": -1} {
		assert.Equal(t, closeness(query, "getTotalValue"), want, query)
	}
}
