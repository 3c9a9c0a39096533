package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// begin makes a call, and returns a way to wait for its answer.
func begin(t *testing.T, s *mcptest.Server, tool string, arguments any) func() mcptest.Answer {
	var answer mcptest.Answer
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = s.Try(t.Context(), tool, arguments)
		done <- err
	}()
	return func() mcptest.Answer {
		t.Helper()
		assert.NilError(t, <-done)
		return answer
	}
}

func waitAllGone(t *testing.T, processes map[int]string) {
	for pid := range processes {
		waitGone(t, pid)
	}
}

func TestBuildOrCTestKilledOrHung(t *testing.T) {
	t.Parallel()
	// Each step hangs while a file of its name is there.
	dir := scriptedProject(t, t.TempDir(), `execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/step.sh cmake)
add_custom_target(step ALL sh ${CMAKE_SOURCE_DIR}/step.sh ninja)
add_test(NAME step COMMAND sh ${CMAKE_SOURCE_DIR}/step.sh ctest)`, map[string]string{
		"step.sh": "if [ -e \"$(dirname \"$0\")/$1\" ]; then exec sleep 300; fi\n",
	})
	s := mcptest.Start(t, dir, "--cmake-generator", "Ninja")
	for _, victim := range []struct{ name, tool string }{{"cmake", "cmake__configure"}, {"ninja", "cmake__build"}, {"ctest", "cmake__ctest_run"}} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
			mcptest.WriteFiles(t, dir, map[string]string{victim.name: ""})
			job := map[string]any{"job_id": s.Call(victim.tool, `{"wait_seconds":0}`).Get("job_id")}
			wait := begin(t, s, victim.tool, job)
			signalBelow(t, s, "sleep", 0)
			processes := signalBelow(t, s, victim.name, signal)
			switch {
			case signal == syscall.SIGSTOP:
				s.Call("job__cancel", job).Want(`{"cancelled":true}`)
				assert.Equal(t, wait().Code, errcode.Cancelled)
			case victim.name == "ctest":
				assert.Equal(t, wait().Code, errcode.ToolFailed)
			default:
				wait().Want(`{"status":"failed","diagnostics":[{"message":"~SIGKILL"}]}`)
			}
			waitAllGone(t, processes)
			assert.NilError(t, os.Remove(filepath.Join(dir, victim.name)))
			s.Call("cmake__ctest_run", nil).Want(`{"status":"passed","summary":{"passed":1}}`)
		}
	}
	assertNoLeaks(t, s)
}

func TestClangdKilledOrHungMidCall(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.c": "int a;\n"}))
	const at = `{"path":"a.c","line":1,"column":5}`
	s.Call("clangd__hover", at).Want(`{"contents":"~int a"}`)
	for name, kill := range map[string]bool{"killed": true, "hung": false} {
		processes := signalBelow(t, s, "clangd", syscall.SIGSTOP)
		mcptest.WriteFiles(t, s.Workspace, map[string]string{"a.c": "int " + name + ";\n"})
		wait := begin(t, s, "clangd__hover", at)
		s.Call("project__status", nil)
		if kill {
			signalBelow(t, s, "clangd", syscall.SIGKILL)
		}
		wait().Want(`{"contents":"~int ` + name + `"}`)
		waitAllGone(t, processes)
	}
	assertNoLeaks(t, s)
}

func TestAdapterKilledOrHungMidCall(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.c": "int pause(void);\nint main(void) {\n  for (;;) pause();\n}\n"})
	compile := exec.Command("cc", "-g", "a.c", "-o", "app")
	compile.Dir = dir
	assert.NilError(t, compile.Run())
	s := mcptest.Start(t, dir)
	for _, kill := range []bool{true, false} {
		s.Call("debugger__launch", `{"program":"app","initial_breakpoints":{"a.c":[{"line":3}]}}`).Want(`{"state":"paused"}`)
		processes := signalBelow(t, s, "lldb-dap", syscall.SIGSTOP)
		wait := begin(t, s, "debugger__step_over", nil)
		s.Call("project__status", nil)
		if kill {
			signalBelow(t, s, "lldb-dap", syscall.SIGKILL)
		} else {
			s.Call("debugger__stop", nil)
		}
		answer := wait()
		assert.Assert(t, answer.Code == errcode.DebuggerFailed || answer.Code == errcode.DebuggerInvalidState, answer.Text)
		waitAllGone(t, processes)
	}
	assertNoLeaks(t, s)
}
