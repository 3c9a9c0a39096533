package workspaces_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

const withWorkspaces = "--toolsets=default,workspaces"

type object = map[string]any

func TestScenarios(t *testing.T) {
	mcptest.RunScenarios(t, "workspaces", append(mcptest.GitEnv(), "FORGEMCP_TOOLSETS=default,workspaces")...)
}

func TestEveryToolPublishesItsAddress(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, t.TempDir(), "--toolsets=all", "--allow-elevated")
	var without []string
	for listed, err := range s.Session.Tools(t.Context(), nil) {
		assert.NilError(t, err)
		_, err := mcptest.CompileSchema(listed.InputSchema)
		assert.NilError(t, err, listed.Name)
		properties := listed.InputSchema.(object)["properties"].(object)
		if properties["workspace"] == nil || properties["member"] == nil {
			without = append(without, listed.Name)
		}
	}
	assert.DeepEqual(t, without, []string{"server_tools", "workspace__close", "workspace__list", "workspace__open"})
}

func TestEachWorkspaceHasItsOwnClangd(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.cpp": "int a;\n", "lib/a.cpp": "int a = missing;\n"}), withWorkspaces)
	lib := s.Call("workspace__open", `{"path":"lib"}`).Get("workspace")
	assert.Check(t, cmp.Contains(s.Call("clangd__diagnostics", object{"path": "a.cpp", "workspace": lib}).Text, "missing"))
	s.Call("clangd__status", object{"workspace": lib}).Want(`{"state":"running"}`)
	s.Call("clangd__status", nil).Want(`{"state":"stopped"}`)
	s.Call("workspace__close", object{"workspace": lib})
	s.Call("workspace__open", `{"path":"lib"}`)
	s.Call("clangd__status", object{"workspace": lib}).Want(`{"state":"stopped"}`)
}

func TestACompositeThatFailsOpensNothing(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"old/f": "", "new/f": ""}), withWorkspaces)
	s.Call("workspace__open", `{"path":"old"}`)
	s.Fail(errcode.WorkspaceNotFound, "workspace__open", `{"name":"x","members":[
		{"name":"a","path":"."},{"name":"b","path":"old"},{"name":"c","path":"new"},{"name":"d","path":"missing"}]}`)
	s.Call("workspace__list", nil).Want(`{"workspaces":[{"path":"."},{"path":"old"}]}`)
}

func TestClosingDuringCallsLosesNoEdit(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"lib/keep": ""}), "--toolsets=files,workspaces")
	lib := s.Call("workspace__open", `{"path":"lib"}`).Get("workspace")
	var calls sync.WaitGroup
	for i := range 60 {
		calls.Go(func() {
			name := fmt.Sprint(i, ".txt")
			tool, arguments := "workspace__write_text", object{"workspace": lib, "path": name, "content": "x"}
			switch i % 6 {
			case 0:
				tool, arguments = "workspace__close", object{"workspace": lib}
			case 1:
				tool, arguments = "workspace__open", object{"path": "lib"}
			}
			answer, err := s.Try(t.Context(), tool, arguments)
			assert.Check(t, err)
			assert.Check(t, cmp.Contains([]errcode.Code{"", errcode.Busy, errcode.WorkspaceNotFound}, answer.Code), answer.Text)
			_, err = os.Stat(filepath.Join(s.Workspace, "lib", name))
			assert.Check(t, (err == nil) == (i%6 > 1 && answer.Code == ""), answer.Text)
		})
	}
	calls.Wait()
}

func TestOverlappingWorkspacesLoseNoEdit(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"lib/keep": ""}), withWorkspaces)
	lib := s.Call("workspace__open", `{"path":"lib"}`).Get("workspace")
	const letters = "abcdefghijklmnop"
	for range 10 {
		mcptest.WriteFiles(t, s.Workspace, map[string]string{"lib/f": letters + strings.Repeat(".", 200_000)})
		var calls sync.WaitGroup
		var done [len(letters)]bool
		for i, letter := range strings.Split(letters, "") {
			calls.Go(func() {
				edit := object{"path": "lib/f", "old_text": letter, "new_text": "-"}
				if i%2 == 0 {
					edit["path"], edit["workspace"] = "f", lib
				}
				answer, err := s.Try(t.Context(), "workspace__replace_text", edit)
				assert.Check(t, err)
				done[i] = answer.Code == ""
			})
		}
		calls.Wait()
		text, err := os.ReadFile(filepath.Join(s.Workspace, "lib", "f"))
		assert.NilError(t, err)
		assert.Assert(t, slices.Contains(done[:], true))
		for i := range letters {
			assert.Assert(t, done[i] == (text[i] == '-'), "edit %d: done is %v in %s", i, done[i], text[:len(letters)])
		}
	}
}

func TestTheStoreIsBoundedAndNeverOverwritten(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	s := mcptest.Start(t, t.TempDir(), withWorkspaces, "--state-dir", state)
	open := func(code errcode.Code, i int) mcptest.Answer {
		return s.Fail(code, "workspace__open", object{"name": fmt.Sprint(i), "members": []object{{"name": "a", "workspace": "default"}}})
	}
	for i := range limit.OpenWorkspaces {
		open("", i)
	}
	open(errcode.Busy, -1)
	id := open("", 0).Get("workspace").(string)

	stored, _ := filepath.Glob(filepath.Join(state, "workspaces", "*", "open", id+".json"))
	const newer = `{"version":2}`
	assert.NilError(t, os.WriteFile(stored[0], []byte(newer), 0o600))
	open(errcode.Unsupported, 0)
	s.Fail(errcode.Unsupported, "server_status", object{"workspace": id, "member": "a"})
	s.Call("workspace__list", nil).Want(`{"workspaces":["...",{"problem":"~newer"},"..."]}`)
	kept, _ := os.ReadFile(stored[0])
	assert.Equal(t, string(kept), newer)
	s.Call("workspace__close", object{"workspace": id})
	open("", -1)
}

func TestAPersonIsToldWhichWorkspaceAsks(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"lib/a.c": ""})
	assert.NilError(t, exec.Command("git", "init", "-q", filepath.Join(dir, "lib")).Run())
	s := mcptest.StartWith(t, mcptest.Options{
		Workspace: dir, Flags: []string{"--toolsets=git-write,workspaces"}, Env: mcptest.GitEnv(),
		Client: &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			assert.Check(t, strings.HasSuffix(req.Params.Message, "stage a.c, in lib?"), req.Params.Message)
			return &mcp.ElicitResult{Action: "accept"}, nil
		}},
	})
	lib := s.Call("workspace__open", `{"path":"lib"}`).Get("workspace")
	s.Call("git__stage", object{"path": "a.c", "workspace": lib}).Want(`{"changed":["a.c"]}`)
}
