package cxxlex

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

// fragments are whole lines, each with the uses of "tick" that it holds.
var fragments = []struct {
	text string
	uses []Use
}{
	{"tick(ticks, a_tick);\n", []Use{{}}},
	{"a.tick->tick\n", []Use{{Offset: 2, Member: true}, {Offset: 8, Member: true}}},
	{"// tick \\\r\n tick\n", nil},
	{"/* tick\n tick */\n", nil},
	{`"tick \" tick" '"' R"x(tick )" tick)x"` + "\n", nil},
	{"1'000 + tick\n", []Use{{Offset: 8}}},
	{"it's\n", nil},
	{"#include <tick>\n", nil},
	{" # define T(a) \\\n tick(a)\n", []Use{{Offset: 18, Macro: "T"}}},
	{"#define T (tick)\n", []Use{{Offset: 11, Macro: "T"}}},
	{"#define T(tick) tick\n", nil},
}

func TestUsesInAnyOrderOfLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []Use
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(fragments)-1)).Draw(t, "lines") {
			for _, use := range fragments[i].uses {
				use.Offset += len(text)
				want = append(want, use)
			}
			text += fragments[i].text
		}
		assert.DeepEqual(t, Uses(text, "tick"), want)
	})
}

func TestScopeEnd(t *testing.T) {
	for _, marked := range []string{"void f(int ^n) { if (n) { g(); } |} int n;", "{ int ^n; { n; } n; |} int n;"} {
		text := strings.Replace(marked, "^", "", 1)
		assert.Equal(t, ScopeEnd(text, strings.Index(marked, "^")), strings.Index(text, "|")+1, marked)
	}
}

func FuzzUses(f *testing.F) {
	for _, fragment := range fragments {
		f.Add(fragment.text)
	}
	f.Add(`R"`)
	f.Add(`"\`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, use := range Uses(text, "tick") {
			assert.Equal(t, WordAt(text, use.Offset), "tick")
		}
	})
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
