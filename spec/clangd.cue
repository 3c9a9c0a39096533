package spec

import "strings"

limits: {
	clangd_documents: {value: 12, unit: "count", doc: "Documents that stay open in clangd."}
	clangd_crashes: {value: 3, unit: "count", doc: "Crashes in a row after which clangd stays stopped until a file changes."}
	clangd_request: {value: 120, unit: "seconds", doc: "How long clangd may take over one request or one parse."}
	clangd_silence: {value: 5, unit: "seconds", doc: "How long a request takes before clangd is asked for a sign of life, and how long it has to give one."}
	clangd_message: {value: 512 * MiB, unit: "bytes", doc: "The size of one message from clangd."}
	clangd_candidates: {value: 15, unit: "count", doc: "Candidates that ambiguous_symbol lists."}
	clangd_probes: {value: 200, unit: "count", doc: "Places in one file that are looked at to find a symbol by name."}
	clangd_parses: {value: 4, unit: "count", doc: "Files that one search parses to settle spellings of the name, even after wait_seconds."}
	clangd_variants: {value: 4, unit: "count", doc: "Ways to read one header, under different macros, that a search tries."}
	clangd_passes: {value: 8, unit: "count", doc: "Inclusions of one file, in one compilation, that an outline or a hover covers."}
	clangd_checks: {value: 8, unit: "count", doc: "Files that are parsed at once for diagnostics, given as many cores."}
	clangd_check_variants: {value: 12, unit: "count", doc: "Ways in which the build reads one file that its diagnostics cover."}
	clangd_batch: {value: 16, unit: "count", doc: "Sources for each core that one run of clangd indexes."}
	clangd_stored: {value: 32, unit: "count", doc: "Index files that are kept for one source or header."}
	clangd_tokens: {value: 1000000, unit: "count", doc: "Tokens of source text that are kept in memory."}
	clangd_page: {value: 5000, unit: "count", doc: "The largest limit of a list of references or symbols."}
}

errors: {
	index_incomplete: {
		doc:  "The files that can hold the answer are not all indexed yet."
		hint: "indexing goes on: call again, or raise wait_seconds"
	}
	symbol_not_found: {
		doc:  "No symbol has this name, or is at this place."
		hint: "clangd__workspace_symbols searches loosely; a local variable needs path"
	}
	ambiguous_symbol: {
		doc:  "Several symbols fit. The message lists them."
		hint: "pass the path, line and column of one, or a fuller name such as ::f or ns::f(int)"
	}
}

// A symbol by name, by position, or by name narrowed by a position.
#ClangdTarget: {
	// Name, plain or qualified; or give path and line.
	symbol?:       string & strings.MaxRunes(1000)
	path?:         string @alias(file) @path()
	line?:         int & >=1
	column?:       int & >=1
	wait_seconds?: number & >=0 & <=limits.max_wait.value @zero()
}

// How far an answer can be relied on.
#ClangdCoverage: {
	// True only if nothing can be missing from the answer.
	complete!: bool
	// What is missing, or why the compiler flags may be wrong.
	note?: string
}

// A place that may be a use.
#Unverified: {
	#Location

	// Why it could not be settled.
	reason!: string
}

#ClangdLocations: {
	locations!: [...#Location]
	total!: int & >=0
	#ClangdCoverage
}

#ClangdState: {
	available!:            bool
	state!:                "stopped" | "running" | "failed"
	version?:              string
	compile_commands_dir?: string
	// ready, or how far it has got.
	index?: string
	// Why the compiler flags may be wrong.
	note?:  string
	error?: string
}

#ClangdOutlineEntry: {
	name!: string
	kind!: string
	// 0 at file level, or for the symbol that was asked for.
	depth!:    int & >=0
	line!:     int & >=1
	end_line!: int & >=1
	// Such as a function's type.
	detail?: string
	// How many symbols inside it are left out.
	nested?: int & >=1
}

#ClangdFoundSymbol: {
	name!:           string
	kind!:           string
	container_name?: string
	#Location
}


let nextPage = "call again with offset {next}"
let exampleLocations = {locations: [{path: "src/box.cpp", line: 4, column: 10, text: "int Box::area() const {"}], total: 1, complete: true}
let exampleState = {available: true, state: "running", version: "19.1.7", compile_commands_dir: "build", index: "ready"}

toolsets: clangd: {
	doc:         "Navigation, diagnostics and refactoring by clangd, by symbol name or position, always on the files as they are now."
	enabled:     "default"
	model_bytes: 15000

	tools: clangd__status: {
		title:       "clangd status"
		description: "clangd's state, compilation database and index progress."
		effect:      "read"
		immediate:   true
		#In: {}
		#Out: {#ClangdState}
		examples: [{arguments: {}, result: exampleState}]
	}
	tools: clangd__start: {
		title:       "Start clangd"
		description: "Start indexing early, or choose a compilation database. Queries start clangd by themselves."
		effect:      "read"
		#In: compile_commands_dir?: string @path()
		#Out: {#ClangdState}
		examples: [{arguments: compile_commands_dir: "build", result: exampleState}]
	}
	tools: clangd__stop: {
		title:       "Stop clangd"
		description: "Stop clangd to free its memory."
		effect:      "read"
		#In: {}
		// False if it was not running.
		#Out: stopped!: bool
		examples: [{arguments: {}, result: stopped: true}]
	}
	tools: clangd__diagnostics: {
		title:       "Check a file"
		description: "A C/C++ file's errors and warnings as it is on disk now, without building."
		effect:      "read"
		compact:     true
		#In: {
			path!:            string @alias(file) @path()
			offset?:          int & >=0
			timeout_seconds?: number & >0 & <=limits.max_wait.value
		}
		#Out: {
			// Errors first.
			diagnostics!: [...#Diagnostic]
			// Compiler options that clang does not know, such as GCC's own. They were ignored.
			flag_problems?: [...string]
			#ClangdCoverage
		}
		shed: [{field: "diagnostics", resume: "offset", hint: nextPage}]
		examples: [{arguments: path: "src/box.cpp", result: {diagnostics: [], complete: true}}]
	}
	tools: clangd__hover: {
		title:       "Describe a symbol"
		description: "A symbol's type, signature and doc comment."
		effect:      "read"
		#In: {#ClangdTarget}
		#Out: {
			contents!: string
			#Location
			#ClangdCoverage
		}
		shed: [{field: "contents", hint: "raise max_bytes"}]
		examples: [{arguments: symbol: "Box::area"}]
	}
	tools: clangd__definition: {
		title:       "Find a definition"
		description: "Where a symbol is defined; its declaration if no definition is known."
		effect:      "read"
		#In: {#ClangdTarget}
		#Out: {#ClangdLocations}
		shed: [{field: "locations", hint: "raise max_bytes"}]
		examples: [{arguments: symbol: "Box::area", result: exampleLocations}]
	}
	tools: clangd__declaration: {
		title:       "Find a declaration"
		description: "Where a symbol is declared."
		effect:      "read"
		#In: {#ClangdTarget}
		#Out: {#ClangdLocations}
		shed: [{field: "locations", hint: "raise max_bytes"}]
		examples: [{arguments: {path: "src/main.cpp", line: 7, column: 14}}]
	}
	tools: clangd__type_definition: {
		title:       "Find a symbol's type"
		description: "Where a symbol's type is defined."
		effect:      "read"
		#In: {#ClangdTarget}
		#Out: {#ClangdLocations}
		shed: [{field: "locations", hint: "raise max_bytes"}]
		examples: [{arguments: {symbol: "box", path: "src/main.cpp"}}]
	}
	tools: clangd__implementation: {
		title:       "Find implementations"
		description: "A virtual method's overrides, or a class's subclasses."
		effect:      "read"
		#In: {
			#ClangdTarget
			offset?: int & >=0
		}
		#Out: {#ClangdLocations}
		shed: [{field: "locations", resume: "offset", hint: nextPage}]
		examples: [{arguments: symbol: "Shape::area", result: exampleLocations}]
	}
	tools: clangd__references: {
		title:       "Find references"
		description: "Every use of a symbol, with source lines: also virtual, template and implicit calls. What may be a use is in unverified."
		effect:      "read"
		compact:     true
		#In: {
			#ClangdTarget
			include_declaration?: bool
			offset?:              int & >=0
			limit:                *500 | int & >=1 & <=limits.clangd_page.value
		}
		#Out: {
			// What a position was taken to mean.
			symbol?: string
			#ClangdLocations
			unverified?: [...#Unverified]
		}
		shed: [
			{field: "unverified", keep: 20, hint: "raise max_bytes"},
			{field: "locations", resume: "offset", hint: nextPage},
			{field: "unverified", keep: 1, hint: "raise max_bytes"},
		]
		examples: [{arguments: {symbol: "Box::area", include_declaration: true}, result: exampleLocations}]
	}
	tools: clangd__document_symbols: {
		title:       "Outline a file"
		description: "A file's outline: each symbol with its line span."
		effect:      "read"
		#In: {
			path!: string @alias(file) @path()
			// Only this class or namespace.
			symbol?: string @alias(name)
			// 0 is the top level. Default: what fits.
			depth?:  int & >=0 @zero() @alias(max_depth)
			offset?: int & >=0
		}
		#Out: {
			symbols!: [...#ClangdOutlineEntry]
			// The depth that is shown, if there are deeper symbols.
			depth?: int & >=0 @zero()
			// What is missing, or why the compiler flags may be wrong.
			note?: string
		}
		shed: [{field: "symbols", resume: "offset", hint: nextPage}]
		examples: [{arguments: path: "src/box.cpp", result: symbols: [{name: "Box::area", kind: "method", depth: 0, line: 4, end_line: 6}]}]
	}
	tools: clangd__workspace_symbols: {
		title:       "Search symbols"
		description: "Find the project's symbols by fuzzy name."
		effect:      "read"
		#In: {
			query!:        string & strings.MaxRunes(1000) @alias(symbol, name)
			offset?:       int & >=0
			limit:         *100 | int & >=1 & <=limits.clangd_page.value
			wait_seconds?: number & >=0 & <=limits.max_wait.value @zero()
		}
		#Out: {
			symbols!: [...#ClangdFoundSymbol]
			total!: int & >=0
			#ClangdCoverage
		}
		shed: [{field: "symbols", resume: "offset", hint: nextPage}]
		examples: [{arguments: query: "area"}]
	}
	tools: clangd__switch_source_header: {
		title:       "Switch source and header"
		description: "A source file's header, or a header's source file."
		effect:      "read"
		#In: path!: string @alias(file) @path()
		#Out: {
			path!:     string
			external?: bool
		}
		examples: [{arguments: path: "src/box.cpp", result: path: "include/box.h"}]
	}
}
