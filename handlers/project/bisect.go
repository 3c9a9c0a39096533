package project

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/bisect"
)

// Bisect serves project__bisect.
func (h *Handler) Bisect(ctx context.Context, in api.ProjectBisectInput) (api.ProjectBisectOutput, error) {
	return bisect.Run(ctx, h.builds, h.debugger, in)
}
