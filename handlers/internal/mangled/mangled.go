// Package mangled turns the names in symbol tables and assembly into those that a person would write.
package mangled

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Name is one symbol in several spellings. A name with C linkage is the same in all.
type Name struct {
	// Symbol is still mangled, but has none of the suffixes that compilers and linkers add.
	Symbol string
	// Full is such as "int ns::Box<int>::get(char) const", Plain "ns::Box<int>::get", and Template "ns::Box::get".
	Full, Plain, Template string
	// Clone marks a part or a specialised copy of a function, such as f.cold.
	Clone bool
	// Numbered marks a name that was made unique, as is that of a static variable in a C function.
	Numbered bool
}

var (
	suffix = lazy.Regexp(`(\.(cold|part|isra|constprop|specialized|localalias|lto_priv|llvm|__uniq|\d+))*(@.*)?$`)
	clone  = lazy.Regexp(`\.(cold|part|isra|constprop|specialized)`)
)

// abbreviations are pairs of a long spelling and a short one. They are applied in order.
var abbreviations = [...][2]string{
	{"std::__cxx11::", "std::"}, {"std::__1::", "std::"}, {"[abi:cxx11]", ""}, {"(anonymous namespace)::", ""},
	{"basic_string<char, std::char_traits<char>, std::allocator<char> >", "string"},
	{"basic_string_view<char, std::char_traits<char> >", "string_view"},
	{"basic_ostream<char, std::char_traits<char> >", "ostream"},
}

// Parse reads a symbol's name. What cannot be demangled stays as it is.
func Parse(symbol string) Name {
	n := Name{Symbol: symbol}
	if strings.ContainsAny(symbol, ".@") {
		if at := suffix.Get().FindStringIndex(symbol)[0]; at > 0 && at < len(symbol) {
			n.Symbol, n.Clone = symbol[:at], clone.Get().MatchString(symbol[at:])
			n.Numbered = !n.Clone && symbol[at] == '.' && !strings.HasPrefix(symbol[at:], ".localalias")
		}
	}
	n.Full, n.Plain = spell(n.Symbol), spell(n.Symbol, demangle.NoParams)
	if n.Template = n.Plain; strings.Contains(n.Plain, "<") {
		n.Template = spell(n.Symbol, demangle.NoParams, demangle.NoTemplateParams)
	}
	return n
}

// Shorten takes out of a C++ name what only the standard library's authors would write.
func Shorten(name string) string {
	for _, pair := range abbreviations {
		name = strings.ReplaceAll(name, pair[0], pair[1])
	}
	return name
}

func spell(symbol string, options ...demangle.Option) (text string) {
	if text = symbol; !strings.HasPrefix(symbol, "_Z") {
		return text
	}
	defer func() { _ = recover() }() // The demangler can panic on a damaged name.
	// A name can be exponentially longer than its mangled form. This keeps it to 16 KiB.
	return Shorten(demangle.Filter(symbol, append(options, demangle.MaxLength(14))...))
}

// WithoutArguments removes template arguments.
func WithoutArguments(text string) string {
	var plain strings.Builder
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<':
			depth++
		case c == '>' && depth > 0:
			depth--
		case depth == 0:
			plain.WriteByte(c)
		}
	}
	return plain.String()
}
