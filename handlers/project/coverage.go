package project

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/coverage"
)

// Coverage serves project__coverage.
func (h *Handler) Coverage(ctx context.Context, in api.ProjectCoverageInput) (api.ProjectCoverageOutput, error) {
	r, err := coverage.Measure(ctx, h.builds, coverage.Request{Paths: in.Paths, Names: in.TestNames, Lcov: true})
	if err != nil {
		return api.ProjectCoverageOutput{}, err
	}
	out := api.ProjectCoverageOutput{
		Status: r.Tests.Status, Summary: r.Tests.Summary, Failures: r.Tests.Failures, Lcov: r.Lcov, Warnings: r.Warnings,
		NotCompiled: r.NotCompiled,
	}
	for _, f := range r.Files {
		totals := f.Totals()
		out.Files, out.Uncovered = append(out.Files, totals), append(out.Uncovered, f.Uncovered()...)
		out.Lines, out.Covered = out.Lines+totals.Lines, out.Covered+totals.Covered
	}
	return out, nil
}
