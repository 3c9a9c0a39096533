package buildout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/golden"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/workfs"
	workplace "forgemcp.example/forgemcp/runtime/workfs/place"
)

// capturedDir returns the folder of captured output, or a path in it.
func capturedDir(t testing.TB, name string) string {
	path, err := filepath.Abs(filepath.Join("../../../testdata/output/build", name))
	assert.NilError(t, err)
	return path
}

// optionsFor returns the options of a build in root/build.
func optionsFor(t testing.TB, root string) Options {
	workspace, err := workfs.Open(root, workfs.Options{})
	assert.NilError(t, err)
	root = workspace.Root()
	return Options{BuildDir: filepath.Join(root, "build"), SourceDir: root, Locator: workplace.NewLocator(workspace), Scrub: workspace.Scrub}
}

// parse reads output in which /src stands for the workspace.
func parse(opts Options, output []byte) Report {
	p := New(opts)
	for line := range bytes.Lines(bytes.ReplaceAll(output, []byte("/src/"), []byte(opts.SourceDir+"/"))) {
		p.Line(line)
	}
	return p.Finish()
}

func captured(t testing.TB, name string) []byte {
	output, err := os.ReadFile(capturedDir(t, name+".txt"))
	assert.NilError(t, err)
	return output
}

func capturedNames(t testing.TB) []string {
	names, err := filepath.Glob(capturedDir(t, "*.txt"))
	assert.NilError(t, err)
	for i, name := range names {
		names[i] = strings.TrimSuffix(filepath.Base(name), ".txt")
	}
	return names
}

func describe(diagnostics []wire.Diagnostic) string {
	var b strings.Builder
	for _, d := range diagnostics {
		fmt.Fprintf(&b, "%s%s %s x%d [%s] %s\n", prefix(d.Location), d.Kind, d.Severity, d.Count, d.Code, d.Message)
		for _, note := range d.Notes {
			fmt.Fprintf(&b, "    %s%s\n", prefix(note.Location), note.Message)
		}
	}
	return b.String()
}

func TestCapturedOutput(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	var all strings.Builder
	for _, name := range capturedNames(t) {
		report := parse(opts, captured(t, name))
		assert.Check(t, len(report.Diagnostics) > 0, name)
		assert.Check(t, cmp.Equal(report.Errors+report.Warnings, len(report.Diagnostics)), name)
		text := describe(report.Diagnostics)
		assert.Check(t, !containsAny(text+report.Tail, opts.SourceDir, "/usr/", `C:\`), "%s shows a host path:\n%s%s", name, text, report.Tail)
		fmt.Fprintf(&all, "== %s\n%s", name, text)
	}
	golden.Assert(t, all.String(), capturedDir(t, "diagnostics.golden"))
}

func TestOneErrorAtTheLineToChange(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	for _, test := range []struct {
		names       string
		path        string
		line, count int
		message     string
		note        string // a part of the notes, as JSON
	}{
		{"gcc-poke clang-poke clangcl-poke", "poke.cpp", 1, 1, "'int'", `"path":"poke.cpp","line":2`},
		{"gcc-sort clang-sort", "sort.cpp", 6, 1, "'Box' and 'Box'", `"path":"bits/predefined_ops.h"`},
		{"gcc-print clang-print", "print.cpp", 4, 1, "'Box'", "candidates not shown"},
		{"gcc-header clang-header make-header", "inc/bad.h", 2, 5, "'oops'", "included from"},
	} {
		for name := range strings.FieldsSeq(test.names) {
			t.Run(name, func(t *testing.T) {
				found := parse(opts, captured(t, name)).Diagnostics
				assert.Assert(t, cmp.Len(found, 1))
				d := found[0]
				assert.Equal(t, fmt.Sprint(d.Path, d.Line, d.Count), fmt.Sprint(test.path, test.line, test.count))
				assert.Check(t, cmp.Contains(d.Message, test.message))
				notes, _ := json.Marshal(d.Notes)
				assert.Check(t, cmp.Contains(string(notes), test.note))
				whole, _ := json.Marshal(found)
				assert.Check(t, len(whole) < 1024, "%d bytes", len(whole))
			})
		}
	}
}

func TestUndefinedSymbolNamesItsCaller(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	for name := range strings.FieldsSeq("gcc-undefined_bfd gcc-undefined_lld clang-undefined_bfd make-undefined_bfd gcc-nodebug_bfd gcc-nodebug_gold gcc-nodebug_lld") {
		d := parse(opts, captured(t, name)).Diagnostics[0]
		assert.Check(t, cmp.Equal(d.Kind+" "+d.Path+" "+d.Message, "link undefined.cpp undefined reference to 'gone()' from 'helper()'"), name)
	}
}

func TestColumnsCountCodePoints(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	inBytes := bytes.ReplaceAll(captured(t, "gcc-wide"), []byte(":2:39:"), []byte(":2:35:")) // -fdiagnostics-column-unit=byte
	for _, output := range [][]byte{captured(t, "gcc-wide"), captured(t, "clang-wide"), inBytes} {
		found := parse(opts, output).Diagnostics
		assert.Equal(t, prefix(found[0].Location), "a dir/wide (1).cpp:2:31: ")
	}
	for _, name := range []string{"gcc-encodings", "clang-encodings"} {
		var places []string
		for _, d := range parse(opts, captured(t, name)).Diagnostics {
			places = append(places, prefix(d.Location))
		}
		slices.Sort(places)
		assert.DeepEqual(t, places, []string{"bom.cpp:1:9: ", "latin1.cpp:1:29: "})
	}
}
