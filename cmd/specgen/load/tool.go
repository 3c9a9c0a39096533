package load

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

func (l *loader) tool(name string, v cue.Value) *model.Tool {
	tool := &model.Tool{Name: name}
	l.check(v, v.Decode(tool))
	in, out := at(v, "#In"), at(v, "#Out")
	if tool.Content {
		if out.Exists() || tool.Job {
			l.reject(v, "answers with content, so it can have neither #Out nor a job")
		}
		out = at(l.root, "added.#Out")
	}
	if !in.Exists() || !out.Exists() {
		l.reject(v, "needs both #In and #Out")
		return tool
	}
	tool.In, tool.Out = l.object(in), l.object(out)
	if path := defaulted(tool.Out); path != "" {
		l.reject(out, "%s has a default, which only arguments can have", path)
	}
	if name := undeclaredPath(tool.In); name != "" {
		l.reject(in, "%s is named like a path, so it needs @path() for hooks to see it", name)
	}
	tool.Examples = l.examples(v, in, out)
	if len(tool.Examples) > 0 {
		tool.Probes = l.probes(in, tool.In, tool.Examples)
	}
	l.addRuntimeFields(tool)
	for _, rule := range tool.Shed {
		l.checkShed(v, tool, rule)
	}
	return tool
}

// addRuntimeFields merges in the structs under "added" in meta.cue. A field
// that the tool declares itself wins.
func (l *loader) addRuntimeFields(tool *model.Tool) {
	missing := func(from *model.Type, added string) []*model.Field {
		fields := l.object(at(l.root, "added."+added)).Fields
		return slices.DeleteFunc(fields, func(f *model.Field) bool { return from.Field(f.Name) != nil })
	}
	if tool.Job {
		tool.In.Fields = append(tool.In.Fields, missing(tool.In, "#JobIn")...)
		added := missing(tool.Out, "#JobOut")
		// The verdict leads the result; the rest is bookkeeping, and goes last.
		lead := slices.IndexFunc(added, func(f *model.Field) bool { return f.Name == "status" }) + 1
		tool.Out.Fields = slices.Concat(added[:lead], tool.Out.Fields, added[lead:])
	}
	if tool.Approval {
		tool.In.Fields = append(tool.In.Fields, missing(tool.In, "#ApprovalIn")...)
	}
	if len(tool.Shed) > 0 {
		tool.In.Fields = append(tool.In.Fields, missing(tool.In, "#ShedIn")...)
		tool.In.Field("max_bytes").Default = json.RawMessage(strconv.Itoa(tool.Budget))
	}
	tool.Out.Fields = append(tool.Out.Fields, missing(tool.Out, "#Out")...)
}

func (l *loader) checkShed(v cue.Value, tool *model.Tool, rule model.Shed) {
	t := tool.Out
	for name := range strings.SplitSeq(rule.Field, ".") {
		if t.Kind == model.List {
			t = t.Elem
		}
		field := t.Field(name)
		if field == nil {
			l.reject(v, "sheds %q, which is not in the result", rule.Field)
			return
		}
		t = field.Type
	}
	if t.Kind != model.List && t.Kind != model.String {
		l.reject(v, "sheds %q, which is neither a list nor a text", rule.Field)
	}
	if rule.Resume == "" {
		return
	}
	if arg := tool.In.Field(rule.Resume); arg == nil || arg.Type.Kind != model.Integer || rule.Drop != "end" {
		l.reject(v, "resumes with %q, which needs an integer argument of that name and a rule that drops the end", rule.Resume)
	}
}

// defaulted returns the path of a field with a default, or "".
func defaulted(t *model.Type) string {
	if t.Elem != nil {
		return defaulted(t.Elem)
	}
	for _, f := range t.Fields {
		if f.Default != nil {
			return f.Name
		}
		if path := defaulted(f.Type); path != "" {
			return f.Name + "." + path
		}
	}
	return ""
}

// undeclaredPath returns an argument that is named like a path and not declared as one, or "".
func undeclaredPath(t *model.Type) string {
	if t.Elem != nil {
		return undeclaredPath(t.Elem)
	}
	for _, f := range t.Fields {
		if f.Path == "" && (slices.Contains([]string{"path", "paths", "cwd"}, f.Name) || strings.HasSuffix(f.Name, "_dir")) {
			return f.Name
		}
		if name := undeclaredPath(f.Type); name != "" {
			return f.Name + "." + name
		}
	}
	return ""
}

func (l *loader) examples(tool, in, out cue.Value) []model.Example {
	var examples []model.Example
	for it, _ := at(tool, "examples").List(); it.Next(); {
		v := it.Value()
		example := model.Example{}
		example.Doc, _ = at(v, "doc").String()
		example.Arguments = l.instance(at(v, "arguments"), in, "#JobIn", "#ApprovalIn", "#ShedIn")
		if result := at(v, "result"); result.Exists() {
			example.Result = l.instance(result, out, "#JobOut", "#Out")
		}
		examples = append(examples, example)
	}
	return examples
}

// instance returns v as JSON, once CUE has checked it against the schema.
// Members that belong to the added structs are checked against those.
func (l *loader) instance(v, schema cue.Value, added ...string) json.RawMessage {
	own := l.cue.CompileString("{}")
next:
	for it, _ := v.Fields(); it.Next(); {
		for _, name := range added {
			field := at(l.root, "added."+name).LookupPath(cue.MakePath(it.Selector().Optional()))
			if field.Exists() && !schema.Allows(it.Selector()) {
				l.check(it.Value(), field.Unify(it.Value()).Validate(cue.Concrete(true)))
				continue next
			}
		}
		own = own.FillPath(cue.MakePath(it.Selector()), it.Value())
	}
	l.check(v, schema.Unify(own).Validate(cue.Concrete(true)))
	data, err := v.MarshalJSON()
	l.check(v, err)
	return data
}
