package spec

limits: {
	settings_file: {value: 1 * MiB, unit: "bytes", doc: "The size of an mcp.json, or of a file in a hooks or agents folder."}
	hook_files: {value: 128, unit: "count", doc: "The files in one hooks or agents folder."}
}

errors: {
	untrusted: {
		doc:  "A file of the project names a program to run, and no person has trusted it as it is now. Nothing was run."
		hint: "ask the user to review it with `forgemcp trust` in the project's folder"
	}
}
