package setup

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Client is a program that can start the server.
type Client struct {
	// File is where it reads a project's servers, relative to the project.
	File string
	// otherFile, if the project has it, is used instead.
	otherFile string

	name    string
	aliases []string
	syntax  syntax
	// servers is the key that holds the entries.
	servers string
	// defaults go into an entry that does not have them, and fileDefaults into such a file.
	defaults, fileDefaults []setting
	// oneList is set for a client whose command is a list that holds the arguments too.
	oneList bool
	// reference is the format of a value in env that stands for the client's own variable.
	reference string
	// passList is the key that lists the variables which the client passes on. A client
	// with neither this nor a reference passes on all.
	passList string
	// timeLimit is the key of a call's time limit, which counts in timeUnit.
	timeLimit string
	timeUnit  time.Duration
	// isEditor is set for a client that expands config.WorkspaceFolder, and may start servers elsewhere.
	isEditor bool
	// skills is the project's folder of Agent Skills.
	skills string
	// permission lets the tools run without a question.
	permission permission
	// next tells the user what is left to do.
	next string
}

func clients() []Client {
	const sharedSkills = ".agents/skills"
	stdio := []setting{{[]string{"type"}, "stdio"}}
	return []Client{{
		File: ".mcp.json", name: "claude-code", aliases: []string{"claude"},
		syntax: jsonSyntax{}, servers: "mcpServers", defaults: stdio, reference: "${%s:-}",
		timeLimit: "timeout", timeUnit: time.Millisecond, skills: ".claude/skills",
		permission: permission{
			command: "claude -p", file: ".claude/settings.local.json",
			settings: []setting{
				{[]string{"enabledMcpjsonServers"}, []string{entryName}},
				{[]string{"permissions", "allow"}, []string{"mcp__" + entryName}},
			},
		},
		next: "Start Claude Code in the project and approve the server.",
	}, {
		File: ".codex/config.toml", name: "codex",
		syntax: tomlSyntax{}, servers: "mcp_servers", passList: "env_vars",
		timeLimit: "tool_timeout_sec", timeUnit: time.Second, skills: sharedSkills,
		permission: permission{
			command: "codex exec", settings: []setting{{[]string{"default_tools_approval_mode"}, "approve"}},
		},
		next: "Start Codex in the project. It reads this file only in a trusted project.",
	}, {
		File: ".cursor/mcp.json", name: "cursor",
		syntax: jsonSyntax{}, servers: "mcpServers", defaults: stdio, reference: "${env:%s}", isEditor: true,
		skills:     sharedSkills,
		permission: permission{byHand: "For unattended runs, allow the tools in Cursor's own settings."},
		next:       "Open the project in Cursor and enable the server.",
	}, {
		File: ".vscode/mcp.json", name: "vscode", aliases: []string{"vs-code", "code"},
		syntax: jsonSyntax{}, servers: "servers", defaults: stdio, reference: "${env:%s}", isEditor: true,
		skills:     sharedSkills,
		permission: permission{byHand: "For unattended runs, allow the tools in VS Code's own settings."},
		next:       "Open the project in VS Code and start the server.",
	}, {
		File: ".gemini/settings.json", name: "gemini", aliases: []string{"gemini-cli"},
		syntax: jsonSyntax{}, servers: "mcpServers", reference: "${%s}",
		timeLimit: "timeout", timeUnit: time.Millisecond, skills: sharedSkills,
		permission: permission{command: "gemini -p", settings: []setting{{[]string{"trust"}, true}}},
		next:       "Start Gemini CLI in the project. It reads this file only in a trusted folder.",
	}, {
		File: "opencode.json", otherFile: "opencode.jsonc", name: "opencode",
		syntax: jsonSyntax{}, servers: "mcp", defaults: []setting{{[]string{"type"}, "local"}}, oneList: true,
		// Without this key, opencode would add it, and so change a committed file.
		fileDefaults: []setting{{[]string{"$schema"}, "https://opencode.ai/config.json"}},
		timeLimit:    "timeout", timeUnit: time.Millisecond, skills: sharedSkills,
		permission: permission{byHand: "opencode runs the tools unasked, unless its `permission` says otherwise."},
		next:       "Start opencode in the project.",
	}}
}

// Files returns the files in which clients may have an entry.
func Files() (files []string) {
	for _, c := range clients() {
		if files = append(files, c.File); c.otherFile != "" {
			files = append(files, c.otherFile)
		}
	}
	return files
}

// Names returns the name of each client.
func Names() (names []string) {
	for _, c := range clients() {
		names = append(names, c.name)
	}
	return names
}

// Find returns the client with the name.
func Find(name string) (Client, error) {
	for _, c := range clients() {
		if lower := strings.ToLower(name); lower == c.name || slices.Contains(c.aliases, lower) {
			return c, nil
		}
	}
	problem := fmt.Sprintf("no client is called %q", name)
	if name == "" {
		problem = "setup needs a client's name"
	}
	return Client{}, fault.New(errcode.InvalidArguments, "%s", problem).
		WithHint("the clients are %s", strings.Join(Names(), ", "))
}
