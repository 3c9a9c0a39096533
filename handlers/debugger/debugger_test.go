//go:build linux

package debugger_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestMain(m *testing.M) {
	proc.Main()
	os.Exit(m.Run())
}

func find(t *testing.T, id toolchain.ID) (string, error) {
	finder := toolchain.New(toolchain.Options{Workspace: t.TempDir(), Env: os.Environ(), Runner: proc.NewRunner(os.Environ())})
	program, err := finder.Find(t.Context(), id)
	return program.Path, err
}

func gdb(t *testing.T) string {
	path, err := find(t, toolchain.GDB)
	assert.NilError(t, err, "needs GDB 14 or later")
	return path
}

// project compiles main.cpp to app in a folder, and returns the folder.
func project(t *testing.T, dir string, compiler toolchain.ID, source string, flags ...string) string {
	path, err := find(t, compiler)
	assert.NilError(t, err)
	mcptest.WriteFiles(t, dir, map[string]string{"main.cpp": source})
	run(t, dir, path, append([]string{"-g", filepath.Join(dir, "main.cpp"), "-o", "app"}, flags...)...)
	return dir
}

func run(t *testing.T, dir, program string, args ...string) {
	command := exec.Command(program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	assert.NilError(t, err, "%s", output)
}

func TestScenarios(t *testing.T) { mcptest.RunScenarios(t, "debugger") }

func TestScenariosOnGDB(t *testing.T) { mcptest.RunScenarios(t, "debugger", "FORGEMCP_GDB="+gdb(t)) }

func TestCoreFile(t *testing.T) {
	t.Parallel()
	path := gdb(t)
	dir := project(t, t.TempDir(), toolchain.GXX, "int read(int *p, int tries) {\n  return *p;\n}\nint main() { return read(0, 7); }\n")
	run(t, dir, path, "-nx", "-batch", "-ex", "run", "-ex", "generate-core-file dump", "./app")
	server := mcptest.Start(t, dir)
	for _, adapter := range []string{"lldb-dap", "gdb"} {
		server.Call("debugger__launch", map[string]any{"program": "app", "core_file": "dump", "adapter": adapter}).
			Want(`{"state":"paused","stop":{"reason":"core","signal":"SIGSEGV","line":2,"locals":[{"name":"p"},{"name":"tries","value":"7"}]}}`)
		server.Fail(errcode.DebuggerInvalidState, "debugger__continue", nil)
	}
}

// Clang leaves std::string's members out, and records the path as it was given.
func TestClangBuildThroughLink(t *testing.T) {
	t.Parallel()
	link := filepath.Join(t.TempDir(), "link")
	assert.NilError(t, os.Symlink(t.TempDir(), link))
	project(t, link, toolchain.ClangXX, `#include <map>
#include <string>
int length(const std::string &text, std::string copy, const std::map<std::string, int> &ages) {
  return text.size();
}
int main() { return length("longer than the small buffer", "é", {{"ann", 31}}); }
`)
	server := mcptest.Start(t, link, "--workspace", link)
	for _, adapter := range []string{"lldb-dap", "gdb"} {
		if adapter == "gdb" {
			gdb(t)
		}
		server.Call("debugger__launch", `{"program":"app","adapter":"`+adapter+`","initial_breakpoints":{"main.cpp":[{"line":4}]}}`).
			Want(`{"breakpoints":[{"verified":true}],"stop":{"path":"main.cpp","locals":[{"value":"\"longer than the small buffer\""},{"value":"\"é\""},{"value":"size=1 {[\"ann\"]=31}"}]}}`)
	}
}

// The program prints its process id, so that only this test's adapter is killed.
func TestDeadAdapterLeavesNoProgram(t *testing.T) {
	t.Parallel()
	dir := project(t, t.TempDir(), toolchain.GXX, "#include <stdio.h>\n#include <unistd.h>\nint main() { printf(\"%d\\n\", getpid()); for (;;) pause(); }\n")
	server := mcptest.Start(t, dir)
	launched := server.Call("debugger__launch", `{"program":"app","wait_seconds":3}`)
	for launched.Get("status") == "running" {
		launched = server.Call("debugger__launch", map[string]any{"job_id": launched.Get("job_id")})
	}
	launched.Want(`{"status":"passed","state":"running"}`)
	output := launched.Get("output").(string)
	for output == "" {
		output = server.Call("debugger__continue", `{"wait_seconds":0.1}`).Get("output").(string)
	}
	var program int
	_, err := fmt.Sscan(output, &program)
	assert.NilError(t, err)

	adapter := parent(t, parent(t, program)) // above lldb-server
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", adapter))
	assert.Assert(t, strings.HasPrefix(string(name), "lldb-dap"), "%s", name)
	assert.NilError(t, syscall.Kill(adapter, syscall.SIGKILL))

	server.Fail(errcode.DebuggerFailed, "debugger__continue", nil)
	server.Call("debugger__status", nil).Want(`{"state":"failed","failure":"~lldb-dap exited"}`)
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if syscall.Kill(program, 0) == nil {
			return poll.Continue("the program is alive")
		}
		return poll.Success()
	}, poll.WithTimeout(time.Minute))
}

func parent(t *testing.T, pid int) (parent int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	assert.NilError(t, err)
	_, rest, _ := strings.Cut(string(status), "PPid:")
	_, err = fmt.Sscan(rest, &parent)
	assert.NilError(t, err)
	return parent
}

func TestStackWithoutLocalsSaysWhy(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n" +
			"add_executable(t t.c)\ntarget_compile_options(t PRIVATE -g1)\nadd_test(NAME t COMMAND t)\n",
		"t.c": "int main(void) {\n  int *volatile p = 0;\n  return *p;\n}\n",
	})
	mcptest.Start(t, dir).Call("project__test", nil).
		Want(`{"failures":[{"line":3,"locals":[]}],"warnings":["~no locals: .*build with -g"]}`)
}
