package compdb

import (
	"cmp"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// truth has a third value, since the macros of the compiler and the system are mostly unknown.
type truth int8

const (
	no truth = iota
	maybe
	yes
)

func (t truth) not() truth { return yes - t }

// A number is the value of an expression in #if.
type number struct {
	value   int64
	unknown bool
}

func (n number) truth() truth {
	switch {
	case n.unknown:
		return maybe
	case n.value != 0:
		return yes
	}
	return no
}

func (t truth) number() number { return number{int64(t / yes), t == maybe} }

// A scope answers what a condition may ask.
type scope interface {
	isDefined(name string) truth
	hasInclude(h headerName) truth
}

// A condition parses and evaluates the expanded tokens of an #if.
type condition struct {
	scope
	tokens    []string
	malformed bool
}

func evaluate(tokens []string, s scope) truth {
	c := condition{scope: s, tokens: tokens}
	n := c.expression(0)
	if c.malformed || len(c.tokens) > 0 {
		return maybe
	}
	return n.truth()
}

func (c *condition) take() (token string) {
	if len(c.tokens) > 0 {
		token, c.tokens = c.tokens[0], c.tokens[1:]
	}
	return token
}

func (c *condition) expect(token string) { c.malformed = c.take() != token || c.malformed }

var precedence = map[string]int{
	"?": 1, "||": 2, "or": 2, "&&": 3, "and": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7,
	"<": 8, ">": 8, "<=": 8, ">=": 8, "<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

// expression parses operands joined by operators that bind more tightly than above.
func (c *condition) expression(above int) number {
	left := c.operand()
	for len(c.tokens) > 0 && precedence[c.tokens[0]] > above {
		operator := c.take()
		if operator != "?" {
			left = apply(operator, left, c.expression(precedence[operator]))
			continue
		}
		then := c.expression(0)
		c.expect(":")
		otherwise := c.expression(0)
		left = [...]number{no: otherwise, maybe: {unknown: true}, yes: then}[left.truth()]
	}
	return left
}

func (c *condition) operand() number {
	token := c.take()
	switch token {
	case "(":
		defer c.expect(")")
		return c.expression(0)
	case "!", "not":
		return c.operand().truth().not().number()
	case "+", "-":
		return apply(token, number{}, c.operand())
	case "~":
		return apply("^", number{value: -1}, c.operand())
	case "true":
		return number{value: 1}
	}
	if !cxxlex.IsIdentifier(token) {
		value, err := strconv.ParseInt(strings.TrimRight(strings.ReplaceAll(token, "'", ""), "uUlL"), 0, 64)
		c.malformed = c.malformed || token == ""
		return number{value, err != nil}
	}
	arguments, rest, called := splitArguments(c.tokens)
	c.tokens = rest
	switch {
	case token == "defined" && called:
		return c.isDefined(strings.Join(arguments[0], "")).number()
	case token == "defined":
		return c.isDefined(c.take()).number()
	case token == "__has_include" && called:
		if h, ok := parseHeaderName(strings.Join(arguments[0], "")); ok {
			return c.hasInclude(h).number()
		}
	}
	return number{unknown: called || c.isDefined(token) == maybe}
}

func apply(operator string, left, right number) number {
	switch operator {
	case "&&", "and":
		return min(left.truth(), right.truth()).number()
	case "||", "or":
		return max(left.truth(), right.truth()).number()
	}
	a, b := left.value, right.value
	if left.unknown || right.unknown || b == 0 && (operator == "/" || operator == "%") {
		return number{unknown: true}
	}
	switch operator {
	case "|":
		return number{value: a | b}
	case "^":
		return number{value: a ^ b}
	case "&":
		return number{value: a & b}
	case "<<":
		return number{value: a << uint64(b)}
	case ">>":
		return number{value: a >> uint64(b)}
	case "+":
		return number{value: a + b}
	case "-":
		return number{value: a - b}
	case "*":
		return number{value: a * b}
	case "/":
		return number{value: a / b}
	case "%":
		return number{value: a % b}
	}
	// What remains is a comparison, which holds if it spells the actual order.
	holds := strings.Contains(operator, [...]string{"<", "=", ">"}[cmp.Compare(a, b)+1])
	if holds != (operator == "!=") {
		return number{value: 1}
	}
	return number{}
}
