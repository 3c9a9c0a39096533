//go:build hosts

package hosts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/mcptest/agenthost"
	"forgemcp.example/forgemcp/runtime/mcptest/scripted"
)

func TestMain(m *testing.M) { agenthost.Main(m) }

type object = map[string]any

const longLine = "a \"quoted\" line of text\n"

// project needs a variable of the user's to configure, and has one test that passes.
var project = map[string]string{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.23)
project(box C)
find_package(Ruler REQUIRED)
add_executable(box_test src/box.c)
add_custom_target(slow COMMAND sleep 70)
enable_testing()
add_test(NAME area COMMAND box_test)
`,
	"src/box.c":  source("*"),
	"long.txt":   strings.Repeat(longLine, 6000),
	".gitignore": "build/\n",
}

func source(operator string) string {
	return "#include <assert.h>\nint area(int w, int h) { return w " + operator + " h; }\n" +
		"int main(void) {\n  assert(area(2, 3) == 6);\n}\n"
}

// setUp commits the project with what `forgemcp setup` writes. The host also trusts second, which does not exist yet.
func setUp(t *testing.T, flags ...string) (h *agenthost.Host, first, second, printed string) {
	t.Parallel()
	first, second = mcptest.WriteFiles(t, t.TempDir(), project), filepath.Join(t.TempDir(), "second checkout")
	h = agenthost.New(t, first, second)
	packages := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"RulerConfig.cmake": ""})
	h.Env = append(h.Env, "CMAKE_PREFIX_PATH="+packages)
	h.Exec(first, "git", "init")
	printed = h.Exec(first, "forgemcp", append([]string{"setup", h.Name, "--write"}, flags...)...)
	h.Exec(first, "git", "add", ".")
	h.Exec(first, "git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Start")
	return h, first, second, printed
}

// want finds the JSON among the words that a host puts around a result, and matches it.
func want(t *testing.T, result, pattern string) (value json.RawMessage) {
	t.Helper()
	err := json.NewDecoder(strings.NewReader(result[max(0, strings.Index(result, "{")):])).Decode(&value)
	assert.NilError(t, err, "%.2000s", result)
	assert.Check(t, mcptest.Contains(string(value), pattern), "%.2000s", result)
	return value
}

// record keeps a figure beside the saved requests, for the row to print.
func record(t *testing.T, format string, a ...any) {
	t.Logf(format, a...)
	if folder := os.Getenv("FORGEMCP_TEST_HOST_RECORD"); folder != "" {
		mcptest.WriteFiles(t, folder, map[string]string{t.Name() + ".txt": fmt.Sprintf(format+"\n", a...)})
	}
}

func TestHostFindsAFailingTestsCauseInEachCheckout(t *testing.T) {
	h, first, second, _ := setUp(t, "--allow-tools")
	h.Exec(first, "git", "worktree", "add", "--detach", second)
	mcptest.WriteFiles(t, second, map[string]string{"src/box.c": source("+")})

	requests := h.Run(first, h.Tool("project__test", nil))
	want(t, requests[1].Results[0], `{"status":"passed","summary":{"passed":1}}`)
	assert.Equal(t, h.Exec(first, "git", "status", "--short"), "")
	// Codex may have room for only the skill's path, and Claude Code shows only its description.
	mentions := func(text string) bool { return strings.Contains(requests[0].Body, text) }
	assert.Check(t, mentions("forgemcp/SKILL.md") || mentions("Builds, tests, navigates"), "the skill is not shown")
	count, size := requests[0].ToolBytes("forgemcp")

	start := filepath.Join(second, "src")
	if h.Name == "gemini" {
		start = second // It reads no settings above its working folder.
	}
	mend := object{"path": "src/box.c", "old_text": "w + h", "new_text": "h * w"}
	results := h.Run(start,
		h.Tool("project__test", nil),
		h.Tool("server_tools", object{"query": "replace text"}),
		h.Tool("batch__run", object{"calls": []object{{"tool": "workspace__replace_text", "arguments": mend}}}),
		h.Tool("project__test", nil),
	)[4].Results
	want(t, results[0], `{"status":"failed","failures":[{"test":"area","path":"src/box.c","line":4}]}`)
	assert.Check(t, is.Contains(results[0], "area(2, 3) == 6"))
	want(t, results[1], `{"tools":[{"name":"workspace__replace_text","arguments":{"type":"object"}},"..."]}`)
	want(t, results[3], `{"status":"passed"}`)
	assert.Check(t, is.Contains(h.Exec(second, "git", "diff"), "h * w"))
	assert.Equal(t, h.Exec(first, "git", "status", "--short"), "")
	assert.Check(t, size < limit.CompactModelBytes*3/2, size)
	record(t, "compact: %d definitions in %d bytes; the failing test in %d", count, size, len(results[0]))
}

func TestHostCutsNoResultAndShowsAnErrorOnce(t *testing.T) {
	h, dir, _, _ := setUp(t, "--allow-tools", "--toolsets", "default")
	requests := h.Run(dir,
		h.Tool("workspace__read_text", object{"path": "long.txt"}),
		h.Tool("workspace__read_text", object{"path": "absent.txt"}),
	)
	results := requests[2].Results
	var read struct{ Text string }
	json.Unmarshal(want(t, results[0], `{"total_lines":6000}`), &read)
	lines := strings.Count(read.Text, "\n")
	assert.Check(t, lines > 300 && read.Text == strings.Repeat(longLine, lines), "%d lines", lines)
	assert.Check(t, strings.Contains(results[0], fmt.Sprint("line_start ", lines+1)), "the hint skips lines")
	assert.Check(t, is.Equal(strings.Count(results[1], "file_not_found"), 1), results[1])
	count, size := requests[0].ToolBytes("forgemcp")
	record(t, "default: %d definitions in %d bytes; a long file in %d", count, size, len(results[0]))
}

func TestHostWaitsForALongBuildInOneCall(t *testing.T) {
	h, dir, _, _ := setUp(t, "--allow-tools")
	requests := h.Run(dir, h.Tool("project__build", object{"targets": []string{"slow"}}))
	want(t, requests[1].Results[0], `{"status":"passed"}`)
}

func TestCodexBuildsNothingUntilTheToolsAreAllowed(t *testing.T) {
	h, dir, _, printed := setUp(t)
	assert.Check(t, is.Contains(printed, "--allow-tools"))
	assert.Check(t, is.Contains(h.Run(dir, h.Tool("project__test", nil))[1].Results[0], "approval"))
}

func TestClaudeBuildsNothingUntilTheToolsAreAllowed(t *testing.T) {
	h, dir, _, _ := setUp(t)
	assert.Check(t, is.Contains(h.Run(dir, h.Tool("project__test", nil))[1].Results[0], "permissions"))
	h.Exec(dir, "forgemcp", "setup", "claude", "--write", "--allow-tools")
	want(t, h.Run(dir, h.Tool("project__test", nil))[1].Results[0], `{"status":"passed"}`)
}

// Codex's default model gets no definitions at first, and calls tools from JavaScript.
func TestCodexDefaultModelIsToldWhichToolToCall(t *testing.T) {
	h, dir, _, _ := setUp(t, "--allow-tools")
	mcptest.WriteFiles(t, dir, map[string]string{"src/box.c": source("+")})
	h.Flags = nil
	script := func(code string) scripted.Call {
		const header = `// @exec: {"yield_time_ms": 120000}` + "\n"
		return scripted.Call{Namespace: "functions", Name: "exec", Input: header + code}
	}
	requests := h.Run(dir,
		script(`text("bytes:" + JSON.stringify(ALL_TOOLS.filter(t => t.name.includes("forgemcp"))).length)`),
		script(`text((await tools.mcp__forgemcp__project__test({})).structuredContent)`),
	)
	firstLine, _, _ := strings.Cut(mcptest.Start(t, dir).Session.InitializeResult().Instructions, "\n")
	assert.Check(t, strings.Contains(requests[0].Body, firstLine), "the model is not shown the whole first line")
	want(t, requests[2].Results[1], `{"failures":[{"path":"src/box.c","line":4}]}`)
	_, size, _ := strings.Cut(requests[2].Results[0], "bytes:")
	record(t, "compact, once the default model looks the tools up: %s bytes", size)
}
