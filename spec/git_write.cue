package spec

import "list"

limits: staged_files: {value: 20, unit: "count", doc: "The files that one approval stages or unstages."}

#GitIndexIn: {
	// One file.
	path?: string @alias(file) @path()
	// Or several.
	paths?: [...string] & list.MaxItems(limits.staged_files.value) @alias(files) @path()
}

#GitIndexOut: {
	// The files whose entry in the index changed.
	changed!: [...string]
	// Those that were already as asked.
	unchanged?: [...string]
}

// A reference that a fetch made or moved.
#GitFetchedRef: {
	name!: string
	// Left out for a new one.
	old?: string
	new!: string
}

// A call that was put to a person.
#ApprovalRequest: {
	approval_id!: string
	state!:       "pending" | "approved" | "denied" | "used" | "expired"
	tool!:        string
	summary!:     string
	// Only while pending or approved.
	seconds_left?: int & >=0
}

toolsets: "git-write": {
	doc:         "Stage, unstage and fetch, each call once a person has approved it."
	enabled:     "off"
	model_bytes: 2200

	tools: git__stage: {
		title:       "Stage files"
		destructive: false
		description: "Stage named files, once a person approves. Folders, patterns and private keys are refused."
		effect:      "write"
		approval:    true
		#In: {#GitIndexIn}
		#Out: {#GitIndexOut}
		examples: [{arguments: path: "src/box.cpp", result: changed: ["src/box.cpp"]}]
	}

	tools: git__unstage: {
		title:       "Unstage files"
		destructive: false
		description: "Unstage named files, once a person approves. The files on disk stay as they are."
		effect:      "write"
		approval:    true
		#In: {#GitIndexIn}
		#Out: {#GitIndexOut}
		examples: [{arguments: paths: ["src/box.cpp", "src/box.h"]}]
	}

	tools: git__fetch: {
		title:       "Fetch"
		description: "Fetch a configured remote, once a person approves."
		// The configuration names the programs that connect and give credentials.
		effect:   "execute"
		approval: true
		#In: {
			// Its name; all remotes when left out.
			remote?: string
		}
		#Out: {
			// The remotes that were fetched.
			remotes!: [...string]
			// Why each of the others was not.
			failures?: [...string]
			updated!: [...#GitFetchedRef]
		}
		shed: [{field: "updated", hint: "git__list_branches and git__list_tags list them all"}]
		examples: [{arguments: remote: "origin"}]
	}

	tools: approval__status: {
		title:       "Approvals' status"
		description: "The state of one request for approval, or all that are open."
		effect:      "read"
		method:      "ApprovalStatus"
		#In: approval_id?: string @alias(id, approvalId)
		#Out: approvals!: [...#ApprovalRequest]
		shed: [{field: "approvals", hint: "ask for one by its approval_id"}]
		examples: [{arguments: {}}]
	}

	tools: approval__resolve: {
		title:       "Answer a request for approval"
		destructive: false
		description: "Record the user's answer to a request for approval. Then repeat the approved call with its approval_id."
		effect:      "write"
		method:      "ResolveApproval"
		flag:        "allow-client-approval"
		#In: {
			approval_id!: string @alias(id, approvalId)
			approve!:     bool   @alias(approved)
		}
		#Out: approval!: #ApprovalRequest
		examples: [{arguments: {approval_id: "approval-5f0c1d2e3a4b6978", approve: true}}]
	}
}
