package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/sarif"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
)

var verifyCommand = &command{
	use: "verify", short: "Say whether a change is ready: its build, tests, lint, sanitizers and coverage",
	long: "It checks the files as they are on disk, staged or not, in build trees of its own. " + statusHelp,
	example: "  forgemcp verify\n  forgemcp verify --checks format,build,tests\n" +
		"  forgemcp verify --since main --sarif out.sarif",
	shows: treeSettings + " configure-preset", run: verifyChange,
	flags: func(flags *pflag.FlagSet) {
		flags.String("since", "", "all changes after a git `revision`, and not only the uncommitted ones")
		flags.StringSlice("checks", nil,
			"only these `names`: format, build, tests, tidy, coverage, sanitizers, baseline")
		flags.String("sarif", "", "also write the findings to a SARIF `file`; - prints that and nothing else")
		flags.Bool("all", false, "print every cause, however many there are")
	},
}

func verifyChange(ctx context.Context, inv *invocation) error {
	var out api.ProjectVerifyOutput
	given := map[string]any{}
	file, _ := inv.flags.GetString("sarif")
	if file == "-" && inv.has("json") {
		return errors.New("--json and --sarif - cannot both be printed; give --sarif a file")
	}
	if file != "" {
		given["max_bytes"] = limit.MaxBudget
	}
	verdict := inv.report(ctx, "project__verify", given, &out, func(p *report.Printer) {
		if file != "-" {
			printVerified(p, out, inv.seeMore(out.JobID))
		}
	})
	if file == "" {
		return verdict
	}
	log := sarif.Log{Version: inv.version, Path: inv.printer().Path}
	if log.Add(out); out.Status == "" {
		log.Abort(verdict.Error())
	}
	data, err := log.Encode()
	if err != nil {
		return err
	}
	if file == "-" {
		_, err = inv.stdout.Write(data)
	} else {
		err = os.WriteFile(file, data, 0o666)
	}
	return cmp.Or(err, verdict)
}

func printVerified(p *report.Printer, out api.ProjectVerifyOutput, seeMore string) {
	for _, d := range out.Diagnostics {
		p.Diagnostics([]wire.Diagnostic{d.Diagnostic})
		if d.Fix != "" {
			p.Detail("write: " + d.Fix)
		}
	}
	for _, failure := range out.Failures {
		p.Failures([]api.TestFailure{failure.TestFailure})
		if before := failure.FailedBefore; before != nil && *before {
			p.Detail("it failed before the change too")
		} else if before != nil {
			p.Detail("it is new with the change")
		}
	}
	p.Findings(out.Findings)
	for _, lines := range out.Uncovered {
		text := "no test ran this line"
		if lines.LineEnd > lines.LineStart {
			text = fmt.Sprintf("no test ran lines %d to %d", lines.LineStart, lines.LineEnd)
		}
		if lines.NotCompiled {
			text += ": the compiler made no code there"
		}
		p.Note(wire.Location{Path: lines.Path, Line: lines.LineStart}, text)
	}
	for _, test := range out.PassWithoutChange {
		p.Note(wire.Location{}, test+" passes without the change too")
	}
	p.Warnings(out.Warnings)
	p.Omitted(out.Truncated, seeMore)
	for _, check := range out.Checks {
		p.Text(fmt.Sprintf("%-10s  %-7s  %s", check.Name, check.Status, check.Reason))
	}
	p.Verdict("verify", out.Status)
}
