package depfile_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

func TestParseUndoesACompilersEscapes(t *testing.T) {
	escape := strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(rapid.StringMatching(`(C:\\a)?[a-c/ #$é.]{1,8}`), 1, 6).Draw(t, "files")
		text := `C:\dir\a\ b.o:`
		for _, file := range files {
			text += rapid.SampledFrom([]string{" ", " \\\n ", " \\\r\n  "}).Draw(t, "space") + escape.Replace(file)
		}
		text += rapid.SampledFrom([]string{"", "\n", "\r\n\r\nphony.h:\r\n"}).Draw(t, "end")
		assert.DeepEqual(t, depfile.Parse([]byte(text)), files)
	})
}

func TestNinjaLogLeavesOutStaleRecords(t *testing.T) {
	got := map[string][]string{}
	log := depfile.NinjaLog{Emit: func(object string, files []string) { got[object] = slices.Clone(files) }}
	for line := range strings.SplitSeq("a.o: #deps 1, deps mtime 1 (STALE)\n    a.c\n\nb c.o: #deps 2, deps mtime 1 (VALID)\n    b c.c\n    b.h\n", "\n") {
		log.Line([]byte(line))
	}
	assert.DeepEqual(t, got, map[string][]string{"b c.o": {"b c.c", "b.h"}})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("a.o: a\\ b.c \\\n $$x.h\n"))
	f.Fuzz(func(t *testing.T, data []byte) { assert.Assert(t, !slices.Contains(depfile.Parse(data), "")) })
}
