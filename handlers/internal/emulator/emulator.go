// Package emulator recognises commands that run a program for another machine, such as
// `qemu-aarch64 -L /usr/aarch64-linux-gnu build/t`. It only reads files.
package emulator

import (
	"debug/elf"
	"debug/pe"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Guest is a program that a command hands to an emulator.
type Guest struct {
	// Program is absolute.
	Program string
	// Emulator is the name of what runs it, without a folder.
	Emulator string
	// QEMU means that the emulator is qemu-user, or a script that starts it. No other can be debugged through.
	QEMU bool
}

// NotDebuggable is the error for an emulator that is not qemu-user.
func (g Guest) NotDebuggable() *fault.Error {
	return fault.New(errcode.Unsupported, "%s runs under %s, and only qemu-user can be debugged through",
		filepath.Base(g.Program), g.Emulator).
		WithHint("if the emulator has a GDB stub, the operator can name it with --debug-server for debugger__launch")
}

var (
	qemuProgram = lazy.Regexp(`^qemu-[a-z0-9_]+(?:-static)?$`)
	qemuInText  = lazy.Regexp(`\bqemu-(?:[a-z0-9_]+(?:-static)?["']?\s|\$)`)
	stubInText  = lazy.Regexp(`\s--?g\s|QEMU_GDB`)
)

// IsQEMU reports whether a program has the name of one of qemu-user's.
func IsQEMU(program string) bool { return qemuProgram.Get().MatchString(filepath.Base(program)) }

// Find returns the guest of a command. Unless the guest has QEMU set, the command is only known to name a program for
// another machine, which one of the project's own programs might take as data.
func Find(c proc.Command) (g Guest, found bool) {
	g.Emulator = filepath.Base(c.Path)
	if IsQEMU(c.Path) {
		if _, rest := SplitOptions(c.Args); len(rest) > 0 {
			g.Program, g.QEMU = filepath.Clean(hostfs.Abs(c.Dir, rest[0])), true
			return g, true
		}
	}
	for i, arg := range c.Args {
		if g.Program = filepath.Clean(hostfs.Abs(c.Dir, arg)); ForeignMachine(g.Program) == "" {
			continue
		}
		g.QEMU = slices.ContainsFunc(append([]string{c.Path}, c.Args[:i]...), func(word string) bool {
			return IsQEMU(word) && !slices.Contains(c.Args[:i], "-g") || startsQEMU(hostfs.Abs(c.Dir, word))
		})
		return g, true
	}
	return Guest{}, false
}

// ProgramOf returns the file whose code a command runs: qemu-user's guest, or else the first word.
func ProgramOf(command []string, dir string) string {
	if IsQEMU(command[0]) {
		if g, found := Find(proc.Command{Path: command[0], Args: command[1:], Dir: dir}); found {
			return g.Program
		}
	}
	return command[0]
}

// Runs reports whether an emulator's command, without a guest, starts qemu-user.
func Runs(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return IsQEMU(word) || startsQEMU(word) })
}

// startsQEMU reports whether a file is a script that starts qemu-user, and leaves its stub alone.
func startsQEMU(file string) bool {
	if !hostfs.IsFile(file) {
		return false
	}
	text, _ := hostfs.Read(file, 64<<10)
	return !slices.Contains(text, 0) && qemuInText.Get().Match(text) && !stubInText.Get().Match(text)
}

// An Option is one of qemu-user's. Name has no dash, and Words are the option as it was given, with any value last.
type Option struct {
	Name  string
	Words []string
}

// SplitOptions parts qemu-user's arguments into its own options, and the guest with its arguments.
func SplitOptions(args []string) (options []Option, guest []string) {
	withValue := strings.Fields("g L s cpu E U 0 r B R d dfilter D p t seed trace plugin tb-size")
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, n := strings.TrimLeft(args[0], "-"), 1
		if name == "" {
			return options, args[1:]
		}
		if slices.Contains(withValue, name) {
			n = min(2, len(args))
		}
		options, args = append(options, Option{name, args[:n]}), args[n:]
	}
	return options, args
}

// ForeignMachine names the machine of a compiled program that cannot run on this one, such as "aarch64".
// For any other file it returns "".
func ForeignMachine(file string) string {
	if !hostfs.IsFile(file) {
		return ""
	}
	if f, err := elf.Open(file); err == nil {
		defer f.Close()
		native := map[string][]elf.Machine{
			"amd64": {elf.EM_X86_64, elf.EM_386}, "386": {elf.EM_386}, "arm64": {elf.EM_AARCH64}, "arm": {elf.EM_ARM},
			"riscv64": {elf.EM_RISCV}, "ppc64le": {elf.EM_PPC64}, "s390x": {elf.EM_S390}, "loong64": {elf.EM_LOONGARCH},
		}
		usesELF := runtime.GOOS != "windows" && runtime.GOOS != "darwin"
		if f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN || usesELF && slices.Contains(native[runtime.GOARCH], f.Machine) {
			return ""
		}
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f.Machine), "EM_"))
	}
	if runtime.GOOS != "windows" && strings.EqualFold(filepath.Ext(file), ".exe") {
		if f, err := pe.Open(file); err == nil {
			f.Close()
			return "Windows"
		}
	}
	return ""
}
