package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
)

// A command is a subcommand. Each is declared beside its function, and listed in commandGroups.
type command struct {
	use     string // the name, and then the operands
	short   string
	long    string // follows short in the command's own help
	example string
	// The least and the most operands.
	least, most int
	// flags declares the flags that only this command takes.
	flags func(*pflag.FlagSet)
	// shows names, with spaces between, the shared flags that matter to the command. Its help and
	// its completion offer these, and it takes the others too.
	shows string
	// choices returns what the first operand can be, for completion.
	choices func() []string
	hidden  bool
	run     func(context.Context, *invocation) error
	// commands are its own subcommands.
	commands []*command
	// badSettings, if set, replaces the error of settings that cannot be read.
	badSettings func(error) error
}

// anyNumber is the most operands of a command that has no limit.
const anyNumber = math.MaxInt

// commandGroups lists the subcommands as the help does.
var commandGroups = []struct {
	title    string
	commands []*command
}{
	{"Work on a project:", []*command{
		buildCommand,
		testCommand,
		verifyCommand,
		profileCommand,
		condenseCommand,
		callCommand,
		stopCommand,
		toolsCommand,
		activityCommand,
		cleanCommand,
	}},
	{"Set up:", []*command{
		doctorCommand,
		setupCommand,
		printConfigCommand,
		trustCommand,
		hooksCommand,
		approveCommand,
	}},
	{"Connect:", []*command{
		serveCommand,
		tokenCommand,
		mcpCommand,
		relayCommand,
		hostHookCommand,
		hostLogCommand,
	}},
	{"Other:", []*command{
		versionCommand,
		backgroundCommand,
	}},
}

const rootHelp = `ForgeMCP gives an AI agent the tools of a C++ IDE, over MCP. With no command it serves MCP on stdio.

The flags below are the server's settings. Every command takes them, before or after its name.
Each also has a variable: --build-dir is FORGEMCP_BUILD_DIR, and --configuration is FORGEMCP_DEFAULT_CONFIGURATION.`

// newRoot returns the tree of commands, and gives inv its settings.
func newRoot(inv *invocation) *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = ""
	root := &cobra.Command{
		Use: "forgemcp", Long: rootHelp, Args: noUnknownCommand, RunE: inv.runner(&command{run: serveStdio}),
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, c.CommandPath())
	})
	help := root.HelpFunc()
	root.SetHelpFunc(func(c *cobra.Command, arguments []string) {
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = struct{ pflag.Value }{flag.Value} // or pflag adds [=true|false] to its name
			}
		})
		help(c, arguments)
	})

	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	shared.SortFlags, root.Flags().SortFlags = false, false
	inv.config = config.New(shared, os.Environ())
	shared.Bool("allow-elevated", false,
		"run commands, hooks and other MCP servers even as root or elevated; it has no variable")
	shared.Bool("version", false, "print the version")
	shared.VisitAll(func(flag *pflag.Flag) { show(root, flag) })
	shared.Bool("json", false, "print JSON")
	shared.VisitAll(func(flag *pflag.Flag) { root.PersistentFlags().AddFlag(hiddenCopy(flag)) })

	for _, group := range commandGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		root.SetHelpCommandGroupID(group.title)
		root.SetCompletionCommandGroupID(group.title)
		for _, c := range group.commands {
			inv.addCommand(root, c, shared).GroupID = group.title
		}
	}
	return root
}

// addCommand puts a command, with those below it, under its parent.
func (inv *invocation) addCommand(parent *cobra.Command, c *command, shared *pflag.FlagSet) *cobra.Command {
	sub := inv.subcommand(c)
	parent.AddCommand(sub)
	// To find the command in `forgemcp --write setup`, those above it must know that --write has no value.
	sub.Flags().VisitAll(func(flag *pflag.Flag) {
		for above := parent; above != nil; above = above.Parent() {
			if above.Flags().Lookup(flag.Name) == nil {
				above.Flags().AddFlag(hiddenCopy(flag))
			}
		}
	})
	for name := range strings.FieldsSeq(c.shows) {
		show(sub, shared.Lookup(name))
	}
	for _, below := range c.commands {
		inv.addCommand(sub, below, shared)
	}
	if len(c.commands) > 0 {
		sub.Args, sub.SuggestionsMinimumDistance = noUnknownCommand, parent.SuggestionsMinimumDistance
	}
	return sub
}

func (inv *invocation) subcommand(c *command) *cobra.Command {
	sub := &cobra.Command{
		Use: c.use, Short: c.short, Long: strings.TrimSpace(c.short + ".\n\n" + c.long), Example: c.example,
		Hidden: c.hidden, RunE: inv.runner(c),
		Args: func(sub *cobra.Command, operands []string) error {
			if len(operands) < c.least || len(operands) > c.most {
				return errors.New("usage: " + sub.UseLine())
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, operands []string, _ string) ([]string, cobra.ShellCompDirective) {
			if c.choices == nil || len(operands) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return c.choices(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	sub.Flags().SortFlags = false
	if c.flags != nil {
		c.flags(sub.Flags())
	}
	return sub
}

func (inv *invocation) runner(c *command) func(*cobra.Command, []string) error {
	return func(parsed *cobra.Command, operands []string) error {
		inv.flags, inv.operands = parsed.Flags(), operands
		return inv.execute(parsed.Context(), c)
	}
}

func noUnknownCommand(parent *cobra.Command, operands []string) error {
	if len(operands) == 0 {
		return nil
	}
	var advice string
	if near := parent.SuggestionsFor(operands[0]); len(near) > 0 {
		advice = fmt.Sprintf("did you mean %q?", near[0])
	}
	return fmt.Errorf("unknown command %q; %s", operands[0], cmp.Or(advice, "see "+parent.CommandPath()+" --help"))
}

// show puts a shared flag in a command's help and completion. The copy sets the same value.
func show(c *cobra.Command, flag *pflag.Flag) {
	visible := *flag
	c.Flags().AddFlag(&visible)
	if choices := flag.Annotations[config.Choices]; choices != nil {
		c.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func hiddenCopy(flag *pflag.Flag) *pflag.Flag {
	hidden := *flag
	hidden.Hidden = true
	return &hidden
}

func oneOf(choices ...string) func() []string { return func() []string { return choices } }
