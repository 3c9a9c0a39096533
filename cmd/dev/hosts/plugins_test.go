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

	"forgemcp.example/forgemcp/cmd/dev/plugin"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/mcptest/agenthost"
	"forgemcp.example/forgemcp/runtime/mcptest/scripted"
)

// noisyProject prints 12 KB in each build, with the compiler's words in the middle. old.c has an error already.
var noisyProject = map[string]string{
	"Makefile": "NOISE = for i in $$(seq 200); do echo \"cc -O2 -Wall -c src/part$$i.c\"; done\n" +
		"all:\n\t@$(NOISE)\n\t@cc -c main.c; code=$$?; $(NOISE); exit $$code\n",
	"main.c":            "int main(void) {\n  return 0;\n}\n",
	"old.c":             "int one(void) { return 1; }\nint two(void) { return missing_before; }\n",
	"compile_flags.txt": "-xc\n",
}

// unpack writes the files of one of the release's plugins into a folder.
func unpack(t *testing.T, name, folder string) string {
	files := map[string]string{}
	for _, file := range (plugin.Release{Version: "1.2.3+g12345678"}).ForHosts()[name] {
		files[file.Name] = string(file.Data)
	}
	assert.Assert(t, len(files) > 0, name)
	return mcptest.WriteFiles(t, folder, files)
}

// ownTools makes the calls of a host's own tools.
type ownTools struct {
	// read is nil if the host edits a file that it has not read, and shell if builds are not condensed.
	read  func(path string) scripted.Call
	edit  func(path, old, fresh string) scripted.Call
	shell func(command string) scripted.Call
	// failed is how the host shows that Make exited with 2.
	failed string
}

func hostCall(name string, pairs ...string) scripted.Call {
	call := scripted.Call{Name: name, Arguments: map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		call.Arguments[pairs[i]] = pairs[i+1]
	}
	return call
}

// hostWithPlugin returns a host that trusts the project in dir, and has its plugin.
func hostWithPlugin(t *testing.T, dir string) (*agenthost.Host, ownTools) {
	folder := filepath.Join(t.TempDir(), "forgemcp")
	h := agenthost.New(t, dir, folder)
	return h, installPlugin(t, h, dir, folder)
}

// installPlugin follows docs/plugins.md.
func installPlugin(t *testing.T, h *agenthost.Host, dir, folder string) ownTools {
	switch h.Name {
	case "claude":
		h.Exec(dir, "claude", "plugin", "marketplace", "add", unpack(t, "claude-code", folder))
		h.Exec(dir, "claude", "plugin", "install", "forgemcp@forgemcp")
		h.Flags = append(h.Flags, "--permission-mode=default", "--allowedTools=Edit,Bash(make),Bash(make all*)")
		return ownTools{
			read: func(path string) scripted.Call { return hostCall("Read", "file_path", path) },
			edit: func(path, old, fresh string) scripted.Call {
				return hostCall("Edit", "file_path", path, "old_string", old, "new_string", fresh)
			},
			shell:  func(command string) scripted.Call { return hostCall("Bash", "command", command) },
			failed: "Exit code 2",
		}
	case "codex":
		h.Exec(dir, "codex", "plugin", "marketplace", "add", unpack(t, "codex", folder))
		h.Exec(dir, "codex", "plugin", "add", "forgemcp@forgemcp")
		// A person reviews the hooks in a dialog, which an unattended run does not have.
		h.Flags = []string{"--skip-git-repo-check", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"}
		// The default model calls its tools from JavaScript, where no hook can replace a result.
		return ownTools{edit: func(path, old, fresh string) scripted.Call {
			const patch = "*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n"
			const script = `// @exec: {"yield_time_ms": 120000}` + "\ntext(await tools.apply_patch(%q))"
			input := fmt.Sprintf(script, fmt.Sprintf(patch, filepath.Base(path), old, fresh))
			return scripted.Call{Namespace: "functions", Name: "exec", Input: input}
		}}
	case "gemini":
		h.Exec(dir, "gemini", "extensions", "validate", unpack(t, "gemini", folder))
		h.Exec(dir, "gemini", "extensions", "install", folder, "--consent")
		h.Flags = append(h.Flags, "--yolo")
		return ownTools{
			edit: func(path, old, fresh string) scripted.Call {
				return hostCall("replace", "file_path", path, "old_string", old, "new_string", fresh,
					"instruction", "Edit.")
			},
			shell:  func(command string) scripted.Call { return hostCall("run_shell_command", "command", command) },
			failed: "Exit Code: 2",
		}
	}
	unpack(t, "opencode", filepath.Join(h.Home, ".config", "opencode"))
	return ownTools{
		read: func(path string) scripted.Call { return hostCall("read", "filePath", path) },
		edit: func(path, old, fresh string) scripted.Call {
			return hostCall("edit", "filePath", path, "oldString", old, "newString", fresh)
		},
		shell: func(command string) scripted.Call {
			return hostCall("bash", "command", command, "description", "Run")
		},
		failed: "exit status 2",
	}
}

func TestHostPluginHooksFire(t *testing.T) {
	dir := mcptest.WriteFiles(t, filepath.Join(t.TempDir(), "a projé"), noisyProject)
	h, own := hostWithPlugin(t, dir)
	main, old := filepath.Join(dir, "main.c"), filepath.Join(dir, "old.c")

	var calls []scripted.Call
	add := func(call scripted.Call) int {
		calls = append(calls, call)
		return len(calls) - 1
	}
	var good, bad, piped int
	if own.read != nil {
		add(own.read(main))
		add(own.read(old))
	}
	if own.shell != nil {
		good = add(own.shell("make"))
	}
	harmless := add(own.edit(old, "int one(void) { return 1; }", "int one(void) { return 11; }"))
	breaking := add(own.edit(main, "  return 0;", "  return missing_now;"))
	if own.shell != nil {
		bad, piped = add(own.shell("make")), add(own.shell("make all 2>&1 | wc -l"))
	}
	requests := h.Run(dir, calls...)

	const heading = "clangd finds new errors"
	edited, _ := os.ReadFile(old)
	assert.Check(t, is.Contains(string(edited), "return 11"))
	assert.Check(t, !strings.Contains(requests[harmless+1].Body, heading), "the old error was reported")
	assert.Check(t, strings.Contains(requests[breaking+1].Body, heading+` after this edit:\nmain.c:2:10: error:`),
		requests[breaking+1].Results[breaking])
	if h.Name == "claude" || h.Name == "gemini" {
		tools, _ := requests[0].ToolBytes("project__test")
		assert.Check(t, is.Equal(tools, 1), "the plugin's server")
		assert.Check(t, strings.Contains(requests[0].Body, "Builds, tests, navigates"), "the plugin's skill")
	}
	if own.shell == nil {
		return
	}
	results := requests[len(calls)].Results
	for _, text := range []string{"main.c:2:10: error:", own.failed, "whole output"} {
		assert.Check(t, is.Contains(results[bad], text))
	}
	assert.Check(t, is.Contains(results[good], "passed"))
	assert.Check(t, len(results[good]) < 1000 && len(results[bad]) < 1000, "%s\n%s", results[good], results[bad])
	assert.Check(t, is.Regexp(`\b4\d\d\b`, results[piped]), "a pipe gets every line")
	t.Logf("A good build came as %d bytes, and a failed one as %d.", len(results[good]), len(results[bad]))
}

func TestClaudeValidatesThePluginAndItsSkill(t *testing.T) {
	folder := unpack(t, "claude-code", t.TempDir())
	h := agenthost.New(t)
	for _, part := range []string{".claude-plugin/marketplace.json", ".claude-plugin/plugin.json", "skills"} {
		h.Exec(folder, "claude", "plugin", "validate", "--strict", part)
	}
}

func TestClaudeStillAsksBeforeABuild(t *testing.T) {
	dir := mcptest.WriteFiles(t, t.TempDir(), noisyProject)
	h, own := hostWithPlugin(t, dir)
	requests := h.Run(dir, own.shell("make -j2"))
	assert.Check(t, is.Contains(requests[1].Results[0], "approval"))
	_, err := os.Stat(filepath.Join(dir, "main.o"))
	assert.Check(t, os.IsNotExist(err), "the build ran")
}

func TestCodexCondensesForAModelWithPlainTools(t *testing.T) {
	dir := mcptest.WriteFiles(t, t.TempDir(), noisyProject)
	mcptest.WriteFiles(t, dir, map[string]string{"main.c": "int a = b;\n"})
	h, _ := hostWithPlugin(t, dir)
	h.Flags = append(h.Flags, "-m", "gpt-5")
	build := scripted.Call{Name: "exec_command", Arguments: map[string]any{"cmd": "make", "yield_time_ms": 30000}}
	result := h.Run(dir, build)[1].Results[0]
	assert.Check(t, is.Regexp(`(?s)^main.c:1:9: error: .*exit status 2`, result))
	assert.Check(t, len(result) < 1000, result)
}

// pluginServerTests checks that the plugin's server works in the project, with the user's variables.
func pluginServerTests(t *testing.T, prefix string) {
	dir := mcptest.WriteFiles(t, t.TempDir(), project)
	h, _ := hostWithPlugin(t, dir)
	packages := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"RulerConfig.cmake": ""})
	h.Env = append(h.Env, "CMAKE_PREFIX_PATH="+packages)
	if h.Name == "claude" {
		h.Flags = append(h.Flags, "--allowedTools="+prefix+"project__test")
	}
	want(t, h.Run(dir, hostCall(prefix+"project__test"))[1].Results[0], `{"status": "passed"}`)
}

func TestClaudePluginServes(t *testing.T) { pluginServerTests(t, "mcp__plugin_forgemcp_forgemcp__") }

func TestGeminiPluginServes(t *testing.T) { pluginServerTests(t, "mcp_forgemcp_") }
