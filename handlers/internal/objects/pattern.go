package objects

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// operatorCodes has the mangled forms of each operator. One that is both unary and binary has two.
var operatorCodes = map[string][]string{
	"operator new": {"nw"}, "operator new[]": {"na"}, "operator delete": {"dl"}, "operator delete[]": {"da"},
	"operator co_await": {"aw"}, "operator()": {"cl"}, "operator[]": {"ix"}, "operator,": {"cm"},
	"operator->": {"pt"}, "operator->*": {"pm"}, "operator++": {"pp"}, "operator--": {"mm"},
	"operator+": {"ps", "pl"}, "operator-": {"ng", "mi"}, "operator*": {"de", "ml"}, "operator&": {"ad", "an"},
	"operator/": {"dv"}, "operator%": {"rm"}, "operator|": {"or"}, "operator^": {"eo"}, "operator~": {"co"},
	"operator<<": {"ls"}, "operator>>": {"rs"}, "operator!": {"nt"}, "operator&&": {"aa"}, "operator||": {"oo"},
	"operator=": {"aS"}, "operator+=": {"pL"}, "operator-=": {"mI"}, "operator*=": {"mL"}, "operator/=": {"dV"},
	"operator%=": {"rM"}, "operator&=": {"aN"}, "operator|=": {"oR"}, "operator^=": {"eO"},
	"operator<<=": {"lS"}, "operator>>=": {"rS"}, "operator==": {"eq"}, "operator!=": {"ne"},
	"operator<": {"lt"}, "operator>": {"gt"}, "operator<=": {"le"}, "operator>=": {"ge"}, "operator<=>": {"ss"},
}

// abbreviatedClasses are the standard classes whose constructors' and destructors' names do not spell the class.
var abbreviatedClasses = map[string][]string{
	"allocator": {"_ZNSa"}, "basic_string": {"_ZNSb", "_ZNSs"},
	"basic_istream": {"_ZNSi"}, "basic_ostream": {"_ZNSo"}, "basic_iostream": {"_ZNSd"},
}

// pattern finds the symbols that have an unqualified name. Demangling is slow, so it first looks for text that the
// mangled name must hold.
type pattern struct {
	name      string
	fragments []string // A mangled name holds at least one.
}

func newPattern(name string) pattern {
	p := pattern{name: name}
	identifier := strings.TrimPrefix(strings.TrimPrefix(name, "~"), `operator""`)
	switch codes := operatorCodes[name]; {
	case codes != nil:
		// An operator either ends a nested name, has template arguments or an ABI tag, or is outside any class.
		for _, code := range codes {
			p.fragments = append(p.fragments, code+"E", code+"I", code+"B", "_Z"+code, "_ZL"+code, "_ZSt"+code)
		}
		p.fragments = append(p.fragments, "_ZW") // In a module, the module's name comes first.
	case strings.HasPrefix(name, AnyConversion):
		p.fragments = []string{"cv"}
	default:
		p.fragments = []string{strconv.Itoa(len(identifier)) + identifier}
		p.fragments = append(p.fragments, abbreviatedClasses[identifier]...)
	}
	return p
}

// occursIn reports whether a string table may hold a matching name. One name may be stored as the end of another.
func (p pattern) occursIn(table []byte) bool {
	holds := func(text string) bool { return bytes.Contains(table, []byte(text)) }
	if len(p.fragments) == 1 && strings.HasSuffix(p.fragments[0], p.name) && !holds(p.name) {
		return false // Most objects are ruled out by this one search.
	}
	return slices.ContainsFunc(p.fragments, holds) || holds(p.name+"\x00") || holds(p.name+".") || holds(p.name+"@")
}

func (p pattern) matches(s *symbol) bool {
	if !s.mayBeFunction {
		return false
	}
	if s.described == nil && !strings.HasPrefix(s.name, p.name) {
		if !slices.ContainsFunc(p.fragments, func(text string) bool { return strings.Contains(s.name, text) }) {
			return false
		}
	}
	d := s.description()
	return d.function && (d.Name == p.name || p.name == AnyConversion && d.conversion)
}
