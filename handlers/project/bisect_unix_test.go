//go:build unix

package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// historyOf returns a repository with a commit for each script, which is the test there.
func historyOf(t *testing.T, scripts ...string) string {
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"Makefile": "all:\n\t@true\ncheck:\n\t@sh check.sh\n", "private/key.txt": "not for tools\n",
	})
	for _, script := range scripts {
		mcptest.WriteFiles(t, dir, map[string]string{"check.sh": script})
		git := exec.Command("sh", "-c", "git init -q && git add . && git commit -qm change")
		git.Dir, git.Env = dir, append(os.Environ(), mcptest.GitEnv()...)
		output, err := git.CombinedOutput()
		assert.NilError(t, err, "%s", output)
	}
	return dir
}

func TestBisectSaysHowFarItIs(t *testing.T) {
	t.Parallel()
	gate := filepath.Join(t.TempDir(), "gate")
	s := mcptest.Start(t, historyOf(t, "true", "until [ -e '"+gate+"' ]; do sleep 0.05; done", "false"))
	answer := s.Call("project__bisect", `{"test":"make check","good":"HEAD~2","wait_seconds":0}`)
	id := answer.Get("job_id")
	for answer.Get("status") == "running" && answer.Get("tested") != 2.0 {
		answer = s.Call("project__bisect", map[string]any{"job_id": id, "wait_seconds": 0.1})
	}
	answer.Want(`{"status":"running","tested":2,"left":2}`)
	assert.NilError(t, os.WriteFile(gate, nil, 0o666))
	s.Call("project__bisect", map[string]any{"job_id": id}).Want(`{"status":"passed","tested":3}`)
}

func TestBisectRefusesAFlakyTest(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, historyOf(t, "rm ran || { touch ran; false; }", "false"))
	s.Fail(errcode.Unsupported, "project__bisect", `{"test":"make check","good":"HEAD~1"}`)
}

func TestARevisionHasDeniedFilesOnlyWhereToolsCannotReadIt(t *testing.T) {
	t.Parallel()
	const call = `{"test":"make check","good":"HEAD~1"}`
	dir := historyOf(t, "test -e private/key.txt", "false")
	mcptest.Start(t, dir, "--denied-path", "private").Call("project__bisect", call).Want(`{"status":"passed"}`)
	mcptest.Start(t, dir, "--denied-path", "private", "--mode", "full-access").
		Fail(errcode.Unsupported, "project__bisect", call)

	// A test that passes without those files shows that their lack is not the cause.
	mcptest.Start(t, historyOf(t, "true", "false"), "--denied-path", "private", "--mode", "full-access").
		Call("project__bisect", call).Want(`{"status":"passed"}`)
}
