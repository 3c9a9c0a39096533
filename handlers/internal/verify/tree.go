package verify

import (
	"context"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// An ownTree is a twin of the user's tree with no further flags. A run holds its lock to the end.
type ownTree struct {
	*build.Lease
	tests *testrun.Runner
	// results are those of every build in this run, in order.
	results []*build.Result
	// built means that the default targets and all the tests' programs are up to date.
	built bool
	// unusable says why nothing can be built here.
	unusable error
}

// takeTree locks the run's own tree, and configures it if it needs that.
func (r *run) takeTree(ctx context.Context) (*ownTree, error) {
	if r.tree == nil {
		tree, err := r.Builds.Open(ctx, build.Selection{Purpose: build.ForTesting})
		if err != nil {
			return nil, err
		}
		// Only the operator's own commands have no twin. They decide for themselves where they write.
		if varier, ok := tree.(build.Varier); ok {
			if tree, err = varier.Variant(build.Variant{Purpose: "verify", Name: "plain"}); err != nil {
				return nil, err
			}
		}
		lease, err := r.Builds.Lock(ctx, tree)
		if err != nil {
			return nil, err
		}
		tests, err := testrun.New(lease, nil)
		if err != nil {
			lease.Release()
			return nil, err
		}
		r.tree = &ownTree{Lease: lease, tests: tests}
		lease.OnResult = func(result *build.Result) { r.tree.results = append(r.tree.results, result) }
		if err := lease.EnsurePrepared(ctx, build.Need{UpToDate: true}); err != nil {
			r.tree.unusable = err
		} else {
			r.tree.unusable = checkSelfContained(tree)
		}
	}
	return r.tree, r.tree.unusable
}

// checkSelfContained refuses a twin whose build would replace the products of the user's tree.
func checkSelfContained(tree build.Tree) error {
	info := tree.Info()
	if info.DescribedByBuild {
		return nil
	}
	targets, err := tree.Targets()
	for _, target := range targets {
		i := slices.IndexFunc(target.Artifacts, func(file string) bool { return !workfs.Holds(info.Dir, file) })
		if i >= 0 && len(target.Compiled) > 0 {
			return fault.New(errcode.Unsupported, "%s is written outside its build tree, so a build would replace yours",
				filepath.Base(target.Artifacts[i])).WithHint("project__test builds and tests in your own tree")
		}
	}
	return err
}

func (r *run) releaseTree() {
	if r.tree != nil {
		r.tree.Release()
	}
}
