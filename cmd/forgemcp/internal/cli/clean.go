package cli

import (
	"context"
	"fmt"
	"log/slog"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
)

var cleanCommand = &command{
	use: "clean", short: "Remove the trees that the server keeps for checks, sanitizers and revisions",
	long:  "Your own build trees stay. The next call that needs one of the server's builds it anew.",
	shows: "workspace", run: cleanTrees,
}

func cleanTrees(_ context.Context, inv *invocation) error {
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()
	freed, kept := ws.Builder.Clean()
	fmt.Fprintf(inv.stdout, "Freed %.1f MiB.\n", float64(freed)/(1<<20))
	if kept > 0 {
		return fmt.Errorf("%d of the trees are in use, or cannot be removed", kept)
	}
	return nil
}
