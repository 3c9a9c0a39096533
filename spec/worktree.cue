package spec

import "strings"

limits: {
	commit_message: {value: 16 * KiB, unit: "bytes", doc: "The message with which a worktree is finished."}
	git_lock_wait: {value: 2, unit: "seconds", doc: "How long a worktree tool waits for another git to release a lock."}
}

errors: {
	no_target_branch: {
		doc:  "The source has no commit yet, or is on no branch, so a worktree would have nothing to return to."
		hint: "commit or switch to a branch in the source, or give a local branch as base_ref"
	}
	source_not_ready: {
		doc:  "The source is dirty, on another branch, in a merge or a rebase, or has a file in the way. The worktree is kept."
		hint: "put the source in order, and call worktree__finish again"
	}
	worktree_not_ready: {
		doc:  "The worktree has conflicts, is on another branch, or holds what cannot be committed. It is kept."
		hint: "put the worktree in order, and call worktree__finish again"
	}
	worktree_diverged: {
		doc:  "The target branch has moved, so it cannot be fast-forwarded. The work is kept, on the worktree's branch."
		hint: "rebase in the worktree, and call worktree__finish again"
	}
	worktree_needs_recovery: {
		doc:  "A create or a finish was interrupted, or the worktree's folder or record is damaged."
		hint: "call worktree__recover"
	}
}

// What worktree__recover made of one worktree.
#RecoveredWorktree: {
	branch!: string
	// finished: its work is in the target. removed: it held nothing to keep.
	state!: "intact" | "repaired" | "finished" | "removed" | "busy" | "needs_person"
	// Only if it is open now.
	workspace?: string
	path?:      string
	detail?:    string
	hint?:      string
}

toolsets: workspaces: tools: {
	worktree__create: {
		title:       "Create a worktree"
		destructive: false
		description: "Make a git worktree on a new branch, as a new workspace, to work apart from the source. Uncommitted changes are not copied."
		effect:      "write"
		method:      "CreateWorktree"
		#In: {
			// Default HEAD. A local branch also becomes the target.
			base_ref?: string & strings.MaxRunes(1000) @alias(baseRef, base, ref)
			// The source.
			workspace?: string
		}
		#Out: {
			// The new workspace's id.
			workspace!: string
			// Whole, for use in a shell.
			path!:          string
			branch!:        string
			target_branch!: string
			base_sha!:      string
			warnings?: [...string]
		}
		examples: [{
			arguments: {}
			result: {workspace: "ws-9b1c7e02", path: "/home/me/.local/state/forgemcp/worktrees/app-3fa85f64", branch: "forgemcp/app-3fa85f64", target_branch: "main", base_sha: "1f0e3dad99908345f7439f8ffabdffc4d2b1a7c5"}
		}]
	}

	worktree__finish: {
		title:       "Finish a worktree"
		description: "Commit a worktree's changes, fast-forward its target branch in the source, and remove it. If the source is dirty or the target has moved, it refuses and keeps all the work."
		effect:      "write"
		method:      "FinishWorktree"
		#In: {
			// The worktree.
			workspace!:      string
			commit_message!: string @alias(commitMessage, message)
		}
		#Out: {
			target_branch!: string
			// The target's last commit, which has the work.
			merged_sha!: string
			// False if nothing was left to commit.
			committed!: bool
			// In the source.
			files_changed!: int & >=0
			// False if the worktree is still open; warnings says why.
			removed!: bool
			// A folder with the worktree's files that no commit has, such as ignored ones.
			kept?: string
			warnings?: [...string]
			hooks?: [...#HookReport]
		}
		examples: [{
			arguments: {workspace: "ws-9b1c7e02", commit_message: "Fix the overflow in factorial"}
			result: {target_branch: "main", merged_sha: "8c6744c9d42ec2cb9e8885b54ff744d0e1c1b3a9", committed: true, files_changed: 2, removed: true}
		}]
	}

	worktree__recover: {
		title:       "Recover worktrees"
		description: "After a crash: complete or undo an interrupted create or finish, remake a lost folder, reopen worktrees, and report what needs a person."
		effect:      "write"
		method:      "RecoverWorktrees"
		#In: {
			// The source.
			workspace?: string
		}
		#Out: {
			// Those that are intact come last.
			worktrees!: [...#RecoveredWorktree]
			hooks?: [...#HookReport]
		}
		shed: [{field: "worktrees", hint: "raise max_bytes; workspace__list gives those that are open"}]
		examples: [{
			arguments: {}
			result: worktrees: [{branch: "forgemcp/app-3fa85f64", state: "finished", detail: "its finish was interrupted, and the work is now in main"}]
		}]
	}
}
