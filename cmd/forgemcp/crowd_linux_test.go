package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// appendLine is the arguments of an edit that adds a line to the file "list".
func appendLine(n int) string {
	return fmt.Sprintf(`{"path":"list","old_text":"end\n","new_text":"<%d>\nend\n"}`, n)
}

// exclusiveBuild fails if it runs twice at once.
const exclusiveBuild = `add_custom_target(alone ALL COMMAND mkdir busy COMMAND sleep 0.1 COMMAND rmdir busy)`

func TestAThousandCallsWithCancellations(t *testing.T) {
	t.Parallel()
	dir := scriptedProject(t, t.TempDir(), "add_test(NAME t COMMAND true)", map[string]string{"list": "end\n", "a.c": "int a;\nint *b = &a;\n"})
	s := mcptest.Start(t, dir, "--compile-commands", "off")
	s.Call("cmake__build", nil)
	type call struct{ tool, arguments, want string }
	light := []call{
		{"workspace__replace_text", "", `{"changes":[{"path":"list"}]}`},
		{"workspace__read_text", `{"path":"list"}`, `{"text":"~^(<\\d+>\n)*end\n$"}`},
		{"workspace__list_files", `{}`, `{}`},
		{"workspace__search", `{"query":"int *b"}`, `{"total":1}`},
		{"project__status", `{}`, `{}`},
		{"clangd__diagnostics", `{"path":"a.c"}`, `{"diagnostics":[]}`},
		{"batch__run", `{"calls":[{"tool":"server_status"},{"tool":"workspace__get_snapshot","arguments":{"path":"list"}}]}`, `{"results":[{"result":{}},{"result":{}}]}`},
	}
	heavy := []call{
		{"cmake__build", `{}`, `{"status":"~passed|running"}`},
		{"cmake__ctest_run", `{}`, `{"status":"~passed|running"}`},
		{"clangd__references", `{"path":"a.c","line":1,"column":5}`, `{"locations":["...",{"line":2}]}`},
		{"clang_format__check", `{"paths":["a.c"],"fallback_style":"LLVM"}`, `{"clean":true}`},
	}
	random := rand.New(rand.NewPCG(1, 1))
	var calls sync.WaitGroup
	var edited [1000]bool
	for n := range edited {
		c := light[random.IntN(len(light))]
		if random.IntN(25) == 0 {
			c = heavy[random.IntN(len(heavy))]
		}
		isEdit, patience := c.arguments == "", time.Hour
		if isEdit {
			c.arguments = appendLine(n)
		}
		if random.IntN(3) == 0 {
			patience = time.Millisecond << random.IntN(13)
		}
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			answer, err := s.Try(ctx, c.tool, c.arguments)
			if !errors.Is(err, context.DeadlineExceeded) && assert.Check(t, err) {
				assert.Check(t, mcptest.Contains(answer.Text, c.want), "%s: %s", c.tool, answer.Text)
				edited[n] = isEdit
			}
		})
	}
	calls.Wait()
	s.Call("cmake__ctest_run", nil).Want(`{"status":"passed"}`)
	assertNoLeaks(t, s)

	list := content(t, dir, "list")
	for n, confirmed := range edited {
		// A cancelled edit may have been made, but not twice.
		count := strings.Count(list, fmt.Sprintf("<%d>", n))
		assert.Check(t, count == 1 || count == 0 && !confirmed, "edit %d is there %d times", n, count)
	}
	entries, _ := os.ReadDir(dir)
	assert.Check(t, cmp.Len(entries, 4))
}

func twoServers(t *testing.T, dir string) (servers [2]*mcptest.Server, state string) {
	state = t.TempDir()
	for i := range servers {
		servers[i] = mcptest.StartWith(t, mcptest.Options{Workspace: dir, Env: mcptest.Isolation(state)})
	}
	return servers, state
}

func TestTwoServersTakeTurnsToEditAndBuild(t *testing.T) {
	t.Parallel()
	dir := scriptedProject(t, t.TempDir(), exclusiveBuild, map[string]string{"list": "end\n"})
	servers, _ := twoServers(t, dir)
	var builds, edits []func() mcptest.Answer
	for n := range 6 {
		builds = append(builds, begin(t, servers[n%2], "cmake__build", nil))
	}
	for n := range 100 {
		edits = append(edits, begin(t, servers[n%2], "workspace__replace_text", appendLine(n)))
	}
	for _, wait := range builds {
		wait().Want(`{"status":"passed"}`)
	}
	for n, wait := range edits {
		wait().Want(`{"changes":[{"path":"list"}]}`)
		assert.Equal(t, strings.Count(content(t, dir, "list"), fmt.Sprintf("<%d>", n)), 1)
	}
	assertNoLeaks(t, servers[0])
	assertNoLeaks(t, servers[1])
}

func TestAKilledServerGivesUpItsBuildTree(t *testing.T) {
	t.Parallel()
	dir := hangingProject(t)
	servers, _ := twoServers(t, dir)
	servers[0].Call("cmake__build", `{"wait_seconds":0}`)
	pid := hangingPID(t, dir)
	job := map[string]any{"job_id": servers[1].Call("cmake__configure", `{"wait_seconds":0}`).Get("job_id")}
	until(t, func() string {
		if status := servers[1].Call("cmake__configure", map[string]any{"job_id": job["job_id"], "wait_seconds": 0}); !strings.Contains(status.Text, "another server") {
			return status.Text
		}
		return ""
	})
	assert.NilError(t, servers[0].Process.Kill())
	servers[1].Call("cmake__configure", job).Want(`{"status":"passed"}`)
	waitGone(t, pid)
	assertNoLeaks(t, servers[1])
}

func TestTwoServersShareAnIndex(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"tick.h": "void tick(void);\n"})
	servers, state := twoServers(t, dir)
	for n := 1; n <= 3; n++ {
		mcptest.WriteFiles(t, dir, map[string]string{fmt.Sprint(n, ".c"): fmt.Sprintf("#include \"tick.h\"\nvoid f%d(void) { tick(); }\n", n)})
		const question = `{"symbol":"tick","include_declaration":false}`
		first, second := begin(t, servers[0], "clangd__references", question), begin(t, servers[1], "clangd__references", question)
		want := fmt.Sprintf(`{"total":%d,"complete":true}`, n)
		first().Want(want)
		second().Want(want)
	}
	records := 0
	assert.NilError(t, filepath.WalkDir(state, func(_ string, entry os.DirEntry, err error) error {
		if err == nil && filepath.Ext(entry.Name()) == ".unit" {
			records++
		}
		return nil
	}))
	assert.Equal(t, records, 3, "one for each source")
	assertNoLeaks(t, servers[0])
	assertNoLeaks(t, servers[1])
}

// clog starts a build, and asks for more text than the pipe to the client holds.
func clog(t *testing.T) (c *rawClient, dir string, build int) {
	dir = mcptest.WriteFiles(t, hangingProject(t), map[string]string{"big": strings.Repeat("a line of text\n", 2000), "list": "end\n"})
	c = startRaw(t, dir)
	c.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"cmake__build","_meta":{"progressToken":1}}}`)
	for id := 2; id < 20; id++ {
		c.send(toolCall(id, "workspace__read_text", `{"path":"big"}`))
	}
	return c, dir, hangingPID(t, dir)
}

func TestAClientThatStopsReadingLosesNoAnswer(t *testing.T) {
	t.Parallel()
	c, dir, build := clog(t)
	// Work goes on meanwhile.
	c.send(toolCall(20, "workspace__replace_text", appendLine(1)))
	c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	waitGone(t, build)
	until(t, func() string { return strings.TrimPrefix(content(t, dir, "list"), "<1>\nend\n") })

	// Past the limit requests are refused, but each still gets its answer.
	const last = 20 + 2*limit.PendingRequests
	go func() {
		for id := 21; id <= last; id++ {
			fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
		}
	}()
	for unanswered := last - 1; unanswered > 0; {
		line, err := c.out.ReadString('\n')
		assert.NilError(t, err)
		if !strings.Contains(line, `"notifications/`) && !strings.HasPrefix(line, `{"jsonrpc":"2.0","id":1,`) {
			unanswered--
			if mcptest.Contains(line, `{"result":{"isError":null}}`) != nil {
				assert.NilError(t, mcptest.Contains(line, `{"error":{"message":"~^`+string(errcode.Busy)+`"}}`))
			}
		}
	}
	waitAllGone(t, descendants(c.cmd.Process.Pid))
}

func TestAClientThatStopsReadingCanLeave(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*rawClient){
		"closes its input":  func(c *rawClient) { c.stdout.Close() },
		"closes its output": func(c *rawClient) { c.in.Close() },
		"SIGTERM":           func(c *rawClient) { c.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _, build := clog(t)
			leave(c)
			waitGone(t, build)
			state, err := c.cmd.Process.Wait()
			assert.NilError(t, err)
			assert.Assert(t, state.Success(), state)
		})
	}
}
