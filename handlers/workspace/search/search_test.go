package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func TestMain(m *testing.M) {
	proc.Main()
	os.Exit(m.Run())
}

func TestScenarios(t *testing.T) {
	t.Run("ripgrep", func(t *testing.T) { mcptest.RunScenarios(t, "search") })
	t.Run("built-in", func(t *testing.T) { mcptest.RunScenarios(t, "search", "FORGEMCP_NO_RIPGREP=true") })
}

func searchers(t *testing.T, dir string) (builtIn, withRipgrep *Searcher) {
	files, err := workfs.Open(dir, workfs.Options{})
	assert.NilError(t, err)
	runner := proc.NewRunner(os.Environ())
	t.Cleanup(runner.Close)
	tools := toolchain.New(toolchain.Options{Workspace: dir, Env: os.Environ(), Runner: runner})
	return New(Options{FS: files, BuiltInOnly: true}), New(Options{FS: files, Runner: runner, Tools: tools, RipgrepNamed: true})
}

func joined(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, "") })
}

func drawFile(t *rapid.T) string {
	text := joined(14, "a", "B", "k", "S", "\u212A", "ſ", "é", "É", "€", "日", "😀", "_", "1", " ", "-", ".", "\n", "\r\n", "\r").Draw(t, "text")
	encoding := rapid.SampledFrom([]textpos.Encoding{textpos.UTF8, textpos.UTF8, textpos.UTF16LE, textpos.UTF16BE, textpos.Windows1252}).Draw(t, "encoding")
	text = rapid.SampledFrom([]string{"", "", textpos.BOM, "some plain text first\n"}).Draw(t, "start") + text
	raw, err := encoding.Append(nil, text)
	if err != nil {
		raw = []byte(text)
	}
	return string(raw) + rapid.SampledFrom([]string{"", "", "", "\xE9", "\x00", strings.Repeat("\n\n", 4000) + "\x00\x00a"}).Draw(t, "end")
}

// plainSearch is the definition: decode each file, and try each line.
func plainSearch(names []string, files map[string]string, regex *regexp.Regexp) (places []string) {
	for _, name := range names {
		raw := []byte(files[name])
		encoding, bom, isText := detect(name, raw)
		if !isText {
			continue
		}
		number := 0
		for line := range strings.Lines(encoding.Decode(raw[bom:])) {
			number++
			if at := regex.FindStringIndex(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); at != nil {
				places = append(places, fmt.Sprint(name, ":", number, ":", utf8.RuneCountInString(line[:at[0]])+1))
			}
		}
	}
	return places
}

func TestBothEnginesAgreeWithAPlainSearch(t *testing.T) {
	dir := t.TempDir()
	builtIn, withRipgrep := searchers(t, dir)
	names := []string{"-f", ".hidden", "a/x y", "a/é", "a.c", "b"}
	queries := joined(3, "a", "b", "K", "s", "é", "É", "€", "日", "😀", "-", " ", ".", "|", "^", "$", "+", "*", "?", "{2}",
		`\b`, `\B`, `\w`, `\W`, `\s`, `\d`, `\pL`, `\r`, "[^a]", "[à-ÿ]", "(a|é)", "(ab|)", "(?-i:B)")
	rapid.Check(t, func(rt *rapid.T) {
		files := map[string]string{}
		for _, name := range names {
			files[name] = drawFile(rt)
		}
		mcptest.WriteFiles(t, dir, files)
		q := api.SearchQuery{
			Query: queries.Draw(rt, "query"), FixedString: rapid.IntRange(0, 3).Draw(rt, "fixed") == 3, CaseSensitive: rapid.Bool().Draw(rt, "case"),
			ContextLines: 1, IncludeHidden: true, Offset: rapid.IntRange(0, 3).Draw(rt, "offset"), MaxResults: 30,
		}
		p, err := compile(q)
		if err != nil {
			rt.Skip()
		}
		ours, err := builtIn.Find(t.Context(), q)
		assert.NilError(rt, err)
		if p.probes == nil { // Otherwise these files are too small to be worth ripgrep.
			sifted, err := withRipgrep.Find(t.Context(), q)
			assert.NilError(rt, err)
			assert.DeepEqual(rt, ours, sifted)
		}
		for name := range withRipgrep.unmatched(t.Context(), ".", p) {
			assert.Assert(rt, plainSearch([]string{name}, files, p.regex) == nil, "ripgrep rules out %s", name)
		}

		want := plainSearch(names, files, p.regex)
		assert.Equal(rt, ours.Total, len(want))
		want = want[min(q.Offset, len(want)):]
		assert.Equal(rt, len(ours.Matches), min(len(want), q.MaxResults))
		for i, m := range ours.Matches {
			assert.Equal(rt, fmt.Sprint(m.Path, ":", m.Line, ":", m.Column), want[i])
		}
	})
}

// A regex that ripgrep refused would go unnoticed in the results.
func TestRipgrepRulesFilesOut(t *testing.T) {
	_, s := searchers(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"no": "other\n", "yes": "Task é_42\n"}))
	for _, query := range []string{"task", `^\w+\s.*\d{2}$`, `\b(é|ü|)_[^a-z]+`, `(a|\n)?[\s\S]42`} {
		p, err := compile(api.SearchQuery{Query: query})
		assert.NilError(t, err)
		assert.DeepEqual(t, s.unmatched(t.Context(), ".", p), map[string]bool{"no": true})
	}
}

func TestRipgrepIsOnlyForSlowRegexes(t *testing.T) {
	files := map[string]string{"no": strings.Repeat("other text\n", leastWasted/8), "yes": "Task 42\n"}
	s, _ := searchers(t, mcptest.WriteFiles(t, t.TempDir(), files))
	for query, slow := range map[string]bool{"task": false, `task \d`: false, `\d\d`: true, `other\d|task`: true} {
		p, err := compile(api.SearchQuery{Query: query})
		assert.NilError(t, err)
		c := startCounter(t.Context(), &run{files: s.FS, isSecret: s.FS.IsSecret, pattern: p}, func() map[string]bool { return nil })
		c.add("no")
		c.add("yes")
		assert.Equal(t, c.finish()[1].matches, 1)
		assert.Equal(t, c.slow.Load(), slow, query)
	}
}

func TestLongLinesAndLargeFiles(t *testing.T) {
	const lines = limit.SearchLine / 1024
	filler := strings.Repeat("x", 1023) + "\n"
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"large":   strings.Repeat(filler, lines-1) + "needle" + filler[6:] + "a needle\nend",
		"minimal": strings.Repeat("é", 50000) + "needle" + strings.Repeat("é", 50000),
		"single":  "needle\n" + strings.Repeat("x", limit.SearchLine+1),
	})
	assert.NilError(t, os.WriteFile(filepath.Join(dir, "program"), []byte("\x7FELF\x00needle"), 0o644))
	server := mcptest.Start(t, dir)
	server.Call("workspace__search", `{"query":"needle","context_lines":1}`).Want(fmt.Sprintf(`{"total":4,"matches":[
		{"path":"large","line":%d,"after":["a needle"]},
		{"path":"large","line":%d,"column":3,"before":["~^needlex+…$"],"after":["end"]},
		{"path":"minimal","column":50001,"text":"~^…é{25}needleé+…$"},
		{"path":"single","line":1}],
		"unsearched":["single: stopped at a line of over 16 MiB"]}`, lines, lines+1))
	server.Call("workspace__search", `{"query":"needle","path":"program"}`).Want(`{"total":0,"unsearched":["program: binary"]}`)
}

func TestCancellingStopsARegexInALongLine(t *testing.T) {
	p, err := compile(api.SearchQuery{Query: `\d$`})
	assert.NilError(t, err)
	line := []byte(strings.Repeat("é", longLine) + "1")
	ctx, cancel := context.WithCancel(t.Context())
	assert.DeepEqual(t, p.find(ctx, line), []int{len(line) - 1, len(line)})
	cancel()
	assert.Assert(t, !p.matchesLine(ctx, line))
}

func TestTextWithANUL(t *testing.T) {
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"a.cpp":     "// \x00\nint needle_1;\n",
		"data":      "needle_1\x00",
		"notes.txt": strings.Repeat("a line\n", 50) + "\x00 needle_2\n",
		"zeros.h":   "needle_1\x00\x00\x00",
	}))
	for _, query := range []string{`{"query":"needle"}`, `{"query":"\\w{7}\\d","fixed_string":false}`} {
		server.Call("workspace__search", query).Want(`{"total":2,"unsearched":["zeros.h: binary"],
			"matches":[{"path":"a.cpp","line":2,"column":5},{"path":"notes.txt","line":51,"column":3}]}`)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(`(Ab|é)+\d`, "x\r\nab1 É2\n\xFF")
	f.Fuzz(func(t *testing.T, query, file string) {
		p, err := compile(api.SearchQuery{Query: query})
		if err != nil {
			return
		}
		s, found := &scanner{pattern: p}, 0
		_ = s.blocks("f", strings.NewReader(file), func(text []byte) bool {
			for range s.matches(t.Context(), text) {
				found++
			}
			return true
		})
		assert.Equal(t, found, len(plainSearch([]string{"f"}, map[string]string{"f": file}, p.regex)))
	})
}
