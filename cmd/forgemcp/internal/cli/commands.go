package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
)

var toolsCommand = &command{
	use: "tools", short: "List the tools that the settings offer", shows: "json toolsets mode", run: listTools,
}

var printConfigCommand = &command{
	use: "print-config", short: "Show where each setting comes from", shows: "config", run: printConfig,
}

var versionCommand = &command{use: "version", short: "Print the version", run: printVersion}

func listTools(_ context.Context, inv *invocation) error {
	surface, err := app.SelectSurface(inv.config)
	if err != nil {
		return err
	}
	type entry struct {
		Name        string          `json:"name"`
		Toolset     string          `json:"toolset"`
		Effect      string          `json:"effect"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	var entries []entry
	table := tabwriter.NewWriter(inv.stdout, 0, 0, 2, ' ', 0)
	for _, spec := range surface.Specs() {
		entries = append(entries, entry{spec.Name, spec.Toolset, spec.Effect.String(), spec.Description, surface.InputSchema(spec)})
	}
	if inv.has("json") {
		return printJSON(inv.stdout, entries)
	}
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Name, e.Effect, e.Description)
	}
	return table.Flush()
}

func printConfig(_ context.Context, inv *invocation) error {
	return printJSON(inv.stdout, inv.config.Describe())
}

func printVersion(_ context.Context, inv *invocation) error {
	_, err := fmt.Fprintln(inv.stdout, "forgemcp", inv.version)
	return err
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
