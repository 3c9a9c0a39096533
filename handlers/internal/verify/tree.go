package verify

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
)

// An ownTree is a twin of the user's tree with no further flags, in a copy of the sources.
// A run holds its lock to the end.
type ownTree struct {
	*build.Lease
	tests *testrun.Runner
	// results are those of every build in this run, in order.
	results []*build.Result
	// built means that the default targets and all the tests' programs are up to date.
	built bool
}

// takeTree locks the run's own tree, unless the run has it already.
func (r *run) takeTree(ctx context.Context) (*ownTree, error) {
	if r.tree != nil {
		return r.tree, nil
	}
	sel := build.Selection{Purpose: build.ForTesting}
	base, err := r.Builds.Open(ctx, sel)
	if err != nil {
		return nil, err
	}
	// Only the operator's own commands have no twin. They decide for themselves where they write.
	builds, releaseCopy := r.Builds, func() {}
	if _, ok := base.(build.Varier); ok {
		sel.Variant = &build.Variant{Purpose: "verify"}
		if builds, releaseCopy, err = r.Builds.Isolate(ctx, sel, *sel.Variant); err != nil {
			return nil, err
		}
	}
	lease, err := builds.Take(ctx, sel)
	if err != nil {
		releaseCopy()
		return nil, err
	}
	releaseTree := lease.Release
	lease.Release = func() {
		releaseTree()
		releaseCopy()
	}
	tests, err := testrun.New(lease, nil)
	if err != nil {
		lease.Release()
		return nil, err
	}
	tree := &ownTree{Lease: lease, tests: tests}
	lease.OnResult, r.tree = tree.keep, tree
	return tree, nil
}

// keep notes the result of a build.
func (t *ownTree) keep(result *build.Result) {
	if info := t.Tree.Info(); !info.Variant {
		// What the operator's command makes is unknown, so a warning stands until its source is written again.
		result.Attribute(func(source string) []string { return []string{source} })
		result.AddEarlierWarnings(info, nil)
	}
	t.results = append(t.results, result)
}

// debuggerIn returns the debugger for the tests of a workspace, which may be a copy.
func (r *run) debuggerIn(builds *build.Workspace) testrun.Debugger {
	if builds == r.Builds {
		return r.Debugger
	}
	return testrun.DebuggerIn(r.Debugger, builds.FS)
}

func (r *run) releaseTree() {
	if r.tree != nil {
		r.tree.Release()
	}
}
