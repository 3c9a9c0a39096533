package spec

import "list"

limits: searches: {value: 16, unit: "count", doc: "The searches in one workspace__multi_search."}

#LabelledSearch: {
	#SearchQuery
	label?: string
}

// One search's result, or its error.
#SearchAnswer: {
	label?: string
	#SearchResult
	error?: #CallError
}

// What a tool did to files.
#Rearranged: {
	// A folder's files are listed one by one; folders are not.
	changes!: [...#Change]
	warning?: string
}

#Transfer: {
	path!: string @alias(source, src, from, file, target) @path()
	// The whole new path.
	destination!: string @alias(dest, to) @path()
	// Of the file that it replaces.
	expected_sha256?: string
	// Needed to copy a folder.
	recursive?: bool
	// Has no effect: replacing takes the hash.
	overwrite?: bool
}

let changesShed = [{field: "changes", hint: "all of it was done; workspace__list_files lists a folder"}]
let someHash = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"

toolsets: files: {
	doc:         "Write, copy, move and delete files and folders, for hosts with no editor or shell."
	enabled:     "off"
	model_bytes: 5000

	tools: workspace__write_text: {
		title:       "Write a file"
		description: "Create a file and its folders, or replace one, which needs its expected_sha256."
		effect:      "write"
		#In: {
			path!:            string @alias(file, target, file_path) @path()
			content!:         string @alias(text)
			expected_sha256?: string
			// Default: the replaced file's, else utf-8. base64 is for binary content.
			encoding?: "utf-8" | "base64"
			// Also return clangd diagnostics.
			check?: bool
			// Has no effect: replacing takes the hash.
			overwrite?: bool
		}
		#Out: {
			#Rearranged
			#Checked
		}
		shed: [{field: "diagnostics", hint: "clangd__diagnostics gives a file's diagnostics"}]
		examples: [{
			arguments: {path: "src/new.h", content: "#pragma once\n"}
			result: changes: [{path: "src/new.h", kind: "created", sha256: someHash}]
		}]
	}

	tools: workspace__stat: {
		title:       "Describe a path"
		description: "Whether a path exists, and its kind, size, time, permissions and sha256."
		effect:      "read"
		#In: path!: string @alias(file, target, file_path, dir) @path()
		#Out: {
			path!: string
			#Snapshot
			kind?: "file" | "directory"
			// In octal.
			permissions?: string
			// The path is a link, and the rest describes what it leads to.
			link?: bool
		}
		examples: [{
			arguments: path: "src/box.cpp"
			result: {path: "src/box.cpp", exists: true, sha256: someHash, size_bytes: 412, kind: "file", permissions: "0644"}
		}]
	}

	tools: workspace__mkdir: {
		title:       "Make a folder"
		destructive: false
		description: "Make a folder and those above it."
		effect:      "write"
		#In: {
			path!: string @alias(dir, directory, file, target) @path()
			// Has no effect.
			recursive?: bool @alias(parents)
		}
		#Out: {
			path!: string
			// False if it was there already.
			created!: bool
		}
		examples: [{
			arguments: path: "src/shapes"
			result: {path: "src/shapes", created: true}
		}]
	}

	tools: workspace__copy: {
		title:       "Copy"
		description: "Copy a file or a folder, all or none."
		effect:      "write"
		#In: {#Transfer}
		#Out: {#Rearranged}
		shed: changesShed
		examples: [{
			arguments: {path: "src/box.cpp", destination: "src/crate.cpp"}
			result: changes: [{path: "src/crate.cpp", kind: "created", sha256: someHash}]
		}]
	}

	tools: workspace__move: {
		title:       "Move"
		description: "Move or rename a file or a folder. Includes and CMake files are not updated."
		effect:      "write"
		#In: {#Transfer}
		#Out: {#Rearranged}
		shed: changesShed
		examples: [{
			arguments: {path: "box.cpp", destination: "src/box.cpp"}
			result: changes: [{path: "box.cpp", kind: "deleted"}, {path: "src/box.cpp", kind: "created"}]
		}]
	}

	tools: workspace__delete: {
		title:       "Delete"
		description: "Delete a file, given its expected_sha256, or a folder, given recursive. With this tool on, a patch may delete and rename too."
		effect:      "write"
		#In: {
			path!:            string @alias(file, target, file_path, dir) @path()
			expected_sha256?: string
			recursive?:       bool
		}
		#Out: {#Rearranged}
		shed: changesShed
		examples: [{
			arguments: {path: "src/old.cpp", expected_sha256: someHash}
			result: changes: [{path: "src/old.cpp", kind: "deleted"}]
		}]
	}

	tools: workspace__multi_search: {
		title:       "Search several times"
		description: "Run several searches at once, each with the arguments of workspace__search and its own result or error."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: searches!: [...#LabelledSearch] & list.MinItems(1) & list.MaxItems(limits.searches.value) @alias(queries)
		#Out: results!: [...#SearchAnswer]
		shed: [
			{field: "results.matches", keep: 10, hint: "total counts a search's matches; its offset gives the rest"},
			{field: "results.matches", keep: 1, hint: "total counts a search's matches; its offset gives the rest"},
			{field: "results", hint: "raise max_bytes, or send fewer searches"},
		]
		examples: [{
			arguments: searches: [{query: "size =", label: "sizes"}]
			result: results: [{label: "sizes", matches: [{path: "src/box.cpp", line: 3, column: 5, text: "int size = 1;"}], total: 1, files: 1}]
		}]
	}
}
