// Package setup prints the entry that makes an MCP client start the server, or
// merges it into the client's file in the project.
package setup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Client is a program that can start the server.
type Client struct {
	// File is where it reads a project's servers, relative to the project.
	File string

	name    string
	aliases []string
	syntax  syntax
	// servers is the key that holds the entries.
	servers string
	// defaults go into an entry that does not have them.
	defaults []setting
	// reference is the format of a value in env that stands for the client's own
	// variable. Without one, the client passes on the names in env_vars.
	reference string
	// isEditor is set for a client that expands config.WorkspaceFolder, and may start servers elsewhere.
	isEditor bool
	// next tells the user what is left to do.
	next string
}

func clients() []Client {
	stdio := []setting{{[]string{"type"}, "stdio"}}
	return []Client{{
		File: ".mcp.json", name: "claude-code", aliases: []string{"claude"},
		syntax: jsonSyntax{}, servers: "mcpServers", defaults: stdio, reference: "${%s:-}",
		next: "Start Claude Code in the project and approve the server.",
	}, {
		File: ".codex/config.toml", name: "codex",
		syntax: tomlSyntax{}, servers: "mcp_servers", defaults: []setting{{[]string{"tool_timeout_sec"}, 1800}},
		next: "Start Codex in the project. It reads this file only in a trusted project.",
	}, {
		File: ".cursor/mcp.json", name: "cursor",
		syntax: jsonSyntax{}, servers: "mcpServers", defaults: stdio, reference: "${env:%s}", isEditor: true,
		next: "Open the project in Cursor and enable the server.",
	}, {
		File: ".vscode/mcp.json", name: "vscode", aliases: []string{"vs-code", "code"},
		syntax: jsonSyntax{}, servers: "servers", defaults: stdio, reference: "${env:%s}", isEditor: true,
		next: "Open the project in VS Code and start the server.",
	}, {
		File: ".gemini/settings.json", name: "gemini", aliases: []string{"gemini-cli"},
		syntax: jsonSyntax{}, servers: "mcpServers", reference: "${%s}",
		next: "Start Gemini CLI in the project.",
	}}
}

// Files returns each client's File.
func Files() (files []string) {
	for _, c := range clients() {
		files = append(files, c.File)
	}
	return files
}

// Find returns the client with the name.
func Find(name string) (Client, error) {
	var names []string
	for _, c := range clients() {
		if lower := strings.ToLower(name); lower == c.name || slices.Contains(c.aliases, lower) {
			return c, nil
		}
		names = append(names, c.name)
	}
	problem := fmt.Sprintf("no client is called %q", name)
	if name == "" {
		problem = "setup needs a client's name"
	}
	return Client{}, fault.New(errcode.InvalidArguments, "%s", problem).WithHint("the clients are %s", strings.Join(names, ", "))
}

// Print writes a whole file that holds only the entry to out, and advice to notes.
func (c Client) Print(out, notes io.Writer, server Server) error {
	content, advice, err := c.merge(textpos.FromString(""), server)
	if err != nil {
		return err
	}
	if _, err := out.Write(content); err != nil {
		return err
	}
	fmt.Fprintf(notes, "\nThis belongs in the project's %s; --write merges it there.\n", c.File)
	advise(notes, advice)
	return nil
}

// Write merges the entry into the client's file, which it creates if need be.
func (c Client) Write(ctx context.Context, files *workfs.FS, notes io.Writer, server Server) error {
	var advice []string
	outcome, err := edit.New(files).Commit(ctx, []edit.Write{{
		Path: c.File, Create: true,
		Content: func(old *workfs.File) (content []byte, err error) {
			content, advice, err = c.merge(old.Document, server)
			return content, err
		},
	}})
	if err != nil {
		return err
	}
	if len(outcome.Changes) == 0 {
		fmt.Fprintf(notes, "%s is up to date.\n", c.File)
	} else {
		fmt.Fprintf(notes, "Wrote %s. %s\n", c.File, c.next)
	}
	advise(notes, advice)
	return nil
}

func advise(notes io.Writer, advice []string) {
	for _, line := range advice {
		fmt.Fprintln(notes, line)
	}
}
