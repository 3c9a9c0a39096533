package testrun

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

// runTests has the driver run tests.
func (r *Runner) runTests(ctx context.Context, run build.TestRun) error {
	return r.tester.RunTests(ctx, run)
}
