package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/handlers/workspaces/relay"
	"forgemcp.example/forgemcp/runtime/fault"
)

const relayUsage = "add ALIAS PORT | list | test [ALIAS] | remove ALIAS"

var relayCommand = &command{
	use: "relay " + relayUsage, short: "Register other ForgeMCP servers to work through",
	example: "  ssh board forgemcp token | forgemcp relay add board 47124",
	least:   1, most: 3, shows: "config-dir", choices: oneOf("add", "list", "test", "remove"), run: runRelay,
}

// runRelay is the relay subcommand.
func runRelay(ctx context.Context, inv *invocation) error {
	registry := app.Relays(inv.program())
	switch action, operands := inv.operands[0], inv.operands[1:]; {
	case action == "add" && len(operands) == 2:
		return addRelay(ctx, inv, operands[0], operands[1])
	case action == "list" && len(operands) == 0:
		return reportRelays(inv, registry.Aliases(), func(s *relay.Server) (string, error) { return s.URL, nil })
	case action == "test" && len(operands) <= 1:
		if len(operands) == 0 {
			operands = registry.Aliases()
		}
		err := reportRelays(inv, operands, func(s *relay.Server) (string, error) { return testRelay(ctx, s) })
		if len(operands) == 0 {
			return errFailed
		}
		return err
	case action == "remove" && len(operands) == 1:
		return registry.Remove(operands[0])
	}
	return errors.New("usage: forgemcp [flags] relay " + relayUsage)
}

// addRelay registers a relay once it has accepted the token. That is never an
// operand, which other users and the shell's history could see.
func addRelay(ctx context.Context, inv *invocation, alias, address string) error {
	if _, err := relay.Endpoint(alias, address); err != nil {
		return err
	}
	token, err := readToken(ctx, inv)
	if err != nil {
		return err
	}
	server, err := app.Relays(inv.program()).New(alias, address, strings.Trim(token, " \t\r\n\ufeff"))
	if err != nil {
		return err
	}
	found, err := testRelay(ctx, server)
	if err != nil {
		return fmt.Errorf("%s; nothing was added", report.Harmless(fault.From(err).Message))
	}
	if err := app.Relays(inv.program()).Add(server); err != nil {
		return err
	}
	_, err = fmt.Fprintf(inv.stdout, "%s: %s\n", alias, report.Harmless(found))
	return err
}

func readToken(ctx context.Context, inv *invocation) (string, error) {
	if file, _ := inv.stdin.(*os.File); file != nil && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(inv.stderr, "Paste what `forgemcp token` prints on the relay's machine. It is not shown.")
		return readPaste(ctx, inv.stdin)
	}
	text, err := io.ReadAll(io.LimitReader(inv.stdin, 4096))
	return string(text), err
}

func testRelay(ctx context.Context, server *relay.Server) (string, error) {
	status, err := server.Status(ctx)
	return fmt.Sprintf("ok, ForgeMCP %s in mode %s, with %s", status.Version, status.Mode, strings.Join(status.Toolsets, ", ")), err
}

// reportRelays prints a line for each alias, and fails if one has a problem.
func reportRelays(inv *invocation, aliases []string, describe func(*relay.Server) (string, error)) (outcome error) {
	if len(aliases) == 0 {
		fmt.Fprintln(inv.stdout, "No relay is registered.")
	}
	for _, alias := range aliases {
		var line string
		server, err := app.Relays(inv.program()).Get(alias)
		if err == nil {
			line, err = describe(server)
		}
		if err != nil {
			line, outcome = fault.From(err).Message, errFailed
		}
		fmt.Fprintln(inv.stdout, report.Harmless(inv.secrets.Text(alias+": "+line)))
	}
	return outcome
}
