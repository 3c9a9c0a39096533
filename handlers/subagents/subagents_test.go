//go:build !windows

package subagents

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/trust"
)

// standInPath has a script in the place of Codex first.
func standInPath() string {
	return "PATH=" + filepath.Join(mcptest.ModuleRoot(), "testdata", "subagents") + ":" + os.Getenv("PATH")
}

func TestScenarios(t *testing.T) {
	mcptest.RunScenarios(t, "subagents", append(mcptest.GitEnv(), standInPath())...)
}

func TestRunOfAKilledServerIsInterruptedAndCanBeResumed(t *testing.T) {
	t.Parallel()
	private := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"config/agents/fixer.md": "---\nprovider: codex\n---\n",
		"config/agents/deaf.md":  "---\nprovider: codex\ncommand: 'false'\n---\n",
	})
	options := mcptest.Options{
		Workspace: t.TempDir(), Flags: []string{"--toolsets", "subagents", "--allow-elevated"},
		Env: append(mcptest.Isolation(private), standInPath(), "PRIVATE="+private),
	}
	first, second := mcptest.StartWith(t, options), mcptest.StartWith(t, options)
	first.Call("subagent__start", `{"profile":"fixer","prompt":"echo; echo seen; sleep 600","wait_seconds":0}`)
	var id, jobID any
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		list := second.Call("subagent__list", nil)
		id, jobID = list.Get("subagents.0.subagent_id"), list.Get("subagents.0.job_id")
		if id == nil || !strings.Contains(first.Call("job__read_log", map[string]any{"job_id": jobID}).Text, "seen") {
			return poll.Continue("the agent has not begun")
		}
		list.Want(`{"subagents":[{"state":"running"}]}`)
		return poll.Success()
	}, poll.WithTimeout(time.Minute))

	assert.NilError(t, first.Process.Kill())
	first.Session.Wait()
	second.Call("subagent__list", nil).Want(`{"subagents":[{"state":"interrupted"}]}`)
	second.Call("subagent__resume", map[string]any{"subagent_id": id, "prompt": "finish"}).Want(`{"status":"passed"}`)

	// An agent that ends without reading a long prompt is reported by its exit code, and has nothing to resume.
	deaf := second.Call("subagent__start", map[string]any{"profile": "deaf", "prompt": strings.Repeat("é", 90_000)})
	deaf.Want(`{"status":"failed","error":"codex exited with code 1"}`)
	second.Fail(errcode.HandleExpired, "subagent__resume", map[string]any{"subagent_id": deaf.Get("subagent_id"), "prompt": "x"})
}

func TestStoreForgetsTheOldestButNotOneThatRuns(t *testing.T) {
	s, ids := store(t.TempDir()), []string{}
	for i := range limit.KeptSubagents + 2 {
		ids = append(ids, newID())
		assert.NilError(t, s.save(record{Version: recordVersion, ID: ids[i], State: running, Started: time.Unix(int64(i), 0)}))
	}
	release, err := s.lock(t.Context(), ids[0])
	assert.NilError(t, err)
	defer release()
	assert.NilError(t, os.WriteFile(s.path("sub-00000000", ".json"), []byte(`{"version":2}`), 0o600))
	s.prune(ids[0])
	records, problems := s.all()
	assert.Equal(t, len(records), limit.KeptSubagents+1)
	assert.Equal(t, records[len(records)-1].ID, ids[0])
	assert.Assert(t, !hostfs.Exists(s.path(ids[1], ".json")))
	assert.DeepEqual(t, problems, []string{"the record of sub-00000000 is damaged, or was written by a newer version"})
}

func TestRunsAreLimited(t *testing.T) {
	var runs Runs
	var end func()
	for range limit.RunningSubagents {
		var err error
		_, end, err = runs.admit(context.Background(), newID())
		assert.NilError(t, err)
	}
	_, _, err := runs.admit(context.Background(), newID())
	assert.Assert(t, fault.Is(err, errcode.Busy))
	end()
	_, _, err = runs.admit(context.Background(), newID())
	assert.NilError(t, err)
}

func FuzzProfile(f *testing.F) {
	f.Add([]byte("---\nname: a\nprovider: codex\nargs: [-s, read-only]\ntimeoutSeconds: 5\n---\nText"))
	f.Add([]byte("\xff\xfe-\x00-\x00-\x00\r\x00\n\x00"))
	f.Add([]byte("---\ndisabled: true\nmodel: [\n---"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if p := parseProfile(trust.File{Name: "agents/p.md", Content: content, State: trust.Trusted}); len(usable([]profile{p})) > 0 {
			assert.Assert(t, p.provider.Args != nil && p.timeout() > 0 && validName.Get().MatchString(p.Name))
		}
		assert.Assert(t, parseProfile(trust.File{Name: "p.md", Content: content, State: trust.New}).problem != nil)
	})
}
