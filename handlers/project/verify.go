package project

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/verify"
)

// Verify serves project__verify.
func (h *Handler) Verify(ctx context.Context, in api.ProjectVerifyInput) (api.ProjectVerifyOutput, error) {
	return verify.Run(ctx, verify.Options{Builds: h.builds, Debugger: h.debugger, Linter: h.linter}, in)
}
