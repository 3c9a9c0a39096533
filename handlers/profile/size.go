package profile

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/profile/size"
)

// Size serves profile__size.
func (h *Handler) Size(ctx context.Context, in api.ProfileSizeInput) (api.ProfileSizeOutput, error) {
	return size.Measure(ctx, h.builds, in)
}
