package spec

limits: {
	git_files: {value: 500, unit: "count", doc: "The files listed in one status, diff or commit."}
}

#GitChange: "added" | "modified" | "deleted" | "renamed" | "copied" | "type_changed" | "conflicted"

// A path that differs from HEAD.
#GitFile: {
	// An untracked folder is one entry, which ends in "/".
	path!: string
	// The path before a rename or a copy.
	old_path?: string
	// How the index differs from HEAD.
	staged?: #GitChange
	// How the file on disk differs from the index.
	unstaged?:  #GitChange
	untracked?: bool
	// What each side of the merge did.
	conflicted?: "both_modified" | "both_added" | "both_deleted" | "added_by_us" | "added_by_them" | "deleted_by_us" | "deleted_by_them"
}

// All the changed paths, listed or not. One can be both staged and unstaged.
#GitCounts: {
	staged!:     int & >=0
	unstaged!:   int & >=0
	untracked!:  int & >=0
	conflicted!: int & >=0
}

toolsets: git: {
	doc:         "Read the repository's state and history."
	enabled:     "default"
	model_bytes: 4500

	tools: git__status: {
		title:       "Git status"
		description: "Branch, upstream, any merge or rebase under way, and changed files, conflicts first."
		effect:      "read"
		#In: {
			// Only this file or folder; opens untracked folders.
			path?:   string @path()
			offset?: int & >=0
		}
		#Out: {
			// "HEAD" when detached.
			branch!:   string
			detached?: bool
			// The commit's hash. Left out before the first commit.
			head?:     string
			upstream?: string
			// Left out when there is no upstream, or it is gone.
			ahead?:     int & >=0 @zero()
			behind?:    int & >=0 @zero()
			operation?: "merge" | "rebase" | "am" | "cherry-pick" | "revert" | "bisect"
			clean!:     bool
			counts!:    #GitCounts
			files!: [...#GitFile]
			warnings?: [...string]
		}
		shed: [{field: "files", resume: "offset", hint: "call again with offset {next}"}]
		examples: [{
			arguments: {}
			result: {
				branch: "main", head: "9fceb02d0ae598e95dc970b74767f19372d61af8", upstream: "origin/main", ahead: 1, behind: 0, clean: false
				counts: {staged: 1, unstaged: 0, untracked: 1, conflicted: 0}
				files: [{path: "src/box.cpp", staged: "modified"}, {path: "notes.txt", untracked: true}]
			}
		}]
	}
}
