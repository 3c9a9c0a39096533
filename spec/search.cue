package spec

import (
	"list"
	"strings"
)

limits: {
	search_query: {value: 2000, unit: "count", doc: "The characters in a search's query."}
	search_globs: {value: 32, unit: "count", doc: "The globs in a search's glob, and in its exclude."}
	search_matches: {value: 5000, unit: "count", doc: "The matches in one page of a search."}
	search_context: {value: 20, unit: "count", doc: "The lines shown on each side of a match."}
	search_line: {value: 16 * MiB, unit: "bytes", doc: "The length of a line that can be searched."}
	ripgrep_time: {value: 20, unit: "seconds", doc: "How long ripgrep may run before the built-in search takes over."}
	glob_length: {value: 256, unit: "bytes", doc: "The length of a glob."}
	glob_groups: {value: 4, unit: "count", doc: "The {} groups in a glob, each of which multiplies the time that matching takes."}
}

#SearchQuery: {
	query?:         string & strings.MaxRunes(limits.search_query.value) @alias(pattern, text)
	fixed_string:   *true | bool
	case_sensitive?: bool
	path:           *"." | string @alias(dir, directory, file, target) @path()
	// Such as *.cpp or src/**
	glob?: [...string] & list.MaxItems(limits.search_globs.value) @lone_item() @alias(globs, include)
	exclude?: [...string] & list.MaxItems(limits.search_globs.value) @lone_item()
	// Match paths, not text.
	files_only?:          bool
	one_per_file?:        bool
	context_lines?:       int & >=0 & <=limits.search_context.value @alias(context)
	include_hidden:       *true | bool
	include_ignored?:     bool
	max_file_size_bytes?: int & >=1
	offset?:              int & >=0
	max_results:          *200 | int & >=1 & <=limits.search_matches.value @alias(limit)
}

// A line with a match; column is that of its first. A long line is cut around it.
#SearchMatch: {
	#Location

	// The context lines, with their indentation.
	before?: [...string] @verbatim()
	after?: [...string] @verbatim()
}

#SearchResult: {
	// In name order, depth first, then by line.
	matches!: [...#SearchMatch]
	// The matches on all pages.
	total!: int & >=0
	// The files that they are in.
	files?: int & >=0
	// How many files and folders could not be searched, and the first few with the reason.
	unsearched_count?: int & >=0
	unsearched?: [...string]
	// When nothing matched, and the query looks meant for other arguments.
	note?: string
	// Names the paths on this page that are not UTF-8, and says if git could not be asked what it ignores.
	warning?: string
}

toolsets: workspace: tools: workspace__search: {
	title:       "Search"
	description: "Find lines by text, or by RE2 regex with fixed_string false. Skips ignored and binary files and build trees."
	effect:      "read"
	#In: {#SearchQuery}
	#Out: {#SearchResult}
	shed: [{field: "matches", resume: "offset", hint: "call again with offset {next}"}]
	examples: [{
		arguments: {query: "size =", glob: ["*.cpp"]}
		result: {matches: [{path: "src/box.cpp", line: 3, column: 5, text: "int size = 1;"}], total: 1, files: 1}
	}]
}
