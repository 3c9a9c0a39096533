package oracle

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestStatements(t *testing.T) {
	for _, c := range []struct {
		code string
		line int
		want Span
	}{
		{"a();\nb(1,\n2);\nc();", 3, Span{2, 3}},
		{"void f() {\na();\n}\nvoid g() {}", 2, Span{2, 2}},
		{"void f() {}\nvoid g() {}\nvoid h() {}", 2, Span{2, 2}},
		{"Box::Box()\n: a(f()),\nb{1}\n{\ng();\n}", 4, Span{1, 4}},
		{"Box b = {\nf(),\n{g()}\n};\nh();", 4, Span{1, 4}},
		{"THROWS({\na();\nb();\n});\nc();", 1, Span{1, 4}},
		{"run([] {\na();\nb();\n});", 3, Span{3, 3}},
		{"for (a();\nb();\nc()) {\nd();\n}", 2, Span{1, 3}},
		{"a(\";\", ';', 1'0, // ;)\n/* ;) */ R\"x(\");\n)x\");\nb();", 1, Span{1, 3}},
		{"#define A (\\\n(\na();\nb();", 3, Span{3, 3}},
	} {
		assert.Equal(t, parseSource(c.code).statements[c.line], c.want, c.code)
	}
}

// checkSource checks that each token is where it says, within its statement.
func checkSource(t interface{ Fatalf(string, ...any) }, code string) {
	s := parseSource(code)
	for _, token := range s.tokens {
		start, _, _ := strings.Cut(token.text, "\n")
		if !strings.HasPrefix(s.lines[token.line-1][token.column-1:], start) || !s.statements[token.line].Holds(token.line) {
			t.Fatalf("%+v is misplaced in %q", token, code)
		}
	}
}

func TestAnySource(t *testing.T) {
	pieces := []string{"{", "}", "(", ")", ";", "\n", "\\", `"`, "'", "/*", "*/", "//", "#", `R"(`, "é", "a", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		checkSource(t, strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
	})
}

func FuzzSource(f *testing.F) {
	f.Add("void f() { g({1, R\"(})\"}); } // }\n#if 0\n}")
	f.Fuzz(func(t *testing.T, code string) { checkSource(t, code) })
}
