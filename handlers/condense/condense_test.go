package condense

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// reader returns what condenses an output that arrives in pieces of a size, in a project that has a.c.
func reader(t testing.TB) func(output string, piece int, ending *proc.Result) Report {
	root, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, os.WriteFile(filepath.Join(root, "a.c"), []byte("one\ntwo\n"), 0o600))
	files, err := workfs.Open(root, workfs.Options{Log: slog.New(slog.DiscardHandler)})
	assert.NilError(t, err)
	return func(output string, piece int, ending *proc.Result) Report {
		log := New(t.Context(), files, FoldersOf(nil, root, ""))
		for ; output != ""; output = output[min(piece, len(output)):] {
			log.Write([]byte(output[:min(piece, len(output))]))
		}
		return log.Finish(ending, 2)
	}
}

func gist(r Report) string {
	parts := []string{string(r.Status)}
	for _, d := range r.Diagnostics {
		parts = append(parts, fmt.Sprintf("%s %s:%d", d.Severity, d.Path, d.Line))
	}
	for _, f := range r.Failures {
		parts = append(parts, fmt.Sprintf("%s/%s %s %s:%d", f.Test, f.Case, f.Kind, f.Path, f.Line))
	}
	for _, f := range r.Findings {
		parts = append(parts, fmt.Sprintf("%s %s:%d", f.Category, f.Path, f.Line))
	}
	if r.Truncated != nil {
		parts = append(parts, fmt.Sprint(r.Truncated.Omitted))
	}
	return strings.Join(parts, "; ")
}

const (
	startOne  = "    Start 1: one\n"
	startTwo  = "    Start 2: two\n"
	oneFailed = "1/2 Test #1: one ..........***Failed    0.00 sec\n"
	twoPassed = "2/2 Test #2: two ..........   Passed    0.00 sec\n"
	summary   = "\n50% tests passed, 1 tests failed out of 2\n"
	failedRun = "[ RUN      ] A.B\na.c:2: Failure\nValue of: x\n[  FAILED  ] A.B (0 ms)\n"
)

func numbered(number, text string) string {
	return number + ": " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+number+": ") + "\n"
}

var cases = []struct {
	name, output string
	ending       *proc.Result
	want         string
}{
	{"a compiler's error", "\ufeffa.c:2:1: \x1b[31merror:\x1b[0m no\r\n", nil, "failed; error a.c:2"},
	{"a warning", "a.c:1:1: warning: hm\n", &proc.Result{}, "passed; warning a.c:1"},
	{"too many", "a.c:1:1: error: a\na.c:1:2: error: b\na.c:2:1: error: c\n", nil,
		"failed; error a.c:1; error a.c:1; map[diagnostics:1]"},
	{"a log that shows nothing", "hello\n", nil, ""},
	{"a recipe that failed", "make: *** [Makefile:2: all] Error 3\n", nil, "failed"},
	{"output after the result", startOne + startTwo + oneFailed + failedRun + twoPassed + summary, nil,
		"failed; one/A.B assertion a.c:2"},
	{"verbose tests in parallel",
		startOne + startTwo + numbered("2", "a.c:1:1: error: expected\n") + numbered("1", failedRun) + twoPassed +
			oneFailed + failedRun + summary, nil, "failed; one/A.B assertion a.c:2"},
	{"CTest under Ninja",
		"[0/1] Running tests...\n" + startOne + oneFailed + summary + "FAILED: CMakeFiles/test.util \nctest\n" +
			"ninja: build stopped: subcommand failed.\n", &proc.Result{ExitCode: 1}, "failed; one/ exit :0"},
	{"a test that hangs", startOne, &proc.Result{ExitCode: 130, Signal: "SIGINT"}, "failed; one/ exit :0"},
	{"a crash in a case", "[ RUN      ] A.B\n", &proc.Result{ExitCode: -1, Signal: "SIGSEGV"}, "failed; /A.B crash :0"},
	{"a finding", "a.c:2:1: runtime error: division by zero\n", &proc.Result{}, "passed; divide-by-zero a.c:2"},
}

func TestCauses(t *testing.T) {
	read := reader(t)
	for _, c := range cases {
		assert.Equal(t, gist(read(c.output, 7, c.ending)), c.want, c.name)
	}
}

func TestUnexplainedFailureKeepsItsTellingLine(t *testing.T) {
	noise := strings.Repeat("working on it\n", 500)
	r := reader(t)(noise+"fatal: the licence has expired\n"+noise, 4096, &proc.Result{ExitCode: 3})
	assert.Check(t, strings.Contains(r.Output, "licence") && len(r.Output) < 1000 && !r.Whole, r.Output)
}

func TestFailureThatTheExitCodeHidesIsShown(t *testing.T) {
	read, noise := reader(t), strings.Repeat("cc -c part.c\n", 500)
	for line, want := range map[string]int{
		"186 size(list) == 2     - FAILED": 1, "Tests failed: 2": 1, "make: [Makefile:2: check] Error 1 (ignored)": 1,
		"Tests failed: 0": 0, "# FAIL:  0": 0, "100% tests passed, 0 tests failed out of 2": 0,
		"cc -Wl,--fatal-warnings -o fail.o -c src/fail.c assert.c": 0, "-- Performing Test HAS_X - Failed": 0,
		`    2 | puts("it failed here");`: 0, "PASS: open failed": 0,
	} {
		for _, before := range []string{"", "a.c:1:1: warning: hm\n"} {
			r := read(before+noise+line+"\n"+noise, 4096, &proc.Result{})
			assert.Check(t, r.FailureLines == want && (r.Output == line) == (want > 0), "%s: %+v", line, r)
		}
	}
}

func checkAnyOutput(t assert.TestingT, read func(string, int, *proc.Result) Report, output string, piece int) {
	assert.DeepEqual(t, read(output, piece, nil), read(output, len(output), nil))
	assert.Equal(t, read(output, piece, &proc.Result{}).Status, wire.StatusPassed)
	failed := read(output, piece, &proc.Result{ExitCode: 1})
	assert.Equal(t, failed.Status, wire.StatusFailed)
	assert.Check(t, failed.ErrorCount >= 0 && len(failed.Diagnostics) <= 2 && len(failed.Failures) <= 2)
}

func TestAnyMixOfLines(t *testing.T) {
	var lines []string
	for _, c := range cases {
		lines = append(lines, strings.SplitAfter(c.output, "\n")...)
	}
	read := reader(t)
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom(lines)).Draw(t, "lines"), "")
		checkAnyOutput(t, read, output, rapid.IntRange(1, 50).Draw(t, "piece"))
	})
}

func FuzzLog(f *testing.F) {
	for _, c := range cases {
		f.Add(c.output)
	}
	f.Fuzz(func(t *testing.T, output string) { checkAnyOutput(t, reader(t), output, 13) })
}
