package cmake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "cmake")
}

// Each generator and each compiler runs once. Most other scenarios pair Ninja with GCC.
func TestEveryGeneratorAndCompiler(t *testing.T) {
	t.Parallel()
	for generator, toolchain := range map[string]string{"Ninja": "llvm", "Unix Makefiles": "gcc"} {
		t.Run(generator+" "+toolchain, func(t *testing.T) {
			t.Parallel()
			mcptest.RunScenarios(t, "cmake/matrix",
				"FORGEMCP_CMAKE_GENERATOR="+generator, "FORGEMCP_TOOLCHAIN="+toolchain)
		})
	}
}

// plainProject needs no compiler.
func plainProject(t *testing.T, body string) string {
	return mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.23)\nproject(p NONE)\n" + body,
	})
}

func TestPagesHoldEveryTargetOnce(t *testing.T) {
	t.Parallel()
	const count = 300
	s := mcptest.Start(t,
		plainProject(t, fmt.Sprintf("foreach(i RANGE 1 %d)\nadd_custom_target(t${i})\nendforeach()\n", count)))
	s.Call("cmake__configure", nil)
	seen := map[string]bool{}
	for offset := 0; offset < count; {
		var page api.CMakeListTargetsOutput
		s.Call("cmake__list_targets", map[string]int{"offset": offset, "max_bytes": 2000}).Decode(&page)
		assert.Assert(t, page.Total == count && len(page.Targets) > 0)
		for _, target := range page.Targets {
			assert.Assert(t, target.Type == "UTILITY" && !seen[target.Name], "%+v", target)
			seen[target.Name] = true
		}
		if offset += len(page.Targets); offset < count {
			assert.Equal(t, page.Truncated.Omitted["targets"], count-offset)
			assert.Assert(t, strings.Contains(page.Truncated.Hint, fmt.Sprint("offset ", offset)))
		}
	}
	assert.Equal(t, len(seen), count)
}

func TestBuildsOfOneTreeTakeTurns(t *testing.T) {
	t.Parallel()
	dir := plainProject(t, `file(APPEND ${CMAKE_SOURCE_DIR}/runs.txt x)
add_custom_target(alone ALL COMMAND mkdir lock COMMAND sleep 0.05 COMMAND rmdir lock)`)
	s := mcptest.Start(t, dir, "--configuration", "Debug")
	var builds conc.WaitGroup
	for range 4 {
		builds.Go(func() {
			answer, err := s.Try(t.Context(), "cmake__build", nil)
			assert.Check(t, err == nil && answer.Get("status") == "passed", "%v %s", err, answer.Text)
		})
	}
	builds.Wait()
	runs, err := os.ReadFile(filepath.Join(dir, "runs.txt"))
	assert.NilError(t, err)
	assert.Equal(t, string(runs), "x")
}

// The workspace here has no runner, so it could not start a program if it tried.
func TestOtherToolsetsReadTheTreeWithoutRunningAnything(t *testing.T) {
	t.Parallel()
	dir := plainProject(t, "enable_language(C)\nadd_library(a a.c)\n")
	mcptest.WriteFiles(t, dir, map[string]string{"a.c": ""})
	files, err := workfs.Open(dir, workfs.Options{})
	assert.NilError(t, err)
	host := &build.Host{FS: files}
	builds := build.NewWorkspace(host, "", cmake.New(host, cmake.Options{}))
	component := func() api.Component { return builds.Component("cmake", build.Selection{}) }
	assert.Equal(t, component().State, "not_configured")
	_, err = builds.Database()
	assert.Assert(t, fault.Is(err, errcode.NotConfigured))

	mcptest.Start(t, dir).Call("cmake__configure", nil)
	assert.Assert(t, component().State == "ready" && !component().Stale)

	mcptest.WriteFiles(t, dir, map[string]string{"CMakeLists.txt": ""})
	database, err := builds.Database()
	assert.NilError(t, err)
	assert.Equal(t, database.Dir, files.Abs("build"))
	assert.Equal(t, database.Stale,
		"CMakeLists.txt changed since the tree was configured, so compiler flags may be out of date: call cmake__configure")
	assert.Assert(t, component().Stale)
}
