package inspect

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func isMain(path string) bool { return path == "a b.c" }

func TestLinesKeepTheirNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output, want, line := "# 1 \"a b.c\"\n", map[int]string{}, 1
		for _, skipped := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "gaps") {
			if line += skipped; skipped > 0 {
				output += fmt.Sprintf("# 1 \"b.h\" 1\nint other;\n# %d \"a b.c\" 2\n", line)
			}
			want[line] = fmt.Sprint("int n", line)
			output += want[line] + "\r\n"
			line++
		}
		assert.DeepEqual(t, readExpansion(output, isMain, 0).passes, []map[int]string{want})
	})
}

func TestMacrosAreThoseAtTheLine(t *testing.T) {
	const output = "# 1 \"a b.c\"\n#define N 1\nint a = 1;\n#undef N\n#define N 2\n"
	assert.Equal(t, readExpansion(output, isMain, 2).macros["N"].text, "N 1")
	assert.Equal(t, readExpansion(output, isMain, 0).macros["N"].line, 4)
}

func FuzzReadExpansion(f *testing.F) {
	f.Add("# 1 \"a b.c\" 1\n#define N 1\nint a;\n")
	f.Fuzz(func(t *testing.T, output string) {
		for _, pass := range readExpansion(output, isMain, 2).passes {
			for _, text := range pass {
				assert.Assert(t, text != "")
			}
		}
	})
}
