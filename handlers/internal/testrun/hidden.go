package testrun

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

func (r *Runner) runTests(ctx context.Context, run build.TestRun) error {
	return r.tester.RunTests(ctx, run)
}
