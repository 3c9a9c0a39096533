// Package workflow holds what the tools of several toolsets do with a build
// tree, from a call's selection to its answer. It knows no build system.
package workflow

import (
	"context"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/affected"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
)

// A TestRequest is a call to run tests.
type TestRequest struct {
	build.Selection
	// Options are the project's settings to change first.
	Options map[string]string
	// Sanitizers, if there are any, have the tests built and run in a tree of their own.
	Sanitizers []string
	// Env holds NAME=value entries for the tests.
	Env []string

	Names  []string
	Filter string
	// Affected leaves out the tests that the changes after Since, or the uncommitted ones, cannot reach.
	Affected bool
	Since    string
	// SkipBuild runs the programs as they are.
	SkipBuild bool
	testrun.Settings
}

// A TestResult is a run's report, and where it ran.
type TestResult struct {
	testrun.Report
	System, BinaryDir string
	// Configuration is set for a tree that has several.
	Configuration string
	// Affected is nil unless the call asked for that.
	Affected *api.AffectedTests
}

// Test builds, runs the selected tests and explains their failures.
func Test(ctx context.Context, builds *build.Workspace, req TestRequest) (out TestResult, err error) {
	defer func() { err = blameSanitizers(err, req.Sanitizers) }()
	query := testrun.Query{Names: req.Names}
	if query.Filter, err = testrun.ParseFilter(req.Filter); err != nil {
		return out, err
	}
	req.Purpose = build.ForTesting
	lease, env, err := take(ctx, builds, setUp{req.Selection, req.Options, req.Sanitizers, req.Env})
	if err != nil {
		return out, err
	}
	defer lease.Release()
	tests, err := testrun.New(lease, env)
	if err != nil {
		return out, err
	}

	var chosen testrun.Selection
	crash, err := tests.ChooseOrCrash(ctx, req.Debugger, func(ctx context.Context) (err error) {
		if req.Affected || req.Since != "" {
			changes := affected.Request{Query: query, Since: req.Since, Build: !req.SkipBuild}
			chosen, out.Affected, err = affected.Choose(ctx, lease, tests, changes)
		} else {
			chosen, err = tests.Choose(ctx, query, !req.SkipBuild)
		}
		return err
	})
	if err != nil {
		return out, err
	}
	if req.SkipBuild {
		lease.Warn("nothing was built, so the binaries may be stale")
	}
	if crash != nil {
		out.Report = *crash
	} else {
		out.Report, err = tests.Run(ctx, chosen, req.Settings)
	}
	if len(req.Sanitizers) > 0 {
		if len(out.Findings) > 0 {
			out.Status = wire.StatusFailed
		} else if out.SanitizerFailure != "" {
			return out, sanitizerFailed(ctx, "the tests were", out.SanitizerFailure)
		} else if err == nil {
			err = checkLateBuilds(lease, req.Sanitizers)
		}
	}
	if err != nil {
		return out, err
	}
	lease.RecordTests(out.Status, out.Summary)
	tree := lease.Tree.Info()
	out.System, out.BinaryDir = tree.System.Name, tree.RelDir
	if tree.MultiConfig {
		out.Configuration = tree.Configuration
	}
	return out, nil
}

// Explain builds and runs one test, and returns the cause of its failure. A zero timeout means the default.
func Explain(
	ctx context.Context, builds *build.Workspace, d testrun.Debugger, sel build.Selection, test string, timeout time.Duration,
) (testrun.Explanation, error) {
	sel.Purpose = build.ForTesting
	lease, err := builds.Take(ctx, sel)
	if err != nil {
		return testrun.Explanation{}, err
	}
	defer lease.Release()
	tests, err := testrun.New(lease, nil)
	if err != nil {
		return testrun.Explanation{}, err
	}
	var chosen testrun.Selection
	crash, err := tests.ChooseOrCrash(ctx, d, func(ctx context.Context) (err error) {
		chosen, err = tests.Choose(ctx, testrun.Query{Names: []string{test}}, true)
		return err
	})
	switch {
	case err != nil:
		return testrun.Explanation{}, err
	case crash != nil:
		return crash.Cause(test), nil
	}
	return tests.Explain(ctx, chosen, test, timeout, d)
}

// Seconds turns a call's time limit into a duration, which is zero only if there is none.
func Seconds(n float64) time.Duration {
	if n <= 0 {
		return 0
	}
	return max(time.Duration(n*float64(time.Second)), time.Millisecond)
}

// A setUp says in which tree a call's programs are built, and what they run with.
type setUp struct {
	selection  build.Selection
	options    map[string]string
	sanitizers []string
	env        []string
}

// take locks a call's tree, or its sanitized twin, and applies the options.
// env is what the programs need on top of the tree's.
func take(ctx context.Context, builds *build.Workspace, s setUp) (lease *build.Lease, env []string, err error) {
	if len(s.sanitizers) > 0 {
		return takeSanitized(ctx, builds, s)
	}
	if lease, err = builds.Take(ctx, s.selection); err != nil || len(s.options) == 0 {
		return lease, s.env, err
	}
	if err := lease.EnsurePrepared(ctx, build.Need{Options: s.options}); err != nil {
		lease.Release()
		return nil, nil, err
	}
	return lease, s.env, nil
}
