package headercost

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
)

func same(path string) string { return path }

func TestRank(t *testing.T) {
	unit := func(source string, through string) Unit {
		return Unit{
			{source, -1, 50}, {through, 0, 1}, {"heavy.h", 1, 10}, {"/regex", 2, 80}, {"/bits", 3, 10}, {"own.h", 0, 5},
		}
	}
	units := []Unit{unit("a.cpp", "rare.h"), unit("b.cpp", "common.h"), unit("c.cpp", "common.h")}
	var got []string
	for _, h := range Rank(units, func(path string) bool { return path[0] != '/' }) {
		got = append(got, fmt.Sprint(h.Path, " ", int(h.Time), " ", h.Units, h.Chain))
	}
	assert.DeepEqual(t, got, []string{
		"heavy.h 300 3 [b.cpp common.h]", "/regex 270 3 [b.cpp common.h heavy.h]", "own.h 15 3 [a.cpp]",
	})
}

func TestAHeaderThatIncludesItselfCountsOnce(t *testing.T) {
	ranked := Rank([]Unit{{{"a.c", -1, 0}, {"x.h", 0, 4}, {"x.h", 1, 6}}}, func(string) bool { return true })
	assert.Equal(t, len(ranked), 1)
	assert.Equal(t, ranked[0].Time, time.Duration(10))
}

func TestIncludeLine(t *testing.T) {
	const text = "\uFEFF#include \"first.h\"\r\n/* #include <b/x.h> */\r\n#include <a/x.h>\r\n # include \"../b/x.h\"\r\n" +
		"#include \"x.h\"\r\n#include NAME\r\n#include"
	for header, want := range map[string]int{
		"/p/first.h": 1, "/p/a/x.h": 3, "/p/b/x.h": 4, "/p/c/x.h": 5, "/p/NAME": 0,
	} {
		assert.Equal(t, IncludeLine(text, header), want, header)
	}
}

func TestWithoutArguments(t *testing.T) {
	for name, want := range map[string]string{
		"std::vector<std::pair<int, int>>::push_back<int>": "std::vector<>::push_back<>",
		"std::operator<<<std::char_traits<char>>":          "std::operator<<<>",
		"Box<int>::operator->":                             "Box<>::operator->",
		"If<(1 > 2), auto (*)() -> int>::type":             "If<>::type",
	} {
		assert.Equal(t, withoutArguments(name), want)
	}
}

const clangTrace = `{"traceEvents":[
{"ph":"b","name":"Source","ts":10,"args":{"detail":"costly.h"}}, {"ph":"e","name":"Source","ts":20},
{"ph":"X","name":"EvaluateAsRValue","ts":500,"dur":500,"args":{"detail":"<costly.h:3:15, col:25>"}},
{"ph":"X","name":"Source","ts":30,"dur":1000,"args":{"detail":"inner.h"}},
{"ph":"X","name":"Source","ts":25,"dur":1100,"args":{"detail":"next.h"}},
{"ph":"X","name":"InstantiateClass","ts":2010,"dur":50,"args":{"detail":"Inner<int>"}},
{"ph":"X","name":"InstantiateFunction","ts":2000,"dur":100,"args":{"detail":"outer<int>"}},
{"ph":"X","name":"Frontend","ts":0,"dur":3000}]}`

func TestClangChargesALastAssertionToItsOwnFile(t *testing.T) {
	unit, instantiations, err := ReadClangTrace([]byte(clangTrace), "a.cpp", same)
	assert.NilError(t, err)
	const us = time.Microsecond
	assert.DeepEqual(t, unit, Unit{
		{"a.cpp", -1, 0}, {"costly.h", 0, 980 * us}, {"next.h", 0, 100 * us}, {"inner.h", 2, 30 * us},
	})
	assert.DeepEqual(t, instantiations, []Instantiation{{"outer<>", 100 * us}})
}

func TestMarksStandOnlyBetweenDeclarations(t *testing.T) {
	// Each | is a change of file where a mark has to be, and each ^ one where none may be.
	for _, text := range []string{
		`int a; | namespace n::m { | void f() { ^ int b; ^ } | extern "C" { | int c; | } | } | int d;`,
		`enum E { ^ A, ^ B } ^ e; | using namespace std; | int t[] = { ^ 1 ^ } ^ ; | int g( ^ int ^ );`,
		`template <class T> T f(T) { } | struct S { ^ } ^ s; | void g() try { } ^ catch (...) { } | auto s = "{"; | int z;`,
	} {
		source := strings.NewReplacer("|", "\n# 1 \"x.h\" 1\n/*yes*/", "^", "\n# 1 \"x.h\" 1\n/*no*/").Replace(text)
		marked := readPreprocessed(source, "a.cpp", same).marked.String()
		assert.Equal(t, strings.Count(marked, "/*yes*/ \n#pragma"), strings.Count(text, "|"), marked)
		assert.Equal(t, strings.Count(marked, "/*no*/ \n#pragma"), 0, marked)
	}
}

func TestSplitCommand(t *testing.T) {
	options, language := splitCommand(compdb.Entry{
		Directory: t.TempDir(), File: "a.c", Arguments: strings.Fields("cc -O2 -MD -MF a.d -MT a.o -DX -o a.o -c a.c"),
	})
	assert.DeepEqual(t, options, []string{"-O2", "-DX"})
	assert.Equal(t, language, "c")
}

// checkPreprocessed holds that every file follows its includer, and that no time is lost or made up.
func checkPreprocessed(t *testing.T, text string) {
	p := readPreprocessed(text, "a.cpp", same)
	marks := make([]time.Duration, len(p.stretches)+1)
	for i := range marks {
		marks[i] = time.Duration(i) * time.Second
	}
	for i, self := range p.selfTimes(marks) {
		assert.Assert(t, p.unit[i].Parent < i)
		p.unit[i].Self = self
	}
	assert.Assert(t, (marks[len(marks)-1]-p.unit.totals()[0]).Abs() < time.Millisecond, text)
	Rank([]Unit{p.unit}, func(string) bool { return true })
}

func TestRandomPreprocessedText(t *testing.T) {
	parts := []string{
		"\n# 1 \"a.h\" 1\n", "\n# 2 \"b.h\" 2 3\n", "\n# 3 \"", "\n#pragma x\n",
		"{", "}", ";", "(", ")", "namespace ", "\"", "x ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		for range random.IntN(40) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkPreprocessed(t, text.String())
	}
}

func FuzzCompilerOutput(f *testing.F) {
	f.Add(clangTrace)
	f.Add("# 1 \"a.h\" 1\nint a;\n# 2 \"a.cpp\" 2\n#include <a.h>\n")
	f.Fuzz(func(t *testing.T, text string) {
		checkPreprocessed(t, text)
		IncludeLine(text, "/a.h")
		if unit, _, err := ReadClangTrace([]byte(text), "a.cpp", same); err == nil {
			Rank([]Unit{unit}, func(string) bool { return true })
		}
	})
}
