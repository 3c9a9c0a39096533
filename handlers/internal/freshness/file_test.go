package freshness

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestScanFindsEveryMentionOfAHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := "", []include{{}}
		for range rapid.IntRange(0, 5).Draw(t, "count") {
			in := include{
				Name:   rapid.StringMatching(`[a-z/. ]{1,6}`).Draw(t, "name"),
				Quoted: rapid.Bool().Draw(t, "quoted"), Next: rapid.Bool().Draw(t, "next"),
				Probe: rapid.Bool().Draw(t, "probe"),
			}
			blank := rapid.StringMatching(`[ \t]{0,2}`).Draw(t, "blank")
			word, name := "include", "<"+in.Name+">"
			if in.Next {
				word += "_next"
			}
			if in.Quoted {
				name = `"` + in.Name + `"`
			}
			if want = append(want, in); in.Probe {
				text += "#if __has_" + word + blank + "(" + name + ")\n"
			} else {
				text += "#" + blank + word + blank + name + " // include <no>\r\n"
			}
		}
		assert.DeepEqual(t, scanIncludes([]byte("#include BY_MACRO\n"+text)), want)
	})
}

func TestFileSetKeepsItsIndexes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		indexes := rapid.SliceOfN(rapid.IntRange(0, 100_000), 1, 20).Draw(t, "indexes")
		want := slices.Compact(slices.Sorted(slices.Values(indexes)))
		assert.DeepEqual(t, slices.Collect(newFileSet(indexes).all()), want)
	})
}

func FuzzScanIncludes(f *testing.F) {
	f.Add("# include_next <a>\n#if __has_include(\"b\")\n#include")
	f.Fuzz(func(t *testing.T, text string) {
		for _, in := range scanIncludes([]byte(text)) {
			assert.Assert(t, strings.Contains(text, in.Name) && !strings.Contains(in.Name, "\n"))
		}
	})
}
