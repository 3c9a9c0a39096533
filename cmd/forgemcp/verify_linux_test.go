package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// usersFiles describes every file outside the server's own trees, git's and the build tree's among them.
func usersFiles(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	assert.NilError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(entry.Name(), ".forgemcp-") || entry.Name() == "build-sanitizers":
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = fmt.Sprintf("%x %v", sha256.Sum256(data), info.ModTime())
		return err
	}))
	return files
}

func TestVerifyKilledLeavesTheUsersFilesAlone(t *testing.T) {
	t.Parallel()
	// The test hangs in the run whose number is in a file outside the workspace, and fails in every other.
	control := t.TempDir()
	const step = "cd %q; echo >>runs; [ $(wc -l <runs) = $(cat hang) ] && exec sleep 300; exit 1\n"
	dir := scriptedProject(t, t.TempDir(), `add_test(NAME step COMMAND sh ${CMAKE_SOURCE_DIR}/step.sh)`,
		map[string]string{"step.sh": fmt.Sprintf(step, control), "data.txt": "committed\n"})
	git := func(args ...string) {
		command := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
		command.Dir, command.Env = dir, append(os.Environ(), mcptest.GitEnv()...)
		output, err := command.CombinedOutput()
		assert.NilError(t, err, string(output))
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "start")
	mcptest.WriteFiles(t, dir, map[string]string{"data.txt": "staged\n"})
	git("add", ".")
	mcptest.WriteFiles(t, dir, map[string]string{"data.txt": "edited\n", "untracked.txt": ""})
	s := mcptest.Start(t, dir)
	s.Call("project__build", "{}").Want(`{"status":"passed"}`)
	before := usersFiles(t, dir)

	const call = `{"checks":["build","tests","baseline"]%s}`
	// The first run is that of the tests check, and the second that of the baseline.
	for run, soFar := range []string{
		`{"checks":[{"name":"build","status":"passed"}],"running_tests":[{"test":"step"}]}`,
		`{"checks":[{"name":"build"},{"name":"tests","status":"failed"}],"failures":[{"test":"step"}]}`,
	} {
		mcptest.WriteFiles(t, control, map[string]string{"runs": "", "hang": fmt.Sprint(run + 1)})
		id := s.Call("project__verify", fmt.Sprintf(call, `,"wait_seconds":0`)).Get("job_id")
		processes := signalBelow(t, s, "sleep", 0)
		s.Call("project__verify", map[string]any{"job_id": id, "wait_seconds": 0}).
			Want(`{"status":"running"}`).Want(soFar)
		assert.NilError(t, s.Process.Kill())
		waitAllGone(t, processes)
		assert.DeepEqual(t, usersFiles(t, dir), before)
		s = mcptest.Start(t, dir)
	}

	mcptest.WriteFiles(t, control, map[string]string{"hang": "0"})
	s.Call("project__verify", fmt.Sprintf(call, `,"wait_seconds":600`)).Want(`{"failures":[{"failed_before":true}]}`)
	assert.DeepEqual(t, usersFiles(t, dir), before)
}
