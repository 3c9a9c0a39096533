package debugger

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/textpos"
)

// unassignedAt answers for the x that line 2 declares, on the line that has an @. Only f is a function.
func unassignedAt(body string, entering, isScalar bool) bool {
	before, after, _ := strings.Cut("int g() {\n"+body+"\n}\n", "@")
	document, err := textpos.Decode([]byte(before + after))
	if err != nil {
		return false
	}
	p := newPassage(document, min(strings.Count(before, "\n")+1, document.LineCount()))
	p.entering, p.isFunction = entering, func(name string) bool { return name == "f" }
	return p.isUnassigned("x", 2, isScalar)
}

func TestUnassigned(t *testing.T) {
	for body, want := range map[string]bool{
		"int x;\n@f();\nx = 1;":                            true,
		"int a = 1, *x, b;\r\nf(a); // x = 1\r\n@b = s.x;": true,
		"int *x;\n@return *x;":                             true,
		"int *x;\n@*x = 1;":                                true,
		"P *x;\n@x->n = 1;":                                true,
		"struct { int a; } x;\n@f();":                      true,
		"int x;\n#define twice(x) x + x\n@f();":            true,
		"int x;\n@x = f();":                                true,
		"int x;\nwhile (a) { f(); }\n@f();\nx = 1;":        true,

		"int x = 1;\n@f();":                                    false,
		"int x(1);\n@f();":                                     false,
		"static int x;\n@f();":                                 false,
		"extern int x;\n@f();":                                 false,
		"auto [x, y] = a;\n@f();":                              false,
		"for (int x : v)\n@f();":                               false,
		"int x;\nif (a) x = 1;\n@f();":                         false,
		"int x;\n@f(&x);":                                      false,
		"int x;\n@f(a,\n&x);":                                  false,
		"int x;\n@x = 1; f();":                                 false,
		"int x;\n@x = 1, f();":                                 false,
		"int x;\nfor (;;) {\n@f();\nx = 1;\n}":                 false,
		"int x;\nwhile (a)\n@x = f();":                         false,
		"int x;\nwhile (a) if (b)\n@f();\nelse x = 1;":         false,
		"int x;\ndo {\n@f();\n} while (f(&x));":                false,
		"int x;\nagain:\n@f();\nx = 1;\ngoto again;":           false,
		"int x;\nload(a);\n@f();":                              false,
		"int x;\nLOAD;\n@f();":                                 false,
		"int x;\nLOAD\n@f();":                                  false,
		"int x;\n#include \"set.h\"\n@f();":                    false,
		"int x;\n#define top x\ntop = 1;\n@f();":               false,
		"int x;\nauto l = [&] {\n@f();\n};\nx = 1;\nl();":      false,
		"int x;\nswitch (a) {\ncase 1: x = 1;\ncase 2:\n@;\n}": false,
	} {
		assert.Check(t, unassignedAt(body, false, true) == want, body)
	}
	assert.Check(t, unassignedAt("int x;\n@f(&x);", true, true))
	assert.Check(t, !unassignedAt("int x;\n@while (f(&x)) {\n}", true, true))
	assert.Check(t, unassignedAt("char x[4];\n@f();", false, false))
	assert.Check(t, !unassignedAt("char x[4];\n*x = 0;\n@f();", false, false))
}

func TestAssignedWhateverFollows(t *testing.T) {
	words := strings.Fields(`x f ( ) { } [ ] ; , : = * -> do for while if else goto # " /*`)
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.SliceOf(rapid.SampledFrom(append(words, "\n")))
		rest := strings.Join(code.Draw(t, "before"), " ") + "@" + strings.Join(code.Draw(t, "after"), " ")
		entering := rapid.Bool().Draw(t, "entering")
		unassignedAt("int x;\n"+rest, entering, true)
		assert.Assert(t, !unassignedAt("int x;\nx = 1;\n"+rest, entering, true))
	})
}

func FuzzUnassigned(f *testing.F) {
	f.Add("do {\n@f();\n} while (f(&x));", true)
	f.Fuzz(func(t *testing.T, rest string, entering bool) {
		unassignedAt(rest, entering, true)
		assert.Assert(t, !unassignedAt("int x;\nx = 1;\n"+rest, entering, true))
	})
}
