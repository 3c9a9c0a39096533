package expr

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Value is a piece of the program's data, or a computed one.
type Value struct {
	Type, Text string
	// Ref is the debugger's reference to the value's parts, or 0.
	Ref int64
	// Path names the value to the debugger, with only names, numbers, ".", "->"
	// and "[]". It is empty when there is no such name.
	Path string
}

const literalType = "literal"

var rawType = lazy.Regexp(`(?:\*|\])(?: ?const)?$`)

// IsRaw reports whether the value is a built-in pointer or array.
func (v Value) IsRaw() bool { return rawType.Get().MatchString(v.Type) }

// A Reader takes single steps through a program's data, and runs none of its code.
type Reader interface {
	Variable(name string) (Value, error)
	// Member is of.name, or with the operator "->", of->name.
	Member(of Value, operator, name string) (Value, error)
	Element(of, key Value) (Value, error)
	Pointee(of Value) (Value, error)
	Address(of Value) (Value, error)
}

// Eval returns the expression's value.
func (e *Expr) Eval(r Reader) (v Value, err error) {
	switch e.form {
	case variable:
		return r.Variable(e.text)
	case literal:
		return Value{Type: literalType, Text: e.text}, nil
	}
	x, err := e.x.Eval(r)
	if err != nil {
		return v, err
	}
	if x.IsNull() && (e.form == arrow || e.form == index || e.form == unary && e.text == "*") {
		return v, fmt.Errorf("%s is a null pointer", e.x)
	}
	switch {
	case e.form == member:
		return r.Member(x, ".", e.text)
	case e.form == arrow:
		return r.Member(x, "->", e.text)
	case e.form == unary:
		return applyUnary(r, e.text, x)
	case e.text == "&&" || e.text == "||":
		truth, err := x.Truth()
		if err == nil && truth == (e.text == "&&") {
			truth, err = e.y.Holds(r)
		}
		return boolean(truth), err
	}
	y, err := e.y.Eval(r)
	if err != nil {
		return v, err
	}
	if e.form == index {
		return element(r, x, y)
	}
	return apply(e.text, x, y)
}

// Holds evaluates a condition.
func (e *Expr) Holds(r Reader) (bool, error) {
	v, err := e.Eval(r)
	if err != nil {
		return false, err
	}
	return v.Truth()
}

func applyUnary(r Reader, operator string, x Value) (Value, error) {
	switch operator {
	case "*":
		return r.Pointee(x)
	case "&":
		return r.Address(x)
	case "!":
		truth, err := x.Truth()
		return boolean(!truth), err
	case "~":
		return apply("^", Value{Text: "-1"}, x)
	}
	return apply(operator, Value{Text: "0"}, x)
}

func element(r Reader, of, key Value) (Value, error) {
	s, k := of.scalar(), key.scalar()
	if k.kind == integer {
		key.Text = k.integer.String()
	}
	if s.kind != quoted || of.IsRaw() {
		return r.Element(of, key)
	}
	if k.kind != integer || k.integer.Sign() < 0 || k.integer.Cmp(big.NewInt(int64(len(s.text)))) >= 0 {
		return Value{}, fmt.Errorf("a string of %d bytes has no element %.60s", len(s.text), key.Text)
	}
	return Value{Type: "char", Text: strconv.QuoteRuneToASCII(rune(s.text[k.integer.Int64()]))}, nil
}

// BuiltIn reports whether every operator in the expression has built-in types
// on its sides, so that a debugger can evaluate String without calling anything.
func (e *Expr) BuiltIn(r Reader) bool {
	if e.form == literal {
		return !strings.ContainsAny(e.text, `"'`) && e.text != "NULL" && e.text != "nullptr"
	}
	if e.form == variable {
		v, err := r.Variable(e.text)
		return err == nil && v.Path != ""
	}
	for _, operand := range []*Expr{e.x, e.y} {
		if operand == nil {
			continue
		}
		v, err := operand.Eval(r)
		if err != nil || !operand.BuiltIn(r) || e.form != member && !v.IsRaw() && !(v.Ref == 0 && v.scalar().isNumber()) {
			return false
		}
	}
	return true
}
