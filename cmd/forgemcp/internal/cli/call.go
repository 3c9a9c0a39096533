package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/job"
)

var callCommand = &command{
	use: "call TOOL [JSON|-]", short: "Call one tool, and print its result as JSON",
	long: "The arguments are a JSON object, or - to read one from stdin. The call runs to its end.\n" +
		"The exit status is 1 if its status is failed, and 2 on an error.\n\n" +
		"clangd, a debug session and clang-tidy's fix ids last from one call to the next, in a background server.\n" +
		"That ends when it is idle, or with `forgemcp stop`.",
	example: `  forgemcp call clangd__references '{"symbol": "Box::area"}'`,
	least:   1, most: 2, choices: toolNames, run: callTool,
	shows: "oneshot background-idle-sec workspace toolsets mode build-dir",
}

func toolNames() (names []string) {
	for _, toolset := range api.Catalog {
		for _, spec := range toolset.Specs {
			names = append(names, spec.Name)
		}
	}
	return names
}

// callTool runs one call and prints its result.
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
	answer, err := inv.callKept(ctx, "call", name, arguments)
	if err != nil {
		return err
	}
	fmt.Fprintf(inv.stdout, "%s\n", answer.JSON)
	if answer.Failed {
		return errFailed
	}
	return nil
}

// callHere runs a call in this process, and shows its progress.
func (inv *invocation) callHere(ctx context.Context, name string, arguments []byte) (app.Answer, error) {
	ws, err := app.OpenForCalls(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return app.Answer{}, err
	}
	defer ws.Close()
	ctx, stopProgress := inv.showProgress(ctx)
	defer stopProgress()
	return ws.CallToEnd(ctx, name, arguments)
}

// jobLog returns the file with a job's output.
func (inv *invocation) jobLog(id string) string {
	root, _ := filepath.EvalSymlinks(inv.config.Workspace)
	return job.LogPath(app.JobLogs(inv.config, root), id)
}
