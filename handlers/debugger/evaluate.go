package debugger

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/runtime/fault"
)

// An expression is a client's text that passed the policy.
type expression struct {
	text string
	// parsed is nil for one that the operator lets the debugger run.
	parsed *expr.Expr
}

// compile is the one gate for expressions, conditions, log messages and watchpoints.
func compile(text string, allowCalls bool) (*expression, error) {
	parsed, err := expr.Parse(text)
	_, never := err.(expr.Refused)
	_, effect := err.(expr.Effect)
	switch {
	case never:
		return nil, fault.New(errcode.ExpressionRefused, "%.80q: %v", text, err).WithHint("only C++ expressions are accepted; debugger commands and variables are off")
	case err == nil || allowCalls && strings.TrimSpace(text) != "":
		return &expression{text, parsed}, nil
	case effect:
		return nil, fault.New(errcode.ExpressionRefused, "%.80q: %v", text, err)
	}
	return nil, invalid("%.80q: %v", text, err).WithHint("use variable paths, literals, comparisons and arithmetic; casts need the operator's --allow-debugger-calls")
}

// Evaluate implements debugger__evaluate.
func (h *Handler) Evaluate(_ context.Context, in api.DebuggerEvaluateInput) (out api.DebuggerEvaluateOutput, err error) {
	e, err := compile(in.Expression, h.opts.AllowCalls)
	if err != nil {
		return out, err
	}
	err = h.inspect(func(s *session) error {
		frame, err := s.frameOf(in.FrameID)
		if err != nil {
			return err
		}
		v, err := s.show(frame, e)
		if err != nil {
			return err
		}
		d := s.describe("", v, limit.DebugResult)
		out = api.DebuggerEvaluateOutput{Result: d.Value, Type: d.Type, VariablesID: d.VariablesID, SideEffectsPossible: e.parsed == nil}
		if in.Memory > 0 {
			out.Memory, err = s.memory(frame.ID, v, in.Memory, h.opts.Secrets)
		}
		return err
	})
	return out, err
}

// show evaluates an expression whose value a client will see, and so minds the locals that have none yet.
func (s *session) show(frame dap.Frame, e *expression) (expr.Value, error) {
	if e.parsed == nil {
		return s.evaluate(frame.ID, e)
	}
	r := reader{s: s, frame: frame.ID, unset: s.unsetIn(frame)}
	name, isAddress := strings.CutPrefix(strings.TrimSpace(e.text), "&")
	if mark := r.unset.markOf(name); mark != "" && isAddress {
		return s.evaluate(frame.ID, e)
	} else if mark != "" {
		v, _ := r.read(name) // Only its type and place are of use.
		return expr.Value{Type: v.Type, Text: mark, Path: v.Path}, nil
	}
	return e.parsed.Eval(r)
}

func (s *session) evaluate(frame int64, e *expression) (expr.Value, error) {
	if e.parsed != nil {
		return e.parsed.Eval(reader{s: s, frame: frame})
	}
	clear(s.handles)
	return s.resultOf(s.dialect.run(s, frame, e.text))
}

func (s *session) resultOf(body dap.Body, err error) (expr.Value, error) {
	if err != nil && lostValue.Get().MatchString(err.Error()) {
		return expr.Value{Text: optimizedOut}, nil
	} else if err != nil {
		return expr.Value{}, err
	}
	v := s.valueOf(dap.Variable{Type: body.Type, Value: body.Result, VariablesReference: body.VariablesReference})
	if v.Text == unreadable {
		return expr.Value{}, dap.Refusal("its memory cannot be read")
	}
	return v, nil
}

// reader implements expr.Reader for one frame.
type reader struct {
	s     *session
	frame int64
	unset unsetLocals
}

func (r reader) read(path string) (expr.Value, error) {
	v, err := r.s.resultOf(r.s.dialect.read(r.s, r.frame, path))
	if isRefusal(err) {
		if why := err.Error(); !strings.Contains(why, "invalid value object") {
			return v, dap.Refusal(path + ": " + why)
		}
		return v, dap.Refusal(path + ": there is no such member or element")
	}
	v.Path = path
	return v, err
}

func (r reader) Variable(name string) (expr.Value, error) {
	if mark := r.unset.markOf(name); mark != "" {
		return expr.Value{}, fmt.Errorf("%s is %s", name, strings.Trim(mark, "<>"))
	}
	v, err := r.read(name)
	if isRefusal(err) && !strings.Contains(err.Error(), "memory") {
		if v, err = r.s.resultOf(r.s.dialect.constant(r.s, r.frame, name)); isRefusal(err) {
			err = fmt.Errorf("there is no %s in this frame", name)
		}
	}
	return v, err
}

func (r reader) Member(of expr.Value, operator, name string) (expr.Value, error) {
	if of.Path != "" {
		return r.read(of.Path + operator + name)
	}
	return r.search(of, "member "+name, func(part string) bool { return part == name })
}

func (r reader) Element(of, key expr.Value) (expr.Value, error) {
	// LLDB takes m[1] for a map's second entry.
	if r.isKeyed(of) {
		return r.search(of, "key "+key.Text, func(part string) bool {
			return expr.Equal(key, expr.Value{Text: strings.TrimSuffix(strings.TrimPrefix(part, "["), "]")})
		})
	}
	i, err := strconv.Atoi(key.Text)
	size, isContainer := elementCount(of)
	switch {
	case err != nil || i < 0:
		return expr.Value{}, fmt.Errorf("%.60s is not an index", key.Text)
	case isContainer && i >= size:
		return expr.Value{}, fmt.Errorf("index %d is past the size, %d", i, size)
	case of.Path != "" && (of.IsRaw() || of.Ref != 0):
		if v, err := r.read(fmt.Sprintf("%s[%d]", of.Path, i)); of.IsRaw() || !isRefusal(err) {
			return v, err
		}
	}
	if of.Ref != 0 {
		if parts, err := r.s.parts(of, i, 1); err != nil {
			return expr.Value{}, err
		} else if len(parts) > 0 && isElement(parts[0], i) {
			return r.s.valueOf(parts[0]), nil
		}
	}
	return expr.Value{}, fmt.Errorf("this %s has no element %d", typeName(of.Type), i)
}

func (r reader) isKeyed(v expr.Value) bool {
	if _, isContainer := elementCount(v); isMap(v) || !isContainer || v.Ref == 0 {
		return isMap(v)
	}
	first, _ := r.s.children(v.Ref, 0, 1)
	return len(first) > 0 && (isEntry(v, first[0]) || first[0].Name != "[0]")
}

// search finds a part by its name, in a value that has no path.
func (r reader) search(of expr.Value, what string, matches func(name string) bool) (expr.Value, error) {
	const page = 50
	for start := 0; of.Ref != 0; start += page {
		if start >= limit.DebugMapScan {
			return expr.Value{}, fmt.Errorf("%s is not among the first %d entries, and no more are searched", what, start)
		}
		parts, err := r.s.parts(of, start, page)
		if err != nil {
			return expr.Value{}, err
		}
		for _, part := range parts {
			if matches(part.Name) {
				return r.s.valueOf(part), nil
			}
		}
		if len(parts) < page {
			break
		}
	}
	return expr.Value{}, fmt.Errorf("this %s has no %s", typeName(of.Type), what)
}

func (r reader) Pointee(of expr.Value) (expr.Value, error) {
	switch {
	case isOptional(of):
		return r.search(of, "value", func(string) bool { return true })
	case of.Path == "":
		return expr.Value{}, errors.New("* needs a variable path; use -> or debugger__variables")
	case of.IsRaw():
		return r.read(of.Path + "[0]")
	}
	return r.prefixed("*", of)
}

func (r reader) Address(of expr.Value) (expr.Value, error) {
	if of.Path == "" {
		return expr.Value{}, errors.New("& needs a variable path")
	}
	return r.prefixed("&", of)
}

// prefixed gives a value no path, since LLDB's paths have no brackets to go on with.
func (r reader) prefixed(operator string, of expr.Value) (expr.Value, error) {
	v, err := r.read(operator + of.Path)
	v.Path = ""
	return v, err
}
