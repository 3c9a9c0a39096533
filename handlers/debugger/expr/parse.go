package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type form int

const (
	variable form = iota // text
	literal              // text
	member               // x.text
	arrow                // x->text
	index                // x[y]
	unary                // text x
	binary               // x text y
)

// An Expr is a parsed expression that cannot change the program.
type Expr struct {
	form form
	text string
	x, y *Expr
}

// Parse returns the expression, or an error. Unless that is Refused, the text
// holds only C++ tokens, and a debugger that may run code can be given it.
func Parse(text string) (*Expr, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(tokens, isAssignment); i >= 0 {
		return nil, Effect(tokens[i] + " would change the program")
	}
	p := parser{tokens: tokens}
	e := p.binary(1)
	if len(p.tokens) > 0 {
		p.unexpected(p.next())
	}
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

// parser keeps its first error, and then sees the end of the text.
type parser struct {
	tokens []string
	err    error
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	t := p.peek()
	if t != "" {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(err error) {
	if p.tokens = nil; p.err == nil {
		p.err = err
	}
}

func (p *parser) unexpected(t string) {
	if t == "" {
		p.fail(errors.New("it ends too soon"))
	}
	p.fail(fmt.Errorf("%.40q is not expected there", t))
}

func (p *parser) expect(want string) {
	if t := p.next(); t != want {
		p.unexpected(t)
	}
}

// precedence is 0 for what is not a binary operator.
func precedence(operator string) int {
	return 1 + slices.IndexFunc([][]string{
		{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
	}, func(level []string) bool { return slices.Contains(level, operator) })
}

func (p *parser) binary(lowest int) *Expr {
	e := p.unary()
	for precedence(p.peek()) >= lowest {
		operator := p.next()
		e = &Expr{binary, operator, e, p.binary(precedence(operator) + 1)}
	}
	return e
}

func (p *parser) unary() *Expr {
	switch p.peek() {
	case "-", "+", "!", "~", "*", "&":
		return &Expr{form: unary, text: p.next(), x: p.unary()}
	}
	e := p.primary()
	for {
		switch p.peek() {
		case ".", "->":
			e = p.member(e)
		case "[":
			p.next()
			e = &Expr{form: index, x: e, y: p.binary(1)}
			p.expect("]")
		case "(":
			p.fail(Effect("a call could change the program"))
		default:
			return e
		}
	}
}

func (p *parser) member(of *Expr) *Expr {
	operator, field := p.next(), p.next()
	switch {
	case !name.Get().MatchString(field):
		p.unexpected(field)
	case operator == "->":
		return &Expr{form: arrow, text: field, x: of}
	case of.form == unary && of.text == "*":
		return &Expr{form: arrow, text: field, x: of.x}
	}
	return &Expr{form: member, text: field, x: of}
}

func (p *parser) primary() *Expr {
	t := p.next()
	if t == "(" {
		e := p.binary(1)
		p.expect(")")
		return e
	}
	if s := scalarOf(t); s.kind != symbol && s.kind != opaque {
		return &Expr{form: literal, text: t}
	}
	if t == "new" || t == "delete" || t == "throw" {
		p.fail(Effect(t + " would change the program"))
	} else if !name.Get().MatchString(t) {
		p.unexpected(t)
	}
	return &Expr{form: variable, text: t}
}

// String gives the expression with every operation in brackets.
func (e *Expr) String() string {
	switch e.form {
	case member:
		if e.x.form == literal {
			// Or the dot would be read as part of a number.
			return "(" + e.x.text + ")." + e.text
		}
		return e.x.String() + "." + e.text
	case arrow:
		return e.x.String() + "->" + e.text
	case index:
		return e.x.String() + "[" + e.y.String() + "]"
	case unary:
		return "(" + e.text + e.x.String() + ")"
	case binary:
		return "(" + e.x.String() + " " + e.text + " " + e.y.String() + ")"
	}
	return e.text
}

// SplitMessage cuts a log message into text, at even indexes, and the
// expressions in braces between. "{{" and "}}" stand for the braces themselves.
func SplitMessage(message string) (parts []string, err error) {
	var text strings.Builder
	for message != "" {
		switch {
		case strings.HasPrefix(message, "{{"), strings.HasPrefix(message, "}}"):
			text.WriteByte(message[0])
			message = message[2:]
		case message[0] == '{':
			inside, rest, closed := strings.Cut(message[1:], "}")
			if !closed {
				return nil, errors.New("a { is not closed")
			}
			parts, message = append(parts, text.String(), inside), rest
			text.Reset()
		default:
			text.WriteByte(message[0])
			message = message[1:]
		}
	}
	return append(parts, text.String()), nil
}
