package buildout

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
)

func TestLines(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	for name, test := range map[string]struct{ output, want string }{
		"a passing build's chatter": {"[1/2] Generating error: codes\n-- Performing Test HAS_error: no\nfound 0 problems: error: none\n" +
			"/usr/bin/ld: skipping incompatible libm.so when searching for -lm\nninja: no work to do.\n", ""},
		"a quoted line is no message": {"/src/ok.cpp:1:1: warning: w\n    1 | a.c:1:1: error: x\n",
			"ok.cpp:1:1: compile warning x1 [] w\n"},
		"a hyperlinked option": {"/src/ok.cpp:1:1: warning: w [\x1b]8;;https://example.com\a-Wall\x1b]8;;\x1b\\]\n",
			"ok.cpp:1:1: compile warning x1 [-Wall] w\n"},
		"an error in an included library": {"In file included from /src/sort.cpp:2:\n/opt/include/lib.h:9:1: error: bad\n/opt/include/lib.h:12:1: error: worse\n",
			"sort.cpp:2: compile error x1 [] bad\n    lib.h:9:1: raised here\n"},
		"a fetched dependency is a library": {"/src/build/_deps/a.h:9:1: error: bad\n/src/ok.cpp:1:5: note: in instantiation of 'f' requested here\n",
			"ok.cpp:1:5: compile error x1 [] bad\n    build/_deps/a.h:9:1: raised here\n"},
		"a vendored test framework is a library": {"/src/ext/gtest/gtest.h:9:1: error: bad\n/src/ok.cpp:1:5: note: in instantiation of 'f' requested here\n",
			"ok.cpp:1:5: compile error x1 [] bad\n    ext/gtest/gtest.h:9:1: raised here\n"},
		"a vendored test framework is itself broken": {"In file included from /src/ok.cpp:1:\n/src/ext/doctest.h:9:1: error: bad\n",
			"ext/doctest.h:9:1: compile error x1 [] bad\n    ok.cpp:1: included from here\n"},
		"a mistake in a macro's argument": {"/src/ok.cpp:2:1: error: bad\n/opt/include/lib.h:9:1: note: in definition of macro 'INNER'\n/src/ok.cpp:1:1: note: in expansion of macro 'CHECK'\n",
			"ok.cpp:2:1: compile error x1 [] bad\n"},
		"two mistakes on a line": {"/src/ok.cpp:1:1: error: typo\n/opt/include/lib.h:9:1: error: bad\n/src/ok.cpp:1:5: note: in instantiation of 'f' requested here\n",
			"ok.cpp:1:1: compile error x1 [] typo\nok.cpp:1:5: compile error x1 [] bad\n    lib.h:9:1: raised here\n"},
		"an inlined warning": {"In function 'void copy()',\n    inlined from 'int main()' at /src/ok.cpp:1:5:\n/opt/include/lib.h:9:1: warning: overflow [-Wstringop-overflow=]\n",
			"ok.cpp:1:5: compile warning x1 [-Wstringop-overflow=] overflow\n    lib.h:9:1: raised here\n"},
		"a failed regeneration": {"[0/1] Re-running CMake...\nCMake Error at CMakeLists.txt:1:\n  Parse error.\n\nFAILED: build.ninja \ncmake\nninja: error: rebuilding 'build.ninja': subcommand failed\n",
			"CMakeLists.txt:1: cmake error x1 [] Parse error.\n"},
		"a CMake error without a place": {"CMake Error: Error: generator : Ninja\nDoes not match the generator used previously: Unix Makefiles\n",
			"cmake error x1 [] Error: generator : Ninja Does not match the generator used previously: Unix Makefiles\n"},
		"an unmarked linker error": {"[1/1] Linking CXX executable app\nFAILED: app \nc++\n/usr/bin/ld: a.o: file format not recognized\ncollect2: error: ld returned 1 exit status\n",
			"link error x1 [] building app failed:\n.../ld: a.o: file format not recognized\n"},
		"a shared library's reference": {"/usr/bin/ld: a.o: in function `main':\n/src/build/<artificial>:1: undefined reference to `f()'\n/usr/bin/ld: libs.so: undefined reference to `g()'\n",
			"link error x1 [] undefined reference to 'f()' from 'main' in a.o\nlink error x1 [] undefined reference to 'g()' in libs.so\n"},
		"a definition in a header": {"/usr/bin/ld: b.o:/src/inc/bad.h:2: multiple definition of `v'; a.o:/src/inc/bad.h:2: first defined here\n",
			"inc/bad.h:2: link error x1 [] multiple definition of 'v'\n    compiled into both b.o and a.o\n"},
		"a script's FAILED": {"FAILED: 2 of 3 \n/src/ok.cpp:1:1: warning: w\n[1/2] Generating x\nFAILED: 0\n[ 50%] Generating y\nFAILED: y \n",
			"ok.cpp:1:1: compile warning x1 [] w\n"},
		"a hyphen in a category": {"CMake Warning (unused-cli):\n  Manually-specified variables were not used by the project:\n\n    TESTNG\n\n",
			"cmake warning x1 [] Manually-specified variables were not used by the project: TESTNG\n"},
		"a linker script": {"/usr/lib/gcc/arm-none-eabi/12.2.1/../../../arm-none-eabi/bin/ld:/src/ok.cpp:1: warning: memory region `SRAM' not declared\n" +
			"/usr/bin/ld:ok.cpp:2: syntax error\nld.lld: error: /src/ok.cpp:3: unknown directive: x\n",
			"ok.cpp:2: link error x1 [] syntax error\nok.cpp:3: link error x1 [] unknown directive: x\nok.cpp:1: link warning x1 [] memory region `SRAM' not declared\n"},
		"a generator's input": {"[1/1] Running protoc\nFAILED: m.h \nprotoc\nbad.h:2:1: \"int33\" is not defined.\n",
			"inc/bad.h:2:1: build error x1 [] building m.h failed:\nbad.h:2:1: \"int33\" is not defined.\n"},
		"a nested build": {"[1/2] Performing build step for 'a'\nFAILED: a-build \ncd a && cmake --build .\n[1/1] Building C object a.o\nFAILED: a.o \ncc\n/src/ok.cpp:1:1: error: bad\n",
			"ok.cpp:1:1: compile error x1 [] bad\n"},
		"a package of pkg-config's": {"-- Checking for module 'nope'\n--   No package 'nope' found\nCMake Error at CMakeLists.txt:1 (message):\n  A required package was not found\n",
			"CMakeLists.txt:1: cmake error x1 [] A required package was not found (checking for module 'nope'; No package 'nope' found)\n"},
		"a configure script": {"checking for a... no\nchecking for b... yes\nchecking for f in -lnope... no\nconfigure: error: in `/x':\nconfigure: error: a library\nis missing\nSee `config.log' for more details\n",
			"build error x1 [] a library is missing\n    after checking for f in -lnope... no\n"},
		"a compiler killed under Make": {"[ 50%] Building CXX object CMakeFiles/a.dir/ok.cpp.o\nmake[2]: *** [CMakeFiles/a.dir/build.make:76: CMakeFiles/a.dir/ok.cpp.o] Killed\n",
			"build error x1 [] building CMakeFiles/a.dir/ok.cpp.o failed (Killed)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, describe(parse(opts, []byte(test.output)).Diagnostics), test.want)
		})
	}
}

func TestTailExplainsTheRest(t *testing.T) {
	report := parse(optionsFor(t, t.TempDir()), []byte("[1/2] Building\n\nError: /src/build is not a directory\n"))
	assert.Equal(t, report.Tail, "Error: build is not a directory")
}

func TestAFloodIsCountedAndNotKept(t *testing.T) {
	const distinct = 3 * limit.KeptDiagnostics
	var output bytes.Buffer
	for i := range 2 * distinct {
		fmt.Fprintf(&output, "/src/a.cpp:%d:1: warning: w\n", 1+i%distinct)
	}
	output.WriteString("/src/a.cpp:1:1: error: e\n")
	report := parse(optionsFor(t, t.TempDir()), output.Bytes())
	assert.Equal(t, report.Warnings, distinct)
	assert.Equal(t, len(report.Diagnostics), 1+limit.KeptDiagnostics)
	assert.Equal(t, report.Diagnostics[0].Message, "e")
}

func TestProgress(t *testing.T) {
	for line, want := range map[string]string{
		"[3/8] Building": "3 8 true", "[ 37%] Built": "37 100 true", "\x1b[32m[100%] Built": "100 100 true",
		"": "0 0 false", "]": "0 0 false", "[ RUN ]": "0 0 false", "[9/8]": "0 0 false", "a[1/2]": "0 0 false",
	} {
		assert.Check(t, cmp.Equal(fmt.Sprint(Progress([]byte(line))), want), "%q", line)
	}
}

func TestSummary(t *testing.T) {
	failure := wire.Diagnostic{Severity: wire.SeverityError, Message: "no such name", Location: wire.Location{Path: "a.cpp", Line: 1, Column: 2}}
	found := []wire.Diagnostic{failure, failure, failure, {Severity: wire.SeverityWarning, Message: "idle"}}
	assert.Equal(t, Summary(found[2:], 100), "a.cpp:1:2: no such name")
	assert.Equal(t, Summary(found, 50), "a.cpp:1:2: no such name\nand 2 more errors")
	assert.Equal(t, Summary(found[3:], 100), "")
	for maxBytes := range 100 {
		assert.Assert(t, len(Summary(found, maxBytes)) <= maxBytes)
	}
}

func TestTidy(t *testing.T) {
	p := New(Options{Scrub: func(s string) string { return s }})
	for text, want := range map[string]string{
		"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >":                        "std::string",
		"std::__1::map<int, std::vector<int, std::allocator<int>>, std::less<int>, std::allocator<std::pair<>>>": "std::map<int, std::vector<int>>",
		"std::set<int, std::greater<int>, std::allocator<int> >":                                                 "std::set<int, std::greater<int>>",
		"Heap<int, std::less<int> > and vector<":                                                                 "Heap<int, std::less<int> > and vector<",
		"‘void f(T) [with T = int]’":                                                                             "'void f(T) [with T = int]'",
		`-I/home/me/inc "/opt/x/a.h" C:\Users\Ann Lee\a.lib`:                                                     `-I.../inc ".../a.h" .../a.lib`,
		"see https://example.com/a/b, src/a/b.cpp and a / b":                                                     "see https://example.com/a/b, src/a/b.cpp and a / b",
		"std::variant<int, std::__cxx11::basic_string<char> >":                                                   "std::variant<int, std::string>",
		"caf\xe9": "caf\uFFFD",
	} {
		assert.Check(t, cmp.Equal(p.tidy(text, limit.DiagnosticMessage), want))
	}
}

// checkReport holds for the report of any output at all.
func checkReport(t assert.TestingT, report Report) {
	assert.Equal(t, len(report.Diagnostics), min(report.Errors, limit.KeptDiagnostics)+min(report.Warnings, limit.KeptDiagnostics))
	for i, d := range report.Diagnostics {
		assert.Equal(t, d.Severity == wire.SeverityError, i < min(report.Errors, limit.KeptDiagnostics))
		assert.Assert(t, d.Count >= 1 && d.Line >= 0 && d.Column >= 0)
		assert.Assert(t, utf8.ValidString(d.Message) && len(d.Message) <= limit.DiagnosticMessage)
		assert.Assert(t, len(d.Notes) <= limit.DiagnosticNotes+1)
		for _, note := range d.Notes {
			assert.Assert(t, utf8.ValidString(note.Message) && len(note.Message) <= limit.DiagnosticNote)
		}
	}
}

func TestAnyMixOfLines(t *testing.T) {
	opts := optionsFor(t, capturedDir(t, "project"))
	var lines []string
	for _, name := range capturedNames(t) {
		lines = append(lines, strings.Split(string(captured(t, name)), "\n")...)
	}
	rapid.Check(t, func(t *rapid.T) {
		var output strings.Builder
		for range rapid.IntRange(0, 12).Draw(t, "runs") {
			start := rapid.IntRange(0, len(lines)-8).Draw(t, "start")
			run := strings.Join(lines[start:start+8], "\n")
			output.WriteString(run[:rapid.IntRange(0, len(run)).Draw(t, "cut")] + "\n")
		}
		report := parse(opts, []byte(output.String()))
		checkReport(t, report)
		withCRLF := parse(opts, []byte(strings.ReplaceAll(output.String(), "\n", "\r\n")))
		assert.DeepEqual(t, withCRLF.Diagnostics, report.Diagnostics)
	})
}

func FuzzParser(f *testing.F) {
	opts := optionsFor(f, capturedDir(f, "project"))
	for _, name := range capturedNames(f) {
		if output := captured(f, name); len(output) < 2048 {
			f.Add(output)
		}
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		checkReport(t, parse(opts, output))
		if done, total, ok := Progress(output); ok {
			assert.Assert(t, 0 <= done && done <= total)
		}
	})
}

func BenchmarkParser(b *testing.B) {
	opts := optionsFor(b, capturedDir(b, "project"))
	for _, name := range []string{"gcc-warn", "make-warn", "gcc-sort", "clang-sort"} {
		b.Run(name, func(b *testing.B) {
			output := bytes.ReplaceAll(captured(b, name), []byte("/src/"), []byte(opts.SourceDir+"/"))
			b.SetBytes(int64(len(output)))
			p := New(opts)
			for b.Loop() {
				for line := range bytes.Lines(output) {
					p.Line(line)
				}
			}
		})
	}
}
