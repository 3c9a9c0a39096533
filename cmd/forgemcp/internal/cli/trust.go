package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/runtime/trust"
)

var trustCommand = &command{
	use: "trust [revoke]", short: "Review the project's hooks, MCP servers and subagent profiles, and let them run",
	most: 1, shows: "workspace", choices: oneOf("revoke"), run: trustProject,
	flags: func(flags *pflag.FlagSet) { flags.Bool("yes", false, "do not ask") },
}

// trustProject shows the project's files that name programs, and records them if the person agrees.
func trustProject(ctx context.Context, inv *invocation) error {
	root, err := filepath.EvalSymlinks(inv.config.Workspace)
	if err != nil {
		return err
	}
	store := app.TrustStore(inv.config, root)
	if len(inv.operands) > 0 {
		if inv.operands[0] != "revoke" {
			return errors.New("usage: forgemcp trust [revoke]")
		}
		return grant(inv, store, nil, "Nothing in this project is trusted now.")
	}
	files, err := store.Files()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return grant(inv, store, nil, fmt.Sprintf("Nothing to trust: the project has no %s, %s or %s.",
			trust.ServersFile, trust.HooksFolder, trust.ProfilesFolder))
	}
	for _, f := range files {
		if f.Err != nil {
			return f.Err
		}
		fmt.Fprintf(inv.stdout, "%s (%s)\n", report.Harmless(f.Name), f.State)
		for line := range strings.Lines(strings.ReplaceAll(string(f.Content), "\r\n", "\n")) {
			fmt.Fprintln(inv.stdout, "  |", report.Harmless(strings.TrimSuffix(line, "\n")))
		}
	}
	fmt.Fprint(inv.stdout, "\nThe commands above will run with your rights. Trust covers only the text shown:\n"+
		"a script or program that it names elsewhere can change without your being asked.\n")
	if !inv.has("yes") && !agrees(ctx, inv, "Trust these files?") {
		fmt.Fprintln(inv.stdout, "\nNothing was recorded. In a script, pass --yes.")
		return errFailed
	}
	return grant(inv, store, files, "Trusted. A server that was started without hooks needs a restart to run them.")
}

func grant(inv *invocation, store trust.Store, files []trust.File, outcome string) error {
	if err := store.Grant(files); err != nil {
		return err
	}
	_, err := fmt.Fprintln(inv.stdout, outcome)
	return err
}

// agrees takes the end of the input, and an interrupt, for no.
func agrees(ctx context.Context, inv *invocation, question string) bool {
	fmt.Fprint(inv.stdout, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(inv.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
