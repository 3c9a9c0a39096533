package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
)

// treeSettings are the shared flags of the commands that build.
const treeSettings = "json workspace find-workspace build-dir configuration jobs"

const statusHelp = "The exit status is 0 if it passed, 1 if it failed, and 2 on an error."

var buildCommand = &command{
	use: "build [TARGET...]", short: "Build the project, and print its errors and warnings",
	long:    "It configures first if need be. " + statusHelp,
	example: "  forgemcp build\n  forgemcp build app -D WITH_ZLIB=ON --configuration Release",
	most:    anyNumber, shows: treeSettings, run: buildProject,
	flags: func(flags *pflag.FlagSet) {
		treeFlags(flags)
		flags.Bool("list-options", false, "list the project's build options instead")
	},
}

var testCommand = &command{
	use: "test [NAME...]", short: "Build and run the tests, and print the cause of each failure",
	long:    "A NAME is that of a test or of one of its cases. " + statusHelp,
	example: "  forgemcp test\n  forgemcp test Box.Fits --sanitizers address,undefined\n  forgemcp test --since main",
	most:    anyNumber, shows: treeSettings, run: testProject,
	flags: func(flags *pflag.FlagSet) {
		flags.StringP("filter", "R", "", "only the tests whose names match a regular `expression`")
		flags.Bool("affected", false, "only the tests that uncommitted changes can reach")
		flags.String("since", "", "only the tests that changes after a git `revision` can reach")
		flags.StringSlice("sanitizers", nil, "the `names` of sanitizers: address, undefined, thread, memory")
		flags.StringArrayP("environment", "e", nil, "a `NAME=VALUE` for the tests; repeat for more")
		flags.Float64("test-timeout-seconds", 0, "the time limit of each test, in `seconds`")
		flags.Int("parallel-jobs", 0, "the `number` of tests that run at once")
		flags.Int("repeat", 0, "run the tests this `number` of times, to find flaky ones")
		flags.Bool("shuffle", false, "run the tests and their cases in a random order")
		flags.Int("seed", 0, "shuffle as in the run that printed this `number`")
		flags.Bool("no-build", false, "run the programs as they are")
		treeFlags(flags)
	},
}

func treeFlags(flags *pflag.FlagSet) {
	flags.String("preset", "", "the CMake `preset`")
	flags.StringArrayP("options", "D", nil, "set a build option, as `NAME=VALUE`; repeat for more. The tree keeps it")
	flags.Bool("all", false, "print every cause, however many there are")
}

func buildProject(ctx context.Context, inv *invocation) error {
	var out api.ProjectBuildOutput
	return inv.report(ctx, "project__build", map[string]any{"targets": inv.operands}, &out, func(p *report.Printer) {
		p.Diagnostics(out.Diagnostics)
		p.Warnings(out.Warnings)
		for _, option := range out.Options {
			p.Text(option.Name + "=" + option.Value)
			p.Detail(option.Description)
			p.Detail(strings.Join(option.Choices, ", "))
		}
		p.Omitted(out.Truncated, inv.seeMore(out.JobID))
		if inv.has("list-options") && out.Status == wire.StatusPassed {
			return
		}
		var idle string
		if out.UpToDate {
			idle = "up to date"
		}
		p.Verdict("build", out.Status, report.Count(out.ErrorCount, "error"), report.Count(out.WarningCount, "warning"),
			idle, "in "+p.Path(out.BinaryDir))
	})
}

func testProject(ctx context.Context, inv *invocation) error {
	var out api.ProjectTestOutput
	given := map[string]any{"test_names": inv.operands, "build": !inv.has("no-build")}
	return inv.report(ctx, "project__test", given, &out, func(p *report.Printer) {
		p.Failures(out.Failures)
		for _, f := range out.Flaky {
			rate := fmt.Sprintf("%s: flaky, failed %d of %d runs", strings.TrimSpace(f.Test+" "+f.Case), f.Failed, f.Runs)
			if f.Seed != 0 {
				rate += fmt.Sprint(", first with --seed ", f.Seed)
			}
			p.Line(wire.Location{}, wire.SeverityError, rate)
		}
		p.Findings(out.Findings)
		p.Warnings(out.Warnings)
		details := append(report.TestCounts(out.Summary), report.Count(len(out.Findings), "sanitizer finding"),
			report.Count(out.Runs, "run"))
		if out.Seed != 0 {
			details = append(details, fmt.Sprint("seed ", out.Seed))
		}
		if out.Affected != nil {
			for _, note := range out.Affected.Notes {
				p.Note(wire.Location{}, note)
			}
			details = append(details, fmt.Sprint(out.Affected.LeftOut, " not affected"))
		}
		p.Omitted(out.Truncated, inv.seeMore(out.JobID))
		p.Verdict("tests", out.Status, details...)
	})
}

// report runs a tool to its end, and prints its result: as JSON with --json, or else by decoding it into out and
// calling show. The arguments are those given, and each flag that has the name of one, with - for _.
func (inv *invocation) report(
	ctx context.Context, name string, given map[string]any, out any, show func(*report.Printer),
) error {
	spec := api.Catalog.Spec(name)
	arguments, err := inv.toolArguments(name, given)
	if err != nil {
		return err
	}
	// Whoever types the command has chosen its tool. The mode still holds.
	inv.config.Toolsets = append(inv.config.Toolsets, spec.Toolset)
	answer, err := inv.callHere(ctx, name, arguments)
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return inv.reportError(err)
	case inv.has("json"):
		fmt.Fprintf(inv.stdout, "%s\n", answer.JSON)
		if err := json.Unmarshal(answer.JSON, out); err != nil {
			return err
		}
	default:
		if err := json.Unmarshal(answer.JSON, out); err != nil {
			return err
		}
		show(inv.printer())
	}
	if answer.Failed {
		return errFailed
	}
	return nil
}

// reportError treats a build that failed on the way to other work as a failure, and not as an error.
func (inv *invocation) reportError(err error) error {
	failure := fault.From(err)
	var status wire.Status
	if failure.Code == errcode.CompileFailed {
		status, err = wire.StatusFailed, errFailed
	}
	if inv.has("json") {
		json.NewEncoder(inv.stdout).Encode(struct {
			Status wire.Status  `json:"status,omitzero"`
			Error  *fault.Error `json:"error"`
		}{status, failure})
	} else if status == wire.StatusFailed {
		inv.printer().BuildError(failure.Message)
		inv.printer().Verdict("build", status)
	}
	return err
}

func (inv *invocation) toolArguments(name string, given map[string]any) (_ []byte, err error) {
	input := api.Catalog.Spec(name).Input
	for argument, value := range given {
		if list, isList := value.([]string); isList && len(list) == 0 {
			delete(given, argument)
		}
	}
	if inv.has("all") {
		given["max_bytes"] = limit.MaxBudget
	}
	inv.flags.Visit(func(flag *pflag.Flag) {
		argument := strings.ReplaceAll(flag.Name, "-", "_")
		if input.Field(argument) == nil {
			return
		}
		switch flag.Value.Type() {
		case "stringSlice":
			given[argument] = flag.Value.(pflag.SliceValue).GetSlice()
		case "stringArray":
			pairs := map[string]string{}
			for _, pair := range flag.Value.(pflag.SliceValue).GetSlice() {
				key, value, ok := strings.Cut(pair, "=")
				if !ok {
					err = fmt.Errorf("--%s takes NAME=VALUE, not %q", flag.Name, pair)
				}
				pairs[key] = value
			}
			given[argument] = pairs
		case "bool", "int", "float64":
			given[argument] = json.RawMessage(flag.Value.String())
		default:
			given[argument] = flag.Value.String()
		}
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(given)
}

// seeMore says how to get what a job's result left out.
func (inv *invocation) seeMore(jobID string) string {
	whole := "the whole output is in " + inv.jobLog(jobID)
	if inv.has("all") {
		return whole
	}
	return "--all prints more, and " + whole
}
