package framework

import (
	"bytes"
	"context"
	"debug/elf"
	"io"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// SelectorOf returns the selector that a compiled program uses, or nil. It looks inside, and does not run it.
func SelectorOf(program string) Selector {
	const longestMark = 64
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	var found Selector
	better := Selectors() // those that would be preferred to the one found
	window := make([]byte, 256<<10)
	for first := true; err == nil && len(better) > 0; first = false {
		var n int
		n, err = io.ReadFull(file, window[longestMark:])
		if first && bytes.HasPrefix(window[longestMark:], []byte("#!")) {
			return nil
		}
		holds := func(mark string) bool { return bytes.Contains(window[:longestMark+n], []byte(mark)) }
		marked := func(s Selector) bool { return slices.ContainsFunc(s.marks(), holds) }
		if i := slices.IndexFunc(better, marked); i >= 0 {
			found, better = better[i], better[:i]
		}
		copy(window, window[len(window)-longestMark:])
	}
	return found
}

// silentStarters are the frameworks that print nothing to show that a case has started.
func silentStarters() []Selector { return []Selector{unity{}, unityFixture{}, cppUTest{}, catch2{}} }

// HidesEarlyExit reports whether a program's framework prints nothing to show that a case has started.
func HidesEarlyExit(program string) bool {
	return slices.Contains(silentStarters(), SelectorOf(program))
}

// MayHideEarlyExit rules out most programs for HidesEarlyExit, by reading only an ELF file's names and constants.
func MayHideEarlyExit(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return true
	}
	defer file.Close()
	for _, name := range []string{".dynstr", ".strtab", ".rodata"} {
		var data []byte
		if section := file.Section(name); section != nil {
			data, _ = section.Data() // A damaged section names nothing.
		}
		for _, framework := range silentStarters() {
			if slices.ContainsFunc(framework.marks(), func(mark string) bool { return bytes.Contains(data, []byte(mark)) }) {
				return true
			}
		}
	}
	return false
}

// listing runs a program with more arguments, and returns what it printed.
func listing(
	ctx context.Context, runner *proc.Runner, c proc.Command, args ...string,
) (stdout, stderr string, err error) {
	c.Args = slices.Concat(c.Args, args)
	out, errs, _, err := runner.Output(ctx, c)
	return string(out), string(errs), err
}

// hasOption reports whether one of the settings is one of the options, with or without a value after "=".
func hasOption(settings []string, options ...string) bool {
	return slices.ContainsFunc(settings, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(options, name)
	})
}

// operands returns the arguments that are neither options nor the values of the valued options.
func operands(args []string, valued ...string) (found []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !slices.Contains(valued, args[i-1])) {
			found = append(found, arg)
		}
	}
	return found
}

// contents returns the names of an ELF program's functions, and its constant
// strings. They tell the cases of a framework that has no way to list them.
func contents(program string) (functions []string, constants [][]byte, err error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, nil, err
	}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
			functions = append(functions, sourceName(s.Name))
		}
	}
	var data []byte
	if section := file.Section(".rodata"); section != nil {
		data, err = section.Data()
	}
	return functions, bytes.Split(data, []byte{0}), err
}

var mangled = lazy.Regexp(`^_ZL?(\d{1,3})(.*)`)

// sourceName returns a global function's name without what a C++ compiler or an optimiser adds to it.
func sourceName(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, ".")
	if m := mangled.Get().FindStringSubmatch(symbol); m != nil && printed.Number(m[1]) <= len(m[2]) {
		return m[2][:printed.Number(m[1])]
	}
	return symbol
}

// namedFunctions returns the functions whose names a program also holds as
// strings. Each case is one, and so is a function that uses __func__.
func namedFunctions(program string) ([]string, error) {
	const longestName = 200
	functions, constants, err := contents(program)
	unnamed := map[string]bool{}
	for _, name := range functions {
		unnamed[name] = name != "main"
	}
	var names []string
	for _, text := range constants {
		// The linker stores a string inside another that ends with it.
		for i := max(0, len(text)-longestName); i < len(text); i++ {
			if unnamed[string(text[i:])] {
				name := string(text[i:])
				names, unnamed[name] = append(names, name), false
			}
		}
	}
	return names, err
}
