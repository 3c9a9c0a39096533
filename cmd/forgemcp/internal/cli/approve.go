package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/runtime/approval"
	"forgemcp.example/forgemcp/runtime/fault"
)

var approveCommand = &command{
	use: "approve [ID]", short: "Approve a call, or list those that wait",
	most: 1, shows: "state-dir", run: approve,
	flags: func(flags *pflag.FlagSet) { flags.Bool("deny", false, "decline instead") },
}

// approve answers a request, or with no id lists those that are open.
func approve(_ context.Context, inv *invocation) error {
	store := app.ApprovalStore(inv.config, "")
	requests := store.List()
	if len(inv.operands) > 0 {
		request, err := store.Resolve(inv.operands[0], !inv.has("deny"))
		if err != nil && request.ID == "" {
			return fault.From(err).WithHint("`forgemcp approve` lists those that wait; if the server was given --state-dir, give the same here")
		}
		if err != nil {
			return fault.From(err).WithHint("if the call is still wanted, have the agent ask again")
		}
		requests = []approval.Request{request}
	}
	if len(requests) == 0 {
		fmt.Fprintln(inv.stdout, "Nothing is waiting for approval.")
	}
	for _, r := range requests {
		// Quoted, so that a file's name cannot redraw the terminal.
		fmt.Fprintf(inv.stdout, "%s  %s, %d s left  %q in %q\n", r.ID, r.State, r.SecondsLeft(), r.Summary, r.Workspace)
	}
	return nil
}
