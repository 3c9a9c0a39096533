package verify

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
)

// dropSanitized removes the names of the tests in which the sanitizers find a fault without the change. The
// test for a buffer overflow often shows nothing else. That counts only if they found none with the change.
func (b *baseline) dropSanitized(ctx context.Context, sources revision.Sources, passing []string) ([]string, error) {
	isClean := func(c api.VerifyCheck) bool { return c.Name == "sanitizers" && c.Status == statusPassed }
	if len(passing) == 0 || !slices.ContainsFunc(b.out.Checks, isClean) {
		return passing, nil
	}
	checkout, err := revision.Take(ctx, b.Builds, "base-sanitized")
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	if err := checkout.Update(ctx, sources); err != nil {
		return nil, err
	}
	hasFindings := func(names ...string) bool {
		// Where they cannot run, the plain run's evidence stands.
		result, _ := workflow.Test(ctx, checkout.Builds, workflow.TestRequest{
			Names: names, Sanitizers: []string{"address", "undefined"},
			Settings: testrun.Settings{TestTimeout: b.timeLimit()},
		})
		return len(result.Findings) > 0
	}
	if !hasFindings(passing...) {
		return passing, ctx.Err()
	}
	only := len(passing) == 1
	return slices.DeleteFunc(passing, func(name string) bool { return only || hasFindings(name) }), ctx.Err()
}
