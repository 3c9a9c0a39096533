package cmake_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/toolchain/visualstudio"
)

// mockWindows lays out three instances of Visual Studio. vswhere and cmd are
// scripts, and cl is the real clang-cl, which also takes its headers from INCLUDE.
type mockWindows struct {
	root string
	env  []string
}

func newMockWindows(t *testing.T) mockWindows {
	clangCL, err := exec.LookPath("clang-cl")
	if debian, _ := filepath.Glob("/usr/lib/llvm-*/bin/clang-cl"); len(debian) > 0 {
		clangCL, err = debian[len(debian)-1], nil
	}
	assert.NilError(t, err)
	cmd, err := os.ReadFile(filepath.Join(mcptest.ModuleRoot(), "testdata/visualstudio/cmd.sh"))
	assert.NilError(t, err)

	root := t.TempDir()
	instances := []visualstudio.Instance{
		{ID: "0ld", Name: "Visual Studio Build Tools 2019", Path: root + "/Program Files/2019", Version: "16.11.5"},
		{ID: "c0de", Name: "Visual Studio Community 2022", Path: root + "/Program Files/2022", Version: "17.8.3"},
		{ID: "web", Name: "Visual Studio Community 2026", Path: root + "/Program Files/18", Version: "18.0.1"},
	}
	listed, _ := json.Marshal(instances)
	files := map[string]string{
		"Windows/System32/cmd":                           string(cmd),
		"Program Files/2022/MSBuild/Current/Bin/MSBuild": "",
		"Microsoft Visual Studio/Installer/vswhere":      fmt.Sprintf("#!/bin/sh\necho '%s'\n", listed),
	}
	for year, minor := range map[string]string{"2019": "29.30133", "2022": "38.33130"} {
		instance := "Program Files/" + year
		tools := instance + "/VC/Tools/MSVC/14." + minor
		files[instance+"/Common7/Tools/VsDevCmd.bat"] = ""
		files[instance+"/VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt"] = "14." + minor + "\r\n"
		files[tools+"/include/toolset.h"] = "#define YEAR " + year + "\n"
		for _, pair := range []string{"Hostx64/x64", "Hostx64/x86", "Hostarm64/x64", "Hostarm64/x86"} {
			files[tools+"/bin/"+pair+"/cl"] = fmt.Sprintf("#!/bin/sh\n[ $# = 0 ] || exec %s \"$@\"\necho 'Compilateur C/C++ version 19.%s pour x64' >&2\n", clangCL, minor)
		}
	}
	mcptest.WriteFiles(t, root, files)
	for name := range files {
		assert.NilError(t, os.Chmod(filepath.Join(root, name), 0o755))
	}
	return mockWindows{root, []string{
		"ProgramFiles(x86)=" + root, "SystemRoot=" + root + "/Windows", "PATH=" + os.Getenv("PATH") + ":" +
			filepath.Dir(clangCL),
	}}
}

func (w mockWindows) serve(t *testing.T, project string, flags ...string) *mcptest.Server {
	return mcptest.StartWith(t, mcptest.Options{Workspace: project, Env: w.env, Flags: flags})
}

func (w mockWindows) scriptRuns() int {
	runs, _ := os.ReadFile(w.root + "/Windows/System32/cmd.runs")
	return strings.Count(string(runs), "\n")
}

func listKits(s *mcptest.Server) []api.Kit {
	var out api.CMakeListKitsOutput
	s.Call("cmake__list_kits", nil).Decode(&out)
	return out.Kits
}

// windowsLibrary compiles only in the Developer environment of that year's instance.
func windowsLibrary(t *testing.T, year string) string {
	return mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.23)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(p CXX)
add_library(p STATIC p.cpp)
`,
		"p.cpp": "#include <toolset.h>\nstatic_assert(YEAR == " + year + ", \"another instance\");\n",
	})
}

func addIDEPreset(t *testing.T, project string) {
	mcptest.WriteFiles(t, project, map[string]string{
		"CMakePresets.json": `{"version": 3, "configurePresets": [{"name": "ide", "generator": "Ninja", "binaryDir": "out",
			"architecture": {"value": "x86", "strategy": "external"}, "cacheVariables": {"CMAKE_CXX_COMPILER": "cl"}}]}`,
	})
}

func TestVisualStudioIsTheAutomaticKit(t *testing.T) {
	t.Parallel()
	w, project := newMockWindows(t), windowsLibrary(t, "2022")
	s := w.serve(t, project, "--target-arch", "x86")
	kits := listKits(s)
	assert.DeepEqual(t, kits[0], api.Kit{
		ID: "kit-msvc-2022-x86", CompilerFamily: "msvc", CompilerVersion: "19.38.33130", TargetArch: "x86", DebugFormat: "pdb", Ready: true,
		Generators: []string{"Ninja", "Ninja Multi-Config",
			"Visual Studio 17 2022"}, BinaryDir: "build/forgemcp/kit-msvc-2022-x86",
	})
	assert.Equal(t, kits[1].ID, "kit-msvc-2019-x86")
	s.Call("cmake__configure", nil).Want(`{"status": "passed", "kit": "kit-msvc-2022-x86", "generator": "Ninja"}`)
	s.Call("cmake__build", nil).Want(`{"status": "passed"}`)
	s.Call("cmake__build", `{"kit": "kit-msvc-2019-x86"}`).Want(`{"status": "failed", "diagnostics": [{"path": "p.cpp", "line": 2}]}`)

	mcptest.WriteFiles(t, project, map[string]string{"p.cpp": "#include <toolset.h>\nstatic_assert(sizeof(void*) == 4, \"another target\");\n"})
	s.Call("cmake__build", `{"kit": "clang"}`).Want(`{"status": "passed"}`)
	assert.Equal(t, w.scriptRuns(), 2, "once for each instance")
}

func TestTreeOfAnIDEKeepsItsToolset(t *testing.T) {
	t.Parallel()
	w, project := newMockWindows(t), windowsLibrary(t, "2019")
	addIDEPreset(t, project)
	w.serve(t, project, "--visual-studio-instance", "2019").Call("cmake__configure", `{"preset": "ide"}`).Want(`{"status": "passed"}`)
	cache, err := os.ReadFile(project + "/out/CMakeCache.txt")
	assert.NilError(t, err)
	assert.Assert(t, strings.Contains(string(cache), "/x86/cl\n"), "the preset's architecture")

	assert.NilError(t, os.RemoveAll(project+"/out/CMakeFiles/forgemcp"))
	w.serve(t, project).Call("cmake__build", `{"binary_dir": "out"}`).Want(`{"status": "passed"}`)
}

func TestActiveDeveloperPromptIsUsedAsItIs(t *testing.T) {
	t.Parallel()
	w := newMockWindows(t)
	instance := w.root + "/Program Files/2019/"
	w.env = append(w.env, "VSINSTALLDIR="+instance, "VSCMD_VER=16.11.5", "VCToolsVersion=14.29.30133",
		"WindowsSdkDir=sdk",
		"VSCMD_ARG_HOST_ARCH=x64", "VSCMD_ARG_TGT_ARCH=x86", "INCLUDE="+instance+"VC/Tools/MSVC/14.29.30133/include")
	w.serve(t, windowsLibrary(t, "2019"), "--visual-studio-instance", "0ld").Call("cmake__build", nil).Want(`{"status": "passed"}`)
	assert.Equal(t, w.scriptRuns(), 0)
}

func TestVisualStudioThatCannotServe(t *testing.T) {
	t.Parallel()
	w, project := newMockWindows(t), windowsLibrary(t, "2022")
	for flag, want := range map[string]string{
		"--visual-studio-instance=2017": "c0de (17.8.3)",
		"--visual-studio-instance=web":  "no C++ compiler",
		"--target-arch=arm64":           "--target-arch",
	} {
		answer := w.serve(t, project, flag).Fail(errcode.ToolUnavailable, "cmake__build", nil)
		assert.Assert(t, strings.Contains(answer.Text, want), answer.Text)
	}

	mcptest.WriteFiles(t, w.root, map[string]string{"Windows/System32/cmd": "#!/bin/sh\n"})
	s := w.serve(t, project, "--target-arch=x64")
	assert.DeepEqual(t, listKits(s)[0].Reasons, []string{"no_developer_environment"})
	addIDEPreset(t, project)
	s.Fail(errcode.ToolUnavailable, "cmake__build", `{"preset": "ide"}`)
}

func TestDoctorListsVisualStudio(t *testing.T) {
	t.Parallel()
	w := newMockWindows(t)
	doctor := exec.Command(mcptest.Binary(t), "--workspace", t.TempDir(), "--target-arch=x64", "doctor", "--json")
	doctor.Env = append(append(doctor.Environ(), w.env...), mcptest.Isolation(t.TempDir())...)
	report, err := doctor.Output()
	assert.NilError(t, err)
	assert.NilError(t, mcptest.Contains(string(report), `{"discovery": {"ready": true, "suites": [
		{"id": "web", "tools": []}, {"id": "c0de", "tools": ["cl", "msbuild"], "selected": true}, {"id": "0ld", "tools": ["cl"]}]}}`))
	assert.Assert(t, !strings.Contains(string(report), w.root))
}
