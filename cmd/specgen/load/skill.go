package load

import (
	"maps"
	"slices"

	"cuelang.org/go/cue"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// skill reads the Agent Skill, and checks each of its calls as a tool's own examples are.
func (l *loader) skill() model.Skill {
	tools := map[string]cue.Value{}
	for _, set := range members(l.root, "toolsets") {
		maps.Insert(tools, members(set, "tools"))
	}
	v := at(l.root, "skill")
	skill := model.Skill{Notes: l.sentences(at(v, "notes"), slices.Collect(maps.Keys(tools)))}
	l.check(v, v.Decode(&skill))
	for it, _ := at(v, "uses").List(); it.Next(); {
		var use model.SkillUse
		l.check(it.Value(), it.Value().Decode(&use))
		tool, known := tools[use.Tool]
		if !known {
			l.reject(it.Value(), "names %s, which is no tool", use.Tool)
			continue
		}
		use.Arguments = l.instance(at(it.Value(), "arguments"), at(tool, "#In"))
		skill.Uses = append(skill.Uses, use)
	}
	return skill
}
