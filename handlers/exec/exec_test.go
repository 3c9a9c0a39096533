package exec_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// The test binary stands in for cat, true and sleep, which Windows lacks.
const actAs = "act-as"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) != 3 || os.Args[1] != actAs:
		m.Run()
	case os.Args[2] == "cat":
		text, _ := os.Open("text")
		io.Copy(os.Stdout, text)
	case os.Args[2] == "sleep":
		time.Sleep(time.Minute)
	}
}

func program(name string) []string {
	self, _ := os.Executable()
	return []string{self, actAs, name}
}

func TestScenarios(t *testing.T) { mcptest.RunScenarios(t, "exec", mcptest.GitEnv()...) }

func TestPagesAddUpToTheOutput(t *testing.T) {
	var printed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&printed, "%d \"日本語\"\x01%s\n", i, strings.Repeat("é", i))
	}
	s := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{"text": printed.String()}), "--toolsets=exec", "--allow-elevated")
	s.Call("process__start", map[string]any{"command": program("cat"), "process_id": "p", "wait_seconds": 30}).
		Want(`{"state":"exited"}`)
	var read strings.Builder
	for page := (api.ProcessReadOutput{}); read.Len() == 0 || page.Truncated != nil; {
		answer := s.Call("process__read", map[string]any{"process_id": "p", "after": page.NextAfter, "max_bytes": 1000})
		assert.Assert(t, len(answer.Text) <= 1000)
		page = api.ProcessReadOutput{}
		answer.Decode(&page)
		read.WriteString(page.Stdout)
	}
	assert.Equal(t, read.String(), printed.String())
}

func TestInputThatIsNotRead(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, t.TempDir(), "--toolsets=exec", "--allow-elevated")
	flood := strings.Repeat("x", 1<<20)
	s.Call("process__run", map[string]any{"command": program("true"), "input": flood}).Want(`{"status":"passed"}`)
	s.Call("process__start", map[string]any{"command": program("sleep"), "process_id": "p"})
	s.Fail("stdin_blocked", "process__write", map[string]any{"process_id": "p", "text": flood})
	s.Call("process__stop", `{"process_id":"p"}`).Want(`{"state":"stopped"}`)
}
