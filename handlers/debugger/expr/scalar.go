package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

type kind int

const (
	opaque kind = iota // a struct, a container or an unreadable value
	integer
	floating
	pointer
	quoted
	symbol // an enumerator
)

// scalar is a value to compute with. Integers are exact, and never wrap around.
type scalar struct {
	kind    kind
	integer *big.Int // also a pointer's address
	float   float64
	text    string // a string's content, or an enumerator's unqualified name
}

var (
	integerText = lazy.Regexp(`^(-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+))(?:[uUlL]*| '.*')$`)
	floatText   = lazy.Regexp(`^(-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[fFlL]?$`)
	addressText = lazy.Regexp(`^(0x[0-9a-f]+)(?: <.*?>)?(?: (.*))?$`)
)

func whole(n int64) scalar { return scalar{kind: integer, integer: big.NewInt(n)} }

// scalarOf reads a literal, or a value as LLDB or GDB prints it.
func scalarOf(text string) scalar {
	switch text {
	case "true":
		return whole(1)
	case "false", `'\0'`:
		return whole(0)
	case "nullptr", "NULL":
		return scalar{kind: pointer, integer: new(big.Int)}
	}
	if m := integerText.Get().FindStringSubmatch(text); m != nil {
		if n, ok := new(big.Int).SetString(m[1], 0); ok {
			return scalar{kind: integer, integer: n}
		}
	} else if m := floatText.Get().FindStringSubmatch(text); m != nil {
		f, _ := strconv.ParseFloat(m[1], 64) // out of range is infinity
		return scalar{kind: floating, float: f}
	}
	if strings.HasPrefix(text, "'") {
		if r, _, rest, err := strconv.UnquoteChar(text[1:], '\''); err == nil && rest == "'" {
			return whole(int64(r))
		}
	} else if content, err := strconv.Unquote(text); err == nil {
		return scalar{kind: quoted, text: content}
	}
	if name.Get().MatchString(text) {
		return scalar{kind: symbol, text: text[strings.LastIndex(text, ":")+1:]}
	}
	return scalar{}
}

func (v Value) scalar() scalar {
	m := addressText.Get().FindStringSubmatch(v.Text)
	if m == nil || v.Type == literalType {
		return scalarOf(v.Text)
	}
	address, _ := new(big.Int).SetString(m[1], 0)
	return scalar{kind: pointer, integer: address, text: m[2]}
}

func (s scalar) number() float64 {
	if s.kind == floating {
		return s.float
	}
	f, _ := s.integer.Float64()
	return f
}

func (s scalar) isNumber() bool { return s.kind == integer || s.kind == floating }

// Truth is the value as a condition.
func (v Value) Truth() (bool, error) {
	if s := v.scalar(); s.isNumber() || s.kind == pointer {
		return s.number() != 0, nil
	}
	return false, fmt.Errorf("%.60s is neither true nor false", v.Text)
}

// IsNull reports whether the value is a null pointer.
func (v Value) IsNull() bool {
	s := v.scalar()
	return s.kind == pointer && s.integer.Sign() == 0
}

// Equal reports whether two values are scalars that == holds for.
func Equal(a, b Value) bool {
	order, ok := compare(a.scalar(), b.scalar())
	return ok && order == 0
}

func compare(a, b scalar) (order int, ok bool) {
	// Beside a string, a char pointer stands for its text.
	if a.kind == pointer && b.kind == quoted && a.text != "" {
		a = scalarOf(a.text)
	} else if b.kind == pointer && a.kind == quoted && b.text != "" {
		b = scalarOf(b.text)
	}
	switch {
	case a.integer != nil && b.integer != nil:
		return a.integer.Cmp(b.integer), true
	case a.isNumber() && b.isNumber():
		return cmp.Compare(a.number(), b.number()), true
	}
	return cmp.Compare(a.text, b.text), a.kind == b.kind && (a.kind == quoted || a.kind == symbol)
}

func boolean(b bool) Value { return Value{Text: strconv.FormatBool(b), Type: "bool"} }

// apply carries out a binary operator other than && and ||.
func apply(operator string, left, right Value) (Value, error) {
	a, b := left.scalar(), right.scalar()
	order, comparable := compare(a, b)
	ordered := comparable && a.kind != symbol
	switch {
	case comparable && (operator == "==" || operator == "!="):
		return boolean(order == 0 == (operator == "==")), nil
	case ordered && (operator == "<" || operator == ">="):
		return boolean(order < 0 == (operator == "<")), nil
	case ordered && (operator == ">" || operator == "<="):
		return boolean(order > 0 == (operator == ">")), nil
	case a.kind == integer && b.kind == integer:
		n, err := applyToIntegers(operator, a.integer, b.integer)
		return Value{Text: n.String(), Type: "long"}, err
	case a.isNumber() && b.isNumber() && strings.Contains("+-*/", operator):
		x, y := a.number(), b.number()
		text := strconv.FormatFloat(map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator], 'g', -1, 64)
		if integerText.Get().MatchString(text) {
			text += ".0"
		}
		return Value{Text: text, Type: "double"}, nil
	}
	return Value{}, fmt.Errorf("%s does not apply to %.60s and %.60s", operator, left.Text, right.Text)
}

func applyToIntegers(operator string, a, b *big.Int) (*big.Int, error) {
	n := new(big.Int)
	switch {
	case (operator == "/" || operator == "%") && b.Sign() == 0:
		return n, errors.New("division by zero")
	case (operator == "<<" || operator == ">>") && (!b.IsUint64() || b.Uint64() > 127):
		return n, fmt.Errorf("cannot shift by %v", b)
	case operator == "<<":
		return n.Lsh(a, uint(b.Uint64())), nil
	case operator == ">>":
		return n.Rsh(a, uint(b.Uint64())), nil
	}
	return map[string]func(a, b *big.Int) *big.Int{
		"+": n.Add, "-": n.Sub, "*": n.Mul, "/": n.Quo, "%": n.Rem, "&": n.And, "|": n.Or, "^": n.Xor,
	}[operator](a, b), nil
}
