package spec

limits: {
	clangd_handles: {value: 2000, unit: "count", doc: "The action ids, and the item ids, that are kept; the oldest expire first."}
	edit_check_time: {value: 20, unit: "seconds", doc: "How long an edit waits for the diagnostics of its files, and of the sources that include them."}
}

errors: rename_unsafe: {
	doc:  "A rename might miss a use, or the new name is taken. The message has the places. Nothing was written."
	hint: "nothing was written; force: true renames the certain uses, and lists the others to edit by hand"
}

// What clangd says of the files that an edit wrote, and of the sources that include them.
#Checked: {
	// Left out when no file was checked.
	diagnostics?: [...#Diagnostic] @zero()
	// Which files were not checked, or only with flags that may be wrong, and why.
	unchecked?: string
	// Why the flags may be wrong.
	note?: string
}

// What an edit by clangd did.
#Refactored: {
	// False for a dry run.
	applied!: bool
	#Checked
	changes!: [...#Change]
	diff!:    string @verbatim()
	warning?: string
}

// Whole lines, or part of them.
#LineSpan: {
	path!:       string    @alias(file) @path()
	line!:       int & >=1 @alias(line_start)
	column?:     int & >=1
	end_line?:   int & >=1 @alias(line_end)
	end_column?: int & >=1
}

#CodeAction: {
	action_id!: string
	title!:     string
	// quickfix or refactor.
	kind!: string
	// The diagnostic that it repairs.
	fixes?: string
}

let refactorShed = [
	{field: "diff", keep: 20, hint: "git__diff shows the edit"},
	{field: "changes", keep: 10, hint: "every file was edited; git__status lists them"},
	{field: "diagnostics", keep: 1, hint: "clangd__diagnostics gives a file's diagnostics"},
	{field: "diff", hint: "git__diff shows the edit"},
	{field: "changes", hint: "every file was edited; git__status lists them"},
]

let refactored = {
	applied: true
	diagnostics: []
	changes: [{path: "src/box.cpp", kind: "modified"}]
	diff: "--- a/src/box.cpp\n+++ b/src/box.cpp\n@@ -3 +3 @@\n-int  size;\n+int width;\n"
}


toolsets: clangd: tools: {
	clangd__prepare_rename: {
		title:       "Check a rename"
		description: "Whether a symbol can be renamed, and where its name is."
		effect:      "read"
		#In: {#ClangdTarget}
		#Out: {
			placeholder!: string
			#Location
			end_column!: int & >=1
		}
		examples: [{
			arguments: symbol: "Box::size"
			result: {placeholder: "size", path: "src/box.h", line: 3, column: 7, end_column: 11, text: "int size;"}
		}]
	}

	clangd__rename: {
		title:       "Rename a symbol"
		description: "Rename a symbol in all files or none. Returns the diff and the resulting diagnostics."
		effect:      "write"
		compact:     true
		#In: {
			#ClangdTarget
			new_name!: string @alias(newName)
			dry_run?:  bool
			// Go on after rename_unsafe.
			force?:           bool
			expected_sha256?: string
		}
		#Out: {
			#Refactored

			// The places renamed.
			edits!: int & >=0
			// False when force left places that may be uses.
			complete!: bool
			// Those places, each with the reason.
			not_renamed?: [...#Note]
		}
		shed: [for rule in refactorShed {rule}, {field: "not_renamed", keep: 1, hint: "workspace__search finds the old name"}]
		examples: [{
			arguments: {symbol: "Box::size", new_name: "width"}
			result: {refactored, edits: 1, complete: true}
		}]
	}

	clangd__code_actions: {
		title:       "List code actions"
		description: "Fixes and refactorings (add include, extract, expand) for a line or range."
		effect:      "read"
		#In: {
			#LineSpan
			// quickfix, refactor
			kinds?: [...string]
			limit: *50 | int & >=1 & <=100
		}
		#Out: {
			// Fixes first.
			actions!: [...#CodeAction]
			total!: int & >=0
			#ClangdCoverage
		}
		shed: [{field: "actions", hint: "ask for a smaller range"}]
		examples: [{
			arguments: {path: "src/box.cpp", line: 3}
			result: {actions: [{action_id: "k3v7qd2m", title: "insert ';'", kind: "quickfix", fixes: "Expected ';' after expression"}], total: 1, complete: true}
		}]
	}

	clangd__apply_code_action: {
		title:       "Apply a code action"
		description: "Apply one of clangd__code_actions. Returns the diff and diagnostics."
		effect:      "write"
		#In: {
			action_id!:       string
			dry_run?:         bool
			expected_sha256?: string
		}
		#Out: {#Refactored}
		shed: refactorShed
		examples: [{arguments: action_id: "k3v7qd2m", result: refactored}]
	}

	clangd__format_document: {
		title:       "Format a file"
		description: "Format a file by its .clang-format."
		effect:      "write"
		#In: {
			path!:            string @alias(file) @path()
			dry_run?:         bool
			expected_sha256?: string
		}
		#Out: {#Refactored}
		shed: refactorShed
		examples: [{arguments: path: "src/box.cpp", result: refactored}]
	}

	clangd__format_range: {
		title:       "Format lines"
		description: "Format some lines of a file."
		effect:      "write"
		#In: {
			#LineSpan
			dry_run?:         bool
			expected_sha256?: string
		}
		#Out: {#Refactored}
		shed:    refactorShed
		examples: [{arguments: {path: "src/box.cpp", line: 3, end_line: 9}, result: refactored}]
	}
}
