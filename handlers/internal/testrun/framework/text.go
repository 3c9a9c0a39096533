package framework

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	place   = lazy.Regexp(`^(.+?)(?::(\d+)|\((\d+)\))$`)
	literal = lazy.Regexp(`^(?:-?\.?\d[\w.']*|(?:L|u8?|U)?".*"|'.+'|true|false|nullptr|NULL)$`)
)

// splitPlace reads "file:12" or, as on Windows, "file(12)".
func splitPlace(s string) (file string, line int, ok bool) {
	m := place.Get().FindStringSubmatch(s)
	if m == nil {
		return "", 0, false
	}
	return m[1], printed.Number(m[2] + m[3]), true
}

// clip bounds a message or a value.
func clip(s string) string { return bound.Text(s, limit.TestMessage) }

// withLine bounds a message and adds a last line to it, which is kept however long the message is.
func withLine(message, line string) string {
	if line == "" {
		return clip(message)
	}
	line = bound.Text(line, limit.TestMessage/4)
	return bound.Text(message, limit.TestMessage-len(line)-1) + "\n" + line
}

// paragraph returns the lines before the first empty one.
func paragraph(lines []string) []string {
	if end := slices.Index(lines, ""); end >= 0 {
		return lines[:end]
	}
	return lines
}

// compact joins lines without their indentation and without the empty ones.
func compact(lines []string) string {
	var kept []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// An operand is one side of a comparison: as written, and as evaluated.
type operand struct{ source, value string }

// compared sets the values of a failed equality. Projects write the expected
// value on either side, so only a literal is taken for it.
func (f *Failure) compared(left, right operand) {
	switch l, r := literal.Get().MatchString(left.source), literal.Get().MatchString(right.source); {
	case r && !l:
		f.Expected, f.Actual = right.value, left.value
	case l && !r:
		f.Expected, f.Actual = left.value, right.value
	}
}

// comparedIn does the same for two texts that each join two sides with operator.
func (f *Failure) comparedIn(source, values, operator string) {
	s, v := strings.Split(source, operator), strings.Split(values, operator)
	if len(s) == 2 && len(v) == 2 {
		f.compared(operand{s[0], v[0]}, operand{s[1], v[1]})
	}
}

// arguments returns the "a == b" of "CHECK( a == b )".
func arguments(call string) string {
	_, inner, _ := strings.Cut(call, "( ")
	return strings.TrimSuffix(inner, " )")
}
