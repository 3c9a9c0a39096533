package verify

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// A Linter runs clang-format and clang-tidy on some lines of the workspace's files. It passes
// over the files for which the project has no configuration, and writes none of the user's files.
type Linter interface {
	FormatLines(ctx context.Context, lines map[string]gitcmd.Lines) (LintReport, error)
	// TidyLines asks for the database only if there is a file to analyse.
	TidyLines(ctx context.Context, lines map[string]gitcmd.Lines, database FindDatabase) (LintReport, error)
}

// FindDatabase returns the compilation database to read files with.
type FindDatabase func(context.Context) (build.Database, error)

// A LintReport is what one tool made of the changed lines.
type LintReport struct {
	// Configured counts the files that have a configuration, and Checked those that the tool went through.
	Configured, Checked int
	Findings            []api.TidyFinding
	// Failed are the files that could not be checked in full.
	Failed   []api.PassedOver
	Warnings []string
}

const noCode = "no C or C++ line changed"

func (r *run) checkFormat(ctx context.Context) (outcome, error) {
	report, err := r.Linter.FormatLines(ctx, r.change.lines)
	if err != nil {
		return outcome{}, err
	}
	return r.judgeLint(report, ".clang-format"), nil
}

func (r *run) checkTidy(ctx context.Context) (outcome, error) {
	report, err := r.Linter.TidyLines(ctx, r.change.lines, r.database)
	if err != nil {
		r.noteBuildErrors(err)
		return outcome{}, err
	}
	return r.judgeLint(report, ".clang-tidy"), nil
}

// judgeLint adds a tool's findings to the answer. config is the name of the tool's configuration file.
func (r *run) judgeLint(report LintReport, config string) outcome {
	r.warn(report.Warnings...)
	for _, finding := range report.Findings {
		// clang-tidy repeats the compiler's warnings in Clang's words.
		repeats := finding.Kind == "compile" && slices.ContainsFunc(r.out.Diagnostics, func(d api.TidyFinding) bool {
			return d.Kind == "compile" && d.Path == finding.Path && d.Line == finding.Line
		})
		if !repeats {
			r.addDiagnostic(finding)
		}
	}
	var unchecked []string
	for _, file := range report.Failed {
		unchecked = append(unchecked, file.Path)
	}
	gap := ""
	if len(unchecked) > 0 {
		gap = "could not check " + bound.Few(unchecked) + ": " + report.Failed[0].Reason
	}
	switch {
	case len(report.Findings) > 0:
		r.warn(gap)
		return failed("%s", bound.Count(len(report.Findings), "finding"))
	case gap != "":
		return outcome{status: statusNotRun, reason: gap, broke: true}
	case report.Checked > 0:
		return passed("")
	case report.Configured > 0:
		return needless("the project exempts the changed files")
	case len(r.change.code()) == 0:
		return needless(noCode)
	}
	return notRun("no %s", config)
}
