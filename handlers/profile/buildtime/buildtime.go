// Package buildtime finds where a build's time goes. It times one clean build in a tree of
// its own, with the project's real flags, and asks the user's tree why it has work to do.
package buildtime

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/profile/headercost"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const traceName = "trace.json"

// A measurement is one call's work in the timed tree.
type measurement struct {
	lease *build.Lease
	// base is the user's tree.
	base  build.Info
	graph *stepgraph.Graph
	out   *api.ProfileBuildOutput
}

// Measure times a clean build of the targets, or of the default ones, and fills in all of out but the next build.
func Measure(ctx context.Context, builds *build.Workspace, targets []string, out *api.ProfileBuildOutput) error {
	sel := build.Selection{Purpose: build.ForBuilding}
	base, err := builds.Open(ctx, sel)
	if err != nil {
		return err
	}
	if _, ok := base.(build.Timer); !ok {
		return unsupported(base)
	}
	sel.Variant = &build.Variant{Purpose: "timing", Timed: true}
	lease, err := builds.Take(ctx, sel)
	if err != nil {
		return err
	}
	defer lease.Release()
	// No later call can use what was built, so the folder is emptied afterwards too, and keeps only the trace.
	folders := lease.Tree.Info().Folders
	if err := build.UseOwnFolder(folders, "about to be timed", false); err != nil {
		return err
	}
	m := &measurement{lease: lease, base: base.Info(), out: out}
	trace, err := m.run(ctx, targets)
	if err := cmp.Or(err, build.UseOwnFolder(folders, "timed", false)); err != nil {
		return err
	}
	out.Trace = path.Join(folders.RelDir, traceName)
	return treefile.Store(folders.Dir, traceName, trace)
}

func unsupported(tree build.Tree) error {
	return build.Unsupported(tree, "see the steps of a build").WithHint("that takes CMake, Meson, Make or the autotools")
}

func (m *measurement) run(ctx context.Context, targets []string) (trace []byte, err error) {
	if err := m.build(ctx, targets); err != nil {
		return nil, err
	}
	ran := slices.DeleteFunc(slices.Clone(m.graph.Steps), func(s *stepgraph.Step) bool { return !s.Ran })
	slices.SortStableFunc(ran, func(a, b *stepgraph.Step) int { return cmp.Compare(b.Took(), a.Took()) })
	compilations := slices.DeleteFunc(slices.Clone(ran), func(s *stepgraph.Step) bool { return len(s.Sources) == 0 })
	if len(compilations) == 0 {
		return nil, fault.New(errcode.Unsupported, "the build ran no compiler that could be timed").
			WithHint("name targets that compile something; a Makefile has to run its compiler as $(CC) or $(CXX)")
	}
	critical := m.graph.CriticalPath()
	m.reportSteps(ran, compilations, critical)
	if err := m.reportHeaders(ctx, compilations); err != nil {
		return nil, err
	}
	m.out.Warnings = m.lease.Warnings()
	return chromeTrace(ran, critical, m.display)
}

func (m *measurement) build(ctx context.Context, targets []string) (err error) {
	if err := m.lease.EnsurePrepared(ctx, build.Need{Targets: targets, UpToDate: true}); err != nil {
		return err
	}
	// A generator whose steps cannot be timed is refused before it builds.
	timer := m.lease.Tree.(build.Timer)
	if _, err := timer.Graph(targets); err != nil {
		return err
	}
	// More jobs than processors, as Ninja likes to run, would stretch each step.
	m.out.Jobs = cmp.Or(m.lease.Jobs, runtime.NumCPU())
	err = m.lease.EnsureBuiltWith(ctx, build.Request{
		Targets: targets, Jobs: m.out.Jobs,
		Env: []string{headercost.ClangVariable, "CCACHE_DISABLE=1", "SCCACHE_RECACHE=1"},
	})
	if fault.Is(err, errcode.Timeout) {
		return fault.From(err).WithHint("name fewer targets, or have the operator raise --build-timeout-sec")
	} else if err != nil {
		return err
	}
	m.graph, err = timer.Graph(targets)
	return err
}

// original returns the user's file for one of the timed tree, whether that is generated or a copy.
func (m *measurement) original(file string) string {
	dir := m.lease.Tree.Info().Dir
	for _, move := range [][2]string{{filepath.Join(dir, buildtree.CopyDir), m.lease.FS.Root()}, {dir, m.base.Dir}} {
		if rel, err := filepath.Rel(move[0], file); err == nil && workfs.Holds(move[0], file) {
			return filepath.Join(move[1], rel)
		}
	}
	return file
}

func (m *measurement) display(file string) string { return m.lease.Display(m.original(file)) }
