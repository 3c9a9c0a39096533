package coverage

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/api"
)

// marked makes a file of a text whose lines start with what the compiler said of them:
// + ran, - did not run, ! no code although it would have some, and a space for no code.
func marked(content string) (f *File, uncompiled []int) {
	f = newFile("a.cpp")
	var plain strings.Builder
	for i, line := range strings.Split(strings.TrimPrefix(content, "\n"), "\n") {
		switch line[0] {
		case '+':
			f.Lines[i+1] = 1
		case '-':
			f.Lines[i+1] = 0
		case '!':
			uncompiled = append(uncompiled, i+1)
		}
		plain.WriteString(line[1:] + "\n")
	}
	f.text = newText(plain.String())
	f.uncompiled = f.text.uncompiled(f.Lines)
	return f, uncompiled
}

func TestCodeThatWasNotCompiledIsFound(t *testing.T) {
	for name, content := range map[string]string{
		"members and templates": `
 namespace n {
 struct Box {
   int size{3};
   Box() : a{1}, b{2} {
!    open();
   }
+  int used() { return 1; }
!  int unused() const { return 2; }
   Box(int) = default;
 };
 template <class T> requires requires(T t) { t.size(); }
 T never(T x) {
   // why
!  return x;
 }
 template <class T> concept Sized = requires(T t) { t.size(); };
 consteval int early() { return 1; }
 const Pair table[] = {{f(1), 2}, {3, 4}};
 }`,
		"branches": `
+int f(int x) {
 #ifdef _WIN32
!  x = wide(x);
 #else
+  x = narrow(x);
 #endif
 #if A
   int unused;
   (void)x;
   TRACE(x);
 #endif
   if constexpr (small) {
+    return 1;
   } else {
!    return 2;
   }
+  auto generic = [](auto y) {
!    return y;
   };
 }`,
		"a function that an attribute or a macro precedes": `
 API(int)
+used(int x)
 {
+  return x;
 }
 DECLARE(thing)
 static inline int unused(void)
 {
!  return 1;
 }`,
		"a function after one that a macro defines": `
+DEFINE_GETTER(size)
 inline int unused() {
!  return 1;
 }`,
	} {
		t.Run(name, func(t *testing.T) {
			f, want := marked(content)
			assert.DeepEqual(t, f.uncompiled, want)
		})
	}
}

func spans(ranges []api.UncoveredRange) string {
	var words []string
	for _, r := range ranges {
		words = append(words, fmt.Sprintf("%d-%d", r.LineStart, r.LineEnd))
	}
	return strings.Join(words, " ")
}

func TestChangedLinesAreThoseOfStatementsThatDidNotRun(t *testing.T) {
	f, _ := marked(`
+int f(int x) {
+  if (x < 0) {
     // why
-    report(x,
            "negative");
 
-    return 0;
-  }
+  log(x,
       "fine");
+  return x;
-}`)
	assert.Equal(t, spans(f.Uncovered()), "4-8 12-12")
	for changed, want := range map[Span]string{
		{1, 12}: "4-7", {5, 5}: "5-5", {3, 3}: "", {8, 8}: "", {10, 12}: "", {7, 99}: "7-7",
	} {
		assert.Equal(t, spans(f.uncoveredIn([]Span{changed})), want, "%v", changed)
	}
	assert.Equal(t, spans(f.uncoveredIn(nil)), "")
}

func TestAnLcovFileHoldsAllCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, count := rapid.IntRange(1, 50), rapid.Uint64Range(0, 1<<40)
		f := newFile(rapid.StringMatching(`/[a-zé :,]{1,9}`).Draw(t, "path"))
		f.Lines = rapid.MapOfN(line, count, 1, 20).Draw(t, "lines")
		for start, calls := range rapid.MapOf(line, count).Draw(t, "functions") {
			f.addFunction(start, fmt.Sprint("f", start), calls)
		}
		read := parseLcov(string(formatLcov([]*File{f}, func(path string) string { return path })))
		assert.Equal(t, len(read), 1)
		assert.DeepEqual(t, read[0].Lines, f.Lines)
		assert.Equal(t, read[0].Totals(), f.Totals())
		// The ranges hold every line that did not run, and none that did.
		for n, count := range f.Lines {
			inRange := false
			for _, r := range f.Uncovered() {
				inRange = inRange || r.LineStart <= n && n <= r.LineEnd
			}
			assert.Equal(t, inRange, count == 0)
		}
	})
}

func TestANegativeCountIsNoRun(t *testing.T) {
	assert.DeepEqual(t, parseLcov("SF:a\nDA:1,18446744073709551615\n")[0].Lines, map[int]uint64{1: 0})
}

func TestToolsAreNamedAfterTheirCompiler(t *testing.T) {
	for compiler, want := range map[string]string{
		"g++": "gcov", "cc": "gcov", "x86_64-linux-gnu-gcc-12": "x86_64-linux-gnu-gcov-12", "gcc.exe": "gcov.exe",
		"arm-none-eabi-g++": "arm-none-eabi-gcov", "x86_64-w64-mingw32-g++-posix": "x86_64-w64-mingw32-gcov",
	} {
		assert.Equal(t, toolName(compiler, "gcov"), want)
	}
	assert.Equal(t, toolName("clang++-19", "llvm-cov"), "llvm-cov-19")
}

func FuzzReaders(f *testing.F) {
	f.Add("SF:a\nFN:1,f\nFNDA:0,f\nDA:1,0\nDA:9,1\n")
	f.Add(`{"files":[{"file":"a","lines":[{"line_number":1,"count":0}],"functions":[{"name":"f","start_line":1}]}]}`)
	f.Add("\x00\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00\x06\x00\x00\x00\x02\x04\x00\x01/\x01a")
	f.Add("int f() {\n#if A\n g(); } else {\n#endif\n if constexpr (a) {\n\n}")
	f.Add("f() {\n#else\n)\n{ }")
	f.Fuzz(func(t *testing.T, data string) {
		files := append(parseLcov(data), newFile("a"))
		_ = parseGcov(strings.NewReader(data), func(_, _ string, f *File) { files = append(files, f) })
		mappedFiles([]byte(data), binary.LittleEndian)
		for _, file := range files {
			file.text = newText(data)
			file.uncompiled = file.text.uncompiled(file.Lines)
			totals := file.Totals()
			assert.Check(t, totals.Covered <= totals.Lines && totals.FunctionsCovered <= totals.Functions)
			for _, r := range append(file.Uncovered(), file.uncoveredIn([]Span{{1, 99}})...) {
				assert.Check(t, 1 <= r.LineStart && r.LineStart <= r.LineEnd)
			}
		}
	})
}
