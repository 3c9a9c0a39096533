package clangd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestRefactoringScenarios(t *testing.T) { mcptest.RunScenarios(t, "refactoring") }

// serveSources serves files with a database of the .cpp files among them.
func serveSources(t *testing.T, files map[string]string) *mcptest.Server {
	t.Parallel()
	root := mcptest.WriteFiles(t, t.TempDir(), files)
	var sources []string
	for name := range files {
		if strings.HasSuffix(name, ".cpp") {
			sources = append(sources, name)
		}
	}
	writeDatabase(t, root, sources...)
	return mcptest.Start(t, root)
}

func textOf(t *testing.T, server *mcptest.Server, name string) string {
	raw, err := os.ReadFile(filepath.Join(server.Workspace, name))
	assert.NilError(t, err)
	return string(raw)
}

func TestPositionsAndEditsInAnyEncoding(t *testing.T) {
	// Each calls tick at line 1, column 35.
	files := map[string]string{
		"emoji.cpp":  "int tick(); /* 😀😀😀 */ int a = 1 + tick();\n",
		"tabs.cpp":   "int tick();\t/*\t\t\t\t\t*/\tint b = 1 + tick();\n",
		"crlf.cpp":   "int tick(); /* ... */ int c = 1 + tick();\r\nint  c2;\r\n",
		"bom.cpp":    "\uFEFFint tick(); /* é😀é */ int d = 1 + tick();\n",
		"latin1.cpp": "int tick(); /* \xe9\xe8\xfc\xe9\xe8 */ int e=1 + tick(); // \xa9\n",
	}
	server := serveSources(t, files)
	const column = 35
	everyUse := strings.Repeat(fmt.Sprintf(`,{"line":1,"column":%d}`, column), len(files))[1:]
	server.Call("clangd__references", `{"symbol":"tick"}`).Want(`{"locations":[` + everyUse + `]}`)
	for name := range files {
		at := map[string]any{"path": name, "line": 1, "column": column}
		server.Call("clangd__prepare_rename", at).Want(fmt.Sprintf(`{"column":%d,"end_column":%d}`, column, column+4))
		server.Call("clangd__references", at).Want(`{"locations":[` + everyUse + `]}`)
	}

	server.Call("clangd__rename", `{"symbol":"tick","new_name":"advance"}`).Want(`{"complete":true,"edits":10}`)
	for name, text := range files {
		assert.Equal(t, textOf(t, server, name), strings.ReplaceAll(text, "tick", "advance"))
	}

	for name, kept := range map[string]string{"crlf.cpp": ";\r\nint c2;\r\n", "bom.cpp": "\uFEFFint advance();", "latin1.cpp": "/* \xe9\xe8\xfc\xe9\xe8 */"} {
		server.Call("clangd__format_document", map[string]any{"path": name})
		assert.Assert(t, strings.Contains(textOf(t, server, name), kept), "%q", textOf(t, server, name))
	}
	server.Fail(errcode.EncodingError, "clangd__rename", `{"symbol":"advance","new_name":"шаг"}`)
	assert.Assert(t, strings.Contains(textOf(t, server, "emoji.cpp"), "advance"))
}

func TestRenameOfManyFiles(t *testing.T) {
	const callers = 60 // clangd's own limit is 50
	files := map[string]string{"t.h": "int tick();\n"}
	for i := range callers {
		files[fmt.Sprintf("s%d.cpp", i)] = fmt.Sprintf("#include \"t.h\"\nint v%d = tick();\n", i)
	}
	server := serveSources(t, files)

	server.Fail(errcode.IndexIncomplete, "clangd__rename", `{"path":"t.h","line":1,"column":5,"new_name":"beat","wait_seconds":0}`)
	assert.Equal(t, textOf(t, server, "t.h"), files["t.h"])

	server.Call("clangd__rename", `{"symbol":"tick","new_name":"beat"}`).
		Want(fmt.Sprintf(`{"edits":%d,"diagnostics":[]}`, callers+1))
	for name := range files {
		assert.Assert(t, strings.Contains(textOf(t, server, name), "beat()"), name)
	}
	server.Call("clangd__references", `{"symbol":"beat"}`).Want(fmt.Sprintf(`{"total":%d,"complete":true}`, callers))
}

func TestRenameAmongManyLocalsOfTheSameName(t *testing.T) {
	files := map[string]string{"t.h": "int tick();\n"}
	for i := range 20 {
		files[fmt.Sprintf("s%d.cpp", i)] = fmt.Sprintf("int f%d(int tick) { return tick; }\n", i)
	}
	server := serveSources(t, files)
	server.Call("clangd__rename", `{"symbol":"tick","new_name":"beat","dry_run":true,"wait_seconds":300}`).Want(`{"edits":1,"complete":true}`)
	// The tokens tell a parameter, so no file has to be parsed again.
	server.Call("clangd__rename", `{"symbol":"tick","new_name":"beat","wait_seconds":0}`).Want(`{"edits":1,"complete":true}`)
}

func TestOutgoingCallsAreNeverFalselyEmpty(t *testing.T) {
	server := serveSources(t, map[string]string{"t.h": "int run();\nint tick();\n", "a.cpp": "#include \"t.h\"\nint run() { return tick(); }\n"})
	server.Call("clangd__outgoing_calls", `{"path":"t.h","line":1}`).
		Want(`{"calls":[{"name":"tick","path":"t.h","sites":[{"path":"a.cpp","line":2,"column":20}]}]}`)
}

func TestAFileThatCannotBeReadIsUnverified(t *testing.T) {
	server := serveSources(t, map[string]string{"t.h": "int tick();\n", "a.cpp": "#include \"t.h\"\nint a = tick();\n", "b.cpp": ""})
	// Its size keeps even root from reading it.
	assert.NilError(t, os.Truncate(filepath.Join(server.Workspace, "b.cpp"), limit.FileSize+1))
	server.Call("clangd__references", `{"symbol":"tick"}`).
		Want(`{"locations":[{"path":"a.cpp"}],"unverified":[{"path":"b.cpp","reason":"~cannot be read"}],"complete":false}`)
	server.Fail(errcode.RenameUnsafe, "clangd__rename", `{"symbol":"tick","new_name":"beat"}`)
}
