package debugger

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// What is shown for a local whose memory holds whatever was there before.
const (
	notInitialized = "<not initialized yet>"
	notAssigned    = "<not assigned yet>"
)

// unsetLocals has, for each name in a frame, the marks of the variables of that name. One with a value has "".
type unsetLocals map[string][]string

// unsetIn finds the locals whose declarations have not finished, or have left them without a value.
func (s *session) unsetIn(frame dap.Frame) unsetLocals {
	body := s.dialect.declarations(s, frame.ID)
	source := place.NewLocator(s.fs).Document(frame.Source.Path)
	hasSource := source != nil && frame.Line > 0 && frame.Line <= source.LineCount()
	code := sync.OnceValue(func() *passage {
		p := newPassage(source, frame.Line)
		p.entering, p.stored = body.EnteringLine, s.cause.reason == "watchpoint"
		p.isFunction = func(name string) bool { return s.symbols().has(name) }
		return p
	})
	unset := unsetLocals{}
	for _, d := range body.Declarations {
		mark := ""
		hasNoConstructor := d.Shape != "" || filepath.Ext(frame.Source.Path) == ".c"
		switch {
		case d.Line == 0:
		case d.Line > frame.Line, d.Line == frame.Line && body.EnteringLine,
			hasSource && isDeclaring(source, d, frame.Line):
			mark = notInitialized
		case hasSource && hasNoConstructor && code().isUnassigned(d.Name, d.Line, d.Shape == "scalar"):
			mark = notAssigned
		}
		unset[d.Name] = append(unset[d.Name], mark)
	}
	return unset
}

// isDeclaring reports whether a line is part of the statement that declares a local.
func isDeclaring(source *textpos.Document, d dap.Declaration, line int) bool {
	const longestStatement = 20
	if d.Line <= line-longestStatement {
		return false
	}
	var statement []string
	for i := d.Line; i <= line; i++ {
		statement = append(statement, lineComment.Get().ReplaceAllString(source.Line(i), ""))
	}
	return declaredBy(strings.TrimSpace(strings.Join(statement, " "))) == d.Name
}

// next answers for the next variable of a name, in the order in which the adapter lists them.
func (u unsetLocals) next(name string) (mark string) {
	if len(u[name]) > 0 {
		mark, u[name] = u[name][0], u[name][1:]
	}
	return mark
}

// markOf returns a mark if every variable of a name is without a value, or else "".
func (u unsetLocals) markOf(name string) string {
	if len(u[name]) == 0 || slices.Contains(u[name], "") {
		return ""
	}
	return u[name][0]
}

var (
	lineComment = lazy.Regexp(`(?://[^"]*|/\*[^"]*\*/)\s*$`)
	declaration = lazy.Regexp(`^(?:[\w:]+(?:<[^;()]*>)?[\s*&]+)+(\w+)(?:\[\w*\])*\s*(?:=[^=]|[({])[^;]*;?$`)
)

// declaredBy returns the variable that a single statement declares, and which has no value while that runs.
func declaredBy(statement string) string {
	first, _, _ := strings.Cut(statement, " ")
	m := declaration.Get().FindStringSubmatch(statement)
	if m == nil || slices.Contains([]string{"return", "else", "do"}, first) {
		return ""
	}
	return m[1]
}
