package spec

limits: {
	skills: {value: 1000, unit: "count", doc: "The skills that are listed."}
	skill_description: {value: 1024, unit: "bytes", doc: "The length of a listed skill's description."}
	skill_files: {value: 200, unit: "count", doc: "The files of one skill that are listed."}
}

errors: {
	skill_not_found: {
		doc:  "No skill has this name."
		hint: "context__list_skills names the skills"
	}
}

// Whose a file is: the project's, or the user's for all projects.
#ContextScope: "global" | "project"

// An AGENTS.md or CLAUDE.md.
#InstructionFile: {
	// Relative to the workspace. A global file has only its name.
	path!:  string
	scope!: #ContextScope
	text!:  string
}

// An Agent Skill: a folder with a SKILL.md.
#Skill: {
	name!:        string
	description!: string
	scope!:       #ContextScope
	// The folder of a project's skill.
	path?: string
}

toolsets: context: {
	doc:         "The instruction files and Agent Skills of the project and the user, as data."
	enabled:     "off"
	model_bytes: 1500

	tools: context__instructions: {
		title:       "Project instructions"
		description: "The AGENTS.md and CLAUDE.md files that apply to a path, from the most general to the nearest."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			// A file or folder, which need not exist yet. Default: the workspace.
			path?: string @alias(file, dir) @path()
		}
		#Out: {
			files!: [...#InstructionFile]
			warnings?: [...string]
		}
		shed: [{field: "files.text", hint: "raise max_bytes, or read a project's file with workspace__read_text"}]
		examples: [{
			arguments: path: "src/box.cpp"
			result: files: [{path: "AGENTS.md", scope: "project", text: "Run the tests before a commit.\n"}]
		}]
	}

	tools: context__list_skills: {
		title:       "List skills"
		description: "The name and description of each Agent Skill."
		effect:      "read"
		#In: offset?: int & >=0
		#Out: {
			skills!: [...#Skill]
			warnings?: [...string]
		}
		shed: [
			{field: "warnings", keep: 3, hint: "raise max_bytes for the other warnings"},
			{field: "skills", resume: "offset", hint: "call again with offset {next}"},
		]
		examples: [{
			arguments: {}
			result: skills: [{name: "release", description: "Cut a release.", scope: "project", path: ".agents/skills/release"}]
		}]
	}

	tools: context__read_skill: {
		title:       "Read a skill"
		description: "A skill's SKILL.md and the names of its other files, or one of those files."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			name!: string @alias(skill)
			// Relative to the skill's folder.
			file:        *"SKILL.md" | string @alias(path)
			start_line?: int & >=1
		}
		#Out: {
			name!: string
			file!: string
			text!: string
			// The skill's other files. Only with the start of SKILL.md.
			files?: [...string]
			warnings?: [...string]
		}
		shed: [
			{field: "files", keep: 20, hint: "raise max_bytes for the other files"},
			{field: "text", resume: "start_line", hint: "call again with start_line {next}"},
		]
		examples: [{
			arguments: name: "release"
			result: {name: "release", file: "SKILL.md", text: "---\nname: release\ndescription: Cut a release.\n---\nSee steps.md.\n", files: ["steps.md"]}
		}]
	}
}
