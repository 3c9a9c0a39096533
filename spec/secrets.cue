package spec

// Limits on the search for values to redact.

limits: {
	secret_folders: {value: 256, unit: "count", doc: "The folders, nearest the top first, in which .env files, keys and denied files are looked for so that their values can be redacted."}
	secret_file: {value: 256 * KiB, unit: "bytes", doc: "The size of a file whose values are redacted."}
	secret_denied_files: {value: 32, unit: "count", doc: "The denied files whose quoted values are redacted."}
	secret_values: {value: 256, unit: "count", doc: "The values that are redacted of one file."}
}
