package debugger

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

const notInitialized = "<not initialized yet>"

// unsetLocals tells, for each name in a frame, which of the variables of that name have no value yet.
type unsetLocals map[string][]bool

// unsetIn finds the locals whose declarations have not finished. Their memory holds whatever was there before.
func (s *session) unsetIn(frame dap.Frame) unsetLocals {
	body := s.dialect.declarations(s, frame.ID)
	source := place.NewLocator(s.fs).Document(frame.Source.Path)
	unset := unsetLocals{}
	for _, d := range body.Declarations {
		isUnset := d.Line > frame.Line || d.Line == frame.Line && body.EnteringLine
		const longestStatement = 20
		if !isUnset && d.Line > max(0, frame.Line-longestStatement) && source != nil && frame.Line <= source.LineCount() {
			var statement []string
			for line := d.Line; line <= frame.Line; line++ {
				statement = append(statement, lineComment().ReplaceAllString(source.Line(line), ""))
			}
			isUnset = declaredBy(strings.TrimSpace(strings.Join(statement, " "))) == d.Name
		}
		unset[d.Name] = append(unset[d.Name], isUnset && d.Line > 0)
	}
	return unset
}

// next answers for the next variable of a name, in the order in which the adapter lists them.
func (u unsetLocals) next(name string) (isUnset bool) {
	if len(u[name]) > 0 {
		isUnset, u[name] = u[name][0], u[name][1:]
	}
	return isUnset
}

// has reports whether every variable of a name is without a value.
func (u unsetLocals) has(name string) bool {
	return len(u[name]) > 0 && !slices.Contains(u[name], false)
}

var (
	lineComment = lazy.Regexp(`(?://[^"]*|/\*[^"]*\*/)\s*$`)
	declaration = lazy.Regexp(`^(?:[\w:]+(?:<[^;()]*>)?[\s*&]+)+(\w+)(?:\[\w*\])*\s*(?:=[^=]|[({])[^;]*;?$`)
)

// declaredBy returns the variable that a single statement declares, and which has no value while that runs.
func declaredBy(statement string) string {
	first, _, _ := strings.Cut(statement, " ")
	m := declaration().FindStringSubmatch(statement)
	if m == nil || slices.Contains([]string{"return", "else", "do"}, first) {
		return ""
	}
	return m[1]
}
