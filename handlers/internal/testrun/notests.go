package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// checkHasTests saves the build of a project that is known to have no tests once it is configured.
func (r *Runner) checkHasTests(ctx context.Context) error {
	predictor, ok := r.tester.(build.TestPredictor)
	if !ok || predictor.MayHaveTests() {
		return nil
	}
	if err := r.lease.EnsurePrepared(ctx, build.Need{UpToDate: true}); err != nil || predictor.MayHaveTests() {
		return err
	}
	return r.noTests()
}

var (
	// aboutTests matches BUILD_TESTING, JSON_BuildTests and calc_test, but not INSTALL_GTEST or USE_LATEST.
	aboutTests = lazy.Regexp(`(?i:(^|[^a-z]|unit|self)test(s|ing|suite)?($|[^a-z]))|[a-z]Test|^test[A-Z]`)
	// notOurSwitch matches the options that turn tests off, or turn on those of GoogleTest itself.
	notOurSwitch = lazy.Regexp(`(?i)disable|without|skip|(^|[_-])no[_-]|^g(test|mock)_`)
)

// noTests is the error for a project without tests. It names the options
// that look as if they add some, and the programs that look like tests.
func (r *Runner) noTests() error {
	tree := r.lease.Tree
	var causes, hints []string
	if switches := testSwitches(tree); len(switches) > 0 {
		var settings []string
		for _, option := range switches {
			settings = append(settings, option.Name+"="+option.Value)
		}
		causes = append(causes, "it is configured with "+bound.Few(settings))
		hints = append(hints,
			fmt.Sprintf("call project__test with options {%q:%q}", switches[0].Name, switches[0].EnableWith))
	}
	if programs := testPrograms(tree); len(programs) > 0 {
		causes = append(causes, "it builds "+bound.Few(programs)+" without registering any test")
		hints = append(hints, fmt.Sprintf("call project__run with target %q, which takes sanitizers too", programs[0]))
	}
	if len(causes) == 0 {
		return fault.New(errcode.NoTestsRan, "the project has no tests").
			WithHint("%s", cmp.Or(tree.Info().System.NoTests, "an option of the project's may turn them on"))
	}
	return fault.New(errcode.NoTestsRan, "the project has no tests: %s", strings.Join(causes, ", and ")).
		WithHint("%s", strings.Join(hints, "; or "))
}

// testSwitches puts the shortest name first, as that is the most general one. Options that cannot be read are none.
func testSwitches(tree build.Tree) (switches []build.Option) {
	options, _ := tree.Options()
	for _, option := range options {
		if option.EnableWith != "" && aboutTests.Get().MatchString(option.Name) &&
			!notOurSwitch.Get().MatchString(option.Name) {
			switches = append(switches, option)
		}
	}
	slices.SortStableFunc(switches, func(a, b build.Option) int { return len(a.Name) - len(b.Name) })
	return switches
}

func testPrograms(tree build.Tree) (names []string) {
	targets, _ := tree.Targets()
	for _, target := range targets {
		if target.Kind == build.Executable && aboutTests.Get().MatchString(target.Name) {
			names = append(names, target.Name)
		}
	}
	return names
}
