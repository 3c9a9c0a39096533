package core_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func listed(t *testing.T, s *mcptest.Server) map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	for tool, err := range s.Session.Tools(t.Context(), nil) {
		assert.NilError(t, err)
		tools[tool.Name] = tool
	}
	return tools
}

// call makes a call as a host does, whether the tool is listed or not.
func call(t *testing.T, s *mcptest.Server, name, arguments string) (*mcp.CallToolResult, string) {
	params := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
	result, err := s.Session.CallTool(t.Context(), params)
	assert.NilError(t, err)
	return result, result.Content[0].(*mcp.TextContent).Text
}

// definitionBytes counts what a host sends a model, with the JSON around it.
func definitionBytes(tools map[string]*mcp.Tool) (size int) {
	for _, tool := range tools {
		data, _ := json.Marshal(map[string]any{
			"name": tool.Name, "description": tool.Description, "inputSchema": tool.InputSchema,
		})
		size += len(data)
	}
	return size
}

func TestCompactListsFewToolsAndOffersAll(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.txt": "hello\n"})
	compact := mcptest.Start(t, dir, "--toolsets", "compact")
	few, all := listed(t, compact), listed(t, mcptest.Start(t, dir))
	assert.Check(t, len(few) <= limit.CompactTools, len(few))
	assert.Check(t, definitionBytes(few) <= limit.CompactModelBytes, definitionBytes(few))
	assert.Check(t, definitionBytes(all) <= limit.DefaultModelBytes, definitionBytes(all))
	found := compact.Call("server_tools", nil).Text
	for name, tool := range all {
		assert.Check(t, is.Contains(found, fmt.Sprintf(`"name":%q`, name)))
		assert.Check(t, is.Equal(tool.Meta["anthropic/alwaysLoad"] == true, few[name] != nil), name)
	}
	firstLine, _, _ := strings.Cut(compact.Session.InitializeResult().Instructions, "\n")
	for _, name := range []string{"project__build", "project__test", "clangd__references"} {
		assert.Check(t, few[name] != nil && strings.Contains(firstLine, name), name)
	}

	assert.Assert(t, few["workspace__read_text"] == nil)
	_, text := call(t, compact, "workspace__read_text", `{"path":"a.txt"}`)
	assert.NilError(t, mcptest.Contains(text, `{"text":"hello\n"}`))
	compact.Call("batch__run", `{"calls":[{"tool":"workspace__read_text","arguments":{"path":"a.txt"}},
		{"tool":"workspace__delete"}, {"tool":"workspace__read_txt"}]}`).
		Want(`{"results":[{"result":{"text":"hello\n"}}, {"error":{"code":"tool_disabled"}},
			{"error":{"hint":"did you mean workspace__read_text? (batch__run calls tools that are not listed)"}}]}`)
}

func TestServerToolsFindsAToolByWhatItDoes(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, t.TempDir(), "--toolsets", "compact")
	for query, want := range map[string]string{
		"step over":                        "debugger__step_over",
		"mcp__forgemcp__cmake__configure":  "cmake__configure",
		"lint":                             "clang_tidy__run",
		"Formatting":                       "clang_format__check",
		"set a breakpoint":                 "debugger__set_breakpoints",
		"watchpoint":                       "debugger__set_breakpoints",
		"subclasses of a class":            "clangd__implementation",
		"outline of a file":                "clangd__document_symbols",
		"which functions call my function": "clangd__incoming_calls",
		"why is the build slow":            "profile__build",
		"compile time":                     "profile__build",
		"my program is slow":               "profile__run",
		"hot functions":                    "profile__run",
		"binary size":                      "profile__size",
		"why is the program big":           "profile__size",
		"struct padding":                   "profile__inspect",
		"show the assembly":                "profile__inspect",
		"blame":                            "git__blame",
		"memory leak":                      "sanitizer__run",
		"cancel the job":                   "job__cancel",
		"list the presets":                 "cmake__list_presets",
	} {
		var got struct {
			Tools []struct {
				Name      string
				Arguments struct{ Properties map[string]any }
			}
		}
		assert.NilError(t, json.Unmarshal([]byte(s.Call("server_tools", map[string]any{"query": query}).Text), &got))
		var described []string
		for _, tool := range got.Tools {
			if len(tool.Arguments.Properties) > 0 {
				described = append(described, tool.Name)
			}
		}
		assert.Check(t, slices.Contains(described, want), "%s: %v", query, described)
		assert.Check(t, len(described) <= limit.BestTools)
	}
	s.Call("server_tools", `{"query":"xyzzy"}`).Want(`{"tools":[]}`)
	readOnly := mcptest.Start(t, s.Workspace, "--mode", "read-only")
	readOnly.Call("server_tools", `{"query":"watchpoint"}`).Want(`{"tools":[]}`)
}

func TestOnlyWhatCanDestroyIsMarked(t *testing.T) {
	t.Parallel()
	tools := listed(t, mcptest.Start(t, t.TempDir(), "--toolsets", "all", "--allow-elevated"))
	for want, names := range map[bool]string{
		true:  "workspace__delete workspace__replace_text checkpoint__restore process__run batch__run",
		false: "project__build project__test debugger__step_over clang_tidy__run job__cancel todo__add git__status",
	} {
		for name := range strings.FieldsSeq(names) {
			assert.Check(t, is.Equal(*tools[name].Annotations.DestructiveHint, want), name)
		}
	}
	batch := listed(t, mcptest.Start(t, t.TempDir(), "--toolsets", "project"))["batch__run"]
	assert.Check(t, !*batch.Annotations.DestructiveHint && !batch.Annotations.ReadOnlyHint)
}

func TestAnswersFitTheHost(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.txt": strings.Repeat("a line of text\n", 6000)})
	for name, c := range map[string]struct {
		budget int
		meta   bool
	}{"codex-mcp-client": {limit.CodexBudget, true}, "gemini-cli-mcp-client": {limit.TextBudget, false}} {
		for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
			s := mcptest.StartWith(t, mcptest.Options{Workspace: dir, ClientName: name, Protocol: protocol})
			const read = `{"tool":"workspace__read_text","arguments":{"path":"a.txt"}}`
			for tool, arguments := range map[string]string{
				"workspace__read_text": `{"path":"a.txt"}`, "batch__run": `{"calls":[` + read + `,` + read + `]}`,
			} {
				_, text := call(t, s, tool, arguments)
				assert.Check(t, len(text) <= c.budget && len(text) > c.budget*9/10, "%s: %d", tool, len(text))
				schema, _ := json.Marshal(listed(t, s)[tool].InputSchema)
				want := fmt.Sprintf(`{"properties":{"max_bytes":{"default":%d}}}`, c.budget)
				assert.Check(t, mcptest.Contains(string(schema), want))
			}
			_, text := call(t, s, "workspace__read_text", `{"path":"a.txt","max_bytes":50000}`)
			assert.Check(t, len(text) > 45000, len(text))
			failed, _ := call(t, s, "workspace__read_text", `{"path":"b.txt"}`)
			assert.Check(t, failed.IsError && (failed.Meta[fault.MetaKey] != nil) == c.meta, name)
		}
	}
}
