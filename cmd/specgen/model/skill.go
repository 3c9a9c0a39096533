package model

import "encoding/json"

// Skill mirrors #AgentSkill in spec/skill.cue.
type Skill struct {
	Name        string     `json:"name"`
	Summary     string     `json:"summary"`
	Description string     `json:"description"`
	Opening     string     `json:"opening"`
	MaxLines    int        `json:"max_lines"`
	MaxBytes    int        `json:"max_bytes"`
	Uses        []SkillUse `json:"-"`
	Notes       []Sentence `json:"-"`
}

// SkillUse is a call that the skill teaches.
type SkillUse struct {
	To        string          `json:"to"`
	Tool      string          `json:"tool"`
	Gives     string          `json:"gives"`
	Arguments json.RawMessage `json:"-"`
}
