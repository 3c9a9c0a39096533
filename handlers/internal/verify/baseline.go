package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testchange"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A baseline compares the change with the commit that it starts from, its base. It uses two checkouts,
// so that neither has to be built again when only the change's code is edited: the base as it is, and
// the base with the change's tests. Each is built only when there is something to ask of it.
type baseline struct {
	*run
	commit string
	// tests are those of the run's own tree. A name that several have is left out, as its twin in the base is not known.
	tests map[string]*build.Test
}

// checkBaseline says which failures were there before the change, and which of its tests pass without it.
func (r *run) checkBaseline(ctx context.Context) (outcome, error) {
	if len(r.change.touched) == 0 {
		return needless("nothing has changed"), nil
	}
	alone := !slices.ContainsFunc(r.out.Checks, func(c api.VerifyCheck) bool { return c.Name == "tests" })
	if alone {
		if o, err := r.checkTests(ctx); err != nil || r.tested == nil {
			return o, err
		}
	}
	if r.tested == nil {
		return needless("no test ran"), nil
	}
	b, err := r.newBaseline(ctx)
	if r.change.since == "" && fault.Is(err, errcode.InvalidArguments) {
		return needless("there is no commit yet"), nil
	} else if err != nil {
		return outcome{}, err
	}
	compared, newFailures, compareErr := b.compareFailures(ctx)
	proved, proveErr := b.findUnproving(ctx)
	reason := strings.Trim(compared+"; "+proved, "; ")
	switch err := cmp.Or(compareErr, proveErr); {
	case err != nil:
		cause := fault.From(err)
		message := strings.TrimPrefix(reason+"; without the change: "+cause.Message, "; ")
		return outcome{}, fault.New(cause.Code, "%s", message).WithHint("%s", cause.Hint)
	case reason == "":
		return needless("no failure or new test to compare"), nil
	case alone && newFailures > 0:
		return failed("%s", reason), nil // No other check fails the call for them.
	}
	return passed("%s", reason), nil
}

func (r *run) newBaseline(ctx context.Context) (*baseline, error) {
	commit, err := r.Builds.Git.Commit(ctx, cmp.Or(r.change.since, "HEAD"))
	if err != nil {
		return nil, err
	}
	tree, err := r.takeTree(ctx)
	if err != nil {
		return nil, err
	}
	b := &baseline{run: r, commit: commit, tests: map[string]*build.Test{}}
	if len(r.tested.Failures) == 0 && !b.mayTouchTests() {
		return b, nil
	}
	all, err := tree.tests.List(ctx)
	holders := map[string]int{}
	for _, test := range all {
		holders[test.Name]++
	}
	for _, test := range all {
		if holders[test.Name] == 1 {
			b.tests[test.Name] = test
		}
	}
	return b, err
}

// sources returns those of the base as it is.
func (b *baseline) sources() revision.Sources {
	sources := revision.Sources{Commit: b.commit}
	for name := range b.change.touched {
		info, err := os.Stat(b.Builds.FS.Abs(name))
		if first := sources.IgnoredCodeBefore; err == nil && !testchange.IsTest(name) &&
			(first.IsZero() || info.ModTime().Before(first)) {
			sources.IgnoredCodeBefore = info.ModTime()
		}
	}
	return sources
}

// timeLimit keeps a test that hangs without the change from using up the project's whole limit.
func (b *baseline) timeLimit() time.Duration { return max(limit.RevisionTestTime, 3*b.testsTook) }

// A baseTree is the locked tree of a checkout, with some tests built.
type baseTree struct {
	*build.Lease
	runner *testrun.Runner
	all    []*build.Test
	// tests are those that were asked for and that the tree has. missing holds the names of those that it lacks.
	tests   map[string]*build.Test
	missing map[string]bool
	// errors are the places of the builds' errors, each as "path:line" on a line.
	errors strings.Builder
}

// inBase updates a checkout, and calls use with its tree.
func inBase(ctx context.Context, checkout *revision.Checkout, sources revision.Sources, use func(*baseTree) error) error {
	if err := checkout.Update(ctx, sources); err != nil {
		return err
	}
	lease, err := checkout.Builds.Take(ctx, build.Selection{Purpose: build.ForTesting})
	if err != nil {
		return err
	}
	defer lease.Release()
	t := &baseTree{Lease: lease, tests: map[string]*build.Test{}, missing: map[string]bool{}}
	lease.OnResult = func(result *build.Result) {
		for _, d := range result.Diagnostics {
			if d.Severity == "error" {
				fmt.Fprintf(&t.errors, "%s:%d\n", d.Path, d.Line)
			}
		}
	}
	if t.runner, err = testrun.New(lease, nil); err != nil {
		return err
	}
	return use(t)
}

// build builds what the named tests need.
func (t *baseTree) build(ctx context.Context, names []string) error {
	chosen, err := t.runner.Choose(ctx, testrun.Query{Names: names}, true)
	if fault.Is(err, errcode.NoTestsRan) {
		// The search for a name that is missing has built all that may hold it.
		for _, name := range names {
			t.missing[name] = true
		}
		for _, test := range chosen.All {
			delete(t.missing, test.Name)
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return t.missing[name] })
		if len(names) == 0 {
			return nil
		}
		chosen, err = t.runner.Choose(ctx, testrun.Query{Names: names}, true)
	}
	t.all = chosen.All
	for _, test := range chosen.Tests {
		if len(chosen.Cases[test].Names) == 0 && slices.Contains(names, test.Name) {
			t.tests[test.Name] = test
		}
	}
	return err
}

// run runs tests, each whole unless cases has some of its own. One that the tree lacks gets no ending.
func (t *baseTree) run(
	ctx context.Context, cases map[string]testrun.Cases, timeLimit time.Duration,
) (map[string]testrun.Ending, error) {
	chosen := testrun.Selection{All: t.all, Cases: map[*build.Test]testrun.Cases{}}
	for _, test := range t.all {
		if own, asked := cases[test.Name]; asked && t.tests[test.Name] == test {
			chosen.Tests, chosen.Cases[test] = append(chosen.Tests, test), own
		}
	}
	if len(chosen.Tests) == 0 {
		return nil, nil
	}
	return t.runner.Endings(ctx, chosen, testrun.Settings{TestTimeout: timeLimit})
}
