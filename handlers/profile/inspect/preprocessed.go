package inspect

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A macro is a #define that the preprocessor has followed.
type macro struct {
	// text starts at the name.
	text, path string
	line       int
}

// An expansion is what the preprocessor made of one file.
type expansion struct {
	// passes hold the text of each line that has any, for each time that the file was included.
	passes []map[int]string
	// macros are those in force at the line that was asked for in the first pass, or else at the end.
	macros map[string]macro
}

// readExpansion reads the output of -E -dD. line may be zero.
func readExpansion(output string, isFile func(path string) bool, line int) expansion {
	e := expansion{macros: map[string]macro{}}
	path, at, inFile, frozen := "", 0, false, false
	for text := range strings.Lines(output) {
		text = strings.TrimRight(text, " \t\r\n")
		if number, name, entered, ok := readLineMarker(text); ok {
			if name != path || entered {
				path, inFile = name, isFile(name)
			}
			if at = number; inFile && (entered || len(e.passes) == 0) {
				e.passes = append(e.passes, map[int]string{})
			}
			continue
		}
		frozen = frozen || inFile && line > 0 && at >= line
		if definition, ok := strings.CutPrefix(text, "#define "); ok && !frozen {
			e.macros[cxxlex.WordAt(definition, 0)] = macro{definition, path, at}
		} else if name, ok := strings.CutPrefix(text, "#undef "); ok && !frozen {
			delete(e.macros, name)
		}
		if text = strings.TrimSpace(text); inFile && text != "" {
			// GCC breaks a line wherever a macro of a system header begins or ends.
			pass := e.passes[len(e.passes)-1]
			pass[at] = strings.TrimSpace(pass[at] + " " + text)
		}
		at++
	}
	return e
}

// readLineMarker reads `# 12 "a.h" 1`, where the 1 means that the file is being entered.
func readLineMarker(text string) (line int, path string, entered, ok bool) {
	rest, ok := strings.CutPrefix(text, "# ")
	if !ok {
		return 0, "", false, false
	}
	number, rest, _ := strings.Cut(rest, " ")
	line, err := strconv.Atoi(number)
	end := strings.LastIndexByte(rest, '"')
	if err != nil || end < 1 {
		return 0, "", false, false
	}
	if path, err = strconv.Unquote(rest[:end+1]); err != nil {
		path = rest[1:end]
	}
	return line, path, strings.HasPrefix(rest[end+1:], " 1"), true
}

func (c *inspection) preprocessed(ctx context.Context) (string, error) {
	output, err := c.compile(ctx, "", "-E", "-dD")
	if err != nil {
		return "", err
	}
	source := cxxlex.Lex(c.document.Text)
	if slices.ContainsFunc(source.Tokens, func(t cxxlex.Token) bool { return t.Directive == "line" }) {
		c.lease.Warn("the file has #line directives, so the lines after them are missing or misnumbered")
	}
	first, last := 1, c.document.LineCount()
	if c.Line > 0 {
		first, last = c.invocationAround(source)
	}
	e := readExpansion(string(output), c.isFile, min(first, c.Line))
	if m, defined := e.macros[c.Symbol]; defined {
		return c.describeMacros(e, []string{cxxlex.WordAt(m.text, 0)}), nil
	}
	if c.Symbol != "" && c.Line == 0 {
		written := c.writtenFunctions()
		if len(written) == 0 {
			return "", c.noSuchMacro(e)
		}
		first, last = written[0].FirstLine, written[0].LastLine
	}
	if len(e.passes) == 0 {
		return "", fault.New(errcode.InvalidArguments, "%s never reads %s, since #if leaves out its #include",
			c.lease.Display(c.unit.File), c.rel).WithHint("build with the options that it needs, or give target")
	}
	var texts []string
	for _, pass := range e.passes {
		var text strings.Builder
		for line := first; line <= last; line++ {
			if pass[line] != "" {
				fmt.Fprintf(&text, "%d: %s\n", line, pass[line])
			}
		}
		if text.Len() > 0 && !slices.Contains(texts, text.String()) {
			texts = append(texts, text.String())
		}
	}
	text := strings.Join(texts, "and where the file is included again:\n")
	if c.Line == 0 && text != "" {
		return text, nil
	}
	var words []string
	for i := source.From(c.document.LineStart(first)); i < len(source.Tokens) && c.lineOf(source, i) <= last; i++ {
		words = append(words, source.Word(i))
	}
	if text == "" {
		text, words = c.whyNothing(source, e, first, words)
	}
	return text + c.describeMacros(e, words), nil
}

func (c *inspection) lineOf(source *cxxlex.Source, token int) int {
	return c.document.LineOf(source.Tokens[token].Offset)
}

// invocationAround widens the call's line to any parentheses that pass over its ends, since a
// compiler puts all of a macro's expansion on the line where its call starts.
func (c *inspection) invocationAround(source *cxxlex.Source) (first, last int) {
	first, last = c.Line, c.Line
	for i := source.From(c.document.LineStart(c.Line)); i < len(source.Tokens) && c.lineOf(source, i) == c.Line; i++ {
		for open := i; open >= 0 && !source.InDirective(i); open = source.Parent(open) {
			if source.Word(open) == "(" && source.Partner(open) > open {
				first, last = min(first, c.lineOf(source, open)), max(last, c.lineOf(source, source.Partner(open)))
			}
		}
	}
	return first, last
}

// whyNothing explains a line without output. It returns the words whose macros bear on that.
func (c *inspection) whyNothing(source *cxxlex.Source, e expansion, line int, words []string) (string, []string) {
	if len(words) == 0 {
		return "nothing: the line has no code\n", nil
	}
	token, empty := source.From(c.document.LineStart(line)), -1
	if source.InDirective(token) && source.Tokens[token].Directive != "define" {
		return "nothing: the line is a directive\n", words
	}
	for hash, end := source.Branch(token); hash >= 0; hash, end = source.Branch(hash) {
		first, last := c.lineOf(source, hash), c.lineOf(source, min(end, len(source.Tokens))-1)
		if slices.ContainsFunc(e.passes, func(pass map[int]string) bool {
			for line := range pass {
				if first <= line && line <= last {
					return true
				}
			}
			return false
		}) || hash >= token {
			break
		}
		empty, token = hash, hash
	}
	if empty < 0 {
		return "nothing: it expands to no code\n", words
	}
	// An #else or #elif is also left out if a branch before it is taken.
	var text strings.Builder
	var conditions []string
	lead := "nothing is left of the branch at"
	for _, hash := range append([]int{empty}, source.Alternatives(empty)...) {
		for i := hash; i >= 0; i = source.Next(i) {
			conditions = append(conditions, source.Word(i))
		}
		at := c.lineOf(source, hash)
		fmt.Fprintf(&text, "%s line %d: %s\n", lead, at, strings.TrimSpace(c.document.Line(at)))
		lead = "which follows"
	}
	return text.String(), append(conditions, words...)
}

// describeMacros gives the definitions of the macros among some words, and of the workspace's macros that those use.
func (c *inspection) describeMacros(e expansion, words []string) string {
	const most, longest = 8, 200
	var lines []string
	seen, direct := map[string]bool{}, len(words)
	for i := 0; i < len(words) && len(lines) < most; i++ {
		m, defined := e.macros[words[i]]
		if !defined || seen[words[i]] {
			continue
		}
		seen[words[i]] = true
		where, text := strings.Trim(m.path, "<>"), m.text
		if where == m.path {
			where = c.where(m.path, m.line)
		}
		if c.locator.Inside(c.realPath(m.path)) {
			for token := range cxxlex.Tokens(m.text) {
				words = append(words, token.Text)
			}
		} else if i >= direct && !strings.HasPrefix(where, "command") {
			continue
		}
		if words[i] != c.Symbol {
			text = bound.Text(text, longest)
		}
		lines = append(lines, fmt.Sprintf("#define %s  // %s\n", text, where))
	}
	return strings.Join(lines, "")
}

func (c *inspection) noSuchMacro(e expansion) error {
	var names []string
	for name := range e.macros {
		names = append(names, name)
	}
	for _, f := range remedy.Functions(c.document) {
		names = append(names, f.Name)
	}
	return c.notFound("macro or function", names, "give line too, for a macro that a later #undef removes")
}
