package workspaces_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// gateway is a server with another one as its relay "far".
type gateway struct {
	*mcptest.Server
	far     *mcptest.HTTPServer
	private string
	// phases has the message of each progress notification.
	phases sync.Map
}

func startGateway(t *testing.T, farWorkspace string, farFlags ...string) *gateway {
	g := &gateway{far: mcptest.StartHTTP(t, farWorkspace, append(farFlags, "--allow-elevated")...), private: t.TempDir()}
	g.Server = mcptest.StartWith(t, mcptest.Options{
		Workspace: t.TempDir(), Flags: []string{"--toolsets=default,exec,workspaces,activity", "--allow-elevated"}, Env: mcptest.Isolation(g.private),
		Client: &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			g.phases.Store(req.Params.Message, true)
		}},
	})
	said, err := g.relay(t, g.far.Output("token")+"\r\n", "add", "far", g.far.URL)
	assert.NilError(t, err, said)
	return g
}

// relay runs `forgemcp relay` with the gateway's settings.
func (g *gateway) relay(t *testing.T, input string, arguments ...string) (string, error) {
	cmd := exec.Command(mcptest.Binary(t), append([]string{"relay"}, arguments...)...)
	cmd.Env, cmd.Stdin = append(os.Environ(), mcptest.Isolation(g.private)...), strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		if holds() {
			return poll.Success()
		}
		return poll.Continue("waiting until %s", what)
	}, poll.WithTimeout(2*time.Minute), poll.WithDelay(20*time.Millisecond))
}

func TestTheExampleIsBuiltAndTestedThroughARelay(t *testing.T) {
	t.Parallel()
	project := mcptest.Example(t, "cpp-acceptance-project")
	g := startGateway(t, project)
	g.Call("workspace__open", `{"relay":"far"}`).Want(`{"workspace":"far:default","kind":"relayed","relay":"far"}`)

	job := g.Call("cmake__ctest_run", `{"workspace":"far:default","wait_seconds":0}`).Want(`{"status":"running"}`).Get("job_id")
	g.Call("cmake__ctest_run", object{"job_id": job}).Want(`{"status":"passed","summary":{"passed":3,"failed":0}}`)
	g.Call("job__read_log", object{"job_id": job, "pattern": "fixture_add"}).Want(`{"text":"~Passed"}`)
	g.Call("cmake__build", `{"workspace":"far:default","targets":["fixture_compile_error"]}`).
		Want(`{"status":"failed","diagnostics":[{"path":"broken/compile_error.cpp"},"..."]}`)
	_, err := os.Stat(filepath.Join(project, "build", "ninja-debug", "CMakeCache.txt"))
	assert.NilError(t, err)
	here, _ := os.ReadDir(g.Workspace)
	assert.Check(t, cmp.Len(here, 0))
	g.Call("activity__list", `{"tool":"cmake__build"}`).
		Want(`{"entries":[{"outcome":"failed","workspace":"far:default","job_id":"~^job-"},"..."]}`)

	// The relay needs the toolset only for folders other than its own.
	g.Fail(errcode.ToolDisabled, "workspace__open", `{"relay":"far","path":"tests"}`)
}

func TestCallsPassThroughARelay(t *testing.T) {
	t.Parallel()
	const image = "GIF89a and its bytes"
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"lib/a.gif": image, "lib/long.txt": strings.Repeat("a line of text\n", 4000)})
	g := startGateway(t, dir, "--toolsets=default,exec,workspaces")
	lib := g.Call("workspace__open", `{"relay":"far","path":"lib"}`).Want(`{"workspace":"~^far:ws-","path":"lib"}`).Get("workspace")

	t.Log("images, errors and budgets")
	shown := g.Call("workspace__read_image", object{"workspace": lib, "path": "a.gif"}).Raw.Content[0].(*mcp.ImageContent)
	assert.Equal(t, shown.MIMEType+" "+string(shown.Data), "image/gif "+image)
	assert.Check(t, cmp.Contains(g.Fail(errcode.FileNotFound, "workspace__read_text", object{"workspace": lib, "path": "none"}).Text, "on the relay far"))
	g.Call("activity__list", `{"path":"a.gif"}`).Want(`{"entries":[{"tool":"workspace__read_image","workspace":"~^far:"}]}`)
	all := g.Call("workspace__open", object{"name": "all", "members": []object{{"name": "lib", "workspace": lib}}}).Get("workspace")
	batch := g.Call("batch__run", object{"workspace": all, "member": "lib", "max_bytes": 1000, "calls": []object{{"tool": "workspace__read_text", "arguments": object{"path": "long.txt"}}}})
	batch.Want(`{"results":[{"result":{"text":"~^a line","truncated":{"hint":"~line_start"}}}]}`)
	assert.Check(t, len(batch.Text) <= 1000)

	t.Log("hooks are those of the side that executes")
	mcptest.WriteFiles(t, g.far.Private, map[string]string{"config/hooks/far.json": `{"event":"AfterTool","matcher":{"tool":"server_status"},"command":"echo there"}`})
	assert.NilError(t, os.Mkdir(filepath.Join(dir, "hooked"), 0o755))
	hooked := g.Call("workspace__open", `{"relay":"far","path":"hooked"}`).Get("workspace")
	g.Call("server_status", object{"workspace": hooked}).Want(`{"hooks":[{"name":"far","output":"~there"}]}`)

	t.Log("progress and cancellation")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go g.Session.CallTool(ctx, &mcp.CallToolParams{
		Name: "process__run", Meta: mcp.Meta{"progressToken": 1}, Arguments: object{"workspace": lib, "command": []string{"sleep", "600"}, "wait_seconds": 600},
	})
	eventually(t, "progress arrives", func() (heard bool) {
		g.phases.Range(func(any, any) bool { heard = true; return false })
		return heard
	})
	g.Fail(errcode.Busy, "workspace__close", object{"workspace": lib})
	cancel()
	eventually(t, "the relay's job ends", func() bool { return g.Call("project__status", object{"workspace": lib}).Get("jobs") == nil })

	t.Log("a lost connection")
	lost := make(chan mcptest.Answer)
	go func() {
		answer, err := g.Try(t.Context(), "process__run", object{"workspace": lib, "shell_command": "echo ran >>log; sleep 600", "wait_seconds": 600})
		assert.Check(t, err)
		lost <- answer
	}()
	ran := func() string {
		log, _ := os.ReadFile(filepath.Join(dir, "lib", "log"))
		return string(log)
	}
	eventually(t, "the command runs", func() bool { return ran() != "" })
	assert.NilError(t, g.far.Process.Kill())
	answer := <-lost
	assert.Equal(t, answer.Code, errcode.RelayLost, answer.Text)
	assert.Equal(t, ran(), "ran\n")
}

func TestAWorktreeOnARelayHasAnIDHere(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.txt": "old\n"})
	commit := exec.Command("sh", "-c", "git init -qb main && git add . && git commit -qm first")
	commit.Dir, commit.Env = dir, append(os.Environ(), mcptest.GitEnv()...)
	assert.NilError(t, commit.Run())
	g := startGateway(t, dir, withWorkspaces)
	g.Call("workspace__open", `{"relay":"far"}`)
	tree := g.Call("worktree__create", `{"workspace":"far:default"}`).Want(`{"workspace":"~^far:ws-"}`).Get("workspace").(string)
	g.Call("workspace__close", object{"workspace": tree}).Want(`{"note":"~worktree__recover"}`)
	g.Call("worktree__recover", `{"workspace":"far:default"}`).Want(`{"worktrees":[{"workspace":"` + tree + `"}]}`)

	g.Call("workspace__replace_text", object{"workspace": tree, "path": "a.txt", "old_text": "old", "new_text": "new"})
	g.Call("worktree__finish", object{"workspace": tree, "commit_message": "Edit"}).Want(`{"committed":true,"removed":true}`)
	g.Call("workspace__read_text", `{"workspace":"far:default","path":"a.txt"}`).Want(`{"text":"new\n"}`)
	g.Call("workspace__list", nil).Want(`{"workspaces":[{"workspace":"default"},{"workspace":"far:default"}]}`)
}

func TestOnlyTheOperatorRegistersARelay(t *testing.T) {
	t.Parallel()
	g := startGateway(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"lib/a": ""}), withWorkspaces)
	token := g.far.Output("token")
	info, err := os.Stat(filepath.Join(g.private, "config", "relays", "far.json"))
	assert.NilError(t, err)
	assert.Equal(t, info.Mode().Perm(), os.FileMode(0o600))
	says := func(succeeds bool, pattern, input string, arguments ...string) {
		t.Helper()
		said, err := g.relay(t, input, arguments...)
		assert.Check(t, (err == nil) == succeeds && !strings.Contains(said, token), said)
		assert.Check(t, cmp.Regexp(pattern, said))
	}
	says(true, `^far: http://127.0.0.1:\d+/mcp\n$`, "", "list")
	says(true, `^far: ok, ForgeMCP .* workspaces`, "", "test")
	says(false, `refused the token.*nothing was added`, token+"x", "add", "other", g.far.URL)
	says(false, `not a token`, "", "add", "other", g.far.URL)
	says(false, `an alias has`, token, "add", "../other", g.far.URL)
	assert.Check(t, !strings.Contains(g.Call("workspace__list", nil).Want(`{"relays":["far"]}`).Text, "127.0.0.1"))
	g.Fail(errcode.RelayNotFound, "workspace__open", object{"relay": g.far.URL})
	assert.Check(t, cmp.Contains(g.Fail(errcode.WorkspaceNotFound, "server_status", `{"workspace":"far:default"}`).Text, `{"relay":"far"}`))

	lib := g.Call("workspace__open", `{"relay":"far","path":"lib"}`).Get("workspace")
	g.Call("workspace__close", object{"workspace": lib}).Want(`{"note":null}`)
	assert.Check(t, !strings.Contains(g.far.Output("call", "workspace__list"), "lib"))

	// On the relay "default" is another workspace than here.
	g.Call("workspace__open", `{"relay":"far","path":"lib"}`)
	g.far.Output("call", "workspace__close", `{"workspace":"`+strings.TrimPrefix(lib.(string), "far:")+`"}`)
	assert.Check(t, !strings.Contains(g.Fail(errcode.WorkspaceNotFound, "server_status", object{"workspace": lib}).Text, "open are"))

	g.far.Output("token", "rotate")
	assert.Check(t, cmp.Contains(g.Fail(errcode.RelayUnreachable, "server_status", object{"workspace": lib}).Text, "refused the token"))
	says(false, `refused the token`, "", "test", "far")
	says(true, `^$`, "", "remove", "far")
	g.Fail(errcode.RelayNotFound, "server_status", object{"workspace": lib})
	g.Call("workspace__close", object{"workspace": lib}).Want(`{"note":"~may still be open"}`)
}
