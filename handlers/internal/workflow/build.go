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

// Options configures a call's tree if it needs that, with the changes if there are any, and lists the project's
// options. A configure that fails lists those that it got as far as, since one of them may be the cure.
func Options(
	ctx context.Context, builds *build.Workspace, sel build.Selection, changes map[string]string,
) (BuildResult, []build.Option, error) {
	lease, err := builds.Take(ctx, sel)
	if err != nil {
		return BuildResult{}, nil, err
	}
	defer lease.Release()
	r, err := lease.Prepare(ctx, build.Need{Options: changes, UpToDate: true})
	if err != nil {
		return BuildResult{}, nil, err
	}
	if r == nil {
		r = &build.Result{Passed: true}
	} else {
		r.Configured = true
	}
	options, err := lease.Tree.Options()
	if err != nil && r.Passed {
		return BuildResult{}, nil, err
	}
	if len(options) == 0 && r.Passed {
		lease.Warn("no options of this project are known")
	}
	return BuildResult{r, lease.Tree.Info(), slices.Concat(lease.Warnings(), r.Notes)}, options, nil
}
