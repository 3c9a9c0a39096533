package meson

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/handlers/internal/freshness/rules"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const manifest = "build.ninja"

// Steps implements [build.Auditor].
func (t *Tree) Steps() freshness.Reader { return rules.Ninja(t.Dir, manifest) }

// Graph implements [build.Timer].
func (t *Tree) Graph(targets []string) (*stepgraph.Graph, error) {
	goals, err := t.ninjaTargets(targets)
	if err != nil {
		return nil, err
	}
	return rules.NinjaGraph(t.Dir, manifest, goals), nil
}

// Outdated implements [build.Timer].
func (t *Tree) Outdated(ctx context.Context, g *stepgraph.Graph, targets []string) ([]stepgraph.Outdated, error) {
	goals, err := t.ninjaTargets(targets)
	if err != nil {
		return nil, err
	}
	ninja, err := t.command(ctx, toolchain.Ninja)
	if err != nil {
		return nil, err
	}
	return t.system.NinjaOutdated(ctx, g, ninja, manifest, goals)
}
