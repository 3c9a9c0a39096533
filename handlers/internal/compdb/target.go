package compdb

import (
	"cmp"
	"runtime"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// hostTriple is close enough to that of this machine to tell its processor and system.
func hostTriple() string {
	processors := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "386": "i686"}
	return cmp.Or(processors[runtime.GOARCH], runtime.GOARCH) + "-" + runtime.GOOS
}

// isCross reports whether the compiler's name is that of another processor or system.
func (c *compiler) isCross() bool {
	processor, system, _ := strings.Cut(hostTriple(), "-")
	return c.target != "" && !(strings.HasPrefix(c.target, processor+"-") && strings.Contains(c.target, system))
}

// triple names the machine that the code is compiled for.
func (f *flagSet) triple() string {
	if given := cmp.Or(f.last("--target"), f.compiler.target); given != "" || !f.msvc {
		return cmp.Or(given, hostTriple())
	}
	return "x86_64-pc-windows-msvc"
}

var clangProcessor = lazy.Regexp(`^(?:x86_64|i[3-6]86|arm|thumb|aarch64|riscv(?:32|64)|mips|powerpc|ppc|` +
	`s390x|sparc|avr|msp430|loongarch|m68k|wasm|hexagon|csky|bpf)`)

// targetArguments make Clang compile for the machine that a cross compiler does.
// known is false if Clang has no such target, and a similar one stands in.
func (f *flagSet) targetArguments() (arguments []string, known bool) {
	c := f.compiler
	if !c.isCross() || f.has("--target") {
		return nil, true
	}
	triple := strings.Replace(c.target, "riscv-", "riscv32-", 1)
	if !clangProcessor.Get().MatchString(triple) {
		return []string{"--target=i386-none-elf"}, false
	}
	arguments = []string{"--target=" + triple}
	if c.family != gccFamily {
		return arguments, true
	}
	bareARM := strings.HasPrefix(triple, "arm") && strings.Contains(triple, "-none-eabi")
	if bareARM {
		arguments = append(arguments, "-fshort-enums")
	}
	// There GCC's int32_t is long and Clang's is int, which matters to overloads and formats.
	if bareARM || strings.HasPrefix(triple, "riscv32") && strings.HasSuffix(triple, "-elf") {
		for _, name := range []string{"INT32", "INT_LEAST32"} {
			arguments = append(arguments,
				"-U__"+name+"_TYPE__", "-D__"+name+"_TYPE__=long int",
				"-U__U"+name+"_TYPE__", "-D__U"+name+"_TYPE__=long unsigned int")
		}
	}
	return arguments, true
}
