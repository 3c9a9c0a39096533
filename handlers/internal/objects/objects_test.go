package objects

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
)

// compiler finds a program, which for Clang may have a version after its name.
func compiler(t testing.TB, name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	versions, _ := filepath.Glob("/usr/bin/" + name + "-[0-9]*")
	assert.Assert(t, len(versions) > 0, "%s is not installed", name)
	return versions[len(versions)-1]
}

// compile runs a command such as "g++ -g" on a source, and returns the object's path.
func compile(t testing.TB, command, source string) string {
	t.Helper()
	words := strings.Fields(command)
	object := filepath.Join(t.TempDir(), "out.o")
	out, err := exec.Command(compiler(t, words[0]), append(words[1:], "-c", source, "-o", object)...).CombinedOutput()
	assert.NilError(t, err, "%s", out)
	return object
}

func open(t testing.TB, path string) *File {
	t.Helper()
	f, err := Open(path)
	assert.NilError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func write(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const fixture = "testdata/uses.cpp"

func isOwn(path string) bool { return filepath.Base(path) != "library.h" }

// placeOf returns the fixture's first line that holds some text.
func placeOf(t *testing.T, text string) Place {
	content, err := os.ReadFile(fixture)
	assert.NilError(t, err)
	before, _, found := strings.Cut(string(content), text)
	assert.Assert(t, found, text)
	path, err := filepath.Abs(fixture)
	assert.NilError(t, err)
	return Place{Path: path, Line: strings.Count(before, "\n") + 1}
}

func TestCompilersAndTargets(t *testing.T) {
	commands := []string{
		"g++ -g", "g++ -gdwarf-4 -fno-pie -ffunction-sections", "g++ -g -gz -fPIC -fno-plt -fcf-protection",
		"g++ -g -gdwarf64 -fdebug-types-section", "g++ -g -fsanitize=address,undefined",
		"clang++ -g", "clang++ -gdwarf-4 -fno-pie -ffunction-sections",
		"clang++ -g -fPIC -fno-semantic-interposition",
		"clang++ -g --target=aarch64-linux-gnu", "clang++ -g --target=armv7a-linux-gnueabihf -fPIC",
		"clang++ -g --target=thumbv7a-linux-gnueabihf -fPIE", "clang++ -gdwarf-4 --target=thumbv6m-none-eabi",
		"clang++ -g --target=thumbv7m-none-eabi -ffunction-sections", "clang++ -g --target=armv5-none-eabi",
	}
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			f := open(t, compile(t, command, fixture))
			assert.Assert(t, f.HasLines(), f.err)
			checkUses(t, f)
			checkFunctions(t, f)
			checkOrigins(t, f)

			used, unused := placeOf(t, "return t.area();"), placeOf(t, "return t.area() + 2")
			assert.Check(t, f.HasCode(used.Path, used.Line))
			assert.Check(t, !f.HasCode(unused.Path, unused.Line))
			assert.Check(t, !f.Mentions("never") && !f.Mentions("operator<=>"))
		})
	}
}

func summarize(uses []Use, path string) (lines []string) {
	for _, use := range uses {
		if use.At.Path == path {
			lines = append(lines, fmt.Sprintf("%d %s>%s", use.At.Line, use.Caller.Name, use.Callee.Name))
		}
	}
	return slices.Compact(lines)
}

// checkUses holds the uses of each function to the fixture's comments.
func checkUses(t *testing.T, f *File) {
	content, err := os.ReadFile(fixture)
	assert.NilError(t, err)
	want := map[string][]string{"~Both": nil, "paint": nil}
	for i, line := range strings.Split(string(content), "\n") {
		if _, list, found := strings.Cut(line, "// uses: "); found {
			for use := range strings.SplitSeq(list, "; ") {
				_, callee, _ := strings.Cut(use, ">")
				want[callee] = append(want[callee], fmt.Sprint(i+1, " ", use))
			}
		}
	}
	want[AnyConversion] = want["operator bool"]
	for name, lines := range want {
		uses, err := f.Uses(name, isOwn)
		assert.NilError(t, err)
		assert.Check(t, is.DeepEqual(summarize(uses, placeOf(t, "").Path), lines), name)
		assert.Check(t, f.Mentions(name) || name == "forced" || name == "outer", name)
	}
}

func checkFunctions(t *testing.T, f *File) {
	box, none := []string{"geo", "C1D2"}, []string{}
	at := func(text string) Place { return placeOf(t, text) }
	for name, want := range map[string][]Function{
		"area": {
			{Symbol: "_ZN3geo4C1D24areaEv", Scopes: box, Parameters: none, Defined: at("int area() {")},
			{Symbol: "_ZNK3geo4C1D24areaEv", Scopes: box, Parameters: none, Const: true, Defined: at("int area()")},
		},
		"C1D2":  {{Symbol: "_ZN3geo4C1D2C1Ei", Scopes: box, Parameters: []string{"int"}, Defined: at("C1D2::C1D2")}},
		"~Both": {{Symbol: "_ZN4BothD1Ev", Scopes: []string{"Both"}, Parameters: none, Defined: at("Both::~")}},
		"unnamed": {{
			Symbol: "_ZN12_GLOBAL__N_17unnamedEi", Parameters: []string{"int"}, Local: true,
			Defined: at("int unnamed"),
		}},
		"pack":      {{Symbol: "_Z4packIJicEEiDpT_", Parameters: []string{"int", "char"}, Defined: at("int pack")}},
		"forced":    {{Symbol: "_Z6forcedi", Parameters: []string{"int"}, Defined: at("int forced")}},
		"elsewhere": {{Symbol: "_Z9elsewherePKcl", Parameters: []string{"char const*", "long"}}},
		"plain":     {{Symbol: "plain"}},
	} {
		got := f.Functions(name)
		slices.SortFunc(got, func(a, b Function) int { return strings.Compare(a.Symbol, b.Symbol) })
		for i := range got {
			got[i].Defined.Column = 0
		}
		for i := range want {
			want[i].Name = name
		}
		assert.Check(t, is.DeepEqual(got, want))
	}
	for name, scopes := range map[string][]string{"outer": {"geo"}, "operator()": {"run", "{lambda}"}} {
		got := f.Functions(name)
		assert.Assert(t, is.Len(got, 1))
		assert.Check(t, is.DeepEqual(got[0].Scopes, scopes))
	}
}

func checkOrigins(t *testing.T, f *File) {
	for name, origin := range map[string]string{"C1D2": "lib::make", "release": "lib::hold"} {
		uses, err := f.Uses(name, isOwn)
		assert.NilError(t, err)
		var origins []Place
		for _, use := range uses {
			assert.Check(t, isOwn(use.At.Path) == (use.Origins == nil))
			for _, place := range use.Origins {
				origins = append(origins, Place{Path: place.Path, Line: place.Line})
			}
		}
		assert.Check(t, is.DeepEqual(origins, []Place{placeOf(t, origin)}), name)
	}
}

// In "movl $n, -0x18(%rbp)" the offset is the byte of a call, and for some n the number leads to the next function.
func TestBytesThatOnlyLookLikeACall(t *testing.T) {
	var source strings.Builder
	for n := range 24 {
		fmt.Fprintf(&source, "void f%d(void) { int a = 0, b = 0, c = 0, d = 0, e = 0, f = %d; }\n", n, n)
	}
	source.WriteString("static void last(void) {}\nvoid first(void) { last(); }\n")
	path := write(t, "a.c", source.String())
	for _, command := range []string{"gcc -g", "clang -g"} {
		f := open(t, compile(t, command, path))
		uses, err := f.Uses("last", nil)
		assert.NilError(t, err)
		for n := range 24 {
			imagined, err := f.Uses(fmt.Sprint("f", n), nil)
			assert.NilError(t, err)
			uses = append(uses, imagined...)
		}
		assert.DeepEqual(t, summarize(uses, path), []string{"26 first>last"})
	}
}

func TestMoreSectionsThanASymbolCanNumber(t *testing.T) {
	path := write(t, "a.c", `asm(".macro s\n.section .s\\@,\"a\"\n.endm\n.rept 66000\ns\n.endr\n.text");
		static void callee(void) {}
		void caller(void) { callee(); }`)
	uses, err := open(t, compile(t, "gcc -g -ffunction-sections", path)).Uses("callee", nil)
	assert.NilError(t, err)
	assert.DeepEqual(t, summarize(uses, path), []string{"3 caller>callee"})
}

func TestObjectsThatCannotBeTrusted(t *testing.T) {
	for command, message := range map[string]string{
		"g++ -g -flto":     "link-time optimization",
		"clang++ -g -flto": "link-time optimization",
		"clang++ -g --target=x86_64-windows-msvc": "not an ELF",
		"clang++ -g --target=arm64-apple-macos":   "not an ELF",
		"clang++ -g --target=riscv64-linux-gnu":   "EM_RISCV",
		"clang++ -g --target=aarch64_be-linux":    "big-endian",
	} {
		_, err := Open(compile(t, command, write(t, "a.cpp", "int f() { return 1; }")))
		assert.Check(t, is.ErrorContains(err, message), command)
	}

	here := filepath.Dir(filepath.Dir(placeOf(t, "").Path))
	for command, message := range map[string]string{
		"g++": "no line tables",
		"g++ -g -ffile-prefix-map=" + here + "=.":      "relative path",
		"g++ -g -ffile-prefix-map=" + here + "=/moved": "",
		"g++ -g -O0 -O2":                      "",
		"g++ -g -O1 -gno-record-gcc-switches": "",
		"g++ -g -gsplit-dwarf":                "",
		"clang++ -g -gsplit-dwarf":            "",
		"g++ -g1":                             "",
		"clang++ -gline-tables-only":          "",
		"clang++ -g -O2":                      "",
		"clang++ -gdwarf-4 -O1":               "",
	} {
		f := open(t, compile(t, command, fixture))
		assert.Check(t, !f.HasLines(), command)
		assert.Check(t, is.Len(f.Functions("elsewhere"), 1), command)
		uses, err := f.Uses("elsewhere", nil)
		if message == "" {
			assert.Check(t, err == nil && len(uses) == 1, "%s: %v, %v", command, uses, err)
		} else {
			assert.Check(t, is.ErrorContains(err, message), command)
		}
	}
}
