// Package expr parses and evaluates the part of C++ that only reads: variable
// paths, literals, comparisons and arithmetic.
//
// It applies the operators itself and asks a debugger only for single steps
// along a path, because a debugger would run an overloaded == or [] in the program.
package expr

import (
	"fmt"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Refused error names something that no setting allows.
type Refused string

func (r Refused) Error() string { return string(r) }

// An Effect error names something that is C++, but could change the program.
type Effect string

func (e Effect) Error() string { return string(e) }

// token is the allow-list. Nothing in it starts a debugger's command, variable
// or function, a statement or a preprocessor line.
var token = lazy.Regexp(`^(?:` + namePattern +
	`|\.?\d(?:[eE][+-]\d|[\w.])*` +
	`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+'` +
	`|<<=?|>>=?|->|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=?|[~.,?:()\[\]])`)

const namePattern = `(?:::)?[\pL_][\pL\pN_]*(?:::[\pL_][\pL\pN_]*)*`

var (
	name         = lazy.Regexp(`^` + namePattern + `$`)
	functionName = lazy.Regexp(`^` + namePattern + `(?:::~[\pL_][\pL\pN_]*)?$`)
)

// IsFunctionName reports whether text is a plain or qualified name, or a destructor's.
func IsFunctionName(text string) bool { return functionName.Get().MatchString(text) }

func tokenize(text string) (tokens []string, err error) {
	for _, r := range text {
		if r == '`' || unicode.IsControl(r) && r != '\t' {
			return nil, Refused(fmt.Sprintf("%q is never allowed", r))
		}
	}
	for {
		if text = strings.TrimLeft(text, " \t"); text == "" {
			return tokens, nil
		}
		next := token.Get().FindString(text)
		if next == "" {
			return nil, Refused(fmt.Sprintf("%.1q is never allowed there", text))
		}
		tokens, text = append(tokens, next), text[len(next):]
	}
}

func isAssignment(t string) bool {
	switch t {
	case "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--":
		return true
	}
	return false
}
