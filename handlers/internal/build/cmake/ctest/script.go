package ctest

import (
	"iter"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// An invocation is one command of a CMake script.
type invocation struct {
	name string   // in lower case
	args []string // as written, with any quotes or brackets; nested parentheses are arguments
}

var bracketOpen = lazy.Regexp(`^\[=*\[`)

// invocations yields a script's commands, and stops at one that never closes.
func invocations(script string) iter.Seq[invocation] {
	return func(yield func(invocation) bool) {
		var call invocation
		depth := 0
		for script != "" {
			n := tokenLength(script)
			token := script[:n]
			script = script[n:]
			switch {
			case token[0] == '#' || strings.TrimSpace(token) == "":
			case depth == 0 && token != "(":
				call = invocation{name: strings.ToLower(token)}
			case depth == 0:
				depth = 1
			case depth == 1 && token == ")":
				if !yield(call) {
					return
				}
				call, depth = invocation{}, 0
			default:
				if token == "(" {
					depth++
				} else if token == ")" {
					depth--
				}
				call.args = append(call.args, token)
			}
		}
	}
}

// tokenLength measures the comment, argument, parenthesis or space that s starts with.
func tokenLength(s string) int {
	through := func(from int, end string) int {
		if i := strings.Index(s[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(s)
	}
	rest := strings.TrimPrefix(s, "#")
	if strings.HasPrefix(rest, "[") {
		if open := bracketOpen.Get().FindString(rest); open != "" {
			return through(len(s)-len(rest)+len(open), strings.ReplaceAll(open, "[", "]"))
		}
	}
	const separators = "() \t\r\n#"
	switch {
	case s[0] == '#':
		return through(0, "\n")
	case strings.IndexByte(separators, s[0]) >= 0:
		return 1
	}
	quoted := s[0] == '"'
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case i == 0:
		case quoted && s[i] == '"':
			return i + 1
		case !quoted && (s[i] == '"' || strings.IndexByte(separators, s[i]) >= 0):
			return i
		}
	}
	return len(s)
}

// text returns an argument without its quotes or brackets. It is false when
// the value depends on a variable.
func text(arg string) (string, bool) {
	if open := bracketOpen.Get().FindString(arg); open != "" {
		return strings.TrimSuffix(arg[len(open):], strings.ReplaceAll(open, "[", "]")), true
	}
	arg = strings.TrimSuffix(strings.TrimPrefix(arg, `"`), `"`)
	if strings.Contains(arg, "${") || strings.Contains(arg, "$ENV{") {
		return "", false
	}
	var b strings.Builder
	for i := 0; i < len(arg); i++ {
		if arg[i] == '\\' && i+1 < len(arg) {
			i++
		}
		b.WriteByte(arg[i])
	}
	return b.String(), true
}

// quote writes any text as one argument.
func quote(s string) string { return `"` + escape(s) + `"` }

func escape(s string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(s)
}
