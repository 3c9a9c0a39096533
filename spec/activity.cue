package spec

limits: {
	activity_bytes: {value: 8 * MiB, unit: "bytes", doc: "The activity record of a workspace. The oldest eighth goes first."}
	activity_age: {value: 30 * 24 * 3600, unit: "seconds", doc: "How long a call stays in the activity record."}
	activity_paths: {value: 100, unit: "count", doc: "The paths that are recorded of one call."}
	activity_text: {value: 256, unit: "bytes", doc: "A recorded path or tool name."}
	activity_listed_paths: {value: 3, unit: "count", doc: "The paths of a call that a list shows."}
	activity_page: {value: 500, unit: "count", doc: "The calls in one activity__list."}
}

errors: activity_not_found: {
	doc:  "No recorded call has this id, or it is past the retention limit."
	hint: "activity__list gives the ids"
}

// One recorded call.
#ActivityEntry: {
	id!: string
	// When it started, in UTC.
	time!: string
	tool!: string
	// ok, failed, running, unfinished (no end was recorded) or an error's code.
	outcome!: string
	// Once it has ended.
	duration_ms?: int & >=0 @zero()
	// The files that it changed, then the other paths among its arguments.
	paths?: [...string]
	// How many paths are left out.
	more_paths?: int & >=0
	// How many files its edits changed.
	changed?: int & >=0
	job_id?:  string
	// The id of the batch__run that it was part of.
	batch?: string
	// Left out for the default workspace.
	workspace?: string
}

let exampleCall = {
	id:          "hn3k2x9q1c0f7a"
	time:        "2026-03-02T09:15:04.210Z"
	tool:        "workspace__replace_text"
	outcome:     "ok"
	duration_ms: 12
	paths: ["src/box.cpp"]
	changed: 1
}

toolsets: activity: {
	doc:         "A record of calls that outlasts the server: tool, time, duration, outcome and paths."
	enabled:     "off"
	model_bytes: 1400

	tools: activity__list: {
		title:       "List recorded calls"
		description: "Past calls, newest first, across restarts: tool, time, duration, outcome and paths."
		effect:      "read"
		unrecorded:  true
		#In: {
			// A name, or its part before __.
			tool?: string
			// ok, failed, running, unfinished, an error code, or not_ok.
			outcome?: string
			// A file or folder.
			path?: string @alias(file) @path()
			// An RFC 3339 time, a date, or an age such as 30m, 2h, 7d.
			since?: string
			// The id of a workspace, which need not be open.
			in_workspace?: string
			// For the next page: the last id of this one.
			before?: string @alias(cursor)
			limit:   *20 | int & >=1 & <=limits.activity_page.value
		}
		#Out: {
			entries!: [...#ActivityEntry]
			// The calls that match, on this page and the later ones.
			total!: int & >=0
			// Why calls may be missing.
			warning?: string
		}
		shed: [{field: "entries", keep: 1, hint: "call again with the last id as before"}]
		examples: [{
			arguments: {path: "src", since: "2h"}
			result: {entries: [exampleCall], total: 1}
		}]
	}

	tools: activity__get: {
		title:       "Get a recorded call"
		description: "One recorded call, with all its paths."
		effect:      "read"
		unrecorded:  true
		#In: id!: string
		#Out: {
			#ActivityEntry
		}
		shed: [{field: "paths", hint: "raise max_bytes"}]
		examples: [{
			arguments: id: exampleCall.id
			result: exampleCall
		}]
	}
}
