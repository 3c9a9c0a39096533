package spec

import "strings"

limits: {
	external_silence: {value: 50, unit: "seconds", doc: "How long another MCP server may send neither an answer nor progress, unless its entry has timeoutSeconds."}
	external_message: {value: 48 * MiB, unit: "bytes", doc: "The size of one message from another MCP server."}
	external_tools: {value: 2000, unit: "count", doc: "The tools of one other MCP server."}
	plugin_discovery: {value: 20, unit: "seconds", doc: "How long the first tools/list waits for the plugins."}
}

errors: {
	unknown_server: {
		doc:  "mcp.json names no such server, or disables it."
		hint: "mcp__list_servers names the servers; only a person can add one, in mcp.json"
	}
	server_failed: {
		doc:  "Another MCP server could not be reached, ended, or broke the protocol."
		hint: "the next call starts or connects to it again; `forgemcp mcp test` checks it"
	}
	server_unauthorized: {
		doc:  "Another MCP server refused the credentials, or there were none."
		hint: "a person must run `forgemcp mcp auth`, or correct the entry's headers in mcp.json"
	}
}

// An entry of mcp.json. Its command, address and credentials are never shown.
#ExternalServer: {
	name!: string
	// stdio or streamable-http.
	transport?: string
	source!:    "global" | "project"
	// idle until the first call; failed if the last connection broke.
	state!: "idle" | "connected" | "failed" | "disabled" | "untrusted"
}

// A tool of another server.
#ExternalTool: {
	name!:        string
	description?: string
	// The JSON Schema of its arguments.
	input_schema!: string
}

toolsets: external: {
	doc:         "Call the tools of the other MCP servers that mcp.json names."
	enabled:     "off"
	model_bytes: 1400

	tools: mcp__list_servers: {
		title:       "List other MCP servers"
		description: "List the other MCP servers that mcp__call can reach. Starts none."
		effect:      "read"
		#In: {}
		#Out: {
			servers!: [...#ExternalServer]
			// Why a file is not in force as it stands.
			problems?: [...string]
		}
		examples: [{
			arguments: {}
			result: servers: [{name: "docs", transport: "stdio", source: "global", state: "idle"}]
		}]
	}

	tools: mcp__list_tools: {
		title:       "List another server's tools"
		description: "List another MCP server's tools and their arguments, starting it if need be."
		effect:      "execute"
		budget:      limits.text_budget.value
		#In: {
			server!: string & strings.MaxRunes(64)
			// Only tools whose name or description has this text.
			query?: string & strings.MaxRunes(200)
			offset: *0 | int & >=0
		}
		#Out: {
			tools!: [...#ExternalTool]
			total!: int
			problems?: [...string]
		}
		shed: [{field: "tools", keep: 1, resume: "offset", hint: "call again with offset {next}, or with a query"}]
		examples: [{
			arguments: server: "docs"
			result: {tools: [{name: "lookup", description: "Find a page.", input_schema: #"{"type":"object"}"#}], total: 1}
		}]
	}

	tools: mcp__call: {
		title:       "Call another server's tool"
		destructive: true
		description: "Call a tool of another MCP server, and return its content. Paths and links in it are not followed."
		effect:      "execute"
		content:     true
		budget:      limits.text_budget.value
		#In: {
			server!: string & strings.MaxRunes(64)
			tool!:   string & strings.MaxRunes(128)
			arguments?: {...} @alias(args)
			max_bytes: *limits.text_budget.value | int & >=limits.min_budget.value & <=limits.max_budget.value
		}
		examples: [{arguments: {server: "docs", tool: "lookup", arguments: topic: "std::span"}}]
	}
}
