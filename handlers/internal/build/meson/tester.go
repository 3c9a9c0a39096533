package meson

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

//go:embed tests.py
var listingScript []byte

// A listedTest is an entry of what tests.py prints.
type listedTest struct {
	Name, Project, Dir, Protocol string
	// Suites are "project:suite", or the project alone. Depends are the ids of targets.
	Suites, Depends []string
	// Command is empty if the program is for another machine, and there is no emulator.
	Command, Environment, Unset    []string
	Seconds                        float64
	ExitCode                       int
	Parallel, ShouldFail, Excluded bool
}

// listTests asks Meson, unless it has answered for this set-up and environment.
func (t *Tree) listTests(ctx context.Context, env []string) ([]listedTest, error) {
	m := t.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tests != nil && slices.Equal(m.testsEnv, env) {
		return m.tests, nil
	}
	const script = stateDir + "/tests.py"
	c, err := t.command(ctx, toolchain.Meson)
	if err := cmp.Or(err, treefile.Store(t.Dir, script, listingScript)); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	c.Args = append(c.Args, "runpython", filepath.Join(t.Dir, script))
	c.Env, c.Stdout, c.Stderr, c.Timeout = env, &stdout, &stderr, t.system.ConfigureTimeout
	ending, err := t.system.Runner.Run(ctx, c)
	if err != nil {
		return nil, err
	}
	var tests []listedTest
	if !ending.OK() || json.Unmarshal(stdout.Bytes(), &tests) != nil {
		printed := strings.TrimSpace(stdout.String() + "\n" + stderr.String())
		return nil, fault.New(errcode.ToolFailed, "Meson could not list the tests: %s", printed[max(0, len(printed)-500):]).
			WithHint("if Meson was upgraded, project__build with the target reconfigure renews the tree")
	}
	m.tests, m.testsEnv = tests, slices.Clone(env)
	return tests, nil
}

// MayHaveTests implements [build.TestPredictor].
func (t *Tree) MayHaveTests() bool {
	list, err := os.Stat(filepath.Join(t.Dir, "meson-info", "intro-tests.json"))
	return err == nil && list.Size() > int64(len("[]\r\n"))
}

// Tests implements [build.Tester].
func (t *Tree) Tests(ctx context.Context, env []string) (tests []*build.Test, err error) {
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	if t.rules, err = t.listTests(ctx, env); err != nil {
		return nil, err
	}
	holders := map[string]int{}
	for _, listed := range t.rules {
		holders[listed.Name]++
	}
	for i, listed := range t.rules {
		test := &build.Test{
			Number: i + 1, Name: listed.Name, Command: listed.Command, Dir: cmp.Or(listed.Dir, t.Dir),
			Environment: listed.Environment, Unset: listed.Unset, Labels: listed.Suites,
			Timeout:  time.Duration(listed.Seconds * float64(time.Second)),
			Excluded: listed.Excluded, Disabled: len(listed.Command) == 0,
			OwnVerdict: listed.ShouldFail || listed.ExitCode != 0, TAP: listed.Protocol == "tap",
			Aliases: []string{listed.Name, listed.Project + ":" + listed.Name, listed.Project + ":"},
		}
		for _, suite := range listed.Suites {
			test.Aliases = append(test.Aliases, suite+" / "+listed.Name, "suite:"+suite)
			if _, short, ok := strings.Cut(suite, ":"); ok {
				test.Aliases = append(test.Aliases, "suite:"+short)
			}
		}
		if holders[listed.Name] > 1 && len(listed.Suites) > 0 {
			test.Name = listed.Suites[0] + " / " + listed.Name
		}
		for _, id := range listed.Depends {
			if target := set.byID[id]; target != nil {
				test.Needs = append(test.Needs, target.Name)
			}
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// TestTargets implements [build.Tester].
func (t *Tree) TestTargets(_ context.Context, tests []*build.Test) (map[string]string, error) {
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	artifacts := map[string]string{}
	for _, target := range set.all {
		if len(target.Artifacts) > 0 {
			artifacts[target.Name] = target.Artifacts[0]
		}
	}
	needed := map[string]string{}
	for _, test := range tests {
		for _, name := range test.Needs {
			needed[name] = artifacts[name]
		}
	}
	return needed, nil
}

// RunTests implements [build.Tester]. Like Meson it uses every processor, but runs
// a test that is not parallel alone, after those before it have ended.
func (t *Tree) RunTests(ctx context.Context, run build.TestRun) error {
	env := slices.Concat(t.system.Runner.Env(), run.Env)
	threads, _ := strconv.Atoi(cmp.Or(proc.Getenv(env, "MESON_TESTTHREADS"), proc.Getenv(env, "MESON_NUM_PROCESSES")))
	run.Jobs = cmp.Or(run.Jobs, t.system.Jobs, max(threads, 0), runtime.NumCPU())
	rulesOf := func(test *build.Test) listedTest { return t.rules[test.Number-1] }
	// Each reader is used only by the goroutine that runs its test.
	readers := map[*build.Test]*tapReader{}
	for _, test := range run.Tests {
		if rulesOf(test).Protocol == "tap" {
			readers[test] = &tapReader{}
		}
	}
	run.Stdout = func(test *build.Test) io.WriteCloser {
		if readers[test] == nil {
			return nil
		}
		*readers[test] = tapReader{}
		return proc.NewLineWriter(limit.TestOutputLine, readers[test].line)
	}
	judge := func(test *build.Test, ending proc.Result) (build.Verdict, string) {
		return rulesOf(test).judge(test, ending, readers[test])
	}
	for todo := run.Tests; len(todo) > 0; todo = todo[len(run.Tests):] {
		n := slices.IndexFunc(todo, func(test *build.Test) bool { return !rulesOf(test).Parallel })
		if n < 0 {
			n = len(todo)
		}
		run.Tests = todo[:max(n, 1)]
		if err := t.system.RunCommands(ctx, t.Info(), run, judge); err != nil {
			return err
		}
	}
	return nil
}

// The exit codes that Meson takes from the GNU conventions.
const (
	skipCode      = 77
	hardErrorCode = 99
)

// judge applies Meson's rules. tap is nil for a test that goes by its exit code.
func (l listedTest) judge(test *build.Test, ending proc.Result, tap *tapReader) (build.Verdict, string) {
	verdict, reason := build.ByExitCode(test, ending)
	// An error is a failure that should_fail does not excuse.
	isError := ending.TimedOut
	switch exited := !ending.TimedOut && ending.Signal == ""; {
	case tap != nil && verdict == build.Passed:
		verdict, reason, isError = tap.verdict()
	case tap != nil:
		isError = true
		if verdict == build.Failed && tap.failure != "" {
			reason = tap.failure + "; " + reason
		}
	case exited && ending.ExitCode == l.ExitCode:
		verdict, reason = build.Passed, ""
	case exited && ending.ExitCode == skipCode:
		verdict = build.Skipped
	case exited && ending.ExitCode == hardErrorCode:
		isError = true
	case exited && l.ExitCode != 0:
		verdict, reason = build.Failed, fmt.Sprintf("exited with status %d, and not %d", ending.ExitCode, l.ExitCode)
	}
	switch {
	case !l.ShouldFail || isError || verdict == build.Skipped:
		return verdict, reason
	case verdict == build.Passed:
		return build.Failed, "passed, but meson.build expects it to fail"
	}
	return build.Passed, ""
}
