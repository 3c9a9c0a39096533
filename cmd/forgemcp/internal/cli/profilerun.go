package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

var profileRunCommand = &command{
	use: "run [TARGET] [-- ARGUMENT...]", short: "Run a program in an optimised build, and rank its functions and lines",
	long: "Give a TARGET, --program or --test. It saves a flame graph and a pprof profile. " + statusHelp,
	example: "  forgemcp profile run app -- big.txt\n  forgemcp profile run --test Index.Large\n" +
		"  forgemcp profile run bench --since main",
	most: anyNumber, shows: treeSettings, run: profileRun,
	flags: func(flags *pflag.FlagSet) {
		flags.String("program", "", "a `file` in the workspace, in place of a target")
		flags.String("test", "", "the `name` of a test or a case, in place of a target")
		flags.String("input", "", "the program's standard input, as `text`")
		flags.StringArrayP("environment", "e", nil, "a `NAME=VALUE` for the program; repeat for more")
		flags.String("since", "", "compare its time with that at a git `revision`")
		flags.Int("runs", 0, "the `number` of runs of each side, with --since")
		flags.String("profiler", "", "the `name` perf or callgrind; by default perf, if that is allowed")
		flags.Float64("timeout-seconds", 0, "the time limit of each run, in `seconds`")
		allFlag(flags)
	},
}

func profileRun(ctx context.Context, inv *invocation) error {
	given := map[string]any{"args": inv.operands}
	if program, _ := inv.flags.GetString("program"); program != "" {
		if err := inv.flags.Set("program", fromWorkingFolder(program)); err != nil {
			return err
		}
	} else if !inv.flags.Changed("test") {
		if len(inv.operands) == 0 || inv.flags.ArgsLenAtDash() == 0 {
			return errors.New("give a TARGET, --program or --test; see forgemcp profile run --help")
		}
		given["target"], given["args"] = inv.operands[0], inv.operands[1:]
	}
	var out api.ProfileRunOutput
	return inv.report(ctx, "profile__run", given, &out, func(p *report.Printer) {
		p.RunProfile(out)
		p.Warnings(out.Warnings)
		p.Omitted(out.Truncated, moreRanked)
		p.Saved("flame graph", out.FlameGraph)
		p.Saved("pprof", out.Pprof)
	})
}

// fromWorkingFolder makes the path of a file in the working folder absolute. Any other starts at the workspace.
func fromWorkingFolder(path string) string {
	if whole, err := filepath.Abs(path); err == nil && hostfs.IsFile(whole) {
		return whole
	}
	return path
}
