package profile

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/profile/hotspots"
)

// Run serves profile__run.
func (h *Handler) Run(ctx context.Context, in api.ProfileRunInput) (api.ProfileRunOutput, error) {
	return hotspots.Find(ctx, h.builds, in)
}
