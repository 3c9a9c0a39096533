package debugger

import (
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

// However a stack is shortened, it keeps its two ends and accounts for every frame.
func TestFoldingCountsEveryFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"inner"}
		for range rapid.IntRange(0, 6).Draw(t, "parts") {
			cycle := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 5).Draw(t, "cycle")
			names = append(names, slices.Repeat(cycle, rapid.IntRange(1, 9).Draw(t, "rounds"))...)
		}
		names = append(names, "the_case", "main")
		entries := make([]entry, len(names))
		for i, name := range names {
			entries[i].Function, entries[i].own = name, true
		}
		frames, total := bothEnds(foldRecursion(entries)), 0
		for _, f := range frames {
			total += entry{DebugFrame: f}.depth()
		}
		assert.Equal(t, total, len(names))
		assert.Assert(t, len(frames) <= 10)
		assert.Equal(t, frames[0].Function+" "+frames[len(frames)-2].Function, "inner the_case")
	})
}

func TestVariableThatALineDeclares(t *testing.T) {
	for line, want := range map[string]string{
		"const Slot& s = **table;":               "s",
		"std::map<int, int> counts(load());":     "counts",
		"int *p = find(":                         "p",
		"n = *p;":                                "",
		"return n == *p;":                        "",
		"else n = *p;":                           "",
		"int n = 1; use(n);":                     "",
		"for (int i = 0; i < *n; i++) sum += i;": "",
	} {
		assert.Equal(t, declaredBy(line), want, line)
	}
}
