package profile

import (
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/profile/buildtime"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Build serves profile__build.
func (h *Handler) Build(ctx context.Context, in api.ProfileBuildInput) (api.ProfileBuildOutput, error) {
	out := api.ProfileBuildOutput{Status: wire.StatusPassed}
	if in.NextOnly {
		err := buildtime.ExplainNext(ctx, h.builds, in.Targets, &out)
		return out, err
	}
	if err := buildtime.Measure(ctx, h.builds, in.Targets, &out); err != nil {
		return out, err
	}
	// The times are worth having even if the user's tree cannot be read.
	if err := buildtime.ExplainNext(ctx, h.builds, in.Targets, &out); err != nil {
		out.NextBuild = "is not known: " + h.builds.FS.Scrub(fault.From(err).Message)
	}
	return out, ctx.Err()
}
