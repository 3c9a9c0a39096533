package buildtime

import (
	"context"
	"fmt"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/fault"
)

// ExplainNext says in out what the next build of the user's tree will do, and why. It builds nothing there.
func ExplainNext(ctx context.Context, builds *build.Workspace, targets []string, out *api.ProfileBuildOutput) error {
	lease, err := builds.Take(ctx, build.Selection{Purpose: build.ForBuilding})
	if err != nil {
		return err
	}
	defer lease.Release()
	timer, ok := lease.Tree.(build.Timer)
	if !ok {
		return unsupported(lease.Tree)
	}
	if err := lease.Tree.CheckConfigured(); fault.Is(err, errcode.NotConfigured) {
		out.NextBuild = "configures first: " + lease.FS.Scrub(fault.From(err).Message)
		return nil
	} else if err != nil {
		return err
	}
	stale := lease.Tree.State().Stale
	g, err := timer.Graph(targets)
	if stale != "" && fault.Is(err, errcode.InvalidArguments) {
		out.NextBuild = "configures first: " + stale // That may add the target.
		return nil
	} else if err != nil {
		return err
	}
	outdated, err := timer.Outdated(ctx, g, targets)
	if err != nil {
		return err
	}
	if audited := build.Audited(lease.Tree); audited.Read != nil {
		outdated = g.AddChanged(outdated, freshness.ChangedInputs(audited))
	}
	causes, steps := stepgraph.Causes(outdated)
	for _, c := range causes {
		out.Causes = append(out.Causes, api.RebuildCause{
			Path: lease.Display(c.Files[0]), Others: len(c.Files) - 1, Reason: string(c.Reason), Steps: c.Steps,
		})
	}
	out.NextBuild = summary(g, steps, stale)
	return nil
}

// summary gives the steps as a bound, since a command that leaves its output as it was spares those after it.
func summary(g *stepgraph.Graph, steps int, stale string) string {
	commands := 0
	for _, s := range g.Steps {
		if s.Kind != stepgraph.Group {
			commands++
		}
	}
	switch {
	case g.Partial && commands == 0:
		return "is not known until project__build has run once"
	case g.Partial:
		return fmt.Sprintf("finds %d out of date among the %d files that earlier builds made", steps, commands)
	case stale != "":
		return fmt.Sprintf("configures first: %s. That may add to the %d of %d steps that are out of date",
			stale, steps, commands)
	case steps == 0:
		return "has nothing to do"
	}
	return fmt.Sprintf("runs up to %d of %d steps", steps, commands)
}
