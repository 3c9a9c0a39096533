package debugger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// localsScope stands for a frame's arguments and locals together, which GDB keeps apart.
const localsScope = "Locals"

func scopeName(scope dap.Scope) string {
	if scope.Name == "Arguments" {
		return localsScope
	}
	return scope.Name
}

// Scopes implements debugger__scopes.
func (h *Handler) Scopes(_ context.Context, in api.DebuggerScopesInput) (out api.DebuggerScopesOutput, err error) {
	err = h.inspect(func(s *session) error {
		frame, err := s.frameOf(in.FrameID)
		if err != nil {
			return err
		}
		body, err := s.request("scopes", dap.Args{"frameId": frame.ID})
		listed := map[string]bool{}
		for _, scope := range body.Scopes {
			if name := scopeName(scope); !listed[name] {
				listed[name] = true
				out.Scopes = append(out.Scopes, api.DebugScope{Name: name, VariablesID: s.newID(variablesKind, handle{frame: frame, scope: name})})
			}
		}
		return err
	})
	return out, err
}

// Variables implements debugger__variables.
func (h *Handler) Variables(_ context.Context, in api.DebuggerVariablesInput) (out api.DebuggerVariablesOutput, err error) {
	err = h.inspect(func(s *session) (err error) {
		var of handle
		if in.VariablesID != "" {
			of, err = s.lookUp(variablesKind, in.VariablesID)
		} else {
			of.frame, err = s.frameOf(in.FrameID)
		}
		if err != nil {
			return err
		}
		if in.Registers || in.Disassemble > 0 {
			return s.describeMachine(of.frame, in, &out, h.opts.Secrets)
		}
		var more bool
		if out.Variables, more, err = s.variables(of, in.Start, in.Count); more {
			out.NextStart = in.Start + in.Count
		}
		out.Total, _ = elementCount(of.value)
		return err
	})
	return out, err
}

// variables returns a page of a value's parts, else of a scope, else of a frame's locals.
func (s *session) variables(of handle, start, count int) (page []api.Variable, more bool, err error) {
	var found []dap.Variable
	var unset unsetLocals
	if scope := cmp.Or(of.scope, localsScope); of.value.Ref != 0 {
		found, err = s.parts(of.value, start, count+1)
	} else {
		if scope == localsScope {
			unset = s.unsetIn(of.frame)
		}
		found, err = s.inScope(of.frame, scope, start+count+1)
		if scope == localsScope && err == nil && strings.Contains(of.frame.Name, "operator()") {
			found = s.withCaptures(of.frame, found, start+count+1)
		}
		if len(found) == 0 && err == nil && s.sources.hasOnlyLines(of.frame.Source.Path) {
			err = dap.Refusal("the debug information has lines but no variables; build with -g")
		}
		for ; start > 0 && len(found) > 0; start, found = start-1, found[1:] {
			unset.next(variableName(found[0]))
		}
	}
	for _, v := range found[:min(count, len(found))] {
		name := variableName(v)
		if mark := unset.next(name); mark != "" {
			page = append(page, api.Variable{Name: name, Type: typeName(v.Type), Value: mark})
		} else {
			page = append(page, s.describe(name, s.valueOf(v), limit.DebugValue))
		}
	}
	return page, len(found) > count, err
}

// withCaptures adds what a lambda has captured to its locals. GCC keeps that in variables that the adapters hide.
func (s *session) withCaptures(frame dap.Frame, locals []dap.Variable, count int) []dap.Variable {
	body, err := s.dialect.read(s, frame.ID, "*__closure")
	if err != nil || body.VariablesReference == 0 {
		return locals
	}
	captures, _ := s.children(body.VariablesReference, 0, count) // The locals are of use alone.
	for _, v := range captures {
		v.Name = strings.TrimPrefix(v.Name, "__")
		if !slices.ContainsFunc(locals, func(local dap.Variable) bool { return variableName(local) == v.Name }) {
			locals = append(locals, v)
		}
	}
	return locals
}

// variableName drops what an adapter adds to tell a shadowed variable from its namesake.
func variableName(v dap.Variable) string {
	return strings.Replace(shadowMark.Get().ReplaceAllString(v.Name, ""), "<null>", "(unnamed)", 1)
}

var shadowMark = lazy.Regexp(` @ [^"]*$| #\d+$`)

// inScope asks for the scopes each time: lldb-dap's references to them mean the frame last asked about.
func (s *session) inScope(frame dap.Frame, name string, count int) (found []dap.Variable, err error) {
	body, err := s.request("scopes", dap.Args{"frameId": frame.ID})
	for _, scope := range body.Scopes {
		if err == nil && scopeName(scope) == name && scope.VariablesReference != 0 {
			var some []dap.Variable
			some, err = s.children(scope.VariablesReference, 0, count)
			found = append(found, some...)
		}
	}
	// In the place of no variables, lldb-dap gives a reason. As a rule that is only that the source has none.
	if len(found) == 1 && found[0].Name == "<error>" {
		if strings.Contains(found[0].Value, ".dwo") {
			err = dap.Refusal(found[0].Value)
		}
		return nil, err
	}
	return found, err
}

// children always names a page: a whole container can take minutes.
func (s *session) children(ref int64, start, count int) ([]dap.Variable, error) {
	body, err := s.request("variables", dap.Args{"variablesReference": ref, "start": start, "count": count})
	return body.Variables, err
}
