package workflow

import (
	"cmp"
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// TargetCommand builds an executable target of the current tree, and returns
// the command that runs it in the workspace's root, with its whole environment.
func TargetCommand(ctx context.Context, builds *build.Workspace, name string) (proc.Command, error) {
	lease, err := builds.Take(ctx, build.Selection{Purpose: build.ForBuilding})
	if err != nil {
		return proc.Command{}, err
	}
	defer lease.Release()
	return BuildProgram(ctx, lease, name)
}

// BuildProgram is TargetCommand for a tree that is locked.
func BuildProgram(ctx context.Context, lease *build.Lease, name string) (c proc.Command, err error) {
	if err := lease.EnsurePrepared(ctx, build.Need{Targets: []string{name}}); err != nil {
		return c, err
	}
	// Building install or clean would do much, and leave nothing to run.
	known, err := lease.Tree.Target(name)
	if !lease.Tree.Info().DescribedByBuild || err == nil && known.Kind != build.Executable {
		if lease.Tree.Info().DescribedByBuild {
			if err := lease.EnsureBuilt(ctx); err != nil {
				return c, err
			}
		}
		if _, err := executable(lease.Tree, name); err != nil {
			return c, err
		}
	}
	if err := lease.EnsureBuilt(ctx, name); err != nil {
		return c, err
	}
	target, err := executable(lease.Tree, name)
	if err != nil {
		return c, err
	}
	env := slices.Concat(lease.Runner.Env(), lease.Tree.Info().Env, target.Env)
	return proc.Command{
		Path: target.Artifacts[0], Dir: lease.FS.Root(),
		Env: withOwnLibraries(env, lease.Tree, target.Artifacts[0]), ReplaceEnv: true,
	}, nil
}

func executable(tree build.Tree, name string) (build.Target, error) {
	target, err := tree.Target(name)
	if err == nil && (target.Kind != build.Executable || len(target.Artifacts) == 0) {
		err = fault.New(errcode.InvalidArguments, "the target %.200q is not an executable", name).
			WithHint("%s", cmp.Or(tree.Info().System.ListTargets, "name a target that makes a program"))
	}
	return target, err
}

// A SetUp runs a test's fixtures. The function that it returns cleans up after them.
type SetUp func(context.Context) (cleanUp func(), err error)

// TestCommand builds a test or a case of the current tree, and returns its command,
// with its whole environment. The SetUp is nil unless the test has fixtures.
func TestCommand(ctx context.Context, builds *build.Workspace, name string) (proc.Command, SetUp, error) {
	lease, err := builds.Take(ctx, build.Selection{Purpose: build.ForTesting})
	if err != nil {
		return proc.Command{}, nil, err
	}
	defer lease.Release()
	test, err := BuildTest(ctx, lease, name)
	if err != nil {
		return proc.Command{}, nil, err
	}
	return testrun.Debuggable(test.Command), test.SetUp, nil
}

// A BuiltTest is a test or a case that is ready to be started.
type BuiltTest struct {
	Test *build.Test
	// Command has its whole environment.
	Command proc.Command
	// SetUp is nil unless the test has fixtures. It locks the tree, and so does its clean-up.
	SetUp SetUp
}

// BuildTest builds a test or a case in a tree that is locked.
func BuildTest(ctx context.Context, lease *build.Lease, name string) (built BuiltTest, err error) {
	tests, err := testrun.New(lease, nil)
	if err != nil {
		return built, err
	}
	chosen, err := tests.ChooseToStart(ctx, name)
	if err != nil {
		return built, err
	}
	test, err := chosen.One(name)
	if err != nil {
		return built, err
	}
	if len(test.Command) == 0 {
		return built, fault.New(errcode.NoTestsRan, "the test %.200q has no executable", name)
	}
	chosen.Tests = []*build.Test{test}
	built = BuiltTest{Test: test, Command: tests.Command(test, chosen.Cases[test])}
	if chosen.HasFixtures() {
		built.SetUp = func(ctx context.Context) (func(), error) { return tests.SetUpFixtures(ctx, chosen) }
	}
	return built, nil
}
