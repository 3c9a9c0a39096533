package spec

limits: {
	host_hook_time: {
		value: 20
		unit:  "seconds"
		doc:   "How long an agent host's hook works before it gives up in silence."
	}
	host_hook_event: {value: 32 * MiB, unit: "bytes", doc: "The size of an event that an agent host gives a hook."}
	host_hook_errors: {value: 8, unit: "count", doc: "The new errors that a hook shows for one edited file."}
	host_hook_files: {value: 100, unit: "count", doc: "The logs and records that hooks keep for one workspace."}
	host_hook_short_output: {
		value: 2 * KiB
		unit:  "bytes"
		doc:   "The output of a host's own build that is too short to be worth condensing."
	}
	host_hook_file_life: {
		value: 86400
		unit:  "seconds"
		doc:   "How long a hook keeps a build's log, or the errors that a file had before an edit."
	}
}
