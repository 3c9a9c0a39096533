package load

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

var toolName = regexp.MustCompile(`\b[a-z_]+__[a-z_]*|\bserver_[a-z]+\b`)

// discovery reads the resources, prompts and instructions, once the tools are known.
func (l *loader) discovery(spec *model.Spec) {
	var tools []string
	for _, set := range spec.Toolsets {
		for _, tool := range set.Tools {
			tools = append(tools, tool.Name)
		}
	}
	for name, v := range members(l.root, "resources") {
		resource := model.Resource{Name: name}
		l.check(v, v.Decode(&resource))
		if resource.Needs != "" && !slices.Contains(tools, resource.Needs) {
			l.reject(v, "needs %s, which is no tool", resource.Needs)
		}
		placeholders := ""
		for _, argument := range resource.Arguments {
			placeholders += "/{" + argument.Name + "}"
		}
		if base, ok := strings.CutSuffix(resource.URI, placeholders); !ok || strings.Contains(base, "{") {
			l.reject(v, "its URI must end in its arguments, in order, and have no others")
		}
		spec.Resources = append(spec.Resources, resource)
	}
	for name, v := range members(l.root, "prompts") {
		prompt := model.Prompt{Name: name, Steps: l.sentences(at(v, "steps"), tools)}
		l.check(v, v.Decode(&prompt))
		spec.Prompts = append(spec.Prompts, prompt)
	}
	spec.Opening = l.sentences(at(l.root, "instructions.opening"), tools)
	spec.Instructions = l.sentences(at(l.root, "instructions.more"), tools)
	slices.SortFunc(spec.Resources, func(a, b model.Resource) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(spec.Prompts, func(a, b model.Prompt) int { return cmp.Compare(a.Name, b.Name) })
}

func (l *loader) sentences(list cue.Value, tools []string) (sentences []model.Sentence) {
	for it, _ := list.List(); it.Next(); {
		text, _ := it.Value().String()
		named := toolName.FindAllString(text, -1)
		for _, name := range named {
			if !slices.Contains(tools, name) {
				l.reject(it.Value(), "names %s, which is no tool", name)
			}
		}
		sentences = append(sentences, model.Sentence{Text: text, Tools: named})
	}
	return sentences
}
