package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/doctor"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/setup"
	"forgemcp.example/forgemcp/runtime/statefile"
)

var doctorCommand = &command{
	use: "doctor", short: "Show the programs that were found, and what to install",
	shows: "json workspace", run: runDoctor,
}

var setupCommand = &command{
	use: "setup CLIENT", short: "Print or write the entry with which a client starts the server",
	long: "CLIENT is one of " + strings.Join(setup.Names(), ", ") + ".\n" +
		"Any setting that you give goes into the entry. It has --toolsets compact, unless you give others.",
	example: "  forgemcp setup claude-code --write\n  forgemcp setup codex --write --allow-tools",
	most:    1, shows: "workspace mode", run: setUpClient,
	choices: oneOf(setup.Names()...),
	flags: func(flags *pflag.FlagSet) {
		flags.Bool("write", false, "merge the entry into the project's file, and install the skill")
		flags.Bool("allow-tools", false, "let the client run the tools without asking, as unattended runs need")
		flags.Bool("no-skill", false, "do not install the skill")
	},
}

func runDoctor(ctx context.Context, inv *invocation) error {
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()
	report := doctor.Examine(ctx, ws.Programs, ws.Builder.Needs(), inv.config.Describe())
	survey := ws.External.Survey()
	report.Servers, report.Warnings = survey.Servers, slices.Concat(inv.config.Warnings, survey.Problems)
	if err := statefile.Probe(ws.StateDir); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"the state folder cannot be written (%v), so clangd and jobs' logs will fail; name another with --state-dir", err))
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case inv.has("json"):
		return printJSON(inv.stdout, report)
	}
	return report.WriteText(inv.stdout)
}

func setUpClient(ctx context.Context, inv *invocation) error {
	client, err := setup.Find(strings.Join(inv.operands, " "))
	if err != nil {
		return err
	}
	// Flags that the server would refuse are refused here, where a person sees why.
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()
	command, err := entryCommand(inv)
	if err != nil {
		return err
	}
	server := setup.Server{
		Command: command, Flags: inv.config.Flags(), Env: inv.config.Env, Portable: inv.config.Portable,
		AllowTools: inv.has("allow-tools"), NoSkill: inv.has("no-skill"),
	}
	if inv.has("allow-elevated") {
		server.Flags = append(server.Flags, "--allow-elevated")
	}
	if inv.has("write") {
		return client.Write(ctx, ws.Files, inv.stdout, server)
	}
	return client.Print(inv.stdout, inv.stderr, server)
}

// entryCommand returns how a client's entry names this program: by its name,
// unless PATH lacks it and its path is one that others could have too.
func entryCommand(inv *invocation) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	own, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	const name = "forgemcp"
	for _, dir := range filepath.SplitList(inv.config.Getenv("PATH")) {
		for _, file := range []string{name, name + ".exe"} {
			info, err := os.Stat(filepath.Join(dir, file))
			if err == nil && filepath.IsAbs(dir) && os.SameFile(info, own) {
				return name, nil
			}
		}
	}
	_, inHome := config.Below(inv.config.Home(), self)
	_, inWorkspace := config.Below(inv.config.Workspace, self)
	switch {
	case strings.Contains(self, "go-build"):
		fmt.Fprintln(inv.stderr, "warning: this is a temporary build; `go install ./cmd/forgemcp`, and put that on PATH")
	case inHome || inWorkspace:
		fmt.Fprintf(inv.stderr, "warning: put %s on PATH, or the client cannot start it\n", filepath.Dir(self))
	default:
		fmt.Fprintln(inv.stderr, "warning: this program is not on PATH, so a new entry has its absolute path")
		return self, nil
	}
	return name, nil
}
