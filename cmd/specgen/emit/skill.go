package emit

import (
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/cmd/specgen/model"
)

// skill writes the Agent Skill, and a package that holds it for setup and for the plugins.
func (out *output) skill(skill model.Skill) {
	var text strings.Builder
	fmt.Fprintf(&text, "---\nname: %s\ndescription: %q\nlicense: MIT\n---\n\n", skill.Name, skill.Description)
	fmt.Fprintf(&text, "%s\n\n", skill.Opening)
	for _, use := range skill.Uses {
		fmt.Fprintf(&text, "- %s: `%s %s`", use.To, use.Tool, use.Arguments)
		if use.Gives != "" {
			text.WriteString(" gives " + use.Gives)
		}
		text.WriteString(".\n")
	}
	for _, note := range skill.Notes {
		text.WriteString("\n" + note.Text)
	}
	text.WriteString("\n")
	if count := strings.Count(text.String(), "\n"); count > skill.MaxLines || text.Len() > skill.MaxBytes {
		out.faults = append(out.faults, fmt.Errorf("the skill has %d lines and %d bytes, but one screen is %d and %d",
			count, text.Len(), skill.MaxLines, skill.MaxBytes))
	}
	out.files["gen/skill/SKILL.md"] = []byte(text.String())

	f := newFile(module + "/gen/skill")
	f.PackageComment("Package skill holds the Agent Skill that teaches a model when to call which tool.")
	f.Anon("embed")
	f.Comment("Name is the skill's name, which its folder must have too.")
	f.Const().Id("Name").Op("=").Lit(skill.Name)
	f.Comment("Summary describes ForgeMCP to a person, in one sentence.")
	f.Const().Id("Summary").Op("=").Lit(skill.Summary)
	f.Comment("Text is the whole of SKILL.md, the skill's only file.")
	f.Comment("//")
	f.Comment("//go:embed SKILL.md")
	f.Var().Id("Text").String()
	out.addGo("gen/skill/skill.go", f)
}
