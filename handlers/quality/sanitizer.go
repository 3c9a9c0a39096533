package quality

import (
	"context"
	"io"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/fault"
)

// RunSanitizers serves sanitizer__run.
func (h *Handler) RunSanitizers(ctx context.Context, in api.SanitizerRunInput) (api.SanitizerRunOutput, error) {
	if len(in.Sanitizers) == 0 {
		in.Sanitizers = []string{"address", "undefined"}
	}
	run, err := workflow.Test(ctx, h.opts.Builds, workflow.TestRequest{
		Selection:  build.Selection{BinaryDir: in.BinaryDir, Preset: in.Preset, Kit: in.Kit},
		Sanitizers: in.Sanitizers, Names: in.TestNames,
		Settings: testrun.Settings{Timeout: workflow.Seconds(in.TimeoutSeconds), Debugger: h.opts.Debugger},
	})
	run.OfferBrief(ctx)
	return api.SanitizerRunOutput{
		Status: run.Status, Findings: run.Findings, Summary: run.Summary, Failures: run.Failures,
		BinaryDir: run.BinaryDir, Warnings: run.Warnings, Truncated: run.Truncated,
	}, err
}

// ParseSanitizerReport serves sanitizer__parse_report.
func (h *Handler) ParseSanitizerReport(ctx context.Context, in api.SanitizerParseReportInput) (out api.SanitizerParseReportOutput, err error) {
	report, err := h.openReport(in)
	if err != nil {
		return out, err
	}
	defer report.Close()
	defer context.AfterFunc(ctx, func() { report.Close() })() // ends the reading of a long file

	collector := sanitizerout.NewCollector(sanitizerout.Options{FS: h.opts.FS, Foreign: in.JobID == ""})
	log := collector.Log()
	_, err = io.Copy(log, report)
	if log.Close(); ctx.Err() != nil {
		return out, ctx.Err()
	} else if err != nil {
		return out, err
	}

	findings, omitted := collector.Findings()
	out = api.SanitizerParseReportOutput{Total: len(findings), Findings: findings[min(in.Offset, len(findings)):], Warnings: collector.Warnings()}
	if len(findings) == 0 && len(out.Warnings) == 0 {
		out.Warnings = []string{"no sanitizer report was recognised in the text"}
	}
	if j, err := h.opts.Jobs.Find(in.JobID); err == nil && j.Running() {
		out.Warnings = append(out.Warnings, "the job is still running, so more may come")
	}
	if omitted > 0 {
		out.Truncated = &wire.Truncation{Omitted: map[string]int{"findings": omitted}, Hint: "pass less of the text"}
	}
	return out, nil
}

func (h *Handler) openReport(in api.SanitizerParseReportInput) (io.ReadCloser, error) {
	switch hasText, hasPath, hasJob := in.Output != nil, in.Path != "", in.JobID != ""; {
	case hasText && !hasPath && !hasJob:
		return io.NopCloser(strings.NewReader(*in.Output)), nil
	case hasPath && !hasText && !hasJob:
		file, _, err := h.opts.FS.OpenFile(in.Path)
		return file, err
	case hasJob && !hasText && !hasPath:
		return h.opts.Jobs.OpenLog(in.JobID)
	}
	return nil, fault.New(errcode.InvalidArguments, "give exactly one of output, path and job_id").
		WithHint("output is the report's text, path a file that holds it, and job_id a job whose log does")
}
