package spec

// The git toolset's diffs, history and references.

limits: {
	git_commits: {value: 100, unit: "count", doc: "The commits in one page of a log."}
	git_refs: {value: 1000, unit: "count", doc: "The branches, tags or stashes in one page."}
	git_message: {value: 16 * KiB, unit: "bytes", doc: "The body of a commit's message."}
	git_line: {value: 500, unit: "bytes", doc: "A commit's subject, a tag's message or a blamed line."}
	blame_lines: {value: 200, unit: "count", doc: "The lines that are blamed when no line_end is given."}
	max_blame_lines: {value: 1000, unit: "count", doc: "The lines that one call blames."}
}

errors: revision_not_found: {
	doc:  "A revision names no commit."
	hint: "git__log, git__list_branches and git__list_tags name the commits"
}

// A file in a diff.
#GitDiffFile: {
	path!:     string
	old_path?: string
	change!:   #GitChange
	// Lines.
	added?:   int & >=0
	deleted?: int & >=0
	binary?:  bool
}

#GitPatchIn: {
	path?:          string @path()
	context_lines?: int & >=0 & <=1000 @zero()
	// Of the patch.
	line_start: *1 | int & >=1
}

#GitPatch: {
	total_files!: int & >=0
	// Only on the first page.
	files?: [...#GitDiffFile]
	warnings?: [...string]
	// As git prints it, with paths from the workspace.
	patch!: string @verbatim()
}

#GitCommit: {
	hash!:   string
	author?: string
	// When it was written, in ISO 8601.
	date?:    string
	subject?: string
}

#GitBlameLine: {
	line!: int & >=1
	// The start of its hash, or "uncommitted".
	commit!: string
	text!:   string @verbatim()
	// These three are only on a commit's first line in the result.
	author?:  string
	date?:    string
	subject?: string
}

#GitBranch: {
	name!:    string
	current?: bool
	remote?:  bool
	// The start of its last commit's hash.
	commit!:        string
	date?:          string
	upstream?:      string
	ahead?:         int & >=0
	behind?:        int & >=0
	upstream_gone?: bool
}

#GitTag: {
	name!: string
	// The hash of what is tagged.
	target!: string
	date?:   string
	// These two only for an annotated tag.
	tagger?:  string
	message?: string
}

#GitRemote: {
	name!: string
	// Without credentials. A folder on this machine is shortened.
	url!: string
	// Those that differ from url.
	push_urls?: [...string]
}

#GitStash: {
	// A revision, such as stash@{0}.
	name!:    string
	date!:    string
	message!: string
}

_nextOffset: {resume: "offset", hint: "call again with offset {next}"}
_shedPatch: {field: "patch", resume: "line_start", hint: "call again with line_start {next}"}
_shedFiles: {field: "files", hint: "path narrows the list of files"}
_shedDiff: [{_shedPatch, keep: 100}, {_shedFiles, keep: 20}, _shedPatch, _shedFiles]

toolsets: git: tools: {
	git__diff: {
		title:       "Git diff"
		description: "Unstaged or staged changes: the files, then the patch. Untracked files are not in it."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			staged?: bool @alias(cached)
			// Compare with this; HEAD gives staged and unstaged together.
			revision?: string @alias(ref, base)
			#GitPatchIn
		}
		#Out: {#GitPatch}
		shed: _shedDiff
		examples: [{arguments: {staged: true, path: "src"}}]
	}

	git__diff_refs: {
		title:       "Git diff of two revisions"
		description: "The changes between two revisions."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			from!: string           @alias(base, from_ref, from_revision)
			to:    *"HEAD" | string @alias(head, target, to_ref, to_revision)
			// Start where they forked, as from...to does.
			merge_base?: bool
			#GitPatchIn
		}
		#Out: {#GitPatch}
		shed: _shedDiff
		examples: [{arguments: {from: "main", merge_base: true}}]
	}

	git__log: {
		title:       "Git log"
		description: "Commits, newest first."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			// Or a range, such as main..HEAD.
			revision?: string @alias(ref)
			path?:     string @path()
			// Text in the message.
			query?:  string
			limit:   *20 | int & >=1 & <=limits.git_commits.value @alias(max_count, count)
			offset?: int & >=0 & <=1000000000                     @alias(skip)
		}
		#Out: {
			commits!: [...#GitCommit]
			// Older commits follow; raise offset for them.
			more!: bool
		}
		shed: [{_nextOffset, field: "commits"}]
		examples: [{arguments: {path: "src/box.cpp", limit: 5}}]
	}

	git__show_commit: {
		title:       "Show a commit"
		description: "A commit's message, files and patch, against its first parent."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			revision: *"HEAD" | string @alias(commit, ref, hash, sha)
			#GitPatchIn
		}
		#Out: {
			#GitCommit
			email?: string
			parents?: [...string]
			// The message after the subject. Only on the first page.
			body?: string
			#GitPatch
		}
		shed: [_shedDiff[0], _shedDiff[1], {field: "body", keep: 10, hint: "raise max_bytes for the whole message"}, _shedPatch, _shedFiles]
		examples: [{arguments: revision: "HEAD~1"}]
	}

	git__blame: {
		title:       "Git blame"
		description: "The commit that last changed each line of a file, as on disk or at a revision."
		effect:      "read"
		budget:      limits.text_budget.value
		#In: {
			path!:      string        @alias(file) @path()
			line_start: *1 | int & >=1 @alias(start_line)
			line_end?:  int & >=1     @alias(end_line)
			revision?:  string        @alias(ref)
		}
		#Out: {
			total_lines!: int & >=0
			lines!: [...#GitBlameLine]
		}
		shed: [{field: "lines", resume: "line_start", hint: "call again with line_start {next}"}]
		examples: [{arguments: {path: "src/box.cpp", line_start: 10, line_end: 20}}]
	}

	git__list_branches: {
		title:       "List branches"
		description: "Local, then remote branches, newest first, with their upstreams."
		effect:      "read"
		#In: offset?: int & >=0
		#Out: branches!: [...#GitBranch]
		shed: [{_nextOffset, field: "branches"}]
		examples: [{arguments: {}}]
	}

	git__list_tags: {
		title:       "List tags"
		description: "Tags, newest first, with target, tagger and message."
		effect:      "read"
		#In: offset?: int & >=0
		#Out: tags!: [...#GitTag]
		shed: [{_nextOffset, field: "tags"}]
		examples: [{arguments: {}}]
	}

	git__list_remotes: {
		title:       "List remotes"
		description: "Remotes and their URLs, without credentials."
		effect:      "read"
		#In: {}
		#Out: remotes!: [...#GitRemote]
		examples: [{arguments: {}, result: remotes: [{name: "origin", url: "https://example.com/box.git"}]}]
	}

	git__list_stashes: {
		title:       "List stashes"
		description: "Stashes, newest first. git__show_commit shows one."
		effect:      "read"
		#In: offset?: int & >=0
		#Out: stashes!: [...#GitStash]
		shed: [{_nextOffset, field: "stashes"}]
		examples: [{arguments: {}}]
	}
}
