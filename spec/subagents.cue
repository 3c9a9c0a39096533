package spec

import "strings"

limits: {
	subagent_prompt: {value: 100000, unit: "count", doc: "The characters of a prompt for a subagent."}
	subagent_timeout: {value: 3600, unit: "seconds", doc: "The time limit of a subagent's run, unless its profile has timeoutSeconds."}
	longest_subagent_timeout: {value: 24 * 3600, unit: "seconds", doc: "The largest timeoutSeconds of a profile."}
	subagent_event: {value: 8 * MiB, unit: "bytes", doc: "One line of an agent's output, and one message of the agent's."}
	subagent_description: {value: 400, unit: "bytes", doc: "What is listed of a profile's description."}
	running_subagents: {value: 8, unit: "count", doc: "The subagents that one server runs at once."}
	kept_subagents: {value: 100, unit: "count", doc: "The subagents of a project that can be listed and resumed. The one that was used longest ago goes first."}
}

errors: {
	profile_not_found: {
		doc:  "No usable subagent profile has this name. Nothing was run."
		hint: "subagent__list gives the profiles; only a person can add or mend one"
	}
	subagent_not_found: {
		doc:  "No subagent of this project has this id."
		hint: "subagent__list gives the ids; one that was started in another workspace needs that as workspace"
	}
	subagent_nested: {
		doc:  "This server was started by a subagent, and a subagent cannot start another."
		hint: "do the work yourself"
	}
}

// A kind of subagent that the operator has set up.
#SubagentProfile: {
	name!:        string
	description?: string
	provider!:    "claude" | "codex" | "gemini" | "opencode"
	model?:       string
}

// A conversation with a coding agent.
#Subagent: {
	subagent_id!: string
	profile!:     string
	// How its latest run stands. interrupted: its server ended first.
	state!: "running" | "finished" | "failed" | "stopped" | "interrupted"
	// Of its latest run, for job__read_log.
	job_id!: string
	// When that run started, in UTC.
	time!: string
	// Where it works. Left out for the default workspace.
	workspace?: string
}

// One run of a subagent. passed says that the agent ended its turn, not that its work is right.
#SubagentRun: {
	subagent_id?: string
	// Why the run failed.
	error?: string
	// The agent's last message.
	answer?: string
	// The tools that the agent tried and that its own settings did not allow.
	refused?: [...string]
	// The workspace's files that were written, made or removed during the run, unless git ignores them.
	changed?: [...string] @zero()
	// Where it worked. Left out for the default workspace.
	workspace?: string
	warnings?: [...string]
}

let runShed = [
	{field: "changed", keep: 20, hint: "call again with job_id {job_id} and a larger max_bytes"},
	{field: "answer", hint: "call again with job_id {job_id} and a larger max_bytes"},
]

toolsets: subagents: {
	doc:         "Hand a task to a coding agent's own command line: Codex, Gemini CLI, opencode or Claude Code."
	enabled:     "off"
	model_bytes: 2200

	tools: subagent__start: {
		title:       "Start a subagent"
		description: "Give a task to another coding agent, and get its answer and the files that changed. It does not see this conversation."
		effect:      "execute"
		destructive: true
		job:         true
		#In: {
			// A name from subagent__list.
			profile!: string & strings.MaxRunes(64) @alias(target)
			prompt!:  string & strings.MinRunes(1) & strings.MaxRunes(limits.subagent_prompt.value)
			// Work in a new git worktree, which worktree__finish merges.
			worktree?: bool
		}
		#Out: {#SubagentRun}
		shed: runShed
		examples: [{
			arguments: {profile: "fixer", prompt: "Make the test area pass."}
			result: {subagent_id: "sub-5c1e90ab", answer: "area added where it should multiply.", changed: ["src/box.c"]}
		}]
	}

	tools: subagent__resume: {
		title:       "Resume a subagent"
		description: "Send a further prompt to a subagent that is not running. It remembers its earlier ones."
		effect:      "execute"
		destructive: true
		job:         true
		#In: {
			subagent_id!: string & strings.MaxRunes(64) @alias(id)
			prompt!:      string & strings.MinRunes(1) & strings.MaxRunes(limits.subagent_prompt.value)
		}
		#Out: {#SubagentRun}
		shed: runShed
		examples: [{
			arguments: {subagent_id: "sub-5c1e90ab", prompt: "Does perimeter have the same mistake?"}
			result: {subagent_id: "sub-5c1e90ab", answer: "No.", changed: []}
		}]
	}

	tools: subagent__list: {
		title:       "List subagents"
		description: "The profiles that subagent__start takes, and the subagents so far, latest first."
		effect:      "read"
		immediate:   true
		#In: {}
		#Out: {
			profiles!: [...#SubagentProfile]
			subagents!: [...#Subagent]
			// Why a profile or a subagent is left out.
			problems?: [...string]
		}
		shed: [
			{field: "subagents", hint: "raise max_bytes"},
			{field: "problems", keep: 1, hint: "raise max_bytes"},
			{field: "profiles", hint: "raise max_bytes"},
		]
		examples: [{
			arguments: {}
			result: {
				profiles: [{name: "fixer", description: "Mends failing tests.", provider: "codex"}]
				subagents: [{subagent_id: "sub-5c1e90ab", profile: "fixer", state: "finished", job_id: "job-0b7d21f4", time: "2026-03-02T09:15:04Z"}]
			}
		}]
	}

	tools: subagent__stop: {
		title:       "Stop a subagent"
		description: "End a subagent's run and all its processes. Its edits stay, and it can be resumed."
		effect:      "execute"
		immediate:   true
		#In: subagent_id!: string & strings.MaxRunes(64) @alias(id)
		#Out: {#Subagent}
		examples: [{
			arguments: subagent_id: "sub-5c1e90ab"
			result: {subagent_id: "sub-5c1e90ab", profile: "fixer", state: "stopped", job_id: "job-0b7d21f4", time: "2026-03-02T09:15:04Z"}
		}]
	}
}
