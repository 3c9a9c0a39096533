package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"text/tabwriter"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
)

const mcpUsage = "list | test [NAME] | auth NAME | logout NAME"

var mcpCommand = &command{
	use: "mcp " + mcpUsage, short: "List, test, or log in to the servers in mcp.json",
	least: 1, most: 2, shows: "json workspace config-dir allow-elevated", run: runMCP,
	choices: oneOf("list", "test", "auth", "logout"),
}

// runMCP is the mcp subcommand, which looks after the servers in mcp.json.
func runMCP(ctx context.Context, inv *invocation) error {
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()
	switch action, names := inv.operands[0], inv.operands[1:]; {
	case action == "list" && len(names) == 0:
		if inv.has("json") {
			return printJSON(inv.stdout, ws.External.Survey())
		}
		return listServers(inv, ws)
	case action == "test":
		return testServers(ctx, inv, ws, names)
	case action == "auth" && len(names) == 1:
		return logIn(ctx, inv, ws, names[0])
	case action == "logout" && len(names) == 1:
		return logOut(ctx, inv, ws, names[0])
	}
	return errors.New("usage: forgemcp [flags] mcp " + mcpUsage)
}

// listServers connects to nothing.
func listServers(inv *invocation, ws *app.Workspace) error {
	survey := ws.External.Survey()
	table := tabwriter.NewWriter(inv.stdout, 0, 0, 2, ' ', 0)
	for _, s := range survey.Servers {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, s.Transport, s.Source, s.State)
	}
	if len(survey.Servers) == 0 {
		fmt.Fprintln(table, "No server is named in mcp.json.")
	}
	for _, problem := range survey.Problems {
		fmt.Fprintln(table, "problem:", problem)
	}
	return table.Flush()
}

// testServers connects to the named server, or to each that is not disabled.
func testServers(ctx context.Context, inv *invocation, ws *app.Workspace, names []string) error {
	if err := app.CheckElevationFor(inv.program(), "mcp test"); err != nil {
		return err
	}
	var outcome error
	if len(names) == 0 {
		now := ws.Servers.Load()
		for _, s := range now.List {
			if !s.Disabled {
				names = append(names, s.Name)
			}
		}
		for _, problem := range now.Problems {
			fmt.Fprintln(inv.stdout, "problem:", problem)
			outcome = errFailed
		}
		if len(names) == 0 {
			fmt.Fprintln(inv.stdout, "There is no server to test.")
			return errFailed
		}
	}
	for _, name := range names {
		found, err := ws.External.Test(ctx, name)
		line := "ok, " + found
		if err != nil {
			line, outcome = err.Prose(), errFailed
		}
		fmt.Fprintf(inv.stdout, "%s: %s\n", name, ws.Files.Scrub(inv.secrets.Text(line)))
	}
	return outcome
}
