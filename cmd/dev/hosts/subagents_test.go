//go:build hosts

package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/mcptest/agenthost"
	"forgemcp.example/forgemcp/runtime/mcptest/scripted"
)

// An agent is what differs between the hosts when they are subagents.
type agent struct {
	// settings go in every profile. editing and reading are those of one that may write files, and one that may not.
	settings, editing, reading string
	// write is the model's call that makes the file new.txt.
	write scripted.Call
	// refusal is the result of that call under reading.
	refusal string
}

var agents = map[string]agent{
	"claude": {
		settings: "model: sonnet\nthinking: low", editing: "args: [--permission-mode, acceptEdits]",
		write:   scripted.Call{Name: "Write", Arguments: object{"file_path": "new.txt", "content": "hi"}},
		refusal: `{"status":"passed","refused":["Write"],"changed":[]}`,
	},
	"codex": {
		settings: "model: gpt-5\nthinking: low",
		editing:  "args: [--sandbox, workspace-write]", reading: "args: [--sandbox, read-only]",
		write:   scripted.Call{Name: "exec_command", Arguments: object{"cmd": "echo hi > new.txt"}},
		refusal: `{"status":"passed","changed":[]}`,
	},
	"gemini": {
		settings: "model: gemini-2.5-pro", editing: "args: [--approval-mode, auto_edit, --skip-trust]",
		write:   scripted.Call{Name: "write_file", Arguments: object{"file_path": "new.txt", "content": "hi"}},
		refusal: `{"status":"passed","refused":["write_file"],"changed":[]}`,
	},
	"opencode": {
		settings: "model: scripted/m", reading: "args: [--agent, asker]",
		write:   scripted.Call{Name: "write", Arguments: object{"filePath": "new.txt", "content": "hi"}},
		refusal: `{"status":"failed","error":"~before the end of its turn","refused":["write"],"changed":[]}`,
	},
}

// serveSubagents returns a client whose server runs the host as a subagent. Within the host, the
// project's entry starts a second server, which has the same profiles.
func serveSubagents(t *testing.T) (*agenthost.Host, *mcptest.Server) {
	flags := []string{"--toolsets", "default,subagents,workspaces", "--allow-elevated"}
	h, dir, _, _ := setUp(t, append([]string{"--allow-tools"}, flags...)...)
	profile := func(own string) string {
		return fmt.Sprintf("---\nprovider: %s\ncommand: %s\n%s\n%s\n---\nYou mend boxes.\n",
			h.Name, h.Program, agents[h.Name].settings, own)
	}
	mcptest.WriteFiles(t, h.Home, map[string]string{
		".config/forgemcp/agents/editor.md": profile(agents[h.Name].editing),
		".config/forgemcp/agents/reader.md": profile(agents[h.Name].reading),
		".config/opencode/agents/asker.md":  "---\nmode: primary\npermission: {edit: ask}\n---\nAsk first.\n",
	})
	return h, mcptest.StartWith(t, mcptest.Options{Workspace: dir, Flags: flags, Env: h.Env, ReplaceEnv: true})
}

func TestHostAsASubagentEditsAWorktreeAndIsResumed(t *testing.T) {
	h, s := serveSubagents(t)
	model := h.Script(agents[h.Name].write)
	const prompt = `/help --version "$(id)" é`
	run := s.Call("subagent__start", object{"profile": "editor", "prompt": prompt, "worktree": true})
	run.Want(`{"status":"passed","answer":"done","changed":["new.txt"],"refused":null}`)
	assert.Check(t, is.Contains(model.Requests()[0].Body, `You mend boxes.\n\nTask:\n/help --version \"$(id)\" é`))
	assert.Equal(t, h.Exec(s.Workspace, "git", "status", "--short"), "")
	assert.Check(t, is.Contains(s.Call("job__read_log", object{"job_id": run.Get("job_id")}).Text, "new.txt"))

	model = h.Script()
	s.Call("subagent__resume", object{"subagent_id": run.Get("subagent_id"), "prompt": "/clear twice"}).
		Want(`{"status":"passed","answer":"done","changed":[]}`)
	body := model.Requests()[0].Body
	assert.Check(t, strings.Contains(body, "/help --version") && strings.Contains(body, "/clear twice"), "it forgot")

	h.Exec(s.Workspace, "git", "config", "user.name", "A")
	h.Exec(s.Workspace, "git", "config", "user.email", "a@example.com")
	s.Call("worktree__finish", object{"workspace": run.Get("workspace"), "commit_message": "Add a file"})
	_, err := os.Stat(filepath.Join(s.Workspace, "new.txt"))
	assert.NilError(t, err)
	record(t, "a subagent's run: %d bytes", len(run.Text))
}

func TestHostAsASubagentShowsThatItChangedNothing(t *testing.T) {
	h, s := serveSubagents(t)
	h.Script(agents[h.Name].write)
	s.Call("subagent__start", `{"profile":"reader","prompt":"Make new.txt."}`).Want(agents[h.Name].refusal)
}

func TestHostAsASubagentCannotStartAnother(t *testing.T) {
	h, s := serveSubagents(t)
	nested := object{"tool": "subagent__start", "arguments": object{"profile": "editor", "prompt": "Go on."}}
	model := h.Script(h.Tool("batch__run", object{"calls": []object{nested}}))
	s.Call("subagent__start", `{"profile":"editor","prompt":"Delegate."}`).Want(`{"status":"passed"}`)
	assert.Check(t, is.Contains(model.Requests()[1].Results[0], "subagent_nested"))
}

func TestHostAsASubagentIsStoppedWithItsBuild(t *testing.T) {
	h, s := serveSubagents(t)
	h.Script(h.Tool("project__build", object{"targets": []string{"slow"}}))
	run := s.Call("subagent__start", `{"profile":"editor","prompt":"Build.","wait_seconds":0}`)
	// Other tests sleep too, so this one's process is known by its folder.
	sleeper := fmt.Sprintf(`for p in $(pgrep -x sleep); do readlink /proc/$p/cwd; done | grep -qF '%s'`, s.Workspace)
	h.Exec(h.Home, "sh", "-c", "until "+sleeper+"; do sleep 0.2; done")
	id := s.Call("subagent__list", nil).Want(`{"subagents":[{"state":"running"}]}`).Get("subagents.0.subagent_id")
	s.Call("subagent__stop", object{"subagent_id": id}).Want(`{"state":"stopped"}`)
	h.Exec(h.Home, "sh", "-c", "! { "+sleeper+"; }")
	s.Call("subagent__start", object{"job_id": run.Get("job_id")}).Want(`{"status":"failed","error":"it was stopped"}`)

	h.Script()
	s.Call("subagent__resume", object{"subagent_id": id, "prompt": "Never mind."}).Want(`{"status":"passed"}`)
}
