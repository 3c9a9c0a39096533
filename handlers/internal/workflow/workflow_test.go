package workflow_test

import (
	"fmt"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

func TestTheStrongestClaimWinsUntilATreeIsCurrent(t *testing.T) {
	first, second := &fake{name: "first"}, &fake{name: "second"}
	builds := workspaceOf(t, first, second)
	chosen := func(sel build.Selection) string {
		r, err := workflow.Build(t.Context(), builds, sel, build.Request{}, nil)
		if err != nil {
			return string(fault.From(err).Code)
		}
		return r.Tree.System.Name
	}
	assert.Equal(t, chosen(build.Selection{}), "unsupported")
	first.claim, second.claim = build.HasProject, build.HasTree
	assert.Equal(t, chosen(build.Selection{}), "second")
	first.claim = build.Named
	assert.Equal(t, chosen(build.Selection{}), "second")
	assert.Equal(t, chosen(build.Selection{BinaryDir: "other"}), "first")
	assert.Equal(t, chosen(build.Selection{System: "second"}), "second")
}

func TestPlainCommandsGetVerdictsAndCauses(t *testing.T) {
	f := &fake{claim: build.HasProject, tests: scripts(
		"passes", `test "$WANTED" = yes`,
		"asserts", `echo "t: t.c:7: main: Assertion 'a == b' failed."; exit 1`,
		"crashes", `kill -SEGV $$`,
		"off", "exit 1",
	)}
	f.tests[3].Disabled = true
	var counted []string
	ctx := progress.With(t.Context(),
		func(u progress.Update) { counted = append(counted, fmt.Sprint(u.Done, "/", u.Total)) })
	r, err := workflow.Test(ctx, workspaceOf(t, f), workflow.TestRequest{
		Env: []string{"WANTED=yes"}, Options: map[string]string{"a": "b"},
	})
	assert.NilError(t, err)
	assert.DeepEqual(t, f.steps, []string{"configure", "build", "test"})
	assert.DeepEqual(t, f.options, map[string]string{"a": "b"})
	assert.DeepEqual(t, counted, []string{"0/4", "1/4", "2/4", "3/4", "4/4"})
	assert.Equal(t, r.Status, wire.StatusFailed)
	assert.Equal(t, r.Summary, wire.TestSummary{Passed: 1, Failed: 2, Disabled: 1})
	var causes []string
	for _, failure := range r.Failures {
		causes = append(causes, fmt.Sprint(failure.Test, "|", failure.Kind, "|", failure.Line, "|", failure.Message))
	}
	assert.DeepEqual(t, causes, []string{"asserts|assertion|7|assert(a == b) failed", "crashes|crash|0|crashed: SIGSEGV"})
}

func TestOneCommandIsCountedFromItsOutput(t *testing.T) {
	f := &fake{claim: build.HasProject, tests: scripts("all", `echo "test cases: 5 | 3 passed | 2 failed"`)}
	f.tests[0].Suite = true
	r, err := workflow.Test(t.Context(), workspaceOf(t, f), workflow.TestRequest{})
	assert.NilError(t, err)
	assert.Equal(t, r.Status, wire.StatusFailed, "the exit code alone is not enough")
	assert.Equal(t, r.Summary, wire.TestSummary{Passed: 3, Failed: 2})
}

func TestAHungCommandIsEnded(t *testing.T) {
	f := &fake{claim: build.HasProject, tests: scripts("hangs", "sleep 600")}
	f.tests[0].Timeout = time.Millisecond
	r, err := workflow.Test(t.Context(), workspaceOf(t, f), workflow.TestRequest{})
	assert.NilError(t, err)
	assert.Equal(t, r.Failures[0].Kind, "timeout")
}

func TestNothingRunsAfterAFailedBuildOrAWrongName(t *testing.T) {
	f := &fake{claim: build.HasProject, tests: scripts("adds", "true")}
	builds := workspaceOf(t, f)
	_, err := workflow.Test(t.Context(), builds, workflow.TestRequest{Names: []string{"addz"}})
	assert.Assert(t, fault.Is(err, errcode.NoTestsRan))
	assert.Equal(t, fault.From(err).Hint, `did you mean "adds"?`)
	f.broken = true
	_, err = workflow.Test(t.Context(), builds, workflow.TestRequest{})
	assert.Assert(t, fault.Is(err, errcode.CompileFailed))
	assert.DeepEqual(t, f.steps, []string{"configure", "build", "build"})
}

func TestAMissingAbilityIsUnsupported(t *testing.T) {
	builds := workspaceOf(t, &fake{claim: build.HasProject})
	for reason, req := range map[string]workflow.TestRequest{
		"cannot run tests":                 {},
		"cannot add the sanitizers' flags": {Sanitizers: []string{"address"}},
	} {
		_, err := workflow.Test(t.Context(), builds, req)
		assert.Assert(t, fault.Is(err, errcode.Unsupported))
		assert.ErrorContains(t, err, reason)
	}
}

func TestOnlyAnExecutableIsBuiltToBeRun(t *testing.T) {
	f := &fake{claim: build.HasProject, targets: []build.Target{
		{Name: "install"},
		{Name: "app", Kind: build.Executable, Artifacts: []string{"/bin/sh"}, Env: []string{"WORD=own"}},
	}}
	builds := workspaceOf(t, f)
	_, err := workflow.Run(t.Context(), builds, nil, workflow.RunRequest{Target: "install"})
	assert.ErrorContains(t, err, "not an executable")
	out, err := workflow.Run(t.Context(), builds, nil, workflow.RunRequest{Target: "app", Input: "echo $WORD; exit 3"})
	assert.NilError(t, err)
	assert.Assert(t, out.Status == wire.StatusFailed && *out.ExitCode == 3)
	assert.Equal(t, out.Output, "own\n")
	assert.DeepEqual(t, f.steps, []string{"configure", "build app"})
}
