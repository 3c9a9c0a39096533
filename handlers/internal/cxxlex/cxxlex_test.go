package cxxlex

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

// fragments are whole lines, each with the offsets at which "tick" is a token.
var fragments = []struct {
	text    string
	offsets []int
}{
	{"tick(ticks, a_tick);\n", []int{0}},
	{"a.tick->tick\n", []int{2, 8}},
	{"// tick \\\r\n tick\n", nil},
	{"/* tick\n tick */\n", nil},
	{`"tick \" tick" '"' R"x(tick )" tick)x"` + "\n", nil},
	{"1'000 + tick\n", []int{8}},
	{"it's\n", nil},
	{" # define T(a) \\\n tick(a)\n", []int{18}},
}

func TestTokensInAnyOrderOfLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want, got []int
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(fragments)-1)).Draw(t, "lines") {
			for _, offset := range fragments[i].offsets {
				want = append(want, len(text)+offset)
			}
			text += fragments[i].text
		}
		for token := range Tokens(text) {
			if token.Text == "tick" {
				got = append(got, token.Offset)
			}
		}
		assert.DeepEqual(t, got, want)
	})
}

// marked lexes a text, and returns the tokens after its "^" and its "|", or -1.
func marked(text string) (s *Source, first, second int) {
	s = Lex(strings.NewReplacer("^", " ", "|", " ").Replace(text))
	after := func(mark string) int {
		if at := strings.Index(text, mark); at >= 0 {
			return s.At(at + 1)
		}
		return -1
	}
	return s, after("^"), after("|")
}

func TestLocalScope(t *testing.T) {
	for _, text := range []string{
		"void f(int ^n) { if (n) { g(); } |} int n;",
		"void f(const std::vector<int> &^n) const { |}",
		"Box::Box(int ^n) : a{n}, b{2} { |}",
		"void f() { { Box *^n = 0; |} n; }",
		"void f() { for (auto &^n : all) g(n)|; n; }",
		"void f() { g([](Box &^n) { |}); }",
		"int ^n;",
		"struct S { int ^n; };",
		"void f() { g(a * ^n); }",
		"void f() { return ^n; }",
		"void f() { extern int ^n; }",
		"void f() { emit ^n(); }",
		"void f() { int all[] = {a * ^n, 2}; }",
	} {
		s, name, end := marked(text)
		assert.Equal(t, s.LocalScope(name), end, text)
	}
}

func TestFunction(t *testing.T) {
	for _, text := range []string{
		"namespace a { struct S : B<decltype(x)> { int f() const |{ if (x) { ^n; } } }; }",
		"struct box *make(void) |{ ^n; }",
		"template <class T = int> auto f(T) -> T |{ [] { ^n; }; }",
		"#if A\nvoid f(int) |{\n#else\nvoid f() {\n#endif\n^n; }",
		"#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\nint ^n;",
		`extern "C" { enum { ^n }; }`,
		"class EXPORT(x) Box { int ^n; };",
	} {
		s, name, body := marked(text)
		assert.Equal(t, s.Function(name), body, text)
	}
}

func TestInTemplate(t *testing.T) {
	for text, want := range map[string]bool{
		"template <class T> struct S { void f() { g(^n); } };": true,
		"void f() { auto l = [](auto &a) { ^n; }; }":           true,
		"template <> struct S<int> { void f() { ^n; } };":      false,
		"template <class T> void g() {} void f() { ^n; }":      false,
		"void f() { for (auto a : all) { ^n; } }":              false,
	} {
		s, name, _ := marked(text)
		assert.Equal(t, s.InTemplate(name), want, text)
	}
}

func TestPastes(t *testing.T) {
	s := Lex("#define M(a, ...) get_##a##_now(x, ##__VA_ARGS__) a##b\n")
	assert.DeepEqual(t, s.Pastes(s.Macros()[0]), [][]string{{"get_", "", "_now"}, {"", "b"}})
}

func TestSwitchOn(t *testing.T) {
	s, name, _ := marked("#ifndef A\n#endif\n#if 0\n#endif\n#if defined(A)\n#elif B > 1 // c\n#else\n#ifdef C\n^n\n#endif\n#endif\n")
	assert.Equal(t, s.SwitchOn(name, func(int) bool { return true }),
		"#if     1\n#endif\n#if 0\n#endif\n#if          0\n#elif     0 // c\n#else\n#if    1\n n\n#endif\n#endif\n")
	assert.Equal(t, s.SwitchOn(name, func(int) bool { return false }), s.Text)
}

// exercise asks everything about every token. Unbalanced text must neither panic nor loop.
func exercise(t assert.TestingT, text string) {
	s := Lex(text)
	for i, token := range s.Tokens {
		assert.Equal(t, s.At(token.Offset), i)
		assert.Assert(t, s.StatementStart(i) <= i && s.DeclarationEnd(i) < len(s.Tokens) && s.LocalScope(i) < len(s.Tokens))
		s.Function(i)
		s.InTemplate(i)
		s.IsQualified(i)
		s.Parameters(i)
		s.Conditions(i)
		s.Branch(i)
		s.Head(i)
		assert.Equal(t, len(s.SwitchOn(i, func(int) bool { return true })), len(text))
		if m, ok := s.MacroAround(i); ok {
			s.Pastes(m)
		}
	}
}

func TestAnyNesting(t *testing.T) {
	pieces := strings.Split("( ) { } [ ] < > ; , : :: = * a auto template operator ## \n \n#if \n#else\n \n#endif\n \n#define", " ")
	rapid.Check(t, func(t *rapid.T) {
		exercise(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "pieces"), " "))
	})
}

func FuzzLex(f *testing.F) {
	for _, fragment := range fragments {
		f.Add(fragment.text)
	}
	f.Add(`R"`)
	f.Add(`"\`)
	f.Add("#if A\ntemplate <class T> S::S(int n) : a{n} {\n#else\n{\n#endif\n}")
	f.Fuzz(func(t *testing.T, text string) { exercise(t, text[:min(len(text), 500)]) })
}

func TestDocComment(t *testing.T) {
	for marked, want := range map[string]string{
		"// No.\n\n/// One.\r\n/// Two.\r\n^int f();":          "One.\nTwo.",
		"/**\n * One.\n */\ntemplate <class T>\nT\n^f();":      "One.",
		"/// Of a.\nint a;\n^int b;":                           "",
		"int a; /* Of a. */\n^int b;":                          "",
		"/// Of a.\nint a; ///< Of a.\n^int b; ///< Of b.\nc;": "Of b.",
	} {
		assert.Equal(t, DocComment(strings.Replace(marked, "^", "", 1), strings.Index(marked, "^")), want)
	}
}
