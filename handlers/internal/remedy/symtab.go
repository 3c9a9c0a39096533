package remedy

import (
	"debug/elf"
	"os"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A definition is a symbol that an object file defines.
type definition struct {
	name
	source, object string
	// isCode tells a function with C linkage from a variable.
	isCode, local, hidden bool
	// weak marks an inline function or an instance of a template, which the object has only because it uses it.
	weak bool
}

// readObjects collects the definitions that have one of the words as their name. It begins with the sources whose
// text has them, in case the time runs out.
func (s *search) readObjects(words []string, likely map[string]bool) {
	units := s.compilations()
	isLikely := func(u *compdb.Unit) bool { return likely[u.File] }
	rest := slices.DeleteFunc(slices.Clone(units), isLikely)
	for _, u := range append(matching(units, isLikely), rest...) {
		if s.ctx.Err() != nil {
			return
		}
		if !isNewer(u.Object(), u.File) || s.FS.Conceals(u.File) {
			continue
		}
		symbols := readSymbols(u.Object(), false)
		// With link-time optimisation, GCC's objects have no real table.
		if symbols == nil || slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
			return s.Name == "__gnu_lto_slim"
		}) {
			continue
		}
		s.readSources[u.File] = true
		for _, symbol := range symbols {
			kind := elf.ST_TYPE(symbol.Info)
			if symbol.Section == elf.SHN_UNDEF || kind == elf.STT_FILE || kind == elf.STT_SECTION ||
				strings.Contains(symbol.Name, ".") || !mayName(symbol.Name, words) {
				continue
			}
			n := parseName(demangled(symbol.Name))
			if slices.Contains(words, n.word()) {
				visibility, binding := elf.ST_VISIBILITY(symbol.Other), elf.ST_BIND(symbol.Info)
				s.compiled[n.word()] = append(s.compiled[n.word()], definition{
					name: n, source: u.File, object: u.Object(), isCode: kind == elf.STT_FUNC,
					local: binding == elf.STB_LOCAL, weak: binding == elf.STB_WEAK,
					hidden: visibility == elf.STV_HIDDEN || visibility == elf.STV_INTERNAL,
				})
			}
		}
	}
}

// mayName saves demangling most symbols. An operator's name is not spelled out in its symbol.
func mayName(symbol string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		if word == "operator" {
			return strings.HasPrefix(symbol, "_Z") && !strings.HasPrefix(symbol, "_ZNSt") &&
				!strings.HasPrefix(symbol, "_ZNKSt")
		}
		return strings.Contains(symbol, word)
	})
}

// exports reports whether a shared library offers a symbol. known is false if it cannot be read.
func exports(library string, wanted name) (exported, known bool) {
	symbols := readSymbols(library, true)
	return slices.ContainsFunc(symbols, func(symbol elf.Symbol) bool {
		return symbol.Section != elf.SHN_UNDEF && mayName(symbol.Name, []string{wanted.word()}) &&
			squeeze(demangled(symbol.Name)) == squeeze(wanted.text)
	}), symbols != nil
}

// readSymbols returns nil for what is not an ELF file.
func readSymbols(path string, dynamic bool) (symbols []elf.Symbol) {
	defer func() { _ = recover() }() // debug/elf may panic on a damaged file.
	if !hostfs.IsFile(path) {
		return nil
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	// A source that is compiled and linked at once has a program for its object, with the symbols of other files too.
	if !dynamic && file.Type != elf.ET_REL {
		return nil
	}
	if dynamic {
		symbols, _ = file.DynamicSymbols()
	} else {
		symbols, _ = file.Symbols()
	}
	return symbols
}

func demangled(symbol string) (text string) {
	text = symbol
	defer func() { _ = recover() }() // The demangler can panic on a damaged name.
	return demangle.Filter(symbol, demangle.MaxLength(14))
}

func isNewer(output, input string) bool {
	made, err1 := os.Stat(output)
	read, err2 := os.Stat(input)
	return err1 == nil && err2 == nil && !made.ModTime().Before(read.ModTime())
}
