package oracle

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Span is a range of lines, both ends included.
type Span struct{ First, Last int }

func (s Span) Holds(line int) bool { return s.First <= line && line <= s.Last }

func (s Span) join(other Span) Span {
	if s == (Span{}) {
		return other
	}
	return Span{min(s.First, other.First), max(s.Last, other.Last)}
}

type token struct {
	text         string
	line, column int // the column counts bytes
}

// source is a file's code, without comments and preprocessor directives.
type source struct {
	lines  []string
	tokens []token
	// statements has, for each line, the lines of the statements that have a token on it.
	statements map[int]Span
}

var (
	lexeme = regexp.MustCompile(`^(?s:` + strings.Join([]string{
		`\s+`, `//(?:\\\r?\n|[^\n])*`, `/\*.*?\*/`,
		`#(?:\\\r?\n|"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/|[^\n])*`,
		`"(?:\\.|[^"\\\n])*"`, `'(?:\\.|[^'\\\n])*'`, `\d(?:'?[\w.])*`, `[\pL\w$]+`, `.`,
	}, "|") + `)`)
	rawStringStart = regexp.MustCompile(`^(?:u8|[uUL])?R"([^\s()\\]{0,16})\(`)
)

func parseSource(text string) *source {
	s := &source{lines: strings.Split(text, "\n")}
	line, lineStart := 1, 0
	for at := 0; at < len(text); {
		rest := text[at:]
		word := lexeme.FindString(rest)
		if strings.HasSuffix(word, "R") {
			if start := rawStringStart.FindStringSubmatch(rest); start != nil {
				_, after, _ := strings.Cut(rest, ")"+start[1]+`"`)
				word = rest[:len(rest)-len(after)]
			}
		}
		comment := strings.HasPrefix(word, "//") || strings.HasPrefix(word, "/*")
		if !comment && word[0] != '#' && strings.TrimSpace(word) != "" {
			s.tokens = append(s.tokens, token{word, line, at - lineStart + 1})
		}
		if last := strings.LastIndexByte(word, '\n'); last >= 0 {
			line, lineStart = line+strings.Count(word, "\n"), at+last+1
		}
		at += len(word)
	}
	s.statements = statementsOf(s.tokens)
	return s
}

// statementsOf splits code at semicolons and at the braces of blocks. Parentheses hold a statement together, even
// around a lambda or a macro's argument, though a block inside them also has statements of its own.
func statementsOf(tokens []token) map[int]Span {
	type level struct {
		statement *Span
		// open counts the parentheses and the initializers' braces that have not been closed.
		open int
	}
	blocks := blockBraces(tokens)
	levels := []level{{statement: &Span{}}}
	owners := make([]*Span, len(tokens))
	for i, t := range tokens {
		top := &levels[len(levels)-1]
		owners[i] = top.statement
		*top.statement = top.statement.join(Span{t.line, t.line})
		switch {
		case t.text == "{" && blocks[i]:
			if top.open == 0 {
				top.statement = &Span{}
			}
			levels = append(levels, level{statement: &Span{}})
		case t.text == "}" && blocks[i]:
			levels = levels[:len(levels)-1]
		case t.text == "(" || t.text == "{":
			top.open++
		case t.text == ")" || t.text == "}":
			top.open = max(0, top.open-1)
		case t.text == ";" && top.open == 0:
			top.statement = &Span{}
		}
	}
	spans := map[int]Span{}
	for i, t := range tokens {
		spans[t.line] = spans[t.line].join(*owners[i])
	}
	return spans
}

// blockBraces tells the braces of blocks from those of initializers. A block holds a semicolon or another block, or
// follows a parameter list or a constructor's initializers.
func blockBraces(tokens []token) map[int]bool {
	blocks := map[int]bool{}
	var open []int
	for i, t := range tokens {
		holdsCode := t.text == ";"
		if t.text == "{" {
			open = append(open, i)
			holdsCode = i > 0 && slices.Contains([]string{")", "}", "const", "override", "noexcept"}, tokens[i-1].text)
		} else if t.text == "}" && len(open) > 0 {
			blocks[i] = blocks[open[len(open)-1]]
			open, holdsCode = open[:len(open)-1], blocks[i]
		}
		if holdsCode && len(open) > 0 {
			blocks[open[len(open)-1]] = true
		}
	}
	return blocks
}

// from returns the tokens at and after a position.
func (s *source) from(line, column int) []token {
	i, _ := slices.BinarySearchFunc(s.tokens, token{line: line, column: column}, func(a, b token) int {
		if a.line != b.line {
			return a.line - b.line
		}
		return a.column - b.column
	})
	return s.tokens[i:]
}

// spells reports whether some lines have a word in their code.
func (s *source) spells(lines Span, word string) bool {
	for _, t := range s.from(lines.First, 0) {
		if t.line > lines.Last {
			break
		}
		if t.text == word {
			return true
		}
	}
	return false
}

// findName returns where a definition that starts at a position has its name, past any qualifiers. The column counts
// code points. There is no such place if a macro makes the name.
func (s *source) findName(at position, word string) (line, column int, found bool) {
	for _, t := range s.from(at.line, at.column) {
		switch t.text {
		case "(":
			return line, column, found
		case ";", "{":
			return 0, 0, false
		case word:
			line, column, found = t.line, utf8.RuneCountInString(s.lines[t.line-1][:t.column-1])+1, true
		}
	}
	return 0, 0, false
}
