package compdb

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestOnlyFlagsThatBearOnParsingAreKept(t *testing.T) {
	for _, c := range []struct{ command, kept, dropped string }{
		{
			"distcc g++ -std=c++17 -D A=1 -Wp,-DB,-MD,deps.d -fno-rtti -mavx2 -fno-gnu-unique -fplugin=p.so -MF x.d --param a=1 -specs=s -o a.o",
			"-std=c++17 -DA=1 -DB -fno-rtti -mavx2", "distcc deps.d -fno-gnu-unique plugin x.d a=1 specs a.o",
		},
		{
			"clang++ -fblocks -stdlib=libc++ -target arm-none-eabi -Xclang -load -Xclang p.so -fpass-plugin=q.so --config c.cfg -ftime-trace " +
				"-save-temps -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h -Xarch_host -fplugin=r.so",
			"-fblocks -stdlib=libc++ --target=arm-none-eabi p.h", "-load .so c.cfg trace temps pch",
		},
		{
			"cl.exe /nologo /TP -DA /D B /EHsc -std:c++20 /W4 /Yup.h /Fpp.pch /FIp.h /Foa.obj /Fda.pdb /FS -external:Isdk /clang:-fplugin=p.so",
			"--driver-mode=cl -DA -DB /EHsc /std:c++20 /W4 p.h", "/Yu pch .obj .pdb plugin",
		},
	} {
		arguments := open(t, c.command+" -c a.cpp").command("a.cpp").Arguments
		for word := range strings.FieldsSeq(c.kept) {
			assert.Check(t, slices.Contains(arguments, word), "%s is not in %s", word, arguments)
		}
		for word := range strings.FieldsSeq(c.dropped) {
			assert.Check(t, !strings.Contains(strings.Join(arguments, " "), word), "%s is in %s", word, arguments)
		}
	}
}

// Whether a file has an error is for the build's compiler to say.
func TestClangAgreesWithGCCOnWhatIsAnError(t *testing.T) {
	for _, c := range []struct{ flags, code string }{
		{"-Wall -Werror", "class A { int unused; }; const int k = 1; static inline void f() {}"},
		{"-Wall -Werror", "void f() { int unused; }"},
		{"-Wall -Werror -Wno-unused-variable", "void f() { int unused; }"},
		{"-Wall -Werror -Wno-error=unused-variable", "void f() { int unused; }"},
		{"-Werror", "void f() { int unused; }"},
		{"-Werror=return-type", "int f() {}"},
		{"-Wall -Wextra -Werror", "bool f(int a, unsigned b) { return a < b; }"},
		{"-Wall -Werror -Wlogical-op -fno-gnu-unique -fconcepts-diagnostics-depth=2 -mindirect-branch=keep", "int a;"},
		{"", "char f(int a) { char c[] = {a}; return *c; }"},
		{"-fopenmp", "#include <omp.h>\nint a = omp_get_max_threads();"},
		{"-include p.h", "int a = fromPrefix;"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			t.Parallel()
			f := open(t, "g++ "+c.flags+" -c a.cpp\n-- a.cpp --\n"+c.code+"\n-- p.h --\nint fromPrefix;\n-- p.h.gch --\nstale\n")
			_, want := f.run(toolchain.GXX, append(strings.Fields(c.flags), "-c", "a.cpp")...)
			output, got := f.check(toolchain.Clangd, "a.cpp")
			assert.Equal(t, got, want, output)
		})
	}
}

func TestOtherCompilersCommandsAreAccepted(t *testing.T) {
	for _, c := range []struct{ command, condition string }{
		// No CMake has recorded this compiler's folders.
		{"arm-none-eabi-g++ -mcpu=cortex-m4 -mthumb --specs=nano.specs -c", "defined __thumb__ && __has_include(<cstring>) && __has_include(<newlib.h>)"},
		{"clang-cl /nologo /TP /DA=2 /std:c++20 /EHsc /W4 /WX /Foa.obj -c --", "defined _MSC_VER && A == 2 && _MSVC_LANG > 201703"},
	} {
		f := open(t, c.command+" a.cpp\n-- a.cpp --\nusing Size = int;\n#include \"t.h\"\n-- t.h --\n#pragma once\nSize t;\n#if !("+c.condition+")\n#error\n#endif\n")
		for _, tool := range []toolchain.ID{toolchain.ClangTidy, toolchain.Clangd} {
			output, ok := f.check(tool, "t.h")
			assert.Check(t, ok, "%s: %s", c.command, output)
		}
	}
}

func TestSplittingUndoesQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := append([]string{"cc"}, rapid.SliceOf(rapid.StringMatching(`[a "'\\$]{0,5}`)).Draw(t, "words")...)
		assert.DeepEqual(t, splitCommand(shellquote.Join(words...)), words)

		var line string
		for _, word := range words {
			line += ` "`
			for i := range word {
				// Backslashes are doubled before a quote, the closing one included.
				rest := strings.TrimLeft(word[i:], `\`)
				if word[i] == '"' || word[i] == '\\' && (rest == "" || rest[0] == '"') {
					line += `\`
				}
				line += word[i : i+1]
			}
			line += `"`
		}
		assert.DeepEqual(t, splitWindows(line), words)
	})
}

func TestBuiltNeedsAnObjectThatIsNewerThanEveryInput(t *testing.T) {
	f := open(t, "g++ -o a.o -c a.cpp\n-- a.cpp --\n#include \"a.h\"\n-- a.h --\n")
	built := func(newest string, hours time.Duration) bool {
		f.write(newest, "")
		date := time.Now().Add(hours * time.Hour)
		assert.NilError(t, os.Chtimes(f.abs(newest), date, date))
		f.Update(nil)
		return f.Built(f.Units()[0])
	}
	assert.Assert(t, !built("other.o", 1) && built("a.o", 2) && !built("a.h", 3))
}
