// Package cli is the command line: its flags, and a function for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/setup"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/eventlog"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/redact"
)

// An exitStatus ends the program with that status, after the command has said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

var (
	errFailed      error = exitStatus(1)
	errInterrupted error = exitStatus(130) // as a shell reports Ctrl-C
)

// invocation is one run of the program.
type invocation struct {
	version  string
	config   *config.Config
	flags    *pflag.FlagSet
	operands []string // after the subcommand's name
	stdin    io.Reader
	stdout   io.Writer
	stderr   *os.File
	secrets  *redact.Redactor
	events   *eventlog.Log
	log      *slog.Logger // writes to events
}

// Main runs a command line, and returns the exit status.
func Main(version string, arguments []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A client that has gone must give a write error, not end the server before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := newRoot(&invocation{version: version, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr})
	root.SetArgs(arguments)
	err := root.ExecuteContext(ctx)
	stop()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		fmt.Fprintln(os.Stderr, failure.Prose())
	} else {
		fmt.Fprintln(os.Stderr, "forgemcp:", err)
	}
	return 2
}

// execute reads the settings, opens the log and runs a command.
func (inv *invocation) execute(ctx context.Context, c *command) error {
	if inv.has("version") {
		return printVersion(ctx, inv)
	}
	inv.config.EntryFiles = setup.Files()
	if err := inv.config.Resolve(); err != nil {
		if c.badSettings != nil {
			return c.badSettings(err)
		}
		return err
	}
	if inv.config.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit.SoftMemory)
	}
	level, _ := eventlog.ParseLevel(inv.config.LogLevel)
	inv.secrets = redact.New(inv.config.Env)
	inv.events = eventlog.New(inv.stderr, level, inv.secrets)
	defer inv.events.Close()
	inv.log = slog.New(inv.events)
	for _, warning := range inv.config.Warnings {
		inv.log.Warn(warning)
	}
	return c.run(ctx, inv)
}

// has reports whether a boolean flag is on.
func (inv *invocation) has(flag string) bool {
	on, _ := inv.flags.GetBool(flag)
	return on
}

func (inv *invocation) program() *app.Program {
	return &app.Program{
		Version: inv.version, Config: inv.config, Secrets: inv.secrets, Log: inv.log,
		AllowElevated: inv.has("allow-elevated"),
	}
}
