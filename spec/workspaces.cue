package spec

import (
	"list"
	"strings"
)

limits: {
	open_workspaces: {value: 64, unit: "count", doc: "The workspaces that are open beside the default one, with worktrees, relayed ones and composites."}
	composite_members: {value: 16, unit: "count", doc: "The members of a composite workspace."}
	relay_answer: {value: 32 * MiB, unit: "bytes", doc: "All that a relay sends for one call, with its images in base64."}
	relay_silence: {value: 15, unit: "seconds", doc: "How often a relay is asked for a sign of life during a call, and how long it has to give one."}
	relayed_jobs: {value: 1024, unit: "count", doc: "The latest jobs on relays that job_id alone finds. An older one needs its workspace."}
}

errors: {
	workspace_not_found: {
		doc:  "No open workspace has this id, or its folder is gone."
		hint: "workspace__list gives the ids; workspace__open opens one"
	}
	member_not_found: {
		doc:  "A call to a composite workspace named no member, or one that it does not have."
		hint: "workspace__list gives the members"
	}
	relay_not_found: {
		doc:  "No relay is registered under this alias."
		hint: "only the operator can add one, with `forgemcp relay add`"
	}
	relay_unreachable: {
		doc:  "The relay could not be reached, or refused the token. Nothing was run."
		hint: "ask the user to check the relay's server and its tunnel, with `forgemcp relay test`"
	}
	relay_lost: {
		doc:  "The connection to the relay broke during a call. The call may have run, and was not sent again."
		hint: "look at the state of the workspace before repeating a call that changes it"
	}
}

// A workspace in a composite, by id or as workspace__open would open it.
#MemberChoice: {
	name!:      string & =~"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
	purpose?:   string & strings.MaxRunes(200)
	workspace?: string & strings.MaxRunes(200)
	path?:      string @path()
	relay?:     string
}

#Member: {
	name!:      string
	purpose?:   string
	workspace!: string
}

#OpenWorkspace: {
	// Its id.
	workspace!: string
	kind!:      "folder" | "worktree" | "relayed" | "composite"
	// A folder's is relative to the default workspace, here or on its relay. A worktree's is whole.
	path?:  string
	relay?: string
	// Of a worktree.
	branch?:        string
	target_branch?: string
	// Of a composite.
	name?: string
	members?: [...#Member]
	// Why calls to it fail.
	problem?: string
}

toolsets: workspaces: {
	doc:         "Several workspaces in one server: other folders, git worktrees, other servers, and named groups of these. While it is on, every tool also takes `workspace` and `member`."
	enabled:     "off"
	model_bytes: 3600

	tools: workspace__open: {
		title:       "Open a workspace"
		description: "Open another folder, here or on a relay (another machine), or group workspaces as a composite. Pass the id as `workspace` to any tool, and for a composite also `member`."
		effect:      "read"
		unrouted:    true
		#In: {
			// A folder in the allowed roots. Default: the server's own.
			path?: string @path()
			// An alias from workspace__list.
			relay?: string & strings.MaxRunes(200)
			// Of a composite.
			name?: string & strings.MaxRunes(80)
			members?: [...#MemberChoice] & list.MaxItems(limits.composite_members.value)
		}
		#Out: {#OpenWorkspace}
		examples: [{
			arguments: path: "third_party/zlib"
			result: {workspace: "ws-5d41402a", kind: "folder", path: "third_party/zlib"}
		}, {
			arguments: {name: "product", members: [{name: "app", workspace: "default"}, {name: "arm", relay: "board"}]}
			result: {workspace: "cws_7c211433", kind: "composite", name: "product", members: [{name: "app", workspace: "default"}, {name: "arm", workspace: "board:default"}]}
		}]
	}

	tools: workspace__list: {
		title:       "List workspaces"
		description: "The open workspaces, the allowed roots and the relays. Connects to nothing."
		effect:      "read"
		unrouted:    true
		immediate:   true
		#In: offset?: int & >=0
		#Out: {
			workspaces!: [...#OpenWorkspace]
			// Left out when only the default workspace's folders may be opened.
			allowed_roots?: [...string]
			relays?: [...string]
		}
		shed: [{field: "workspaces", resume: "offset", hint: "call again with offset {next}"}]
		examples: [{
			arguments: {}
			result: {workspaces: [{workspace: "default", kind: "folder", path: "."}], relays: ["board"]}
		}]
	}

	tools: workspace__close: {
		title:       "Close a workspace"
		description: "End a workspace's clangd and debugger, and forget its id. No file is removed, and a composite's members stay open."
		effect:      "read"
		unrouted:    true
		#In: workspace!: string & strings.MaxRunes(200) @alias(id, workspace_id)
		#Out: {
			workspace!: string
			// What stays behind.
			note?: string
		}
		examples: [{arguments: workspace: "ws-5d41402a", result: workspace: "ws-5d41402a"}]
	}
}
