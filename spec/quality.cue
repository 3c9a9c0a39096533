package spec

import (
	"list"
	"strings"
)

limits: {
	checked_files: {value: 1000, unit: "count", doc: "The files that one call formats or lints."}
	format_timeout: {value: 30, unit: "seconds", doc: "How long clang-format may take over one file."}
	tidy_timeout: {value: 300, unit: "seconds", doc: "How long clang-tidy may take over one file, unless timeout_seconds says otherwise."}
	tidy_findings: {value: 5000, unit: "count", doc: "Distinct findings kept from one clang-tidy run. Further ones are only counted."}
	tidy_fixes: {value: 20000, unit: "count", doc: "Fixes whose ids stay valid; the oldest are dropped first."}
	fix_preview: {value: 160, unit: "bytes", doc: "The length of the text that shows a fix."}
	database_depth: {value: 3, unit: "count", doc: "How many folders deep clang-tidy looks for a compilation database."}
}

errors: {
	invalid_config: {
		doc:  "A .clang-format or .clang-tidy file cannot be used, or there is none. Nothing was checked or written."
		hint: "fix the file and call again"
	}
}

#QualityProgram: {
	available!: bool
	version?:   string
	// Why it cannot be used, and what to do about it.
	error?: string
}

#FormatCheck: {
	path!:            string
	would_change!:    bool
	snapshot_sha256?: string
	diff?:            string @verbatim()
	// Why the project wants the file left alone.
	skipped?: string
	// Why the file, or a part of it, could not be checked.
	error?: string
	warning?: string
}

#GuardedFile: {
	path!:            string @path()
	expected_sha256!: string & =~"^[0-9a-fA-F]{64}$" @alias(snapshot_sha256, sha256)
}

// A file that a tool passed over.
#PassedOver: {
	path!:   string
	reason!: string
}

#TidyFinding: {
	#Diagnostic

	// For clang_tidy__apply_fixes.
	fix_id?: string
	// The line as the fix would leave it.
	fix?: string
}

let sourceChoice = {
	// Files or folders.
	paths?: [...string & strings.MinRunes(1)] & list.MaxItems(limits.checked_files.value) @path()
	// Only lines that differ from git HEAD; paths is then optional.
	changed?: bool
}

toolsets: quality: {
	doc:         "Format and lint C and C++, and find faults with sanitizers."
	enabled:     "default"
	model_bytes: 5000

	tools: quality__status: {
		title:       "Quality tools' status"
		description: "Whether clang-format and clang-tidy are installed, and their versions."
		effect:      "read"
		#In: {}
		#Out: {
			clang_format!: #QualityProgram
			clang_tidy!:   #QualityProgram
			// The sanitizers whose reports can be read.
			sanitizer_parsers!: [...string]
		}
		examples: [{arguments: {}}]
	}

	tools: clang_format__check: {
		title:       "Check formatting"
		description: "Diff of what clang-format would change. Writes nothing."
		effect:      "read"
		method:      "FormatCheck"
		budget:      limits.text_budget.value
		#In: {
			sourceChoice

			// Where there is no .clang-format: LLVM, Google, GNU and so on.
			fallback_style?: string
		}
		#Out: {
			// Says when no .clang-format gave the style.
			warning?: string
			// False too when a file could not be checked, or every named one was skipped.
			clean!: bool
			// How many files were checked.
			checked!: int & >=0
			// Those that need attention come first. One that is in order is listed only if it was named.
			files!: [...#FormatCheck]
		}
		shed: [
			{field: "files.diff", keep: 30, hint: "check fewer files, or raise max_bytes"},
			{field: "files.diff", hint: "check fewer files, or raise max_bytes"},
			{field: "files", hint: "check fewer files, or raise max_bytes"},
		]
		examples: [{arguments: paths: ["src/main.cpp"]}, {arguments: changed: true}]
	}

	tools: clang_format__apply: {
		title:       "Format"
		description: "Format files with clang-format, all or none. Takes paths and changed as clang_format__check does, or files with hashes."
		effect:      "write"
		method:      "FormatApply"
		#In: {
			paths?: [...string & strings.MinRunes(1)] & list.MaxItems(limits.checked_files.value) @path()
			changed?: bool
			files?: [...#GuardedFile] & list.MaxItems(limits.checked_files.value)
			fallback_style?: string
		}
		#Out: {
			#Edited

			// Files that the project wants left alone.
			skipped?: [...#PassedOver]
		}
		shed: [
			{field: "skipped", hint: "raise max_bytes"},
			{field: "changes", hint: "every file was formatted; workspace__get_snapshot gives the other hashes"},
		]
		examples: [{arguments: paths: ["src"]}, {arguments: changed: true}]
	}

	tools: clang_tidy__list_checks: {
		title:       "List clang-tidy checks"
		description: "List the enabled clang-tidy checks; checks \"*\" lists all."
		effect:      "read"
		method:      "TidyListChecks"
		#In: {
			checks?: string & strings.MaxRunes(8192)
			// Whose .clang-tidy to use.
			path?:   string @path()
			offset?: int & >=0
		}
		#Out: {
			total!: int & >=0
			checks!: [...string]
			warnings?: [...string]
		}
		shed: [
			{field: "warnings", keep: 3, hint: "raise max_bytes"},
			{field: "checks", resume: "offset", hint: "call again with offset {next}"},
			{field: "warnings", hint: "raise max_bytes"},
		]
		examples: [{arguments: checks: "-*,bugprone-*"}]
	}

	tools: clang_tidy__run: {
		title:       "Run clang-tidy"
		description: "Lint with clang-tidy, configuring first if needed. Any finding is failed. Shows each fix with a fix_id."
		effect:      "execute"
		method:      "TidyRun"
		job:         true
		#In: {
			sourceChoice

			// Globs added to .clang-tidy's, such as -*,bugprone-*
			checks?:               string & strings.MaxRunes(8192)
			compile_commands_dir?: string @alias(binary_dir) @path()
			// Per file.
			timeout_seconds?: number & >0 & <=limits.max_wait.value
		}
		#Out: {
			// Errors first, then by file and line.
			diagnostics!: [...#TidyFinding]
			// Findings in all, listed or not.
			total!: int & >=0
			// How many files were analysed in full.
			analysed!: int & >=0
			// Every file was analysed in full, with the build's own flags.
			complete!: bool
			not_analysed?: [...#PassedOver]
			// Files that could not be read as the build reads them. warnings or not_analysed says why.
			guessed_flags?: [...string]
			compile_commands_dir?: string
			// Findings left out since they lie outside the workspace or in a build tree.
			omitted_external_count?: int & >=0
			// About the set-up, not the code.
			warnings?: [...string]
		}
		shed: [
			{field: "diagnostics.notes", keep: 2, hint: "job__read_log with job_id {job_id} has the whole output"},
			{field: "guessed_flags", keep: 5, hint: "raise max_bytes"},
			{field: "not_analysed", keep: 5, hint: "raise max_bytes"},
			{field: "diagnostics", keep: 1, hint: "call again with job_id {job_id} and a larger max_bytes"},
			{field: "diagnostics.notes", hint: "job__read_log with job_id {job_id} has the whole output"},
			{field: "guessed_flags", hint: "raise max_bytes"},
			{field: "warnings", hint: "raise max_bytes"},
			{field: "not_analysed", hint: "raise max_bytes"},
			{field: "diagnostics", hint: "call again with job_id {job_id} and a larger max_bytes"},
		]
		examples: [{arguments: {paths: ["src/main.cpp"], checks: "-*,modernize-use-nullptr"}}, {arguments: changed: true}]
	}

	tools: clang_tidy__apply_fixes: {
		title:       "Apply clang-tidy fixes"
		description: "Apply fixes from clang_tidy__run, all or none. Pass all of a file's in one call. A partial rename is refused."
		effect:      "write"
		method:      "TidyApplyFixes"
		#In: {
			fix_ids!: [...string] & list.MinItems(1) & list.MaxItems(limits.tidy_findings.value) @alias(ids, fixes)
			dry_run?: bool
		}
		#Out: {
			#Edited

			// How many distinct fixes the edit is made of.
			fixes!: int & >=1
		}
		shed: [
			{field: "diff", hint: "raise max_bytes for the whole diff"},
			{field: "changes", hint: "every fix was applied; workspace__get_snapshot gives the other hashes"},
		]
		examples: [{arguments: fix_ids: ["fix-3f9a1c2e7b"]}]
	}
}
