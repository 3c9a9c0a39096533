package cmake

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/ctest"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/impact"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// ctest returns the means to run CTest in a configured tree, with env added to the tree's.
func (t *Tree) ctest(ctx context.Context, env []string) (ctest.Tree, error) {
	program, err := t.ctestFor(ctx)
	runner := t.ctestInPlace(program, env)
	if err != nil || len(runner.Subfolders) == 0 {
		return runner, err
	}
	const index = stateDir + "/tests"
	runner.Dir = filepath.Join(t.dir, index)
	return runner, treefile.Store(t.dir, index+"/"+ctest.FileName, ctest.Index(runner.Subfolders))
}

// ctestInPlace writes nothing, so its result can only peek.
func (t *Tree) ctestInPlace(program string, env []string) ctest.Tree {
	return ctest.Tree{
		Runner: t.system.Runner, Program: program, Dir: t.dir, Configuration: t.configuration,
		Root: t.dir, Stage: stateDir + "/run", Env: slices.Concat(t.testEnv(), env), Subfolders: t.testSubfolders(),
	}
}

// ctestFor returns the CTest that came with the CMake which builds the tree. Another may be
// too old for the modules that the tree's scripts include. The operator's own choice stands.
func (t *Tree) ctestFor(ctx context.Context) (string, error) {
	found, err := t.system.Tools.Find(ctx, toolchain.CTest)
	if err == nil && found.Source == toolchain.Explicit {
		return found.Path, nil
	}
	cmake, cmakeErr := t.cmakeFor(ctx)
	own := filepath.Join(filepath.Dir(cmake), "ctest"+filepath.Ext(cmake))
	target, linkErr := filepath.EvalSymlinks(own)
	if _, inside := t.system.FS.Rel(target); cmakeErr != nil || linkErr != nil || inside {
		return found.Path, err
	}
	return own, nil
}

// Tests implements [build.Tester].
func (t *Tree) Tests(ctx context.Context, env []string) ([]*build.Test, error) {
	runner, err := t.ctest(ctx, env)
	if err != nil {
		return nil, err
	}
	tests, err := runner.List(ctx, presetSelection(t.testPreset))
	for _, test := range tests {
		// The debugger and the runs of single cases start the command without CTest.
		if t.testPreset != nil && len(test.Command) > 0 {
			test.Command = slices.Concat(test.Command, t.testPreset.Execution.TestPassthroughArguments)
		}
	}
	return tests, err
}

// PeekTests lists the tests as far as they are known without running the project's code.
func (t *Tree) PeekTests(ctx context.Context) (ctest.Preview, error) {
	// A program that the tree's cache names is the project's choice, and so is not run here.
	program, err := t.system.Tools.Find(ctx, toolchain.CTest)
	if err != nil {
		return ctest.Preview{}, err
	}
	return t.ctestInPlace(program.Path, nil).Peek(ctx, presetSelection(t.testPreset))
}

// RunTests implements [build.Tester].
func (t *Tree) RunTests(ctx context.Context, run build.TestRun) error {
	runner, err := t.ctest(ctx, run.Env)
	if err != nil {
		return err
	}
	var settings ctest.Settings
	if p := t.testPreset; p != nil {
		settings.TestTimeout = time.Duration(p.Execution.Timeout) * time.Second
		settings.TestArguments = p.Execution.TestPassthroughArguments
		// Fixtures that are run by themselves are not to be repeated or left out.
		if run.Fixtures != build.NoFixtures {
			settings.Options = presetExecution(p)
		}
	}
	return runner.Run(ctx, run, settings)
}

// TestTargets implements [build.Tester]. It returns the targets whose files the tests' commands name.
func (t *Tree) TestTargets(ctx context.Context, tests []*build.Test) (map[string]string, error) {
	runner, err := t.ctest(ctx, nil)
	if err != nil {
		return nil, err
	}
	missing, err := runner.MissingPrograms(ctx, tests)
	if err != nil {
		return nil, err
	}
	// A target's file may be an argument or a variable, as it is under an emulator or a script.
	users, names := []impact.Test{{Command: missing}}, map[string]bool{}
	for _, program := range missing {
		if !filepath.IsAbs(program) {
			names[filepath.Base(program)] = true
		}
	}
	for _, test := range tests {
		names[test.Unbuilt] = true
		users = append(users, impact.Test{Dir: test.Dir, Command: test.Command, Environment: test.Environment})
	}
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	artifacts, err := model.Artifacts()
	if err != nil {
		return nil, t.damagedReply()
	}
	var nodes []impact.Target
	for name, file := range artifacts {
		nodes = append(nodes, impact.Target{Name: name, Artifacts: []string{file}})
	}
	maps.Copy(names, impact.Named(nodes, users, treefile.RealPaths()))
	targets := map[string]string{}
	for name, file := range artifacts {
		if names[name] || names[filepath.Base(file)] {
			targets[name] = file
		}
	}
	return targets, nil
}
