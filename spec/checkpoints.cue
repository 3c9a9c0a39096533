package spec

import "strings"

limits: {
	checkpoints: {value: 500, unit: "count", doc: "The checkpoints of one workspace. The one that a restore makes is never refused."}
	checkpoint_files: {value: 200000, unit: "count", doc: "The tracked and unignored files of a workspace that has checkpoints."}
	checkpoint_bytes: {value: 2 * GiB, unit: "bytes", doc: "The size of all the files in one checkpoint."}
	checkpoint_name: {value: 200, unit: "count", doc: "The characters in a checkpoint's name."}
}

errors: checkpoint_not_found: {
	doc:  "This workspace has no checkpoint with this id."
	hint: "checkpoint__list gives the ids"
}

#Checkpoint: {
	checkpoint_id!: string
	name?:          string
	// RFC 3339, in UTC.
	created_at!: string
	// How many files and links it holds.
	files!: int & >=0
}

// A file or a folder that is neither saved nor changed.
#LeftAlone: {
	path!:   string
	reason!: string
}

// What a restore does.
#Restoration: {
	// The numbers of files, also when the list is cut.
	created!:  int & >=0
	modified!: int & >=0
	deleted!:  int & >=0
	// False if a file that differs from the checkpoint has to stay as it is.
	complete!: bool
	changes!: [...#Change]
	left_alone?: [...#LeftAlone]
	warning?: string
}

toolsets: checkpoints: {
	doc:         "Saves the workspace's files in its git repository and puts them back, without touching HEAD or the index."
	enabled:     "off"
	model_bytes: 2200

	let leftAlone = {field: "left_alone", hint: "raise max_bytes"}

	tools: checkpoint__create: {
		title:       "Create a checkpoint"
		destructive: false
		description: "Save all tracked and unignored files, to restore later. HEAD, the index and the files stay as they are."
		effect:      "write"
		#In: name?: string & strings.MaxRunes(limits.checkpoint_name.value) @alias(label, message)
		#Out: {
			#Checkpoint
			left_alone?: [...#LeftAlone]
			warning?: string
		}
		shed: [{field: "left_alone", hint: "checkpoint__inspect lists them, with a larger max_bytes"}]
		examples: [{
			arguments: name: "before the refactoring"
			result: {
				checkpoint_id: "cp_5f0c2a9e41d7", name: "before the refactoring", created_at: "2025-03-04T10:15:00Z", files: 42
				left_alone: [{path: "build", reason: "a build tree"}]
			}
		}]
	}

	tools: checkpoint__list: {
		title:       "List checkpoints"
		description: "This workspace's checkpoints, newest first."
		effect:      "read"
		#In: offset?: int & >=0
		#Out: {
			checkpoints!: [...#Checkpoint]
			total!:   int & >=0
			warning?: string
		}
		shed: [{field: "checkpoints", resume: "offset", hint: "call again with offset {next}"}]
		examples: [{
			arguments: {}
			result: {checkpoints: [{checkpoint_id: "cp_5f0c2a9e41d7", created_at: "2025-03-04T10:15:00Z", files: 42}], total: 1}
		}]
	}

	tools: checkpoint__inspect: {
		title:       "Inspect a checkpoint"
		description: "The files that restoring a checkpoint would create, modify and delete, and the `current` value that checkpoint__restore needs."
		effect:      "read"
		#In: {
			checkpoint_id!: string @alias(id)
			offset?:        int & >=0
		}
		#Out: {
			name?: string
			// Stands for the files as they are now.
			current!: string
			#Restoration
		}
		shed: [leftAlone & {keep: 10}, {field: "changes", resume: "offset", hint: "call again with offset {next}"}, leftAlone]
		examples: [{
			arguments: checkpoint_id: "cp_5f0c2a9e41d7"
			result: {
				current: "9b1d6c0e7a3f4852b6e0d1c47f28a935", created: 0, modified: 1, deleted: 0, complete: true
				changes: [{path: "src/main.cpp", kind: "modified"}]
			}
		}]
	}

	tools: checkpoint__restore: {
		title:       "Restore a checkpoint"
		description: "Put the files back as a checkpoint has them, deleting newer ones. First saves the present state as undo_checkpoint_id. Ignored files, HEAD and the index stay as they are."
		effect:      "write"
		#In: {
			checkpoint_id!: string @alias(id)
			// `current` from checkpoint__inspect.
			expected_current!: string @alias(current)
		}
		#Out: {
			// Restoring this one undoes the call.
			undo_checkpoint_id!: string
			#Restoration
		}
		shed: [leftAlone & {keep: 10}, {field: "changes", hint: "checkpoint__inspect of undo_checkpoint_id lists the same files"}, leftAlone]
		examples: [{
			arguments: {checkpoint_id: "cp_5f0c2a9e41d7", expected_current: "9b1d6c0e7a3f4852b6e0d1c47f28a935"}
			result: {
				undo_checkpoint_id: "cp_c83b07d2e6a1", created: 0, modified: 1, deleted: 0, complete: true
				changes: [{path: "src/main.cpp", kind: "modified"}]
			}
		}]
	}

	tools: checkpoint__delete: {
		title:       "Delete a checkpoint"
		description: "Remove a checkpoint, and return it. No file changes."
		effect:      "write"
		#In: checkpoint_id!: string @alias(id)
		#Out: {#Checkpoint}
		examples: [{
			arguments: checkpoint_id: "cp_5f0c2a9e41d7"
			result: {checkpoint_id: "cp_5f0c2a9e41d7", created_at: "2025-03-04T10:15:00Z", files: 42}
		}]
	}
}
