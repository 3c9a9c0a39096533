package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// The second test holds the name of thrice in a way that no rename can see, and the later ones never pass.
var fixture = map[string]string{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.23)
project(tiny C)
add_executable(tiny main.c lib.c)
enable_testing()
add_test(NAME runs COMMAND tiny)
add_test(NAME spelling COMMAND grep -q "thric[e](" ${CMAKE_SOURCE_DIR}/lib.h)
add_test(NAME never COMMAND false)
add_test(NAME skipped COMMAND false)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 1)
`,
	"lib.h":  "int twice(int);\nint thrice(int);\n",
	"lib.c":  "#include \"lib.h\"\nint twice(int n) { return 2 * n; }\nint thrice(int n) { return n + twice(n); }\n",
	"main.c": "#include \"lib.h\"\nint main(void) {\n  int six = twice(3);\n  return six - thrice(2);\n}\n",
}

func TestTrial(t *testing.T) {
	folder, cache := mcptest.WriteFiles(t, t.TempDir(), fixture), t.TempDir()
	var out strings.Builder
	args := []string{"-cache", cache, folder, "-unbuilt", "-only=references,diagnostics,tests,renames,coverage"}
	err := Run(t.Context(), args, &out, func() (string, error) { return mcptest.Binary(t), nil })
	assert.Error(t, err, "renames that broke a project: 1", out.String())
	assert.Check(t, cmp.Contains(out.String(), "the test spelling fails"))
	assert.Check(t, cmp.Contains(out.String(), "| **All** | 2 | 3 | 3 | 0 | 2 | 2 | 0 | 0 | 1 | 0 | 1 |"))
	assert.Check(t, cmp.Contains(out.String(), "| **All, not built** | 2 | 0 | 0 | 0 | 2 | 2 | 0 | 0 | 0 | 0 | 0 |"))

	copies, _ := filepath.Glob(filepath.Join(cache, "*"))
	r := run{options: &options{out: &out, server: mcptest.Binary(t)}, dir: copies[0]}
	for name, text := range fixture {
		now, err := os.ReadFile(filepath.Join(r.workspace(), name))
		assert.NilError(t, err)
		assert.Equal(t, string(now), text, "the renames are undone")
	}
	build, err := oracle.Read(t.Context(), r.workspace(), r.tree())
	assert.NilError(t, err)
	assert.NilError(t, r.start(t.Context(), "state"))
	defer r.client.close()

	t.Run("pages are joined", func(t *testing.T) {
		a, err := r.client.allPages(t.Context(), "clangd__references", arguments{"symbol": "twice", "limit": 1})
		assert.NilError(t, err)
		assert.Equal(t, len(a.Locations), 2, fmt.Sprint(a))
	})
	// The server now sees other code than the compiler did, so by the objects its answers are wrong.
	mcptest.WriteFiles(t, r.workspace(), map[string]string{
		"main.c": strings.Replace(fixture["main.c"], "twice(3)", "undeclared", 1),
	})
	t.Run("a missing call is found", func(t *testing.T) {
		assert.NilError(t, r.checkReferences(t.Context(), build.Functions[:1], true))
		assert.Equal(t, r.score.wrong, 1)
		assert.Check(t, cmp.Contains(out.String(), "lacks the call at main.c:3: int six = twice(3);"))
	})
	t.Run("an error is found", func(t *testing.T) {
		assert.NilError(t, r.checkDiagnostics(t.Context(), &oracle.Build{Readers: map[string][]string{"main.c": nil}}))
		assert.Equal(t, r.score.falseErrors, 1)
	})
}
