package spec

import "list"

limits: {
	path_length: {value: 4096, unit: "bytes", doc: "The length of a path argument."}
	file_size: {value: 64 * MiB, unit: "bytes", doc: "The size of a file that is edited or read whole."}
	commit_files: {value: 5000, unit: "count", doc: "The files that one edit changes."}
	commit_bytes: {value: 256 * MiB, unit: "bytes", doc: "The size of all the files that one edit changes."}
	replacements: {value: 100000, unit: "count", doc: "The places that one old_text is replaced in."}
	edits: {value: 1000, unit: "count", doc: "The edits in one call."}
	patch_size: {value: 8 * MiB, unit: "bytes", doc: "The size of a patch."}
	listed_files: {value: 10000, unit: "count", doc: "The entries in one page of a listing."}
	location_text: {value: 200, unit: "bytes", doc: "The source line quoted in a location."}
	path_links: {value: 40, unit: "count", doc: "The links that are followed in one path."}
	ignore_file: {value: 100 * MiB, unit: "bytes", doc: "The size of an ignore file that the server reads itself."}
}

errors: {
	path_outside_workspace: {
		doc:  "A path leads out of the workspace, directly or through a link."
		hint: "give a path inside the workspace, relative to its root"
	}
	path_denied: {
		doc:  "A path is in the workspace, but may not be used this way: .git, a device, a write to a build tree, a link or a read-only file."
		hint: "name an ordinary source file"
	}
	file_not_found: {
		doc:  "No file or folder has this path."
		hint: "workspace__list_files with a glob finds files by name"
	}
	snapshot_conflict: {
		doc:  "A file is not in the state that the edit was made for. Nothing was written."
		hint: "read the file again, and redo the edit with its new hash"
	}
	content_mismatch: {
		doc:  "The text that an edit expects is not in the file, or is there more often than it says. Nothing was written."
		hint: "nothing was written; copy the text exactly as the file has it"
	}
	invalid_patch: {
		doc:  "A patch is not a unified diff."
		hint: "each file needs \"--- a/path\" and \"+++ b/path\" lines, then hunks that start with @@; workspace__replace_text is simpler"
	}
	encoding_error: {
		doc:  "A file is binary, or its encoding cannot hold the new text."
		hint: "only text files can be read and edited; workspace__read_image shows an image"
	}
}

// A file's state at one moment.
#Snapshot: {
	exists!: bool
	// Of the file's bytes; guards an edit.
	sha256?:     string
	size_bytes?: int & >=0 @zero()
	// RFC 3339, in UTC.
	modified_at?: string
}

// An entry of a listing.
#ListedFile: {
	path!: string
	// Left out for an ordinary file.
	kind?:       "directory" | "link"
	size_bytes?: int & >=0 @zero()
}

#TextEdit: {
	line!:       int & >=1
	column!:     int & >=1
	end_line?:   int & >=1
	end_column?: int & >=1
	new_text!:   string @alias(new, replacement, newText, text)
}

#Replacement: {
	old_text!:             string @alias(old, find, oldText, old_string)
	new_text!:             string @alias(new, replacement, newText, new_string)
	expected_occurrences?: int & >=1
	replace_all?:          bool
}

// What an edit did.
#Edited: {
	// False for a dry run.
	applied!: bool
	// Files whose bytes stay the same are left out.
	changes!: [...#Change]
	// The unified diff of a dry run.
	diff?:    string @verbatim()
	warning?: string
	#Checked
}

let editShed = [
	{field: "diff", hint: "raise max_bytes for the whole diff"},
	{field: "diagnostics", keep: 5, hint: "clangd__diagnostics gives a file's diagnostics"},
	{field: "changes", keep: 1, hint: "every file was edited alike; workspace__get_snapshot gives the other hashes"},
	{field: "diagnostics", hint: "clangd__diagnostics gives a file's diagnostics"},
]

let exampleHash = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
let exampleEdit = {applied: true, changes: [{path: "src/box.cpp", kind: "modified", sha256: exampleHash}]}

toolsets: workspace: {
	doc:         "List, search, read and edit the workspace's text files, and show its images."
	enabled:     "default"
	model_bytes: 5600

	tools: workspace__list_files: {
		title:       "List files"
		description: "List a folder, or find files by glob. Skips what git ignores and build trees."
		effect:      "read"
		#In: {
			path:       *"." | string @alias(dir, directory) @path()
			recursive?: bool
			// Such as *.cpp or src/**/*.{h,hpp}; searches subfolders.
			glob?:            string @alias(pattern)
			include_ignored?: bool
			offset?:          int & >=0
			limit:            *1000 | int & >=1 & <=limits.listed_files.value
		}
		#Out: {
			// In name order, depth first. Folders appear only when not recursive.
			files!: [...#ListedFile]
			// The entries on all pages.
			total!: int & >=0
			// The first few folders that could not be read.
			unreadable?: [...string]
			// Names the paths on this page that are not UTF-8, and says if git could not be asked what it ignores.
			warning?: string
		}
		shed: [{field: "files", resume: "offset", hint: "call again with offset {next}"}]
		examples: [{
			arguments: glob: "*.cpp"
			result: {files: [{path: "src/box.cpp", size_bytes: 412}], total: 1}
		}]
	}

	tools: workspace__read_text: {
		title:       "Read a file"
		description: "Read a text file or a range of its lines, with the sha256 that guards edits."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			path!:       string    @alias(file, target, file_path) @path()
			line_start?: int & >=1 @alias(start, start_line)
			line_end?:   int & >=1 @alias(end, end_line)
			// Resumes a cut line.
			column?: int & >=1
		}
		#Out: {
			path!: string
			// With the file's own line endings, and without a byte order mark.
			text!:        string @verbatim()
			total_lines!: int & >=0
			// Left out for UTF-8.
			encoding?: string
			byte_order_mark?: bool
			snapshot!: #Snapshot
		}
		shed: [{field: "text", resume: "line_start", hint: "call again with line_start {next}"}]
		examples: [{
			arguments: {path: "src/box.cpp", line_start: 3, line_end: 3}
			result: {path: "src/box.cpp", text: "int size = 1;\n", total_lines: 20, snapshot: {exists: true, sha256: exampleHash, size_bytes: 412}}
		}]
	}

	tools: workspace__get_snapshot: {
		title:       "Get a file's hash"
		description: "A file's sha256, size and time, or exists: false."
		effect:      "read"
		#In: path!: string @alias(file, target, file_path) @path()
		#Out: {
			path!:     string
			snapshot!: #Snapshot
		}
		examples: [{
			arguments: path: "src/box.cpp"
			result: {path: "src/box.cpp", snapshot: {exists: true, sha256: exampleHash, size_bytes: 412}}
		}]
	}

	tools: workspace__replace_text: {
		title:       "Replace text"
		description: "Replace exact text in a file: old_text with new_text, or edits in order, all or none. The text must occur once unless you say otherwise. Keeps line endings and encoding."
		effect:      "write"
		#In: {
			path!:     string @alias(file, target, file_path) @path()
			old_text?: string @zero() @alias(old, find, oldText, old_string)
			new_text?: string @zero() @alias(new, replacement, newText, new_string)
			edits?: [...#Replacement] & list.MaxItems(limits.edits.value)
			expected_occurrences?: int & >=1
			replace_all?:          bool
			expected_sha256?:      string
			dry_run?:              bool
			// Also return clangd diagnostics.
			check?: bool
		}
		#Out: {
			#Edited

			// The places that matched.
			replacements!: int & >=0
		}
		shed: editShed
		examples: [{
			arguments: {path: "src/box.cpp", old_text: "size = 1", new_text: "size = 2"}
			result: {exampleEdit, replacements: 1}
		}]
	}

	tools: workspace__apply_unified_patch: {
		title:       "Apply a patch"
		description: "Change or create files with a unified diff, all or none. Line numbers may be off if the context is unique. No delete or rename."
		effect:      "write"
		#In: {
			patch!: string @alias(diff) @path(patch)
			// Each patched path's sha256; "" for a new file.
			expected_snapshots!: {[string]: string} @null_is_zero()
			dry_run?: bool
			// Also return clangd diagnostics.
			check?: bool
		}
		#Out: {
			#Edited
			hunks!: int & >=0
		}
		shed: editShed
		examples: [{
			arguments: {
				patch: "--- a/src/box.cpp\n+++ b/src/box.cpp\n@@ -3 +3 @@\n-int size = 1;\n+int size = 2;\n"
				expected_snapshots: "src/box.cpp": exampleHash
			}
			result: {exampleEdit, hunks: 1}
		}]
	}

	tools: workspace__apply_text_edits: {
		title:       "Edit by position"
		description: "Replace ranges in files, all or none. Positions start at 1, count code points and refer to the file before any edit. The end is exclusive; omit it to insert."
		effect:      "write"
		#In: {
			edits_by_path!: {[string]: [...#TextEdit]} @path(keys)
			// Each edited path's sha256.
			expected_snapshots!: {[string]: string} @null_is_zero()
			dry_run?: bool
			// Also return clangd diagnostics.
			check?: bool
		}
		#Out: {
			#Edited
			edits!: int & >=0
		}
		shed: editShed
		examples: [{
			arguments: {
				edits_by_path: "src/box.cpp": [{line: 3, column: 12, end_line: 3, end_column: 13, new_text: "2"}]
				expected_snapshots: "src/box.cpp": exampleHash
			}
			result: {exampleEdit, edits: 1}
		}]
	}
}
