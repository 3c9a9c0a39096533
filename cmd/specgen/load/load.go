// Package load reads the CUE spec into the model, and rejects, with a
// position, whatever the model cannot express.
package load

import (
	"cmp"
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	cueload "cuelang.org/go/cue/load"
	"cuelang.org/go/cue/token"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// loader collects every fault in the spec, so that one run reports them all.
type loader struct {
	cue    *cue.Context
	root   cue.Value
	named  map[string]*model.Type // nil while the type is being read
	faults cueerrors.Error
}

// Dir loads the CUE package in a folder.
func Dir(dir string) (*model.Spec, error) {
	instance := cueload.Instances([]string{"."}, &cueload.Config{Dir: dir})[0]
	if instance.Err != nil {
		return nil, detailed(instance.Err, dir)
	}
	context := cuecontext.New()
	root := context.BuildInstance(instance)
	if err := root.Validate(cue.Concrete(true)); err != nil {
		return nil, detailed(err, dir)
	}
	l := &loader{cue: context, root: root, named: map[string]*model.Type{}}
	spec := l.spec()
	if l.faults != nil {
		return nil, detailed(l.faults, dir)
	}
	return spec, nil
}

func detailed(err error, dir string) error {
	return fmt.Errorf("%s", cueerrors.Details(err, &cueerrors.Config{Cwd: dir}))
}

func (l *loader) reject(v cue.Value, format string, args ...any) {
	l.faults = cueerrors.Append(l.faults, cueerrors.Newf(position(v), "%s: %s", v.Path(), fmt.Sprintf(format, args...)))
}

// position is where the author wrote v, rather than where meta.cue constrains it.
func position(v cue.Value) token.Pos {
	if op, operands := v.Expr(); op == cue.AndOp && fileOf(v) == "meta" {
		if i := slices.IndexFunc(operands, func(operand cue.Value) bool { return fileOf(operand) != "meta" }); i >= 0 {
			return operands[i].Pos()
		}
	}
	return v.Pos()
}

func (l *loader) check(v cue.Value, err error) {
	if err != nil {
		l.reject(v, "%v", err)
	}
}

func (l *loader) spec() *model.Spec {
	spec := &model.Spec{}
	for name, v := range members(l.root, "limits") {
		limit := model.Limit{Name: name}
		l.check(v, v.Decode(&limit))
		spec.Limits = append(spec.Limits, limit)
	}
	for name, v := range members(l.root, "errors") {
		code := model.Error{Name: name}
		l.check(v, v.Decode(&code))
		spec.Errors = append(spec.Errors, code)
	}
	for name, v := range members(l.root, "toolsets") {
		spec.Toolsets = append(spec.Toolsets, l.toolset(name, v))
	}
	l.discovery(spec)
	spec.Skill = l.skill()
	// The runtime may use a shared type that no tool does.
	for it, _ := l.root.Fields(cue.Definitions(true)); it.Next(); {
		if it.Selector().IsDefinition() && fileOf(it.Value()) == "types" {
			l.namedType(it.Selector().String())
		}
	}
	for _, t := range l.named {
		spec.Types = append(spec.Types, t)
	}
	slices.SortFunc(spec.Limits, func(a, b model.Limit) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(spec.Errors, func(a, b model.Error) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(spec.Toolsets, func(a, b *model.Toolset) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(spec.Types, func(a, b *model.Type) int { return cmp.Compare(a.Name, b.Name) })
	return spec
}

func (l *loader) toolset(name string, v cue.Value) *model.Toolset {
	set := &model.Toolset{Name: name}
	l.check(v, v.Decode(set))
	methods := map[string]string{}
	for toolName, toolValue := range members(v, "tools") {
		tool := l.tool(toolName, toolValue)
		if other, taken := methods[tool.GoMethod()]; taken {
			l.reject(toolValue, "has the same Go method as %s; set method", other)
		}
		methods[tool.GoMethod()] = toolName
		set.Tools = append(set.Tools, tool)
	}
	slices.SortFunc(set.Tools, func(a, b *model.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return set
}

func at(v cue.Value, path string) cue.Value { return v.LookupPath(cue.ParsePath(path)) }

// members yields the regular fields of the struct at a path, if there is one.
func members(v cue.Value, path string) func(yield func(string, cue.Value) bool) {
	return func(yield func(string, cue.Value) bool) {
		it, err := at(v, path).Fields()
		for err == nil && it.Next() && yield(it.Selector().Unquoted(), it.Value()) {
		}
	}
}
