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
	"slices"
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

// errFailed ends the program with status 1, after the command has said why.
var errFailed = errors.New("failed")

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

// command is a subcommand. The one without a name is the stdio server.
type command struct {
	name, usage, help string
	// The least and the most operands.
	least, most int
	run         func(context.Context, *invocation) error
}

var commands = []command{
	{"", "", "serve MCP on stdio", 0, 0, serveStdio},
	{"serve", "", "serve MCP on HTTP, on 127.0.0.1 only", 0, 0, serveHTTP},
	{"token", "[rotate]", "show, or replace, the bearer token of serve", 0, 1, showToken},
	{"approve", "[ID]", "approve a call, or list those that wait", 0, 1, approve},
	{"trust", "[revoke]", "review the project's hooks and MCP servers, and let them run", 0, 1, trustProject},
	{"hooks", "list|check", "show the hooks, or exit 1 if one cannot run", 1, 1, showHooks},
	{"call", "TOOL [JSON|-]", "run one call to its end; exit 1 if it failed, 2 on an error", 1, 2, callTool},
	{"activity", "[ID|FILTER=X...]", "show the recorded calls, newest first", 0, 8, showActivity},
	{"tools", "", "list the tools that these flags offer", 0, 0, listTools},
	{"mcp", "ACTION [NAME]", "the servers in mcp.json: list, test, auth or logout", 1, 2, runMCP},
	{"relay", "ACTION [ALIAS [PORT]]", "other ForgeMCP servers to work through: add, list, test or remove", 1, 3, runRelay},
	{"doctor", "", "show the programs that were found, and what to install", 0, 0, runDoctor},
	{"setup", "CLIENT", "print the entry for claude-code, codex, cursor, vscode or gemini", 0, 1, setUpClient},
	{"print-config", "", "show where each setting comes from", 0, 0, printConfig},
	{"version", "", "print the version", 0, 0, printVersion},
}

// Main runs a command line, and returns the exit status.
func Main(version string, arguments []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A client that has gone must give a write error, not end the server before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := run(ctx, version, arguments)
	stop()
	failure, coded := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	case coded:
		fmt.Fprintln(os.Stderr, failure.Prose())
	default:
		fmt.Fprintln(os.Stderr, "forgemcp:", err)
	}
	return 2
}

func run(ctx context.Context, version string, arguments []string) error {
	flags := pflag.NewFlagSet("forgemcp", pflag.ContinueOnError)
	flags.SortFlags = false
	inv := &invocation{
		version: version, config: config.New(flags, os.Environ()), flags: flags,
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
	}
	flags.Bool("allow-elevated", false, "run commands, hooks and other MCP servers even as root or elevated; it has no variable")
	flags.Bool("json", false, "activity, doctor, tools, mcp list: print JSON")
	flags.Bool("write", false, "setup: merge the entry into the project's file")
	flags.Bool("yes", false, "trust: do not ask")
	flags.Bool("deny", false, "approve: decline instead")
	flags.Bool("version", false, "print the version")
	flags.BoolP("help", "h", false, "print this help")
	if err := flags.Parse(arguments); err != nil {
		return fmt.Errorf("%w; see forgemcp --help", err)
	}
	name := flags.Arg(0)
	switch {
	case inv.has("help") || name == "help":
		return printHelp(inv)
	case inv.has("version"):
		return printVersion(ctx, inv)
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		return fmt.Errorf("unknown command %q; see forgemcp --help", name)
	}
	inv.operands = flags.Args()[min(1, flags.NArg()):]
	if c := commands[i]; len(inv.operands) < c.least || len(inv.operands) > c.most {
		return fmt.Errorf("usage: forgemcp [flags] %s %s", c.name, c.usage)
	}
	inv.config.EntryFiles = setup.Files()
	if err := inv.config.Resolve(); err != nil {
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
	return commands[i].run(ctx, inv)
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

func printHelp(inv *invocation) error {
	fmt.Fprint(inv.stdout, "ForgeMCP gives an AI agent the tools of a C++ IDE, over MCP.\n\nUsage: forgemcp [flags] [command]\n\n")
	for _, c := range commands {
		synopsis := c.name + " " + c.usage
		if c.name == "" {
			synopsis = "(none)"
		}
		fmt.Fprintf(inv.stdout, "  %-28s %s\n", synopsis, c.help)
	}
	fmt.Fprint(inv.stdout, "\nFlags may stand before or after the command. Each setting also has a variable:\n--build-dir is FORGEMCP_BUILD_DIR, and --configuration is FORGEMCP_DEFAULT_CONFIGURATION.\n\n")
	inv.flags.VisitAll(func(flag *pflag.Flag) {
		operand, help := pflag.UnquoteUsage(flag)
		if flag.DefValue != "" && flag.NoOptDefVal == "" {
			help += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(inv.stdout, "  --%s %s\n      %s\n", flag.Name, operand, help)
	})
	return nil
}
