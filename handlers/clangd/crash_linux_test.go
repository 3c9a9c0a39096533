package clangd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// watchedClangd returns a program that runs the real clangd, and a way to signal its latest run.
func watchedClangd(t *testing.T) (path string, signal func(syscall.Signal)) {
	path = filepath.Join(t.TempDir(), "clangd")
	assert.NilError(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\necho $$ >\"$0.pid\"\nexec '%s' \"$@\"\n", realClangd(t)), 0o755))
	return path, func(s syscall.Signal) {
		text, err := os.ReadFile(path + ".pid")
		assert.NilError(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		assert.NilError(t, err)
		assert.NilError(t, syscall.Kill(pid, s))
	}
}

func TestAKilledOrHungClangdIsReplaced(t *testing.T) {
	t.Parallel()
	clangd, signal := watchedClangd(t)
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), callerFiles(2, "tick()")), "--clangd", clangd)
	const at = `{"path":"f000.c","line":2,"column":19}`
	server.Call("clangd__hover", at).Want(`{"contents":"~int tick"}`)
	for _, s := range []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGSTOP} {
		signal(s)
		server.Call("clangd__hover", at).Want(`{"contents":"~int tick"}`)
	}
}

func TestAFileThatCrashesClangdStartsNoLoop(t *testing.T) {
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.c": "int n;\n"})
	clangd, _ := watchedClangd(t)
	// This one ends at its first document, as a crash in the parser would make it.
	script := "#!/bin/sh\n[ \"$1\" = --version ] && exec '" + clangd + "' --version\n" +
		"read -r _\nprintf 'Content-Length: 20\\r\\n\\r\\n{\"id\":1,\"result\":{}}'\ngrep -q didOpen\n"
	crashing := filepath.Join(t.TempDir(), "clangd")
	assert.NilError(t, os.WriteFile(crashing, []byte(script), 0o755))
	server := mcptest.Start(t, dir, "--clangd", crashing)
	server.Fail(errcode.ToolFailed, "clangd__diagnostics", `{"path":"a.c"}`)
	answer := server.Fail(errcode.ToolFailed, "clangd__diagnostics", `{"path":"a.c"}`)
	assert.Assert(t, strings.Contains(answer.Text, "3 times in a row"), answer.Text)
	server.Call("clangd__status", nil).Want(`{"state":"failed"}`)
}

func TestASourceThatCrashesTheIndexerIsUnverified(t *testing.T) {
	t.Parallel()
	files := callerFiles(3, "tick()")
	clangd := filepath.Join(t.TempDir(), "clangd")
	// This one ends as soon as it starts to index one of the files.
	script := fmt.Sprintf("#!/bin/sh\ngrep -qs f001.c compile_commands.json && exec timeout -s KILL 60 sh -c '%s'\nexec '%s' \"$@\"\n",
		`read -r _; printf "Content-Length: 20\r\n\r\n{\"id\":1,\"result\":{}}"; grep -q didOpen`, realClangd(t))
	assert.NilError(t, os.WriteFile(clangd, []byte(script), 0o755))
	server := mcptest.Start(t, mcptest.WriteFiles(t, t.TempDir(), files), "--clangd", clangd)
	server.Call("clangd__references", `{"symbol":"tick"}`).
		Want(`{"locations":[{"path":"f000.c"},{"path":"f002.c"}],"unverified":[{"path":"f001.c"}],"complete":false}`)
}
