package compdb

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Only flags that are known to bear on parsing are passed on. That keeps out those
// that Clang rejects, that write files, and that load code.
var (
	commonFlag = lazy.Regexp(`^-(?:O[0-3sgz]?|Ofast|w|ansi|pthread|undef|trigraphs|nostdinc(?:\+\+)?|pedantic|` +
		`f(?:no-)?(?:exceptions|rtti|builtin(?:-\w+)?|(?:un)?signed-char|short-(?:enums|wchar)|char8_t|pic|PIC|pie|PIE|` +
		`ms-extensions|gnu-keywords|gnu89-inline|asm|operator-names|access-control|sized-deallocation|aligned-new|` +
		`fast-math|finite-math-only|math-errno|openmp(?:-simd)?|dollars-in-identifiers|threadsafe-statics|inline|common|` +
		`strict-aliasing|wrapv|stack-protector(?:-all|-strong)?)|ffreestanding|fpack-struct(?:=\d+)?|` +
		`f(?:template-depth|constexpr-depth)[=-]\d+|fvisibility=\w+|` +
		`fsanitize=(?:,?(?:address|thread|undefined|leak))+|` +
		`m(?:32|64|x32|thumb|arm|big-endian|little-endian|soft-float|hard-float|cmse|ms-bitfields)|` +
		`m(?:arch|cpu|fpu|float-abi|abi|mcu)=.+|` +
		`m(?:no-)?(?:mmx|sse[\d.]*|sse4a|ssse3|avx2?|avx512(?:f|cd|vl|bw|dq|ifma|vbmi2?|vnni|bitalg|vpopcntdq|bf16|fp16)|` +
		`avxvnni|fma4?|f16c|bmi2?|aes|vaes|sha|gfni|pclmul|vpclmulqdq|popcnt|lzcnt|adx|rdrnd|rdseed|rtm|cx16|crc32|movbe|` +
		`xop|xsave\w*|fsgsbase|prfchw|altivec|vsx|unaligned-access))$`)
	// Clang accepts its own flags, so for a build with Clang it is enough to name the unwanted ones.
	clangFlag = lazy.Regexp(`^-(?:[fm].+|std(?:lib)?=.+|no(?:stdlib|builtin)inc|nogpu\w+|ObjC.*|` +
		`-(?:gcc-toolchain|gcc-install-dir|cuda-[\w-]+|offload-arch|(?:no-)?system-header-prefix)(?:=.*)?)$`)
	unwantedClangFlag = lazy.Regexp(`plugin|profile|coverage|-trace|-record|-report|-remarks|crash|cache-path|pch|lto|` +
		`^-f(?:no-)?(?:color|diagnostics|syntax-only|error-limit|use-ld|embed|driver-only|module-header|integrated)|` +
		`list=|^-module-|^-mllvm`)
	msvcFlag = lazy.Regexp(`^/(?:std:.+|EH\w+-?|GR-?|M[DT]d?|W[0-4]|w|wd\d+|Zc:.+|Zp\d*|J|permissive-?|O[12dx]|` +
		`utf-8|arch:.+|X|openmp|fp:\w+|G[dzrv]|winsysroot.+|vctoolsdir.+|winsdk.+)$`)
)

// gccSpellings are flags of GCC that Clang has under another name.
var gccSpellings = map[string]string{
	"-fconstexpr-ops-limit=": "-fconstexpr-steps=",
	"-fpermissive":           "-Wno-everything",
	"-fplan9-extensions":     "-fms-extensions",
}

// arguments returns the start of a command for Clang's tools: all but forced
// includes, the language and the input. Without strict, no warning is an error.
func (p *Project) arguments(f *flagSet, strict bool) (arguments []string, doubt string) {
	known, key := p.includes().arguments, argumentsKey{f, strict}
	t, ok := known[key]
	if !ok {
		t.arguments, t.doubt = p.translateAll(f, strict)
		known[key] = t
	}
	return slices.Clone(t.arguments), t.doubt
}

type argumentsKey struct {
	flags  *flagSet
	strict bool
}

type translation struct {
	arguments []string
	doubt     string
}

func (p *Project) translateAll(f *flagSet, strict bool) (arguments []string, doubt string) {
	c := f.compiler
	arguments = []string{c.path}
	if f.msvc {
		arguments = append(arguments, "--driver-mode=cl")
	} else if c.family == unknownFamily {
		arguments[0] = "clang" // Clang's tools read meaning into the name
	}
	target, knownTarget := f.targetArguments()
	if !knownTarget {
		doubt = fmt.Sprintf("Clang cannot compile for %s, so a similar target stands in; build to be sure", c.target)
	}
	if f.language == langCUDA && c.family != clangFamily {
		doubt = "Clang reads CUDA differently from the build's compiler; build to be sure"
	}
	arguments = append(arguments, target...)
	for _, o := range f.options {
		if !knownTarget && strings.HasPrefix(o.name, "-m") {
			continue
		}
		if o.name == "@" && o.value != ".modmap" {
			doubt = "a response file that holds some of its flags is missing; build first"
		}
		arguments = append(arguments, f.translate(*o)...)
	}
	standard, standardDoubt := p.standardArguments(f)
	arguments, doubt = append(arguments, standard...), cmp.Or(doubt, standardDoubt)
	if f.has("-fcoroutines") && c.family == gccFamily {
		arguments = append(arguments, "-Xclang", "-fcoroutines")
	}
	warnings := append(f.warningArguments(strict), p.newErrorArguments(f)...)
	return slices.Concat(arguments, p.folderArguments(f), warnings, []string{"-ferror-limit=0"}), doubt
}

// translate returns Clang's words for one flag of the build, if it needs any.
func (f *flagSet) translate(o option) []string {
	switch o.name {
	case "-D", "-U":
		return []string{o.name + o.value}
	case "-I", "-F":
		return []string{o.name + f.folder(o.value)}
	case "-isystem", "-iquote", "-idirafter", "-iframework":
		if f.msvc {
			return []string{"/imsvc" + f.folder(o.value)}
		}
		return []string{o.name, f.folder(o.value)}
	case "-isysroot", "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot":
		return []string{o.name, o.value}
	case "-arch":
		if f.compiler.family == clangFamily && o.value == f.values("-arch")[0] {
			return []string{o.name, o.value}
		}
		return nil
	case "--sysroot", "--target":
		return []string{o.name + "=" + o.value}
	case "-std":
		return nil // standardArguments has it
	}
	byClang := f.compiler.family == clangFamily
	switch {
	case f.msvc && msvcFlag.Get().MatchString(o.name), commonFlag.Get().MatchString(o.name) && (byClang || !f.msvc):
		return []string{o.name}
	case byClang && o.value == "" && clangFlag.Get().MatchString(o.name):
		if strings.HasPrefix(o.name, "-fmodule-file=") || !unwantedClangFlag.Get().MatchString(o.name) {
			return []string{o.name}
		}
	}
	for gcc, clang := range gccSpellings {
		if value, ok := strings.CutPrefix(o.name, gcc); ok && !byClang {
			return []string{clang + value}
		}
	}
	return nil
}

// folder makes the value of a flag such as -I absolute.
func (f *flagSet) folder(value string) string {
	if rest, ok := strings.CutPrefix(value, "="); ok {
		return filepath.Join(hostfs.Abs(f.directory, cmp.Or(f.last("--sysroot"), f.last("-isysroot"), "/")), rest)
	}
	if f.msvc && strings.Contains(value, ":") {
		return value
	}
	return joinPath(f.directory, value)
}

// folderArguments make Clang search where the build's compiler does unasked.
// Clang's own headers take the place of that compiler's, which it cannot read.
func (p *Project) folderArguments(f *flagSet) (arguments []string) {
	c := f.compiler
	if f.msvc || f.has("-nostdinc") {
		return nil
	}
	// A target's own choice of library or word size is not in what CMake recorded.
	ownChoice := f.has("-nostdinc++", "-m32", "-mx32") && !c.isCross()
	if c.family != clangFamily && len(c.cxxFolders) > 0 && !ownChoice && !f.has("-nostdinc++") {
		arguments = append(arguments, "-nostdinc++")
		for _, folder := range c.cxxFolders {
			arguments = append(arguments, "-isystem", folder)
		}
	}
	if c.family != clangFamily && c.isCross() && len(c.systemFolders) > 0 {
		arguments = append(arguments, "-nostdlibinc")
	}
	for _, folder := range c.systemFolders {
		arguments = append(arguments, "-idirafter", folder)
	}
	if folder := p.gccHeaders(c); folder != "" {
		arguments = append(arguments, "-idirafter", folder)
	}
	return arguments
}

// gccOnly are headers that come with GCC, and that Clang can read.
var gccOnly = []string{"omp.h", "openacc.h", "quadmath.h", "gcov.h", "backtrace.h"}

// gccHeaders returns a folder of headers that lead Clang to those that only GCC has, or "".
func (p *Project) gccHeaders(c *compiler) (folder string) {
	if c.family != gccFamily || len(c.ownFolders) == 0 {
		return ""
	}
	for _, name := range gccOnly {
		if header := filepath.Join(c.ownFolders[0], name); p.disk.find(c.ownFolders[0], name) != "" {
			// GCC's malloc attribute takes arguments.
			text := "#define __malloc__(...) __malloc__\n" + includeLine(header) + "#undef __malloc__\n"
			if path, err := p.writeScratch(digest(c.ownFolders[0]), name, text); err == nil {
				folder = filepath.Dir(path)
			}
		}
	}
	return folder
}

func includeLine(path string) string { return `#include "` + filepath.ToSlash(path) + "\"\n" }
