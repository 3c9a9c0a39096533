// Package cxxlex reads the tokens of C or C++ text and their nesting, without parsing it.
// It sees what a compiler does not: macro bodies, and the branches of #if that
// are switched off.
package cxxlex

import (
	"iter"
	"strings"
)

// IsIdentifier reports whether name has the form of one identifier.
func IsIdentifier(name string) bool {
	return name != "" && !isDigit(name[0]) && wordEnd(name, 0) == len(name)
}

// Words yields the identifiers and numbers of any text, with their offsets.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); at++ {
			if end := wordEnd(text, at); end > at {
				if !yield(at, text[at:end]) {
					return
				}
				at = end
			}
		}
	}
}

// WordAt returns the identifier or number that starts at offset, or "".
func WordAt(text string, offset int) string { return text[offset:wordEnd(text, offset)] }

// A Token is a word, a number, a literal or a punctuation mark.
type Token struct {
	Text   string
	Offset int
	// Directive is the word after the "#" of the token's line, and Index counts
	// from that "#". Outside a directive, Index is -1.
	Directive string
	Index     int
}

// Tokens yields all but space and comments.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		t, lineStart := Token{Index: -1}, true
		for at, end := 0, 0; at < len(text); at = end {
			var blank bool
			if end, blank = scan(text, at); text[at] == '\n' {
				t, lineStart = Token{Index: -1}, true
			}
			if blank {
				continue
			}
			t.Text, t.Offset = text[at:end], at
			if t.Index >= 0 || lineStart && t.Text == "#" {
				t.Index++
			}
			if lineStart = false; t.Index == 1 {
				t.Directive = t.Text
			}
			if !yield(t) {
				return
			}
		}
	}
}

// scan returns the end of the token, space or comment at an offset.
func scan(text string, at int) (end int, blank bool) {
	past := func(from int, closer string) int {
		if i := strings.Index(text[from:], closer); i >= 0 {
			return from + i + len(closer)
		}
		return len(text)
	}
	switch rest := text[at:]; {
	case rest[0] <= ' ':
		return at + 1, true
	case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
		return past(at, "\n"), true
	case strings.HasPrefix(rest, "/*"):
		return past(at+2, "*/"), true
	case strings.HasPrefix(rest, "//"):
		return lineEnd(text, at), true
	case strings.HasPrefix(rest, "->"), strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "##"):
		return at + 2, false
	case strings.HasPrefix(rest, "..."):
		return at + 3, false
	case rest[0] == '"', rest[0] == '\'':
		return quotedEnd(text, at), false
	case isDigit(rest[0]):
		for end = wordEnd(text, at); end+1 < len(text) && text[end] == '\'' && isWord(text[end+1]); {
			end = wordEnd(text, end+1)
		}
		return end, false
	}
	end = max(wordEnd(text, at), at+1)
	if strings.HasPrefix(text[end:], `"`) {
		switch text[at:end] {
		case "R", "LR", "uR", "UR", "u8R":
			open := past(end, "(")
			return past(open, ")"+strings.TrimSuffix(text[end+1:open], "(")+`"`), false
		case "L", "u", "U", "u8":
			return quotedEnd(text, end), false
		}
	}
	return end, false
}

// lineEnd is the offset of the next newline that no backslash continues.
func lineEnd(text string, at int) int {
	for ; at < len(text); at++ {
		if text[at] == '\n' && !strings.HasSuffix(strings.TrimSuffix(text[:at], "\r"), `\`) {
			break
		}
	}
	return at
}

// quotedEnd stops an unclosed literal at its line's end: text that is switched
// off may hold a lone apostrophe.
func quotedEnd(text string, at int) int {
	for i := at + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			if i++; strings.HasPrefix(text[i:], "\r\n") {
				i++
			}
		case '\n':
			return i
		case text[at]:
			return i + 1
		}
	}
	return len(text)
}

func wordEnd(text string, at int) int {
	for at < len(text) && isWord(text[at]) {
		at++
	}
	return at
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}
