package layout

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/textpos"
)

// marked reads a text in which «old|new» stands for an edit.
func marked(text string) (old string, edits []textpos.Edit) {
	for {
		before, rest, found := strings.Cut(text, "«")
		if old += before; !found {
			return old, edits
		}
		var edit string
		edit, text, _ = strings.Cut(rest, "»")
		removed, added, _ := strings.Cut(edit, "|")
		edits = append(edits, textpos.Edit{Start: len(old), End: len(old) + len(removed), New: added})
		old += removed
	}
}

func TestKeep(t *testing.T) {
	for given, want := range map[string]string{
		"«a|b»;\n«    |  »c(« |»1);\n":                                      "b;\n    c( 1);\n",
		"«a|b»;\n}«| // namespace n»\n":                                     "b;\n}\n",
		"«a|b»;\n} «// namespace m|// namespace n»\n":                       "b;\n} // namespace m\n",
		"«a|b»; // one« |\n   // »two\n":                                    "b; // one two\n",
		"{«\r\n\t|\r\n  x;\r\n  »y;\r\n}":                                   "{\r\n\tx;\r\n\ty;\r\n}",
		"{«\n    |\n  »«a|R\"(1\n  2)\"»;\n}":                               "{\n    R\"(1\n  2)\";\n}",
		"{\n    f()«\n    {}|;»«\n    |\n  »g();\n}":                        "{\n    f();\n    g();\n}",
		"{\n    a;«\n    b;\n    |\n  »c;\n}":                               "{\n    a;\n    c;\n}",
		"«#include <b>\n#include <a>|#include <a>\n#include <b>»\n\n«x|y»;": "#include <b>\n#include <a>\n\ny;",
	} {
		old, edits := marked(given)
		assert.Equal(t, apply(old, Keep(old, edits)), want, given)
	}
}

func TestOnlyWhiteSpaceDiffersFromTheGivenEdits(t *testing.T) {
	piece := rapid.StringOfN(rapid.SampledFrom([]rune("ab;{ \t\n\n")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(0, 6).Draw(t, "edits") {
			text += piece.Draw(t, "kept") + "«" + piece.Draw(t, "old") + "|" + piece.Draw(t, "new") + "»"
		}
		old, edits := marked(text + piece.Draw(t, "end"))
		code := func(edits []textpos.Edit) string { return strings.Join(strings.Fields(apply(old, edits)), "") }
		assert.Equal(t, code(Keep(old, edits)), code(edits))
	})
}
