package framework

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/golden"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/limit"
)

// captures returns the output of the programs in testdata/output/test/src, by path.
func captures(t testing.TB) map[string][]byte {
	dir, err := filepath.Abs("../../../../testdata/output/test")
	assert.NilError(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	assert.NilError(t, err)
	assert.Assert(t, len(paths) > 0)
	all := map[string][]byte{}
	for _, path := range paths {
		all[path], err = os.ReadFile(path)
		assert.NilError(t, err)
	}
	return all
}

func describe(r Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%+v unfinished=%q ran_nothing=%v\n", r.Cases, r.Unfinished, r.RanNothing())
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "%s [%s] %s:%d x%d %q", f.Kind, f.Case, f.File, f.Line, f.Count, f.Message)
		if f.Expected != "" {
			fmt.Fprintf(&b, " expected=%q actual=%q", f.Expected, f.Actual)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func TestCapturedOutput(t *testing.T) {
	for path, output := range captures(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := describe(Parse(output))
			golden.Assert(t, got, strings.TrimSuffix(path, ".txt")+".golden")
			assert.Equal(t, describe(Parse([]byte(strings.ReplaceAll(string(output), "\n", "\r\n")))), got)
		})
	}
}

// These forms are written from the libraries' format strings, not captured.
func TestOtherPlatforms(t *testing.T) {
	for output, want := range map[string]string{
		"Assertion failed: f(n) == 2 (/src/a.c: main: 5)":                             "assertion /src/a.c:5 assert(f(n) == 2) failed",
		"Assertion failed: (n == 2), function main, file a.c, line 5.":                "assertion a.c:5 assert(n == 2) failed",
		`Assertion failed: n == 2, file C:\src\a.c, line 5`:                           `assertion C:\src\a.c:5 assert(n == 2) failed`,
		"/usr/include/v.h:11: T& std::vector<T>::at(): Assertion '__n < 2' failed.":   "assertion /usr/include/v.h:11 assert(__n < 2) failed",
		"libc++abi: terminating due to uncaught exception of type std::bad_cast: no":  "exception :0 uncaught std::bad_cast: no",
		"[ RUN      ] A.B\nC:\\a.cpp(7): error: Value of: x\n[  FAILED  ] A.B (0 ms)": `assertion C:\a.cpp:7 Value of: x`,
		"C:\\a.cpp(7): FAILED:\n  CHECK( x )":                                         `assertion C:\a.cpp:7 CHECK( x )`,
	} {
		failures := Parse([]byte(output)).Failures
		assert.Equal(t, len(failures), 1, output)
		f := failures[0]
		assert.Equal(t, fmt.Sprintf("%s %s:%d %s", f.Kind, f.File, f.Line, f.Message), want)
	}
}

func TestExplain(t *testing.T) {
	const failedCase = "[ RUN      ] A.B\na.cpp:1: Failure\nno\n[  FAILED  ] A.B (0 ms)\n"
	const failedAssert = "t: a.c:5: main: Assertion `0' failed.\n"
	for _, c := range []struct {
		output string
		ending Kind
		want   string
	}{
		{"something else\n", Exit, "exit//something else"},
		{failedCase, Exit, "assertion/A.B/"},
		{failedCase + "[ RUN      ] A.C\nlast words\n", Crash, "crash/A.C/last words assertion/A.B/"},
		{failedCase + "[ RUN      ] A.C\n", Exit, "exit/A.C/ assertion/A.B/"},
		{"[ RUN      ] A.C\n", Timeout, "timeout/A.C/"},
		{failedAssert, Crash, "assertion//"},
		{failedAssert + "TEST CASE:  c\na.cpp:1: FATAL ERROR: test case CRASHED: SIGABRT\n", Crash, "assertion/c/"},
		{"log.cpp:3: ERROR: not doctest\n", Crash, "crash//log.cpp:3: ERROR: not doctest"},
		{"Randomness seeded to: 1\n", Exit, "exit//Randomness seeded to: 1"},
		{failedAssert + "0%: Checks: 2, Failures: 0, Errors: 2\na.c:1:E:core:a:0: Received signal 11 (Segmentation fault)\n" +
			"a.c:2:E:core:b:0: Received signal 6 (Aborted)\n", Exit, "assertion/b/ crash/a/"},
	} {
		var got []string
		for _, f := range Parse([]byte(c.output)).Explain(c.ending, "ended") {
			got = append(got, string(f.Kind)+"/"+f.Case+"/"+f.Output)
		}
		assert.Equal(t, strings.Join(got, " "), c.want)
	}
}

func TestGTestCountsOnlyItsOwnFailures(t *testing.T) {
	const start, end = "[==========] Running 1 test.\n", "[==========] 1 test ran.\n[  PASSED  ] 0 tests.\n"
	const failure, listed = "a.cpp:1: Failure\nno\n", "[  FAILED  ] 0 tests, listed below:\n"
	const run, inner = "[ RUN      ] A.B\n", start + "[ RUN      ] I.J\n" + failure + "[  FAILED  ] I.J (0 ms)\n" + end
	for output, want := range map[string]int{
		start + failure + end + listed:                          1,
		failure + end:                                           1, // with --gtest_brief
		start + failure + end:                                   0,
		failure + start + end + listed:                          0,
		start + run + inner + "[       OK ] A.B (0 ms)\n" + end: 0,
		start + run + inner + "[  FAILED  ] A.B (0 ms)\n" + end: 1,
		start + run + start + end:                               1, // The first program died.
	} {
		assert.Equal(t, Parse([]byte(output)).Cases.Failed, want, output)
	}
}

func TestOnly(t *testing.T) {
	all := map[string]Report{}
	for path, output := range captures(t) {
		all[strings.TrimSuffix(filepath.Base(path), ".txt")] = Parse(output)
	}
	for _, c := range []struct{ capture, names, want string }{
		{"unity", "passes", "{1 0 0 0} [] absent=[] others={0 3 1 0}"},
		{"unity", "adds skips typo", "{0 1 1 0} [adds] absent=[typo] others={1 2 0 0}"},
		{"unity-fixture-verbose", "Calc.Passes", "{1 0 0 0} [] absent=[] others={0 1 0 0}"},
		{"check-tap", "rows passes", "{1 1 0 0} [rows] absent=[] others={0 5 0 0}"},
		{"cpputest-verbose", "Calc.Adds Calc.Off", "{0 1 1 0} [Calc.Adds] absent=[] others={1 3 0 0}"},
		{"qt", "CalcTest::rows CalcTest::mayFail", "{1 1 0 0} [CalcTest::rows] absent=[] others={2 2 1 0}"},
		// The second group's set-up failed, and it has a case of this name too.
		{"cmocka", "passes", "{1 1 0 0} [] absent=[] others={0 8 1 0}"},
	} {
		only, absent, others := all[c.capture].Only(strings.Fields(c.names))
		var cases []string
		for _, f := range only.Failures {
			cases = append(cases, f.Case)
		}
		assert.Equal(t, fmt.Sprintf("%v %v absent=%v others=%v", only.Cases, cases, absent, others), c.want, c.capture)
	}
}

// Whatever else a program prints, each framework's failures are found at their places, and counted.
func TestNoiseBetweenCasesHidesNothing(t *testing.T) {
	noise := rapid.StringMatching(`([a-z =.\-]{0,70}\n){0,3}`)
	// Each form takes a case's number. The opening and the closing take the counts of all, failed and passed cases.
	forms := []struct{ opening, pass, fail, closing string }{
		{"Running $1 test cases...\n", "", "a.c($1): error: in \"c$1\": no\n", "*** $2 failures are detected\n"},
		{"", "a.c:$1:c$1:PASS\n", "a.c:$1:c$1:FAIL: no\n", "$1 Tests $2 Failures 0 Ignored\n"},
		{"[==========] Running $1 test(s).\n", "[ RUN      ] c$1\n[       OK ] c$1\n",
			"[ RUN      ] c$1\n[  ERROR   ] --- no\n[   LINE   ] --- a.c:$1: error: Failure!\n[  FAILED  ] c$1\n",
			"[==========] $1 test(s) run.\n"},
		{"0%: Checks: $1, Failures: $2, Errors: 0\n", "", "a.c:$1:F:core:c$1:0: no\n", ""},
		{"", "", "a.c:$1: error: Failure in TEST(G, c$1)\n\tno\n\n",
			"Errors ($2 failures, $1 tests, $1 ran, 0 checks, 0 ignored, 0 filtered out, 0 ms)\n"},
		{"********* Start testing of T *********\n", "PASS   : T::c$1()\n",
			"FAIL!  : T::c$1() no\n   Loc: [a.c($1)]\n", "Totals: $3 passed, $2 failed, 0 skipped\n"},
	}
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		var body, want, got strings.Builder
		var cases Cases
		// One case passes and one fails, at the least.
		for i, fails := range append(rapid.SliceOfN(rapid.Bool(), 0, 20).Draw(t, "fails"), false, true) {
			body.WriteString(noise.Draw(t, "noise"))
			if fails {
				body.WriteString(fill(form.fail, i+1))
				fmt.Fprintf(&want, "a.c:%d ", i+1)
				cases.Failed++
			} else {
				body.WriteString(fill(form.pass, i+1))
				cases.Passed++
			}
		}
		counts := []int{cases.Passed + cases.Failed, cases.Failed, cases.Passed}
		r := Parse([]byte(fill(form.opening, counts...) + body.String() + fill(form.closing, counts...)))
		for _, f := range r.Failures {
			fmt.Fprintf(&got, "%s:%d ", f.File, f.Line)
			assert.Assert(t, strings.HasSuffix(f.Case, fmt.Sprint("c", f.Line)), f.Case)
		}
		assert.Equal(t, got.String(), want.String())
		assert.Equal(t, r.Cases, cases)
		checkBounds(t, r)
	})
}

// fill puts the numbers in the places of $1, $2 and so on.
func fill(form string, numbers ...int) string {
	for i, n := range numbers {
		form = strings.ReplaceAll(form, fmt.Sprint("$", i+1), fmt.Sprint(n))
	}
	return form
}

func TestFloodIsBounded(t *testing.T) {
	var p Parser
	for i := range 500 {
		p.Line(fmt.Appendf(nil, "a.cpp:%d: Failure", i+1))
		p.Line([]byte(strings.Repeat("é", 1000)))
	}
	p.Line([]byte("the end"))
	r := p.Report()
	checkBounds(t, r)
	assert.Equal(t, len(r.Failures)+r.Omitted, 500)
	assert.Assert(t, strings.HasPrefix(r.Tail, "a.cpp:1: Failure\n") && strings.HasSuffix(r.Tail, "\nthe end"), r.Tail)
}

func TestGTestCases(t *testing.T) {
	listing := "Running main() from x.cc\nBox.\n  Fits\r\nSize/0.  # TypeParam = int\n  IsFour\nSmall/Even.\n  Is/0  # GetParam() = 2\n"
	assert.DeepEqual(t, gtestCases([]byte(listing)), []string{"Box.Fits", "Size/0.IsFour", "Small/Even.Is/0"})
}

func checkBounds(t assert.TestingT, r Report) {
	assert.Assert(t, len(r.Failures) <= limit.TestFailures)
	assert.Assert(t, len(r.Tail) <= limit.TestOutputTail && utf8.ValidString(r.Tail))
	for _, f := range r.Failures {
		assert.Assert(t, len(f.Message) <= limit.TestMessage && utf8.ValidString(f.Message))
		assert.Assert(t, f.Line >= 0 && f.Count >= 1)
	}
	assert.Assert(t, len(r.Explain(Exit, "ended")) > 0 && len(r.Explain(Crash, "ended")) > 0)
}

// Whatever a case prints between GoogleTest's lines, its verdict and its failure's place are found.
func TestNoiseHidesNothing(t *testing.T) {
	noise := rapid.StringMatching(`[a-z =.\-\n]{0,90}`)
	rapid.Check(t, func(t *rapid.T) {
		var output, want, got strings.Builder
		var cases Cases
		for i, fails := range rapid.SliceOfN(rapid.Bool(), 0, 20).Draw(t, "fails") {
			fmt.Fprintf(&output, "[ RUN      ] S.C%d\n%s", i, noise.Draw(t, "before"))
			if fails {
				fmt.Fprintf(&output, "\na.cpp:%d: Failure\n%s[  FAILED  ] S.C%d (0 ms)\n", i+1, noise.Draw(t, "after"), i)
				fmt.Fprintf(&want, "S.C%d:%d ", i, i+1)
				cases.Failed++
			} else {
				fmt.Fprintf(&output, "[       OK ] S.C%d (0 ms)\n", i)
				cases.Passed++
			}
		}
		r := Parse([]byte(output.String()))
		for _, f := range r.Failures {
			fmt.Fprintf(&got, "%s:%d ", f.Case, f.Line)
		}
		assert.Equal(t, got.String(), want.String())
		assert.Equal(t, r.Cases, cases)
		checkBounds(t, r)
	})
}

func FuzzParse(f *testing.F) {
	for _, output := range captures(f) {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		checkBounds(t, Parse(output))
		gtestCases(output)
		boostCases(string(output))
		Parse(output).Only([]string{"adds"})
	})
}

func TestSigns(t *testing.T) {
	const assertion = "t: t.c:2: main: Assertion `0' failed.\n"
	for output, want := range map[string]Signs{
		"Segmentation fault\ndone":                              {Signal: "Segmentation fault"},
		"r.sh: line 2:  71 Bus error               ./t":         {Signal: "Bus error"},
		"make: [Makefile:2: test] Aborted (ignored)":            {Signal: "Aborted"},
		"make: [Makefile:2: test] Error 1 (ignored)":            {},
		"a Segmentation fault is reported as such":              {},
		assertion + "Aborted (core dumped)":                     {Signal: "Aborted", Aborted: true},
		assertion + "Aborted\nXFAIL: t":                         {},
		"this should abort\n" + assertion + "Aborted":           {},
		"Aborted\ndied as expected\nSegmentation fault":         {Signal: "Segmentation fault"},
		"[ RUN      ] A.B\nAborted\n[       OK ] A.B (0 ms)":    {},
		"1..2\nok 1\nnot ok 2 - b":                              {NotOK: "not ok 2 - b"},
		"not ok - b\n1..1":                                      {NotOK: "not ok - b"},
		"1..1\n    not ok 1 - inner\nnot ok 1 - b # TODO later": {},
		"1..3\nok 1 - a\nbye":                                   {Unmet: "stopped after TAP result 1 of 3"},
		"1..2\nBail out! no database":                           {Unmet: "printed: Bail out! no database"},
		"1..2\nok 1\nno newlineok 2":                            {},
		"ok 1\n1..1\nok 1\nok 2\n1..2":                          {},
		"ok 1\nok 2\n1..2\nok 1\n1..1":                          {},
		"1..2\nok 1\nok - b":                                    {},
		"1..10":                                                 {},
		"not ok to call this twice":                             {},
	} {
		got := Parse([]byte(output)).Signs
		got.CrashWords = false
		assert.Equal(t, got, want, output)
	}
	buried := strings.Repeat("error: failed\n", 50)
	assert.Assert(t, Parse([]byte(buried+"Segmentation fault\n"+buried)).Signs.CrashWords)
}

func TestGTestTotalsOverrulePrintedLines(t *testing.T) {
	const run = "[==========] Running 2 tests from 1 test suite.\n[ RUN      ] A.B\n[  FAILED  ] Foo.Bar (0 ms)\n" +
		"[       OK ] A.B (0 ms)\n[==========] 2 tests from 1 test suite ran. (0 ms total)\n"
	for totals, failed := range map[string]bool{
		"[  PASSED  ] 2 tests.": false,
		"[  PASSED  ] 1 test.\n[  SKIPPED ] 1 test, listed below:": false,
		"[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:": true,
		"": true,
	} {
		assert.Equal(t, Parse([]byte(run+totals)).Cases.Failed > 0, failed, totals)
	}
}
