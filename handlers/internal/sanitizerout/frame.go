package sanitizerout

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Frame is one line of a stack. Any part may be missing.
type Frame struct {
	Function string
	// File is as printed, and Column counts bytes.
	File         string
	Line, Column int
	// Module is a binary's name and an offset, such as "app+0x2399".
	Module string
}

var (
	// TSan prints no address.
	frameLine    = lazy.Regexp(`(?:^|\s)#(\d+) +(?:0x[0-9a-f]+ *(?:in |$|\B)|(\S.* \(.*\)$))`)
	moduleSuffix = lazy.Regexp(`(?:^| )\((?:(?:[A-Za-z]:)?[/\\.].*[/\\])?([^/\\()]+\+0x[0-9a-f]+|<unknown module>)\)$`)
	placeSuffix  = lazy.Regexp(`^(.+?):(\d+)(?::(\d+))?$`)
	pathStart    = lazy.Regexp(`^(?:/|\.\.?[/\\]|[A-Za-z]:[/\\])`)
)

// parseFrame reads "#1 0x4a in f(int) a.cpp:3:5 (app+0x4a) (BuildId: 1f)".
// first says that the frame starts a stack.
func parseFrame(line string) (f Frame, first, ok bool) {
	if !strings.Contains(line, "#") {
		return f, false, false
	}
	m := frameLine.Get().FindStringSubmatchIndex(line)
	if m == nil {
		return f, false, false
	}
	rest := line[m[1]:]
	if m[4] >= 0 {
		rest = line[m[4]:]
	}
	rest, _, _ = strings.Cut(rest, " (BuildId: ")
	var module string
	if at := moduleSuffix.Get().FindStringSubmatchIndex(rest); at != nil {
		rest, module = rest[:at[0]], rest[at[2]:at[3]]
	} else if m[4] >= 0 {
		return f, false, false
	}
	function, place := splitFunction(strings.TrimSuffix(rest, " <null>"))
	f = parsePlace(place)
	if f.Module = module; function != "<null>" {
		f.Function = function
	}
	return f, line[m[2]:m[3]] == "0", true
}

// splitFunction parts a function from its place. Either may hold spaces.
func splitFunction(text string) (function, place string) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		case ' ':
			if depth == 0 && pathStart.Get().MatchString(text[i+1:min(i+4, len(text))]) {
				return text[:i], text[i+1:]
			}
		}
	}
	i := strings.LastIndexByte(text, ' ')
	if last := text[i+1:]; placeSuffix.Get().MatchString(last) || i > 0 && strings.Contains(last, ".") &&
		!strings.ContainsAny(last, "()<>") {
		return text[:max(i, 0)], last
	}
	return text, ""
}

// parsePlace reads "file:line:column", in which the numbers are optional.
func parsePlace(text string) Frame {
	if m := moduleSuffix.Get().FindStringSubmatch(text); m != nil {
		return Frame{Module: m[1]}
	}
	if strings.HasSuffix(text, "<unknown>") {
		return Frame{Module: "<unknown module>"}
	}
	if m := placeSuffix.Get().FindStringSubmatch(text); m != nil {
		return Frame{File: m[1], Line: printed.Number(m[2]), Column: printed.Number(m[3])}
	}
	return Frame{File: text}
}
