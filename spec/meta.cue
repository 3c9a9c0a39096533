// Package spec defines everything a client can see. This file gives the shape
// of the definitions; docs/adding-a-tool.md walks through one.
package spec

import "list"

limits: [=~"^[a-z][a-z0-9_]*$"]:    #Limit
errors: [=~"^[a-z][a-z0-9_]*$"]:    #Error
toolsets: [=~"^[a-z]+(-[a-z]+)?$"]: #Toolset
resources: [=~"^[a-z_]+$"]:         #Resource
prompts: [=~"^forgemcp_[a-z_]+$"]:  #Prompt

// What a model is told at the start. A sentence that names a tool which is
// not listed is left out. The opening is the first line, and some hosts show no more.
instructions: {
	opening!: [...string]
	more!: [...string]
}

// A number that bounds what the server accepts, keeps or waits for. It becomes
// a constant in gen/limit: a time.Duration for the two time units.
#Limit: {
	value!: int & >0
	unit!:  "bytes" | "count" | "seconds" | "milliseconds"
	doc!:   string
}

// A reason why a call could not do its job. It becomes a constant in gen/errcode.
#Error: {
	doc!: string
	// What to do next, unless the handler knows something more exact.
	hint!: string
}

#Toolset: {
	doc!: string
	// always: cannot be left out. default: in the default group. detected: in
	// the default group when the workspace calls for it. off: only when named.
	enabled!: "always" | "default" | "detected" | "off"
	// The most bytes that names, descriptions and input schemas may add up to.
	model_bytes!: int & >0
	tools: [=~"^[a-z]+(_[a-z]+)*(__[a-z]+(_[a-z]+)*)?$"]: #Tool
}

// A tool also declares two structs, #In for its arguments and #Out for its
// result. In them, and in the named types that they use:
//
//	name!: string            required; in a result, always present
//	name?: int & >=1         optional; in a result, left out when zero or empty
//	name:  *50 | int & <=500 optional, with a default (arguments only)
//	name?: bool @zero()      optional, and zero or empty differs from absent
//	name!: string @alias(a)  also accepted under the name a
//	name!: {[string]: T}     a map; with @null_is_zero() a null value reads as zero
//	name?: [...string]       a list; with @lone_item() one string reads as a list of it
//	name?: T @text_is(b)     a string in its place is the argument b
//	name?: string @path()    an argument that names a file or folder, or a list of them, for hooks and activity;
//	                         @path(keys) for a map's keys, and @path(patch) for the files of a unified diff
//	name?: string @verbatim() in a result: file text or a diff, where secrets are not redacted
//	name!: int @exit_code()  at the top of a result: unless it is zero, the call is recorded as failed
//	name?: {...}             any JSON object
//
// A comment above a field is its description. Other constraints are <=, >=, >,
// =~, string alternatives, strings.MinRunes and MaxRunes, and list.MinItems and
// MaxItems. A struct may embed a named type, to take over its fields.
#Tool: {
	title!:       string
	description!: string
	// read never runs the project's code, write changes files, execute runs programs.
	effect!: "read" | "write" | "execute"
	// The Go method, when the part of the name after "__" will not do.
	method?: =~"^[A-Z][A-Za-z]*$"
	// Can overwrite or delete the user's files or stored data, or runs any command that it is given.
	destructive: *(effect == "write") | bool
	// Listed by the compact group, which is for tools that beat a host's own shell and editor.
	compact: *false | bool
	// Runs as a job: gains job_id and wait_seconds, and returns status.
	job: *false | bool
	// Does not count against the concurrency cap, so it answers on a busy server.
	immediate: *false | bool
	// Calls other tools, so it is annotated with the most that they can do.
	forwards: *false | bool
	// Never takes an #Address: it is about the server, whichever workspaces that has.
	unrouted: *false | bool
	// Only reads what other calls left behind, and may be polled. It stays out of the
	// activity record, and out of the server's log unless it fails.
	unrecorded: *false | bool
	// Answers with MCP content blocks (runtime/media), so it has no #Out, no output
	// schema and no structured copy. Its text is cut to max_bytes, or to its budget.
	content: *false | bool
	// Runs only once a person has approved the call. It gains approval_id, and its
	// handler a Describe method that checks the call and puts it into words.
	approval: *false | bool
	// Offered only when the operator passes this flag.
	flag?: string
	// The resource that shows the result, in hosts that have MCP Apps.
	app?: =~"^ui://"
	// The default of max_bytes.
	budget: *limits.default_budget.value | int
	// What to drop from a result that is over budget, in order. A tool with
	// rules gains max_bytes and truncated.
	shed: [...#Shed]
	examples!: [...#Example] & list.MinItems(1)
}

#Shed: {
	// A list or a text in the result. "a.b" means b in a, or in each item of a.
	field!: string
	// The items or lines that this rule leaves; a later rule may take them.
	keep: *0 | int & >=0
	// The end that is dropped.
	drop: *"end" | "start"
	// The argument that resumes the list or text. Its next value replaces
	// {next} in the hint.
	resume?: string
	// How to get what was dropped. {job_id} stands for the call's job. A call
	// with dry_run has changed nothing, so it is told to raise max_bytes instead.
	hint!: string
}

// The generator has CUE check arguments against #In and result against #Out.
#Example: {
	doc?: string
	arguments!: {...}
	result?: {...}
}

// A resource, or a template when its URI has {arguments}. It becomes a method of
// api.ResourceHandler.
#Resource: {
	uri!:         string
	title!:       string
	description!: string
	mime_type:    *"application/json" | "text/html;profile=mcp-app"
	// Offered only when this tool is.
	needs?: string
	arguments: [...#Argument]
}

#Prompt: {
	title!:       string
	description!: string
	arguments: [...#Argument]
	// A step that names a tool which is switched off is left out. If that is the
	// first step, so is the prompt.
	steps!: [...string] & list.MinItems(1)
}

// An argument of a prompt or a template.
#Argument: {
	name!:        string
	description!: string
	required:     *false | bool
	// Where completions come from; it becomes a method of api.CompletionHandler.
	complete!: =~"^[a-z_]+$"
}

// What the runtime adds to a tool's own arguments and result.
added: {
	#JobIn: {
		// Alone: wait again for a running job.
		job_id?:       string
		wait_seconds?: number & >=0 & <=limits.max_wait.value @zero()
	}
	#JobOut: {
		status!: #Status
		// For job__read_log, job__cancel, or waiting again.
		job_id!: string
		// Only while running.
		progress?: #Progress
	}
	#ApprovalIn: {
		// From approval_required, once a person has approved.
		approval_id?: string
	}
	#ShedIn: {
		max_bytes?: int & >=limits.min_budget.value & <=limits.max_budget.value
	}
	#Out: {
		truncated?: #Truncation
	}
}
