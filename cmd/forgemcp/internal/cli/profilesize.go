package cli

import (
	"context"
	"strconv"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
)

var profileSizeCommand = &command{
	use: "size TARGET", short: "Build a program, and rank its sections and symbols",
	long:    "TARGET may also be a binary's path. " + statusHelp,
	example: "  forgemcp profile size app\n  forgemcp profile size firmware --since main",
	least:   1, most: 1, shows: treeSettings, run: profileSize,
	flags: func(flags *pflag.FlagSet) {
		flags.String("since", "", "also what changed after a git `revision`")
		flags.String("filter", "", "only the names with this `text`, and a template's instances apart")
		allFlag(flags)
	},
}

func profileSize(ctx context.Context, inv *invocation) error {
	var out api.ProfileSizeOutput
	return inv.report(ctx, "profile__size", map[string]any{"target": inv.operands[0]}, &out, func(p *report.Printer) {
		p.SizeProfile(out)
		p.Warnings(out.Warnings)
		p.Omitted(out.Truncated, moreRanked)
	})
}

var profileInspectCommand = &command{
	use: "inspect FILE WHAT [SYMBOL|LINE]", short: "Show what the compiler makes of a file, with its real flags",
	long: "WHAT is assembly, preprocessed, layout or flags. " + statusHelp,
	example: "  forgemcp profile inspect src/box.cpp assembly Box::fits\n" +
		"  forgemcp profile inspect src/box.cpp preprocessed 31\n  forgemcp profile inspect src/box.h layout Box",
	least: 2, most: 3, shows: treeSettings, run: profileInspect,
	flags: func(flags *pflag.FlagSet) {
		flags.String("target", "", "the target's `name`, if several compile the file")
		flags.Bool("all", false, "print all of a long text")
	},
}

func profileInspect(ctx context.Context, inv *invocation) error {
	given := map[string]any{"path": fromWorkingFolder(inv.operands[0]), "show": inv.operands[1]}
	for _, operand := range inv.operands[2:] {
		if line, err := strconv.Atoi(operand); err == nil {
			given["line"] = line
		} else {
			given["symbol"] = operand
		}
	}
	var out api.ProfileInspectOutput
	return inv.report(ctx, "profile__inspect", given, &out, func(p *report.Printer) {
		p.Inspected(out)
		p.Warnings(out.Warnings)
		p.Omitted(out.Truncated, moreRanked)
	})
}
