package clangd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestScenarios(t *testing.T) { mcptest.RunScenarios(t, "clangd") }

func callerFiles(count int, call string) map[string]string {
	files := map[string]string{"t.h": "int tick();\nint tock();\n"}
	for i := range count {
		files[fmt.Sprintf("f%03d.c", i)] = fmt.Sprintf("#include \"t.h\"\nint f%d() { return %s; }\n", i, call)
	}
	return files
}

// countingClangd returns a program that runs the real clangd, and a count of the sources that it was given to index.
func countingClangd(t *testing.T) (path string, indexed func() int) {
	path = filepath.Join(t.TempDir(), "clangd")
	script := fmt.Sprintf("#!/bin/sh\ncat compile_commands.json >>\"$0.given\" 2>/dev/null\nexec '%s' \"$@\"\n", realClangd(t))
	assert.NilError(t, os.WriteFile(path, []byte(script), 0o755))
	return path, func() int {
		given, err := os.ReadFile(path + ".given")
		assert.NilError(t, err)
		assert.NilError(t, os.Truncate(path+".given", 0))
		return len(regexp.MustCompile(`"file": ?"[^"]*\.c"`).FindAll(given, -1))
	}
}

func realClangd(t *testing.T) string {
	runner := proc.NewRunner(os.Environ())
	defer runner.Close()
	clangd, err := toolchain.New(toolchain.Options{Workspace: t.TempDir(), Env: os.Environ(), Runner: runner}).Find(t.Context(), toolchain.Clangd)
	assert.NilError(t, err)
	return clangd.Path
}

func TestHundredsOfCallersAndABranchSwitch(t *testing.T) {
	dir := mcptest.WriteFiles(t, t.TempDir(), callerFiles(300, "tick() + tick() + tick() + tick()"))
	server := mcptest.Start(t, dir)
	server.Call("clangd__references", `{"symbol":"tick","path":"t.h","wait_seconds":0}`).Want(`{"complete":false,"note":"~still being indexed"}`)
	server.Fail(errcode.SymbolNotFound, "clangd__definition", `{"symbol":"nowhere","wait_seconds":0}`)
	server.Call("clangd__references", `{"symbol":"tick","wait_seconds":300}`).Want(`{"total":1200,"complete":true,"truncated":{"hint":"~offset"}}`)

	switched := callerFiles(40, "tock()")
	delete(switched, "t.h")
	mcptest.WriteFiles(t, dir, switched)
	server.Call("clangd__references", `{"symbol":"tick"}`).Want(`{"total":1040,"complete":true}`)
}

func TestOnlyTheFilesThatCanHoldTheAnswerAreIndexed(t *testing.T) {
	t.Parallel()
	files := callerFiles(500, "0")
	files["f400.c"] = "#include \"t.h\"\nint late() { return tick(); }\n"
	dir := mcptest.WriteFiles(t, t.TempDir(), files)
	clangd, indexed := countingClangd(t)
	server := mcptest.Start(t, dir, "--clangd", clangd)
	ask := func(line int) {
		server.Call("clangd__references", `{"symbol":"tick","include_declaration":true}`).
			Want(fmt.Sprintf(`{"locations":[{"path":"f400.c"},{"path":"t.h","line":%d}],"complete":true}`, line))
	}
	ask(1)
	assert.Assert(t, indexed() <= 2)

	mcptest.WriteFiles(t, dir, map[string]string{"t.h": "// A comment.\n" + files["t.h"]})
	ask(2)
	server.Call("clangd__stop", nil)
	ask(2)
	assert.Equal(t, indexed(), 0)

	mcptest.WriteFiles(t, dir, map[string]string{"t.h": "\n\nlong tick();\n"})
	ask(3)
	count := indexed()
	assert.Assert(t, count == 1 || count == 2, count)
}

func TestStartIndexesEverySource(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), callerFiles(limit.ClangdBatch+2, "tick()")))
	server.Call("clangd__start", nil)
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		return poll.Compare(cmp.Equal(server.Call("clangd__status", nil).Get("index"), "ready"))
	}, poll.WithTimeout(2*time.Minute))
	server.Call("clangd__references", `{"symbol":"tick","wait_seconds":0}`).Want(fmt.Sprintf(`{"total":%d,"complete":true}`, limit.ClangdBatch+2))
}

func TestColumnsCountCodePoints(t *testing.T) {
	const line = "/*😀*/\tint tick(); int a = tick();\r\n"
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"open.cpp": "\uFEFF" + line, "closed.cpp": "\uFEFF" + line, "é #1.cpp": "\r\n" + line,
	}))
	server.Call("clangd__references", `{"path":"open.cpp","line":1,"column":11}`).
		Want(`{"locations":[{"path":"closed.cpp","line":1,"column":27},{"path":"open.cpp","line":1,"column":27},{"path":"é #1.cpp","line":2,"column":27}]}`)
}

func TestEveryErrorIsReported(t *testing.T) {
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.c": strings.Repeat("_Static_assert(0, \"\");\n", 30)}))
	assert.Equal(t, len(server.Call("clangd__diagnostics", `{"path":"a.c"}`).Get("diagnostics").([]any)), 30)
}

func TestConcurrentCallsOnMoreFilesThanStayOpen(t *testing.T) {
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), callerFiles(limit.ClangdDocuments+3, "tick()")))
	var calls conc.WaitGroup
	for i := range limit.ClangdDocuments + 3 {
		calls.Go(func() {
			answer, err := server.Try(t.Context(), "clangd__references", fmt.Sprintf(`{"symbol":"tick","path":"f%03d.c"}`, i))
			assert.Check(t, err)
			assert.Check(t, mcptest.Contains(answer.Text, fmt.Sprintf(`{"total":%d,"complete":true}`, limit.ClangdDocuments+3)))
		})
	}
	calls.Wait()
}

func TestADamagedIndexIsMadeAnew(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), callerFiles(2, "tick()")), "--state-dir", state)
	for _, extension := range []string{"", ".view", ".unit"} {
		damaged := 0
		assert.NilError(t, filepath.WalkDir(state, func(path string, _ os.DirEntry, err error) error {
			if err != nil || extension == "" || filepath.Ext(path) != extension {
				return err
			}
			damaged++
			return os.WriteFile(path, []byte("not what was stored"), 0o600)
		}))
		assert.Assert(t, damaged > 0 || extension == "")
		server.Call("clangd__references", `{"symbol":"tick"}`).Want(`{"total":2,"complete":true}`)
		server.Call("clangd__stop", nil)
	}
}
