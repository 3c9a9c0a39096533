// Package conceal keeps the text of files that may not be read out of what clangd
// says about the code that includes them. clangd prints code with its macros
// expanded and its constants evaluated, so that text can turn up anywhere.
package conceal

import (
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// mark stands for one literal or name.
const mark = "[withheld]"

var (
	// A number may be followed by the same in hex, as a hover gives it.
	literal = lazy.Regexp(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|` +
		`\b(?:0[xX][\da-fA-F']+|\d(?:'?\d)*(?:\.\d*)?(?:[eE][-+]?\d+)?)\w*(?: \(0x[\da-f]+\))?`)
	bound  = lazy.Regexp(`\[\d+\]`)
	name   = lazy.Regexp(`\b[A-Za-z_]\w*`)
	quoted = lazy.Regexp(`'[^'\n]*'`)
)

// A number that no readable file spells may be computed from a concealed one. Below these it tells too little
// to withhold: a value is then no printable character, and a size is that of any ordinary type.
const (
	smallestTellingValue = 32
	smallestTellingSize  = 1000
)

// A Mask knows what only the concealed files of one compilation hold. A nil Mask changes nothing.
type Mask struct {
	// spelled has every name in the concealed code, and names those that no readable file has.
	spelled, names map[string]bool
	numbers        map[float64]bool
	strings        map[string]bool
	// characters has character literals with their quotes.
	characters map[string]bool
	// public has the numbers that the project's readable files spell.
	public map[float64]bool
	// prose is the words of the concealed files, comments included, with a space around each.
	prose string
}

// New takes the texts of a compilation's files: those that are concealed, the
// project's others, and the libraries'.
func New(concealed, readable, libraries []string) *Mask {
	m := &Mask{
		spelled: map[string]bool{}, names: map[string]bool{},
		numbers: map[float64]bool{}, strings: map[string]bool{},
		characters: map[string]bool{}, public: map[float64]bool{},
	}
	for _, text := range concealed {
		m.prose += wordsOf(text)
		for t := range cxxlex.Tokens(text) {
			if cxxlex.IsName(t.Text) && t.Index != 1 {
				m.spelled[t.Text], m.names[t.Text] = true, true
			}
		}
		for _, found := range literal.Get().FindAllString(text, -1) {
			// The smallest numbers are in every answer.
			if value, isNumber := numberOf(found); isNumber && value != 0 && value != 1 && value != 2 {
				m.numbers[value] = true
			} else if found[0] == '"' && len(found) > 2 {
				m.strings[found[1:len(found)-1]] = true
			} else if found[0] == '\'' {
				m.characters[found] = true
			}
		}
	}
	for _, text := range readable {
		for _, found := range literal.Get().FindAllString(text, -1) {
			if value, isNumber := numberOf(found); isNumber {
				delete(m.numbers, value)
				m.public[value] = true
			} else {
				delete(m.characters, found)
				delete(m.strings, strings.Trim(found, `"`))
			}
		}
	}
	for _, text := range append(readable, libraries...) {
		for _, word := range cxxlex.Words(text) {
			delete(m.names, word)
		}
	}
	return m
}

func wordsOf(text string) string {
	var out strings.Builder
	for _, word := range cxxlex.Words(text) {
		out.WriteString(" " + word)
	}
	return out.String() + " "
}

// numberOf gives a literal's value, since clangd prints 0xFF as 255.
func numberOf(text string) (value float64, isNumber bool) {
	if text[0] == '\'' {
		return 0, false
	}
	text, _, _ = strings.Cut(strings.ReplaceAll(text, "'", ""), " ")
	if whole, err := strconv.ParseUint(strings.TrimRight(text, "uUlLzZ"), 0, 64); err == nil {
		return float64(whole), true
	}
	value, err := strconv.ParseFloat(strings.TrimRight(text, "fFlL"), 64)
	// Single precision makes a float equal to the longer form in which it is printed.
	return float64(float32(value)), err == nil
}

// Spells reports whether the concealed code has a name.
func (m *Mask) Spells(word string) bool { return m != nil && m.spelled[word] }

// Owns reports whether a text starts with a name that only the concealed code has.
func (m *Mask) Owns(text string) bool { return m != nil && m.names[cxxlex.WordAt(text, 0)] }

// Literals replaces the concealed strings, characters and numbers, and array bounds that may come from them.
func (m *Mask) Literals(text string) string {
	if m == nil {
		return text
	}
	text = bound.Get().ReplaceAllStringFunc(text, func(found string) string {
		return m.computed(found, smallestTellingValue)
	})
	return literal.Get().ReplaceAllStringFunc(text, func(found string) string {
		value, isNumber := numberOf(found)
		if isNumber && m.numbers[value] || m.characters[found] || found[0] == '"' && m.hasString(found[1:len(found)-1]) {
			return mark
		}
		return found
	})
}

// computed replaces the numbers, from smallest up, that no readable file spells.
func (m *Mask) computed(text string, smallest float64) string {
	return literal.Get().ReplaceAllStringFunc(text, func(found string) string {
		if value, isNumber := numberOf(found); isNumber && value >= smallest && !m.public[value] {
			return mark
		}
		return found
	})
}

// Type is Code for a type, in which the compiler has worked out every constant.
func (m *Mask) Type(text string) string {
	if m == nil {
		return text
	}
	return m.computed(m.Code(text), smallestTellingValue)
}

// hasString allows for strings that were joined, and for one whose middle clangd has cut out.
func (m *Mask) hasString(text string) bool {
	const shortestPart = 4
	start, _, cut := strings.Cut(text, "[...]")
	for s := range m.strings {
		if s == text || len(s) >= shortestPart && strings.Contains(text, s) || cut && strings.HasPrefix(s, start) {
			return true
		}
	}
	return false
}

// Code replaces the concealed names too.
func (m *Mask) Code(text string) string {
	if m == nil {
		return text
	}
	return m.Literals(m.withoutNames(text))
}

func (m *Mask) withoutNames(text string) string {
	return name.Get().ReplaceAllStringFunc(text, func(word string) string {
		if m.names[word] {
			return mark
		}
		return word
	})
}

// Message is Code for a sentence, in which only what is in quotes is code.
func (m *Mask) Message(text string) string {
	if m == nil {
		return text
	}
	text = m.Literals(quoted.Get().ReplaceAllStringFunc(text, m.withoutNames))
	// The message of a static_assert or a pragma comes without its quotes.
	for s := range m.strings {
		if len(s) >= 6 {
			text = strings.ReplaceAll(text, s, mark)
		}
	}
	return text
}

// Comment returns a documentation comment, or "" if it is from a concealed file.
func (m *Mask) Comment(text string) string {
	if m != nil && strings.Contains(m.prose, wordsOf(text)) {
		return ""
	}
	return m.Literals(text)
}

// Hover masks the plain text of a hover on what a readable file declares.
func (m *Mask) Hover(text string) string {
	if m == nil {
		return text
	}
	text, _, _ = strings.Cut(text, "\n\n// Expands to\n")
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "Size: "), strings.HasPrefix(line, "Offset: "):
			out.WriteString(m.computed(line, smallestTellingSize))
		case strings.HasPrefix(line, "Value = "):
			// A value goes whole, since its parts may be a string's characters.
			if _, definition, _ := strings.Cut(text, line); m.Type(line) != line || m.Code(definition) != definition {
				line = "Value = " + mark + "\n"
			}
			out.WriteString(line)
		case strings.HasPrefix(line, "Type: "), strings.HasPrefix(line, "→ "):
			out.WriteString(m.computed(m.Literals(line), smallestTellingValue))
		case strings.Count(wordsOf(line), " ") > 2 && !strings.ContainsAny(line, "(=") && m.Comment(line) == "":
			// An override inherits the comment of what it overrides.
		default:
			out.WriteString(m.Literals(line))
		}
	}
	return out.String()
}
