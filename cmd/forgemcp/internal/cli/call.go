package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"

	"golang.org/x/term"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/media"
	"forgemcp.example/forgemcp/runtime/progress"
)

var callCommand = &command{
	use: "call TOOL [JSON|-]", short: "Call one tool, and print its result as JSON",
	long: "The arguments are a JSON object, or - to read one from stdin. The call runs to its end.\n" +
		"The exit status is 1 if its status is failed, and 2 on an error.",
	example: `  forgemcp call clangd__references '{"symbol": "Box::area"}'`,
	least:   1, most: 2, shows: "workspace toolsets mode build-dir", choices: toolNames, run: callTool,
}

func toolNames() (names []string) {
	for _, toolset := range api.Catalog {
		for _, spec := range toolset.Specs {
			names = append(names, spec.Name)
		}
	}
	return names
}

// callTool runs one call and prints its result. A job cannot outlive the
// program, so it is waited for to its end.
func callTool(ctx context.Context, inv *invocation) error {
	name, arguments := inv.operands[0], []byte(nil)
	if len(inv.operands) > 1 {
		arguments = []byte(inv.operands[1])
	}
	if string(arguments) == "-" {
		var err error
		if arguments, err = io.ReadAll(io.LimitReader(inv.stdin, limit.RequestLine)); err != nil {
			return err
		}
	}
	ws, err := app.OpenForCalls(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()

	for {
		callCtx, stopProgress := showProgress(ctx, inv)
		whole, failure := ws.Tools.Run(callCtx, name, arguments)
		stopProgress()
		if failure != nil {
			return failure
		}
		if content, ok := whole.Content(); ok {
			return printContent(inv.stdout, content)
		}
		result := whole.Fit(limit.MaxBudget)
		var outcome struct {
			Status wire.Status `json:"status"`
			JobID  string      `json:"job_id"`
		}
		json.Unmarshal(result, &outcome) // a tool that is no job may use these names otherwise
		if outcome.Status == wire.StatusRunning && outcome.JobID != "" {
			arguments = fmt.Appendf(nil, `{"job_id":%q,"wait_seconds":%v}`, outcome.JobID, limit.MaxWait.Seconds())
			continue
		}
		fmt.Fprintf(inv.stdout, "%s\n", result)
		if outcome.Status == wire.StatusFailed {
			return errFailed
		}
		return nil
	}
}

// printContent prints content as MCP has it, with images in base64.
func printContent(w io.Writer, content media.Content) error {
	data, err := bound.Marshal(content)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s\n", data)
	if content.IsError {
		return errFailed
	}
	return nil
}

// showProgress keeps one line of progress on stderr, if that is a terminal.
func showProgress(ctx context.Context, inv *invocation) (_ context.Context, stop func()) {
	if !term.IsTerminal(int(inv.stderr.Fd())) {
		return ctx, func() {}
	}
	const clearLine = "\r\x1b[K"
	ctx, stopPacing := progress.Paced(ctx, func(update progress.Update) error {
		if update.Total > 0 {
			update.Message += fmt.Sprintf(" %d/%d", update.Done, update.Total)
		}
		_, err := fmt.Fprint(inv.stderr, clearLine, update.Message)
		return err
	})
	return ctx, func() {
		stopPacing()
		fmt.Fprint(inv.stderr, clearLine)
	}
}
