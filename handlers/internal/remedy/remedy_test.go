package remedy

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]string{
		"sqrt@@GLIBC_2.2.5":                                           "sqrt false []",
		"geo::Box::count":                                             "geo::Box::count false []",
		"vtable for geo::Box<int>":                                    "geo::Box false []",
		"non-virtual thunk to Box::~Box()":                            "Box::~Box true []",
		"Box::name[abi:cxx11]() const":                                "Box::name true []",
		"(anonymous namespace)::f(void (*)(int, int))":                "f true [void (*)(int, int)]",
		"unsigned int n::twice<a::B<int, int> >(int, a::B<int, int>)": "n::twice true [int|a::B<int, int>]",
		"Box::operator()(int)":                                        "Box::operator() true [int]",
		"operator<<(std::ostream&, Box const&)":                       "operator<< true [std::ostream&|Box const&]",
		"Table<void (int)>::size":                                     "Table::size false []",
	} {
		n := parseName(text)
		assert.Check(t, cmp.Equal(fmt.Sprintf("%s %v [%s]", n.qualified(), n.function,
			strings.Join(n.parameters, "|")), want))
	}
}

// definitionOf says how well the best definition in a text fits a symbol.
func definitionOf(text, symbol string) (fit agreement) {
	source, n := cxxlex.Lex(text), parseName(symbol)
	for i, token := range source.Tokens {
		if token.Text != n.word() {
			continue
		}
		if d, ok := declarationAt(source, i, "a.cpp"); ok && d.defines {
			fit = max(fit, d.compare(n))
		}
	}
	return fit
}

func TestDefinitionsInText(t *testing.T) {
	for _, test := range []struct {
		text, symbol string
		want         agreement
	}{
		{"API(char *) print(const Node *n) { return 0; }", "print", agrees},
		{"namespace a::b { int Box::f(unsigned n) const { return 0; } }", "a::b::Box::f(unsigned int) const", agrees},
		{"using namespace a; Box::Box(int n) : f(n), g{n} {}", "a::Box::Box(int)", agrees},
		{"Box::~Box() = default;", "Box::~Box()", agrees},
		{"bool Box::operator==(const Box &) const { return 1; }", "Box::operator==(Box const&) const", agrees},
		{"void f(const std::string &s) {}", "f(std::__cxx11::basic_string<char, std::allocator<char> > const&)",
			agrees},
		{"int Box::count = 0;", "Box::count", agrees},
		{"void f(size_t n) {}", "f(unsigned long)", mayAgree},
		{"void f(long n) {}", "f(int)", differs},
		{"void f(char *s) {}", "f(char const*)", differs},
		{"void f(Box b) {}", "f(Box const&)", differs},
		{"int f(int); int g() { return f(1); } int n = f(2);", "f(int)", differs},
		{"Box::Box(int n) : f(n) {}", "f", differs},
		{"extern int n; struct S { int n; }; enum { n }; // int n;", "n", differs},
	} {
		assert.Check(t, cmp.Equal(definitionOf(test.text, test.symbol), test.want), test.text)
	}
}

func TestAFunctionAgreesOnlyWithItsOwnSymbol(t *testing.T) {
	types := rapid.SliceOfN(rapid.SampledFrom([]string{"int", "long", "double", "char*", "char const*", "bool&"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		defined, wanted := strings.Join(types.Draw(t, "defined"), ", "), strings.Join(types.Draw(t, "wanted"), ", ")
		text := "namespace n { void f(" + defined + ") {} }"
		assert.Equal(t, definitionOf(text, "n::f("+defined+")"), agrees)
		assert.Equal(t, definitionOf(text, "n::f("+wanted+")") == differs, defined != wanted)
	})
}

func TestTemplateLines(t *testing.T) {
	for pattern, want := range map[string]bool{
		"#define N 12": true, "#define N @A@${B}": true, "#cmakedefine N": true, "#undef N": true,
		"#define M @A@": false, "#define N @A@;": false, "": false,
	} {
		assert.Check(t, cmp.Equal(couldGive(pattern, "#define N 12"), want), pattern)
	}
}

func FuzzDeclarations(f *testing.F) {
	f.Add("#if A\nstruct B : C { virtual void f(int); bool operator()(); };\n#endif\nB<T>::~B() {}", "vtable for B")
	f.Add("operator", "n::operator< <int>(int) const")
	f.Fuzz(func(t *testing.T, text, symbol string) {
		source, n := cxxlex.Lex(text), parseName(symbol)
		for i := range source.Tokens {
			if d, ok := declarationAt(source, i, "a.cpp"); ok {
				assert.Assert(t, d.line >= 1 && d.line <= 1+strings.Count(text, "\n"))
				assert.Assert(t, d.compare(n) == differs || d.base == n.base)
			}
		}
	})
}
