package sanitizerout_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func captured(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join(mcptest.ModuleRoot(), "testdata", "sanitizers", name))
	assert.NilError(t, err)
	return string(text)
}

// workspace holds the source of the captured reports, in another place than they name.
func workspace(t testing.TB) *workfs.FS {
	fs, err := workfs.Open(mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"src/faults.cpp": captured(t, "faults.cpp"), "src/kinds.cpp": captured(t, "kinds.cpp"),
		"src/late.cpp": "\nint late;\n", "src/twice.cpp": "int twice[8];\n",
		"my src/a b.c": "one\ntwo\n", "vector": "", "build/_deps/lib/lib.c": "",
	}), workfs.Options{})
	assert.NilError(t, err)
	return fs
}

func collect(fs *workfs.FS, text string) *sanitizerout.Collector {
	c := sanitizerout.NewCollector(sanitizerout.Options{FS: fs, Foreign: true})
	log := c.Log()
	io.WriteString(log, text)
	log.Close()
	return c
}

func findings(fs *workfs.FS, text string) []api.SanitizerFinding {
	all, _ := collect(fs, text).Findings()
	return all
}

// outline gives each finding's category and line, then each stack's label and first line.
func outline(all []api.SanitizerFinding) string {
	var lines []string
	for _, f := range all {
		line := fmt.Sprint(f.Category, "@", f.Line)
		for _, s := range f.Stacks {
			at := 0
			for i := 0; i < len(s.Frames) && at == 0; i++ {
				at = s.Frames[i].Line
			}
			line += fmt.Sprint(", ", s.Label, "@", at)
		}
		if f.Incomplete {
			line += " (cut)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

var reports = []struct {
	name             string
	kind             sanitizerout.Kind
	message, outline string
}{
	{"use-after-free", sanitizerout.Address, "READ of size 4; 0 bytes inside of 4-byte region", "heap-use-after-free@13, access@13, freed@12, allocated@11"},
	{"colour", sanitizerout.Address, "heap-use-after-free; READ", "heap-use-after-free@13, access@13, freed@12, allocated@11"},
	{"unsymbolized", sanitizerout.Address, "READ", "heap-use-after-free@0, access@0, freed@0, allocated@0"},
	{"double-free", sanitizerout.Address, "attempting double-free", "double-free@18, access@18, freed@17, allocated@16"},
	{"stack-overrun", sanitizerout.Address, "'name' (line 22)", "stack-buffer-overflow@23, access@23, owning frame@21"},
	{"global-overrun", sanitizerout.Address, "global variable 'table'", "global-buffer-overflow@63, access@63, defined@7"},
	{"null", sanitizerout.Address, "SEGV on unknown address 0x0;", "SEGV@30, access@30"},
	{"recursion", sanitizerout.Address, "stack-overflow", "stack-overflow@31, access@31"},
	{"leak", sanitizerout.Leak, "32 byte(s) in 2 object(s)", "direct-leak@27, allocated@27; indirect-leak@27, allocated@27"},
	{"overflow", sanitizerout.Undefined, "2147483646 + 2", "signed-integer-overflow@32; invalid-shift-exponent@33"},
	{"overflow-stack", sanitizerout.Undefined, "2147483646 + 2", "signed-integer-overflow@32, access@32; invalid-shift-exponent@33, access@33"},
	{"race", sanitizerout.Thread, "global 'shared'", "data-race@35, access@35, previous access@35, thread T2 created@41, thread T1 created@40"},
	{"lock-order", sanitizerout.Thread, "potential deadlock", "lock-order-inversion@47, locked@47, locked@47"},
}

func TestCapturedReports(t *testing.T) {
	fs := workspace(t)
	for _, compiler := range []string{"gcc", "clang"} {
		for _, want := range reports {
			t.Run(compiler+"-"+want.name, func(t *testing.T) {
				got := findings(fs, captured(t, compiler+"-"+want.name+".txt"))
				assert.Equal(t, outline(got), want.outline)
				assert.Equal(t, got[0].Kind, string(want.kind))
				assert.Assert(t, strings.Contains(got[0].Message, want.message), got[0].Message)
				assert.Assert(t, got[0].Line == 0 || got[0].Path == "src/faults.cpp" && got[0].Text != "")
				assert.Assert(t, !strings.Contains(fmt.Sprint(got), "/home/"))
			})
		}
		c := collect(fs, captured(t, compiler+"-no-start.txt"))
		assert.Equal(t, c.Failure(), "AddressSanitizer: ERROR: Flag parsing failed.")
	}
	assert.Equal(t, outline(findings(fs, captured(t, "clang-uninitialized.txt"))), "use-of-uninitialized-value@54, access@54, stored@53, allocated@52")
	assert.Equal(t, outline(findings(fs, captured(t, "gcc-null-undefined.txt"))), "null-pointer-use@30, access@30")
	assert.Equal(t, outline(findings(fs, captured(t, "clang-null-undefined.txt"))), "null-pointer-use@30, access@30; SEGV@30, access@30")
}

func TestCutOffReports(t *testing.T) {
	fs := workspace(t)
	head, tail, _ := strings.Cut(captured(t, "clang-use-after-free.txt"), "previously allocated")
	assert.Equal(t, outline(findings(fs, head)), "heap-use-after-free@13, access@13, freed@12 (cut)")
	assert.Equal(t, outline(findings(fs, tail)), "heap-use-after-free@13 (cut)")
	head, tail, _ = strings.Cut(captured(t, "gcc-leak.txt"), "Direct")
	assert.Equal(t, outline(findings(fs, head)), "memory-leak@0 (cut)")
	assert.Equal(t, outline(findings(fs, tail[strings.Index(tail, "SUMMARY"):])), "memory-leak@0 (cut)")
}

func TestPlaces(t *testing.T) {
	fs := workspace(t)
	const overflow = ":2:1: runtime error: division by zero\n"
	const header = "==1==ERROR: AddressSanitizer: SEGV on unknown address\n"
	own := filepath.ToSlash(fs.Abs("my src/a b.c"))
	for text, want := range map[string]string{
		own + overflow:                     "my src/a b.c:2 two",
		"no newline..." + own + overflow:   "my src/a b.c:2 two",
		"../my src/a b.c" + overflow:       "my src/a b.c:2 two",
		`C:\ci\my src\a b.c` + overflow:    "my src/a b.c:2 two",
		"/home/ann/other/x/y.c" + overflow: "x/y.c:2 ",
		"/usr/include/c++/12/vector" + overflow + " #0 0x1 in f /usr/include/c++/12/vector:2\n #1 0x2 in g(a b) const " + own + ":1:1": "my src/a b.c:1 one",
		header + " #0 0x1 in f " + fs.Abs("build/_deps/lib/lib.c") + ":1\n #1 0x2 in operator/(A, B) " + own + ":2":                    "my src/a b.c:2 two",
		header + " #0 0x1 in memcpy (/lib/libc.so+0x1)\n #1 0x2 in f(int) elsewhere.c:9":                                               "elsewhere.c:9 ",
	} {
		got := findings(fs, text)
		assert.Equal(t, len(got), 1, text)
		assert.Equal(t, fmt.Sprintf("%s:%d %s", got[0].Path, got[0].Line, got[0].Text), want, text)
	}
}

func TestOtherOutputIsNoFinding(t *testing.T) {
	c := collect(workspace(t), `panic: runtime error: index out of range
script.lua:3: runtime error: division by zero
-- Building with AddressSanitizer: ON
WARNING: ThreadSanitizer: memory layout is incompatible, possibly due to high-entropy ASLR.
==1==WARNING: AddressSanitizer failed to allocate 0xffffffffff bytes
    #0 0x1 in main a.c:1
`)
	all, _ := c.Findings()
	assert.Equal(t, outline(all), "")
	assert.Equal(t, c.Failure(), "")
}

func TestFindingsAreBounded(t *testing.T) {
	var text strings.Builder
	for line := range limit.SanitizerFindings + 7 {
		fmt.Fprintf(&text, "a.c:%d:1: runtime error: division by zero\n", line+1)
	}
	all, omitted := collect(workspace(t), text.String()).Findings()
	assert.Equal(t, len(all), limit.SanitizerFindings)
	assert.Equal(t, omitted, 7)
}

// However CTest and a CI system mix and mark the lines of tests that report the
// same fault, there is one finding for each fault, with a count.
func TestInterleavedCopiesMerge(t *testing.T) {
	fs := workspace(t)
	rapid.Check(t, func(r *rapid.T) {
		report := rapid.SampledFrom(reports).Draw(r, "report")
		text := captured(t, rapid.SampledFrom([]string{"gcc-", "clang-"}).Draw(r, "compiler")+report.name+".txt")
		stamp := rapid.SampledFrom([]string{"", "2025-01-02T03:04:05.678Z "}).Draw(r, "stamp")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "ending")
		tests := make([][]string, rapid.IntRange(2, 4).Draw(r, "tests"))
		var log strings.Builder
		for i := range tests {
			tests[i] = strings.Split(text, "\n")
			fmt.Fprintf(&log, "%s    Start %d: test%d%s", stamp, i+1, i+1, ending)
		}
		for left := len(tests) * len(tests[0]); left > 0; {
			i := rapid.IntRange(0, len(tests)-1).Draw(r, "turn")
			for ; len(tests[i]) == 0; i = (i + 1) % len(tests) {
			}
			fmt.Fprintf(&log, "%s%d: %s%s", stamp, i+1, tests[i][0], ending)
			tests[i], left = tests[i][1:], left-1
		}
		got := findings(fs, log.String())
		assert.Equal(r, outline(got), report.outline)
		for _, f := range got {
			assert.Equal(r, f.Count, len(tests))
			assert.Equal(r, len(f.Tests), len(tests))
		}
	})
}

func FuzzLog(f *testing.F) {
	for _, report := range reports {
		f.Add(captured(f, "clang-"+report.name+".txt"))
	}
	fs := workspace(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range findings(fs, text) {
			assert.Assert(t, finding.Kind != "" && finding.Category != "" && len(finding.Message) <= limit.TestMessage)
			assert.Assert(t, len(finding.Stacks) <= limit.SanitizerStacks && !strings.HasPrefix(finding.Path, "/"))
			for _, s := range finding.Stacks {
				assert.Assert(t, len(s.Frames) <= limit.SanitizerFrames+1)
			}
		}
	})
}
