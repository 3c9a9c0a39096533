package debugger

import (
	"cmp"
	"context"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
)

// localsScope stands for a frame's arguments and locals together, which GDB keeps apart.
const localsScope = "Locals"

const notInitialized = "<not initialized yet>"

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
	if of.value.Ref != 0 {
		found, err = s.parts(of.value, start, count+1)
	} else {
		found, err = s.inScope(of.frame, cmp.Or(of.scope, localsScope), start+count+1)
		found = found[min(start, len(found)):]
	}
	for _, v := range found[:min(count, len(found))] {
		name, _, _ := strings.Cut(v.Name, " @ ") // lldb-dap adds a shadowed variable's place
		name = strings.Replace(name, "<null>", "(unnamed)", 1)
		if declared := v.LLDB.Declaration; of.value.Ref == 0 && cmp.Or(of.scope, localsScope) == localsScope &&
			declared.Path == of.frame.Source.Path && declared.Line > of.frame.Line {
			page = append(page, api.Variable{Name: name, Type: typeName(v.Type), Value: notInitialized})
		} else {
			page = append(page, s.describe(name, s.valueOf(v), limit.DebugValue))
		}
	}
	return page, len(found) > count, err
}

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
	return found, err
}

// children always names a page: a whole container can take minutes.
func (s *session) children(ref int64, start, count int) ([]dap.Variable, error) {
	body, err := s.request("variables", dap.Args{"variablesReference": ref, "start": start, "count": count})
	return body.Variables, err
}
