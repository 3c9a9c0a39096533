//go:build container

package image_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"

	"forgemcp.example/forgemcp/cmd/dev/image"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestImageHasWhatDoctorWants(t *testing.T) {
	for name, want := range map[string][]string{"": {"forge"}, "foundry": nil} {
		var doctor struct {
			Discovery struct {
				Ready bool
				Tools []struct {
					ID        string
					Available bool
				}
			}
		}
		output := run(stage(t, name), image.Options{}, "doctor", "--json").Assert(t, icmd.Success).Stdout()
		assert.NilError(t, json.Unmarshal([]byte(output), &doctor))
		var missing []string
		for _, tool := range doctor.Discovery.Tools {
			if !tool.Available {
				missing = append(missing, tool.ID)
			}
		}
		assert.Assert(t, doctor.Discovery.Ready, output)
		assert.DeepEqual(t, missing, want)
	}
}

// TestImageServesCpp's steps share one project.
func TestImageServesCpp(t *testing.T) {
	dir := mcptest.Example(t, "cpp-acceptance-project")
	onHost(t, dir, `sed -i '/^option(FIXTURE_NEGATIVE_TESTS/s/OFF/ON/' CMakeLists.txt`)
	im, o := withRandomAddresses(t, stage(t, ""), mounting(project(t, dir)))
	step := func(name string, run func(*mcptest.Server), flags ...string) {
		t.Run(name, func(t *testing.T) {
			run(serve(t, im, o, append(flags, "--toolsets=all")...))
			assertOwnsAll(t, dir)
		})
	}
	step("a failed assertion and a crash", func(s *mcptest.Server) {
		s.Call("project__test", `{"test_names":["fixture_add","fixture_assertion","fixture_crash"]}`).Want(`{
			"summary":{"passed":1,"failed":2},"failures":[
				{"test":"fixture_assertion","kind":"assertion","path":"tests/negative_tests.cpp","line":10},
				{"test":"fixture_crash","kind":"crash","frames":[{"function":"crash","line":15},{"function":"main","line":39}]}]}`)
	})
	step("clangd, clang-format and clang-tidy", func(s *mcptest.Server) {
		s.Call("clangd__definition", `{"symbol":"fixture::add"}`).Want(`{"locations":[{"path":"src/math.cpp"}]}`)
		s.Call("clang_format__check", `{"paths":["analysis/format_me.cpp"]}`).Want(`{"files":[{"path":"analysis/format_me.cpp"}]}`)
		s.Call("clang_tidy__run", `{"paths":["analysis/tidy_me.cpp"]}`).Want(`{"diagnostics":[{"path":"analysis/tidy_me.cpp"},"..."]}`)
	})
	for debugger, flag := range map[string]string{"lldb": "--lldb-dap=/usr/bin/lldb-dap-19", "gdb": "--gdb=/usr/bin/gdb"} {
		step(debugger, func(s *mcptest.Server) {
			s.Call("debugger__launch", `{"test":"fixture_crash"}`).
				Want(`{"stop":{"signal":"SIGSEGV","locals":[{"name":"pointer"}]}}`)
		}, flag)
	}
	for _, compiler := range []string{"gcc", "clang"} {
		step("sanitizers of "+compiler, func(s *mcptest.Server) {
			s.Call("sanitizer__run", `{"kit":"`+compiler+`","test_names":["fixture_use_after_free"]}`).
				Want(`{"findings":[{"category":"heap-use-after-free","path":"tests/negative_tests.cpp","line":29}]}`)
		})
	}
	step("a profile", func(s *mcptest.Server) {
		s.Call("profile__run", `{"target":"fixture_app"}`).Want(`{"status":"passed","functions":[{},"..."]}`)
	})
	step("coverage", func(s *mcptest.Server) {
		s.Call("project__coverage", `{"paths":["src/math.cpp"],"test_names":["fixture_add"]}`).
			Want(`{"status":"passed","uncovered":[{"path":"src/math.cpp"},"..."]}`)
	})
	step("an edit and git", func(s *mcptest.Server) {
		s.Call("clang_format__apply", `{"paths":["analysis/format_me.cpp"]}`)
		s.Call("git__status", nil).Want(`{"branch":"main","files":[{"path":"analysis/format_me.cpp"}]}`)
		s.Call("checkpoint__create", nil).Want(`{"checkpoint_id":"~."}`)
	})
}

func TestImageRunsTheTestsOfOtherBuildSystems(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"meson": {"meson.build": "project('p', 'c')\ntest('sum', executable('sum', 'sum.c'))\n"},
		"autotools": {
			"configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
			"Makefile.am":  "check_PROGRAMS = sum\nTESTS = sum\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["sum.c"] = "#include <assert.h>\nint main(void) { assert(2 + 2 == 5); }\n"
			dir := project(t, mcptest.WriteFiles(t, t.TempDir(), files))
			run(stage(t, ""), mounting(dir), "test").Assert(t, icmd.Expected{ExitCode: 1, Out: "sum.c:2"})
			assertOwnsAll(t, dir)
		})
	}
}

func TestImageLeavesTheHostsBuildAlone(t *testing.T) {
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.23)\nproject(p C)\nadd_executable(app app.c)\n",
		"app.c":          "int main(void) { return 0; }\n",
	})
	onHost(t, dir, "cmake -B build && cmake --build build")
	project(t, dir)
	const listing = "find build -printf '%p %s %T@\n' | sort"
	before := onHost(t, dir, listing)

	serve(t, stage(t, ""), mounting(dir)).Fail("build_tree_conflict", "project__build", nil)
	samePath := image.Options{Volumes: []image.Volume{{Host: dir, Path: dir}}, WorkDir: dir}
	serve(t, stage(t, ""), samePath, "--build-dir=build-container").Call("project__build", nil).Want(`{"status":"passed"}`)
	assert.Equal(t, onHost(t, dir, listing), before)
	assertOwnsAll(t, dir)
}

func TestImageWithForge(t *testing.T) {
	dir := project(t, mcptest.Example(t, "foundry-project"))
	// There is no network from which forge could fetch solc, so solc-js takes its place.
	o := mounting(dir,
		image.Volume{Host: filepath.Join(mcptest.ModuleRoot(), "testdata/foundry/tools"), Path: "/opt/solc", ReadOnly: true},
		image.Volume{Host: os.Getenv("FORGEMCP_TEST_NODE"), Path: "/opt/node", ReadOnly: true})
	o.Env = []string{"FOUNDRY_SOLC=/opt/solc/solc.js", "OPENSSL_CONF=/dev/null", "PATH=/usr/local/bin:/usr/bin:/opt/node/bin"}
	run(stage(t, "foundry"), o, "forge", "build", "--offline").Assert(t, icmd.Expected{Out: "Compiler run successful"})
	serve(t, stage(t, "foundry"), o, "--strict-version").Call("foundry__run_tests", `{"match_test":"test_put|overdraw"}`).Want(`{
		"summary":{"passed":1,"failed":1},
		"failures":[{"test":"TillTest.test_overdraw()","message":"TooMuch(9, 0)","backtrace":[{"path":"src/Till.sol","line":17}]}]}`)
	assertOwnsAll(t, dir)
}
