package nav

import (
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// takesNames holds the words of statements in which a string names a symbol.
const takesNames = " asm __asm __asm__ alias __alias__ weakref ifunc _Pragma" +
	" dlsym dlvsym GetProcAddress resolve invokeMethod singleShot "

// doubtOtherFiles adds the places that no parser reads: files that cannot be
// read, those in other languages, strings that name symbols, and pragmas.
func (s *search) doubtOtherFiles() {
	first := s.symbols[0]
	for path, err := range s.catalog.Unreadable() {
		if s.inReach == nil || s.inReach(path) || first.private == "" {
			s.doubt(Place{Path: path}, "it cannot be read: "+err.Error())
		}
	}
	if s.word == "operator" || first.Kind == shard.Namespace {
		return
	}
	if first.private == "" {
		for _, path := range s.catalog.OthersContaining(s.word) {
			s.doubtForeignText(path)
		}
	}
	s.doubtFlags()
	if first.Kind == shard.Macro {
		return
	}
	for _, path := range s.catalog.Spelling(s.word) {
		if text, err := s.catalog.Text(path); err == nil && s.inReach(path) {
			s.doubtStrings(text)
		}
	}
}

// doubtFlags adds the uses of the macros that a compiler's command defines to the name.
func (s *search) doubtFlags() {
	macros, seen := map[string]bool{}, map[string]bool{}
	for _, u := range s.catalog.Units() {
		if seen[u.FlagsID()] {
			continue
		}
		seen[u.FlagsID()] = true
		for macro, value := range s.catalog.FlagMacros(u) {
			if strings.Contains(value, s.word) && len(cxxlex.Uses(value, s.word)) > 0 {
				macros[macro] = true
			}
		}
	}
	for macro := range macros {
		s.anySpelling(s.catalog.Spelling(macro), macro, func(t token) bool {
			if _, sure := s.uses[t.place()]; (!sure || s.renaming) && (s.inReach == nil || s.inReach(t.Path)) {
				s.doubt(t.place(), "a compiler flag defines this macro to the name")
			}
			return false
		})
	}
}

func (s *search) doubtForeignText(path string) {
	text, err := s.catalog.Text(path)
	if err != nil {
		return
	}
	first := s.symbols[0]
	// A form or a binding can name anything. The rest know only what the linker does, and macros.
	namesAnything := cxxfile.HasExtension(path,
		".ui", ".qml", ".i", ".pyx", ".pxd", ".y", ".yy", ".l", ".ll", ".re", ".rl", ".gperf", ".in", ".cmakein")
	isLinked := first.Kind.IsFunction() || first.Kind == shard.Variable || first.Kind == shard.StaticField || first.unindexed
	if cxxfile.HasExtension(path, ".ui", ".qml") && first.Kind == shard.Field || s.catalog.IsGenerated(path) {
		return
	}
	for _, t := range text.Tokens {
		for at, word := range cxxlex.Words(t.Text) {
			plain := word == s.word && (namesAnything || first.Kind == shard.Macro) && t.Text == word
			if cxxfile.HasExtension(path, ".ui") {
				plain = word == s.word && (strings.HasPrefix(text.Text[t.Offset+at+len(word):], "(") || first.Kind.IsClass())
			}
			if !plain && !(isLinked && s.isLinkerName(word, text, t.Offset+at)) {
				continue
			}
			line := text.Doc.Line(text.Doc.LineOf(t.Offset + at))
			if !catalog.IsBuildScript(path) || strings.Contains(line, "-Wl,") || strings.Contains(line, "LINKER:") {
				s.doubt(Place{path, t.Offset + at}, "named in a file that is not C or C++")
			}
		}
	}
}

// isLinkerName reports whether a word is the name that a linker may know the symbol by.
func (s *search) isLinkerName(word string, text *catalog.Text, offset int) bool {
	first := s.symbols[0]
	if strings.HasPrefix(word, "_Z") || strings.HasPrefix(word, "__Z") {
		return strings.Contains(word, fmt.Sprint(len(s.word), s.word))
	}
	if first.IsMember() {
		// A version script can spell a C++ name.
		return word == s.word && strings.HasSuffix(text.Text[:offset], "::")
	}
	prefix, ok := strings.CutSuffix(word, s.word)
	return ok && slices.Contains([]string{"", "_", "__wrap_", "__real_"}, prefix)
}

func (s *search) doubtStrings(text *catalog.Text) {
	for i, t := range text.Tokens {
		if t.Directive == "pragma" && t.Text == s.word && t.Index > 2 && len(s.spelledAt(token{text, i})) == 0 &&
			text.Is(i-t.Index+2, "weak", "omp", "acc", "redefine_extname", "alloc_text", "intrinsic", "function") {
			s.doubt(Place{text.Path, t.Offset}, "named in a pragma")
		}
		if !strings.HasSuffix(t.Text, `"`) || !strings.Contains(t.Text, s.word) {
			continue
		}
		takesName := false
		for open := text.Parent(i); text.Word(open) == "(" && !takesName; open = text.Parent(open) {
			callee := text.Previous(open)
			for text.Is(callee, "volatile", "__volatile__", "goto") {
				callee = text.Previous(callee)
			}
			takesName = strings.Contains(takesNames, " "+text.Word(callee)+" ")
		}
		for at, word := range cxxlex.Words(t.Text) {
			if takesName && (word == s.word || s.isLinkerName(word, text, t.Offset+at)) {
				s.doubt(Place{text.Path, t.Offset + at}, "named in a string that is looked up as a symbol")
			}
		}
	}
}
