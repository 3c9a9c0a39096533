package workflow

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

// A BuildResult is what a build found, and where it ran.
type BuildResult struct {
	*build.Result
	Tree build.Info
	// SetUpWarnings are all that the call has to say about the set-up.
	SetUpWarnings []string
}

// UpToDate reports whether there was nothing to do.
func (r BuildResult) UpToDate() bool { return r.Passed && !r.Worked }

// Build configures a call's tree if it needs that, with the options if there are any, and builds.
func Build(
	ctx context.Context, builds *build.Workspace, sel build.Selection, req build.Request, options map[string]string,
) (BuildResult, error) {
	sel.Purpose = build.ForBuilding
	lease, err := builds.Take(ctx, sel)
	if err != nil {
		return BuildResult{}, err
	}
	defer lease.Release()
	r, err := lease.Build(ctx, req, options)
	if err != nil {
		return BuildResult{}, err
	}
	return BuildResult{r, lease.Tree.Info(), slices.Concat(lease.Warnings(), r.Notes)}, nil
}
