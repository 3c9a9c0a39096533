package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
)

var profileCommand = &command{
	use: "profile COMMAND", short: "Find out why a build or a program is slow, or a program is big",
	commands: []*command{profileBuildCommand, profileRunCommand, profileSizeCommand, profileInspectCommand},
	run: func(context.Context, *invocation) error {
		return errors.New("usage: forgemcp profile COMMAND; see forgemcp profile --help")
	},
}

func allFlag(flags *pflag.FlagSet) { flags.Bool("all", false, "print the whole of each ranking") }

// moreRanked says how to get what a ranking left out.
const moreRanked = "--all prints more"

var profileBuildCommand = &command{
	use: "build [TARGET...]", short: "Time a clean build, and rank its sources, headers and templates",
	long:    "It builds in a tree of its own, and also says why your tree has work to do. " + statusHelp,
	example: "  forgemcp profile build\n  forgemcp profile build app --next-only",
	most:    anyNumber, shows: treeSettings, run: profileBuild,
	flags: func(flags *pflag.FlagSet) {
		flags.Bool("next-only", false, "only say why the next build has work to do")
		allFlag(flags)
	},
}

func profileBuild(ctx context.Context, inv *invocation) error {
	var out api.ProfileBuildOutput
	return inv.report(ctx, "profile__build", map[string]any{"targets": inv.operands}, &out, func(p *report.Printer) {
		p.BuildProfile(out)
		p.Warnings(out.Warnings)
		p.Omitted(out.Truncated, moreRanked)
		p.Saved("trace", out.Trace)
	})
}
