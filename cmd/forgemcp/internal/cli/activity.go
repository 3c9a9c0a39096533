package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"
	"time"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/activity"
	"forgemcp.example/forgemcp/runtime/args"
)

var activityCommand = &command{
	use: "activity [ID | FILTER=VALUE...]", short: "Show the recorded calls, newest first",
	long:    "The filters are the arguments of activity__list.",
	example: "  forgemcp activity outcome=not_ok since=2h",
	most:    8, shows: "json workspace state-dir", run: showActivity,
}

// showActivity prints one call or a list of them, whether or not the toolset is on.
func showActivity(ctx context.Context, inv *invocation) error {
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()
	record := activity.New(ws.ActivityLog(), ws.Tools.SpellPath, "")

	if len(inv.operands) == 1 && !strings.Contains(inv.operands[0], "=") {
		call, err := record.Get(ctx, api.ActivityGetInput{ID: inv.operands[0]})
		if err != nil {
			return err
		} else if inv.has("json") {
			return printJSON(inv.stdout, call)
		}
		return printCalls(inv.stdout, []api.ActivityEntry{call.ActivityEntry})
	}

	filters, err := activityFilters(inv.operands)
	if err != nil {
		return err
	}
	page, err := record.List(ctx, filters)
	if err != nil {
		return err
	} else if inv.has("json") {
		page.Entries = append([]api.ActivityEntry{}, page.Entries...) // [] and not null
		return printJSON(inv.stdout, page)
	}
	if page.Warning != "" {
		fmt.Fprintln(inv.stderr, "warning:", page.Warning)
	}
	if page.Total == 0 {
		_, err := fmt.Fprintln(inv.stdout, "No calls found. A server records them while its --toolsets include activity.")
		return err
	}
	err = printCalls(inv.stdout, page.Entries)
	if shown := len(page.Entries); shown < page.Total {
		fmt.Fprintf(inv.stdout, "%d older; add before=%s\n", page.Total-shown, page.Entries[shown-1].ID)
	}
	return err
}

// activityFilters reads NAME=VALUE operands as the arguments of activity__list.
func activityFilters(operands []string) (in api.ActivityListInput, err error) {
	given := args.Values{}
	for _, operand := range operands {
		name, value, ok := strings.Cut(operand, "=")
		if !ok {
			return in, fmt.Errorf("%q is no filter; write one like outcome=failed", operand)
		}
		given[name] = value
	}
	values, err := api.Catalog.Spec("activity__list").Input.Check(given)
	if err != nil {
		return in, err
	}
	data, _ := json.Marshal(values)
	return in, json.Unmarshal(data, &in)
}

func printCalls(w io.Writer, calls []api.ActivityEntry) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tTIME\tTOOL\tOUTCOME\tTOOK\tPATHS")
	for _, call := range calls {
		started, _ := time.Parse(time.RFC3339, call.Time)
		took, paths := "-", strings.Join(call.Paths, ", ")
		if call.DurationMs != nil {
			took = (time.Duration(*call.DurationMs) * time.Millisecond).String()
		}
		if call.MorePaths > 0 {
			paths += fmt.Sprintf(" and %d more", call.MorePaths)
		}
		if call.Workspace != "" {
			call.Tool += " in " + call.Workspace
		}
		cells := []string{call.ID, started.Local().Format(time.DateTime), call.Tool, call.Outcome, took, paths}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(report.Harmless(cell), "\t", `\t`)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
