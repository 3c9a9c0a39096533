package quality

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestPlaceOfADeclaration(t *testing.T) {
	for before, want := range map[string][2]bool{
		"int ":                                   {false, false},
		"static int a; int ":                     {false, false},
		"namespace n { static int ":              {false, true},
		"namespace { struct S { void ":           {false, true},
		"struct S { static int ":                 {false, false},
		"struct alignas(8) S { static int ":      {false, false},
		"extern \"C\" { int ":                    {false, false},
		"int (*":                                 {false, false},
		"void f(int a, struct S *":               {true, false},
		"struct S *f() { int ":                   {true, false},
		"struct S { int f() const { int ":        {true, false},
		"void f() { if (a) { g(); } } int ":      {false, false},
		"#define OPEN f() {\nnamespace n { int ": {false, false},
	} {
		inFunction, internal := placeOf(before)
		assert.Check(t, [2]bool{inFunction, internal} == want, before)
	}
}
