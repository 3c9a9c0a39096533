package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// hookedProject is a folder in which the tests play an agent host.
type hookedProject struct {
	t   *testing.T
	dir string
	env []string
}

func newHookedProject(t *testing.T, files map[string]string) *hookedProject {
	dir := mcptest.WriteFiles(t, filepath.Join(t.TempDir(), "it's é"), files)
	p := &hookedProject{t, dir, append(os.Environ(), mcptest.Isolation(t.TempDir())...)}
	t.Cleanup(func() { p.run("", mcptest.Binary(t), "stop") })
	return p
}

// run returns what a program printed on both streams, and its exit code.
func (p *hookedProject) run(input, program string, arguments ...string) (string, int) {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Env, cmd.Stdin = p.dir, p.env, strings.NewReader(input)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (p *hookedProject) hook(event, file string) string {
	data, _ := json.Marshal(map[string]any{
		"hook_event_name": event, "cwd": p.dir, "tool_input": map[string]string{"file_path": file},
	})
	out, code := p.run(string(data), mcptest.Binary(p.t), "host-hook", "claude-code")
	assert.Equal(p.t, code, 0, out)
	return out
}

func TestHostHookGivesAnEditsNewErrors(t *testing.T) {
	p := newHookedProject(t, map[string]string{"a.c": "\ufeffint a = old;\r\n", "b.c": "#include <far/away.h>\n"})
	edit := func(file, content string) string {
		assert.Equal(t, p.hook("PreToolUse", file), "")
		mcptest.WriteFiles(t, p.dir, map[string]string{file: content})
		return p.hook("PostToolUse", file)
	}
	said := edit("a.c", "\ufeffint b = fresh;\r\nint a = old;\r\n")
	assert.Check(t, cmp.Contains(said, `a.c:1:9: error: Use of undeclared identifier 'fresh'`))
	assert.Check(t, !strings.Contains(said, "'old'"), said)
	assert.Equal(t, edit("a.c", "\nint a = old;\n"), "")
	assert.Equal(t, edit("b.c", "#include <far/away.h>\nint b = FAR_AWAY;\n"), "", "the flags are guessed")
	assert.Equal(t, edit("notes.txt", "int a = b;\n"), "")
	assert.Equal(t, edit("../outside.c", "int a = b;\n"), "")
}

func TestHostHookFailsInSilence(t *testing.T) {
	p := newHookedProject(t, map[string]string{"a.c": ""})
	for _, arguments := range [][]string{{"gemini"}, {"no-such-host"}, {"codex", "--workspace", "missing"}} {
		out, code := p.run("no JSON", mcptest.Binary(t), append([]string{"host-hook"}, arguments...)...)
		assert.Check(t, out == "" && code == 0, "%v: %d %s", arguments, code, out)
	}
}

func TestHostHooksKeepNoSecret(t *testing.T) {
	const variable, inFile = "sk9f8a7s6d5f4g3h2j1k", "zq81hfk29dmx73"
	p := newHookedProject(t, map[string]string{
		"Makefile": "all: short\n\t@seq -f 'cc -c part%g.c' 300\n\t@cc -DKEY=$$API_TOKEN -c a.c\n" +
			"short:\n\t@echo $$API_TOKEN; cat .env\nunexplained: short\n\t@seq -f 'cc -c part%g.c' 300; exit 3\n",
		"a.c": "int a = KEY;\n", ".env": "DB_PASSWORD=" + inFile + "\n", "b.c": "int b = c; // " + inFile + "\n",
	})
	state, functions := t.TempDir(), filepath.Join(t.TempDir(), "functions.sh")
	p.env = append(p.env, "CLAUDE_ENV_FILE="+functions, "API_TOKEN="+variable, "FORGEMCP_STATE_DIR="+state)
	p.hook("SessionStart", "")
	p.hook("PreToolUse", "b.c")
	for _, goal := range []string{"short", "unexplained", "all"} {
		whole, code := p.run("", "make", goal)
		event, _ := json.Marshal(map[string]any{
			"tool_name": "bash", "cwd": p.dir, "tool_input": map[string]string{"command": "make " + goal},
			"tool_response": map[string]any{"output": whole, "exit": code},
		})
		afterwards, _ := p.run(string(event), mcptest.Binary(t), "host-hook", "opencode")
		inShell, _ := p.run("", "bash", "-c", `. "$CLAUDE_ENV_FILE"; make `+goal)
		if goal == "all" {
			assert.Check(t, cmp.Contains(afterwards, "[redacted:API_TOKEN]"))
			assert.Check(t, cmp.Contains(inShell, "[redacted:API_TOKEN]"))
		}
	}
	kept, _ := filepath.Glob(filepath.Join(state, "workspaces", "*", "host-hooks", "*"))
	assert.Check(t, cmp.Len(kept, 3), "two logs, and the errors of b.c")
	for _, path := range kept {
		data, err := os.ReadFile(path)
		assert.NilError(t, err)
		assert.Check(t, !strings.Contains(string(data), variable) && !strings.Contains(string(data), inFile), path)
	}
}

func TestHostShellCondensesOnlyWhatTheAgentReads(t *testing.T) {
	p := newHookedProject(t, map[string]string{
		"Makefile": "all:\n\t@seq -f 'cc -c part%g.c' 300\n\t@cc -c a.c\nshort:\n\t@echo done; exit 3\n",
		"a.c":      "int a = b;\n",
	})
	functions := filepath.Join(t.TempDir(), "functions.sh")
	p.env = append(p.env, "CLAUDE_ENV_FILE="+functions)
	assert.Equal(t, p.hook("SessionStart", "")+p.hook("SessionStart", ""), "")
	script, err := os.ReadFile(functions)
	assert.NilError(t, err)
	shell := func(command string) (string, int) { return p.run("", "bash", "-c", string(script)+command) }

	out, code := shell("set -eu; make")
	assert.Equal(t, code, 2)
	assert.Assert(t, strings.HasPrefix(out, "a.c:1:9: error: ") && len(out) < 600, out)
	_, log, _ := strings.Cut(out, "lines): ")
	whole, err := os.ReadFile(strings.TrimSpace(log))
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(string(whole), "part150.c"))

	other := mcptest.WriteFiles(t, filepath.Join(filepath.Dir(p.dir), "other"), map[string]string{
		"Makefile": "all:\n\t@seq -f 'a.c:%g:1: error: wrong' 300; exit 1\n", "a.c": "",
	})
	out, _ = p.run("", mcptest.Binary(t), "condense", "make", "-C", other)
	assert.Check(t, cmp.Contains(out, "300 errors"))

	for _, command := range []string{
		"cd ../other; make", "make -C ../other",
		"make 2>&1 | cat", "make >log 2>&1; cat log", `echo "$(make 2>&1)"`, "make short", "make -n", "command -v make",
	} {
		want, wantCode := p.run("", "bash", "-c", command)
		out, code := shell(command)
		assert.Check(t, out == want && code == wantCode, "%s: %d %s", command, code, out)
	}

	working := string(script)
	for _, step := range []string{" new -- ", " show -- "} {
		script = []byte(strings.Replace(working, step, " fail -- ", 1))
		out, code = shell("make")
		assert.Check(t, out == string(whole) && code == 2, "when%sfails: %d %s", step, code, out)
	}
}
