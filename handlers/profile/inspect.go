package profile

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/profile/inspect"
)

// Inspect serves profile__inspect.
func (h *Handler) Inspect(ctx context.Context, in api.ProfileInspectInput) (api.ProfileInspectOutput, error) {
	return inspect.Show(ctx, h.builds, in)
}
