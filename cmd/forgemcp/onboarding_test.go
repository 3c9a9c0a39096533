package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/doctor"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/setup"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// onBareHost is a command with no variables but env, not even PATH.
func onBareHost(t *testing.T, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(mcptest.Isolation(t.TempDir()), env...)
	return cmd
}

func TestDoctorNeedsNoEnvironmentAndShowsNoPath(t *testing.T) {
	output, err := onBareHost(t, []string{"FORGEMCP_CLANGD=/private/clangd"}, mcptest.Binary(t), "doctor", "--json").Output()
	assert.NilError(t, err)
	var report doctor.Report
	assert.NilError(t, json.Unmarshal(output, &report))
	assert.Assert(t, report.Discovery.Ready && report.Configuration != nil, "%s", output)
	assert.Assert(t, strings.Contains(string(output), "FORGEMCP_CLANGD") && !strings.Contains(string(output), "/"), "%s", output)
}

// writtenEntry reads the entry in a client's file.
func writtenEntry(t *testing.T, file string) (command string, args []string, text string) {
	type entries map[string]struct {
		Command string
		Args    []string
	}
	var content struct {
		MCPServers, Servers entries
		Codex               entries `toml:"mcp_servers"`
		MCP                 map[string]struct{ Command []string }
	}
	data, err := os.ReadFile(file)
	assert.NilError(t, err)
	if filepath.Ext(file) == ".toml" {
		assert.NilError(t, toml.Unmarshal(data, &content))
	} else {
		assert.NilError(t, json.Unmarshal(data, &content))
	}
	if line := content.MCP["forgemcp"].Command; len(line) > 0 {
		return line[0], line[1:], string(data)
	}
	all := entries{}
	for _, some := range []entries{content.MCPServers, content.Servers, content.Codex} {
		maps.Copy(all, some)
	}
	return all["forgemcp"].Command, all["forgemcp"].Args, string(data)
}

func TestACommittedEntryServesTheCheckoutThatItStartsIn(t *testing.T) {
	t.Parallel()
	home, bin := t.TempDir(), t.TempDir()
	assert.NilError(t, os.Symlink(mcptest.Binary(t), filepath.Join(bin, "forgemcp")))
	env := append(mcptest.GitEnv(), "HOME="+home, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	run := func(dir, program string, args ...string) (string, error) {
		cmd := onBareHost(t, append(env, "CXX=my-compiler", "GREETING=from-the-host"), program, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	must := func(dir, program string, args ...string) string {
		output, err := run(dir, program, args...)
		assert.NilError(t, err, output)
		return output
	}
	write := func(text string, path ...string) {
		assert.NilError(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
		assert.NilError(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o644))
	}
	// The project is a folder of its repository, and the second checkout lies inside the first.
	first := filepath.Join(home, "my prøject", "app")
	second := filepath.Join(first, "trees", "second", "app")
	write("in the first", first, "src", "which.txt")
	write("", first, "a.txt")
	write(`{"toolsets": ["default", "exec"]}`, first, "..", "settings.json")
	for _, client := range setup.Names() {
		must(first, mcptest.Binary(t), "setup", client, "--write", "--allow-elevated", "--config", "../settings.json",
			"--state-dir", filepath.Join(home, "state"), "--extra-environment", "GREETING=my-value",
			"--denied-path", filepath.Join(first, "a.txt"), "--denied-path", filepath.Join(home, ".ssh"))
	}
	must(filepath.Dir(first), "git", "init")
	must(first, "git", "add", "..")
	must(first, "git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Add the entries")
	must(first, "git", "worktree", "add", filepath.Dir(second))
	write("in the second", second, "src", "which.txt")

	read := []string{"call", "workspace__read_text", `{"path": "src/which.txt"}`}
	for _, name := range setup.Names() {
		client, _ := setup.Find(name)
		file := client.File
		command, args, text := writtenEntry(t, filepath.Join(second, file))
		assert.Equal(t, command, "forgemcp")
		for _, private := range []string{home, "my-compiler", "my-value"} {
			assert.Check(t, !strings.Contains(text, private), text)
		}
		for dir, want := range map[string]string{first: "in the first", filepath.Join(second, "src"): "in the second"} {
			assert.Check(t, is.Contains(must(dir, mcptest.Binary(t), slices.Concat(args, read)...), want), file)
		}
	}
	_, args, _ := writtenEntry(t, filepath.Join(second, ".mcp.json"))
	output, _ := run(second, mcptest.Binary(t), append(args, "call", "workspace__read_text", `{"path": "a.txt"}`)...)
	assert.Check(t, is.Contains(output, "path_denied"))
	output = must(second, mcptest.Binary(t), append(args, "call", "process__run", `{"command": ["env"]}`)...)
	assert.Check(t, is.Contains(output, "GREETING=from-the-host"))
	assert.Check(t, hostfs.Exists(filepath.Join(home, "state")))

	// Without the flag, the server stays in the working folder.
	output, _ = run(filepath.Join(second, "src"), mcptest.Binary(t), read...)
	assert.Check(t, is.Contains(output, "file_not_found"))
}
