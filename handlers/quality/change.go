package quality

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/verify"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// chooseConfigured chooses the files with changed lines to which one of the configuration files applies.
func (h *Handler) chooseConfigured(lines map[string]gitcmd.Lines, configNames ...string) (choice, error) {
	c := choice{changed: lines}
	for _, rel := range slices.Sorted(maps.Keys(lines)) {
		hasLines := lines[rel].Whole || len(lines[rel].Spans) > 0
		if hasLines && roleOf(rel) <= roleFragment && nearest(filepath.Dir(h.opts.FS.Abs(rel)), configNames...) != "" {
			c.sources = append(c.sources, source{path: rel})
		}
	}
	if len(c.sources) > limit.CheckedFiles {
		return c, fault.New(errcode.InputTooLarge, "more than %d files have changed", limit.CheckedFiles).
			WithHint("pass a later revision as since")
	}
	return c, nil
}

// FormatLines implements [verify.Linter].
func (h *Handler) FormatLines(ctx context.Context, lines map[string]gitcmd.Lines) (out verify.LintReport, err error) {
	chosen, err := h.chooseConfigured(lines, formatConfigNames...)
	if err != nil || len(chosen.sources) == 0 {
		return out, err
	}
	out.Configured = len(chosen.sources)
	results, err := h.formatChosen(ctx, chosen, "")
	if err != nil {
		return out, err
	}
	for _, r := range results {
		switch {
		case r.err != nil:
			out.Failed = append(out.Failed, api.PassedOver{Path: r.path, Reason: r.err.Message})
		case r.incomplete != "":
			out.Failed = append(out.Failed, api.PassedOver{Path: r.path, Reason: r.incomplete})
		case r.skipped == "":
			out.Checked++
		}
		if r.after == nil {
			continue
		}
		before, err := textpos.Decode(r.before)
		if err != nil {
			return out, err
		}
		out.Findings = append(out.Findings, misformatted(r.path, before, before.With(r.after), lines[r.path])...)
	}
	return out, nil
}

// misformatted has a finding for each run of lines that formatting changes, if one of them is among lines.
func misformatted(rel string, before, after *textpos.Document, lines gitcmd.Lines) (findings []api.TidyFinding) {
	for _, edit := range udiff.Lines(before.Text, after.Text) {
		// An insertion belongs to the lines on both sides of it.
		first, last := before.LineOf(edit.Start), before.LineOf(max(edit.End-1, 0))
		first, last = min(first, last), min(max(first, last), before.LineCount())
		line := first
		for line <= last && !lines.Has(line) {
			line++
		}
		if line > last {
			continue
		}
		message := "not formatted"
		if last > line {
			message += fmt.Sprintf(", to line %d", last)
		}
		findings = append(findings, api.TidyFinding{
			Diagnostic: wire.Diagnostic{
				Severity: wire.SeverityWarning, Kind: "lint", Code: "clang-format", Message: message,
				Location: wire.Location{Path: rel, Line: line, Text: place.Excerpt(before.Line(line))},
			},
			Fix: bound.Start(textpos.TrimEnding(strings.ReplaceAll(edit.New, "\r\n", "\n")), limit.FixPreview),
		})
	}
	return findings
}

// TidyLines implements [verify.Linter].
func (h *Handler) TidyLines(
	ctx context.Context, lines map[string]gitcmd.Lines, database verify.FindDatabase,
) (out verify.LintReport, err error) {
	chosen, err := h.chooseConfigured(lines, tidyConfigName)
	if err != nil || len(chosen.sources) == 0 {
		return out, err
	}
	out.Configured = len(chosen.sources)
	l, err := h.newLinter(ctx, "")
	if err != nil {
		return out, err
	}
	run, err := l.run(ctx, chosen, database, limit.TidyTimeout)
	if errors.Is(err, errNoChecks) {
		return out, nil
	} else if err != nil {
		return out, err
	}
	out.Checked, out.Failed, out.Warnings = run.Analysed, run.NotAnalysed, run.Warnings
	for _, d := range run.Diagnostics {
		// The build decides what is a compile error. Here one only says why Clang could not read a file.
		stoppedClang := d.Code == "clang-diagnostic-error"
		if !stoppedClang && lines[d.Path].Has(d.Line) {
			out.Findings = append(out.Findings, d)
		} else if len(out.Warnings) < len(run.Warnings)+3 {
			out.Warnings = append(out.Warnings, fmt.Sprintf("clang-tidy: %s:%d: %s", d.Path, d.Line, d.Message))
		}
	}
	return out, nil
}
