package spec

import (
	"list"
	"strings"
)

errors: job_not_found: {
	doc:  "No job has this id, or it is no longer kept."
	hint: "call the tool again to start a new job"
}

// A job that has not ended.
#RunningJob: {
	job_id!:   string
	tool!:     string
	progress!: #Progress
}

// What one toolset last saw. Nothing is probed to fill it in.
#Component: {
	// The toolset.
	id!: string
	// One word, such as unknown, not_configured, ready, running, paused or failed.
	state!:   string
	summary?: string
	// Files changed after the state was seen.
	stale?: bool
	// How long ago the state was seen.
	age_seconds?: int & >=0
	warnings?: [...string]
}

limits: found_tools: {value: 8, unit: "count", doc: "The tools that server_tools gives for a query."}
limits: best_tools: {value: 3, unit: "count", doc: "The matches that server_tools gives with their arguments."}

// A tool that can be called.
#FoundTool: {
	name!:        string
	description!: string
	// The JSON Schema of its arguments, for the best matches.
	arguments?: {...} @verbatim()
}

limits: batch_calls: {value: 16, unit: "count", doc: "The calls in one batch."}

// One call in a batch.
#BatchCall: {
	tool!: string & strings.MaxRunes(128) @alias(name)
	arguments?: {...} @alias(args)
	label?: string & strings.MaxRunes(80)
}

// The answer to one call in a batch: its result or its error.
#BatchAnswer: {
	// The call's label, or else its tool.
	label!: string
	result?: {...} @verbatim() @zero()
	error?: #CallError
	// What the result lacks for being in a batch.
	note?: string
}

// Why a call could not do its job.
#CallError: {
	code!:        string
	message!:     string
	hint!:        string
	approval_id?: string
}

toolsets: core: {
	doc:         "The server itself, and the jobs that long work runs in."
	enabled:     "always"
	model_bytes: 2600

	tools: server_status: {
		title:       "Server status"
		description: "The server's version, mode and toolsets. Starts nothing."
		effect:      "read"
		immediate:   true
		#In: {}
		#Out: {
			version!: string
			state!:   "running"
			mode!:    string
			toolsets!: [...string]
			// How many tools are listed.
			tools!:          int
			uptime_seconds!: int
		}
		examples: [{
			arguments: {}
			result: {version: "0.1.0", state: "running", mode: "development", toolsets: ["core", "workspace", "cmake"], tools: 20, uptime_seconds: 12}
		}]
	}

	tools: server_tools: {
		title:       "Find tools"
		description: "Find more tools and their arguments: debugger steps, lint, format, CMake, git. Call them with batch__run."
		compact:     true
		effect:      "read"
		immediate:   true
		unrouted:    true
		budget:      limits.text_budget.value
		#In: {
			// Words or a name. Default: all.
			query?: string & strings.MaxRunes(1000)
		}
		#Out: {
			// The best match first. Without a query, those that are not listed come first.
			tools!: [...#FoundTool]
			// When nothing matches.
			hint?: string
		}
		shed: [{field: "tools", keep: 1, hint: "give a more exact query"}]
		examples: [{arguments: query: "step over a line"}]
	}

	tools: project__status: {
		title:       "Project status"
		description: "What the server last saw of the project: build tree, last build and tests, sessions, running jobs. Cached; starts nothing."
		effect:      "read"
		method:      "ProjectStatus"
		immediate:   true
		#In: {}
		#Out: {
			// Of the server's parts, not of the project's code.
			health!:   "healthy" | "degraded"
			activity!: "idle" | "busy" | "paused"
			components!: [...#Component]
			jobs?: [...#RunningJob]
			// A component gave no answer.
			partial?: bool
		}
		examples: [{
			arguments: {}
			result: {health: "healthy", activity: "idle", components: [{id: "cmake", state: "ready", summary: "build: last build passed", age_seconds: 4}]}
		}]
	}

	tools: batch__run: {
		title:       "Run several calls"
		description: "Call up to 16 tools in parallel, listed or not. Each gets its own result or error, in order."
		effect:      "read"
		forwards:    true
		compact:     true
		immediate:   true
		budget:      limits.text_budget.value
		#In: {
			calls!: [...#BatchCall] & list.MinItems(1) & list.MaxItems(limits.batch_calls.value)
			// One after another instead.
			sequential?: bool
		}
		#Out: results!: [...#BatchAnswer]
		shed: [{field: "results", keep: 1, hint: "these calls ran, but their answers do not fit; raise max_bytes"}]
		examples: [{
			arguments: calls: [{tool: "workspace__get_snapshot", arguments: path: "../x", label: "x"}]
			result: results: [{label: "x", error: {code: "path_outside_workspace", message: "../x is outside the workspace", hint: "give a path inside the workspace"}}]
		}]
	}

	tools: job__read_log: {
		title:       "Read a job's log"
		description: "Read the full output of a build, test run or other job, also while it runs."
		effect:      "read"
		unrecorded:  true
		compact:     true
		budget:      limits.text_budget.value
		#In: {
			job_id!:     string
			line_start?: int & >=1
			line_end?:   int & >=1
			// Regex: only matching lines, numbered.
			pattern?: string
			// Only this many last lines.
			tail?: int & >=1
		}
		#Out: {
			text!:        string
			total_lines!: int
			// With a pattern, the lines in the range that match.
			matches?: int @zero()
			// The log is still growing.
			running?: bool
		}
		shed: [{field: "text", hint: "raise max_bytes"}]
		examples: [{
			arguments: {job_id: "job-4f1c09aa", pattern: "warning"}
			result: {text: "12: src/box.cpp:4:7: warning: unused variable 'n'\n", total_lines: 31, matches: 1}
		}]
	}

	tools: job__cancel: {
		title:       "Cancel a job"
		description: "End a running job and all of its processes."
		effect:      "execute"
		immediate:   true
		#In: job_id!: string
		#Out: {
			job_id!: string
			// False when the job had already ended.
			cancelled!: bool
		}
		examples: [{arguments: job_id: "job-4f1c09aa", result: {job_id: "job-4f1c09aa", cancelled: true}}]
	}
}
