package testchange

import (
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A Block is a function of a source file, or a macro with a body such as TEST(Box, Fits) { ... }.
type Block struct {
	// Name is the function's, or the identifier that the macro is given. Suite goes before it in TEST(Suite, Name).
	Suite, Name string
	// Title is the first string that the macro is given.
	Title string
	// FirstLine and LastLine hold the block, and start and end are the offsets of what is between its braces.
	FirstLine, LastLine int
	start, end          int
	// code is its tokens, without space and comments.
	code string
}

// Changed returns the blocks of a source file that its earlier text lacks. differs is false if
// the two texts differ in nothing but space and comments.
func Changed(before, now string) (changed []Block, differs bool) {
	old, current := cxxlex.Lex(before), cxxlex.Lex(now)
	if codeOf(old.Tokens) == codeOf(current.Tokens) {
		return nil, false
	}
	known := map[string]bool{}
	for _, b := range blocksOf(old) {
		known[b.code] = true
	}
	return slices.DeleteFunc(blocksOf(current), func(b Block) bool { return known[b.code] }), true
}

func codeOf(tokens []cxxlex.Token) string {
	var code strings.Builder
	for _, token := range tokens {
		code.WriteString(token.Text)
		code.WriteByte(0)
	}
	return code.String()
}

func blocksOf(s *cxxlex.Source) (blocks []Block) {
	call := -1 // the last "(" since the end of a statement
	line, counted := 1, 0
	lineOf := func(token int) int {
		offset := s.Tokens[token].Offset
		line, counted = line+strings.Count(s.Text[counted:offset], "\n"), offset
		return line
	}
	for i := 0; i < len(s.Tokens); i++ {
		switch {
		case s.InDirective(i):
		case s.Is(i, "("):
			call, i = i, max(i, s.End(i))
		case s.Is(i, ";", "}"):
			call = -1
		case s.Is(i, "{") && call > 0 && s.Partner(i) > i && !slices.ContainsFunc(s.Tokens[call:i], opensScope):
			end := s.Partner(i)
			b := nameBlock(s, call)
			b.FirstLine, b.LastLine = lineOf(call-1), lineOf(end)
			b.start, b.end, b.code = s.Tokens[i].Offset+1, s.Tokens[end].Offset, codeOf(s.Tokens[call-1:end])
			blocks, call, i = append(blocks, b), -1, end
		case s.Is(i, "{"):
			call = -1
		}
	}
	return blocks
}

// opensScope recognises the words that may follow a macro which has no body, such as BOOST_AUTO_TEST_SUITE(a).
func opensScope(t cxxlex.Token) bool {
	return t.Text == "namespace" || t.Text == "class" || t.Text == "extern"
}

// nameBlock reads the head whose list of arguments starts at a token.
func nameBlock(s *cxxlex.Source, open int) Block {
	callee := s.Word(open - 1)
	if callee != strings.ToUpper(callee) {
		return Block{Name: callee}
	}
	for _, token := range s.Tokens[open:max(open, s.End(open))] {
		if title, err := strconv.Unquote(token.Text); err == nil && token.Text[0] == '"' {
			return Block{Title: title}
		}
	}
	if !strings.HasPrefix(callee, "BOOST_") && s.Is(open+2, ",") {
		return Block{Suite: s.Word(open + 1), Name: s.Word(open + 3)}
	}
	return Block{Name: s.Word(open + 1)}
}

// Defines reports whether the block is the body of the case that a framework lists under a name.
func (b Block) Defines(name string) bool {
	if b.Title != "" {
		rest, found := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(name), "Scenario: "), b.Title)
		return found && (rest == "" || rest[0] == '<' || strings.HasPrefix(rest, " - "))
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("./:()<>, ", r) })
	if b.Suite != "" {
		suite := slices.Index(parts, b.Suite)
		return suite >= 0 && slices.Contains(parts[suite+1:], b.Name)
	}
	// Numbers follow the name of a case that has parameters.
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.Trim(part, "_0123456789") == "" })
	return len(parts) > 0 && parts[len(parts)-1] == b.Name
}

// Emptied returns the text of a source file with nothing in the bodies of some of its blocks. No line moves.
func Emptied(text string, blocks []Block) string {
	emptied := []byte(text)
	for _, b := range blocks {
		for i := b.start; i < b.end; i++ {
			if emptied[i] != '\n' {
				emptied[i] = ' '
			}
		}
	}
	return string(emptied)
}
