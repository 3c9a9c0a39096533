package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/proc"
)

func TestMain(m *testing.M) {
	proc.Main()
	m.Run()
}

func TestPackagesForWhatIsMissing(t *testing.T) {
	absent := func() bool { return false }
	needs := missing([]need{
		{"CMake", func() bool { return true }, "cmake", "cmake", "cmake", "cmake"},
		{"Clang", absent, "clang-{llvm}", "clang", "clang", "llvm"},
		{"clangd", absent, "clangd-{llvm}", "clang-tools-extra", "clang", "llvm"},
	})
	assert.DeepEqual(t, aptPackages(needs, 20), []string{"clang-20", "clangd-20"})
	assert.Equal(t, manualAdvice(needs, func(installer string) bool { return installer == "brew" }),
		"missing: Clang, clangd\nrun this, then try again:\n  brew install llvm")
}

func TestLLVMVersion(t *testing.T) {
	version, err := oldestSuitable("clangd-14 - server\nclangd-22 - server\nclangd-20 - server\n")
	assert.NilError(t, err)
	assert.Equal(t, version, 20)
	_, err = oldestSuitable("clangd-14 - server\n")
	assert.ErrorContains(t, err, "no LLVM 19 or later")
}

func TestStaleGeneratedFilesAreNamed(t *testing.T) {
	c := checkout{ctx: t.Context(), root: t.TempDir(), scratch: t.TempDir()}
	assert.NilError(t, writeTree(c.root, map[string][]byte{
		"go.mod":      []byte("module m\ngo 1.26\n"),
		"generate.go": []byte("package m\n//go:" + "generate cp -R spec gen\n"),
		"spec/same":   nil, "spec/changed": []byte("new"), "spec/added": nil,
		"gen/same": nil, "gen/changed": []byte("old"), "gen/stray": nil,
	}))
	assert.Error(t, c.checkGenerated(), "run `go generate .`:\n  gen/added is missing\n  gen/changed is out of date\n  gen/stray is not generated")
	assert.Assert(t, hostfs.Exists(c.path("gen/stray")), "the working tree is left alone")
}

func TestBenchmarkInterleavesAndDropsTheWarmUp(t *testing.T) {
	var order string
	side := func(name string, samples ...float64) func() (float64, error) {
		return func() (float64, error) {
			order += name
			return samples[strings.Count(order, name)-1], nil
		}
	}
	ours, baseline, err := benchmark{rounds: 3, ours: side("o", 99, 3, 1, 2), baseline: side("b", 99, 6, 5, 4)}.medians()
	assert.NilError(t, err)
	assert.Equal(t, order, "obboobbo")
	assert.DeepEqual(t, []float64{ours, baseline}, []float64{2, 5})
}

func TestLockNamesNoRegistry(t *testing.T) {
	lock, err := os.ReadFile("../../" + nodeFolder + "/package-lock.json")
	assert.NilError(t, err)
	assert.Assert(t, !strings.Contains(string(lock), `"resolved"`))
}

func TestChoosingRows(t *testing.T) {
	rows := []benchmark{{name: "Cold"}, {name: "After a code edit"}, {name: "After an edit to comments"}}
	for operands, want := range map[string]int{"index": 3, "index/cold read": 1, "index/edit index/code": 2, "read": 0} {
		chosen, err := chosenRows("index", rows, strings.Fields(operands))
		assert.NilError(t, err)
		assert.Equal(t, len(chosen), want, operands)
	}
	_, err := chosenRows("index", rows, []string{"index/warm"})
	assert.ErrorContains(t, err, `"warm"`)
}

func TestSlowTestsAreMatchedByWholeNames(t *testing.T) {
	pattern := namePattern([]testID{{"a", "TestA/x"}, {"b", "TestB"}})
	assert.Equal(t, pattern, "^TestA$/^x$|^TestB$")
	for _, id := range slowTests() {
		files, _ := filepath.Glob(filepath.Join(mcptest.ModuleRoot(), id.pkg, "*_test.go"))
		name, _, _ := strings.Cut(id.test, "/")
		assert.Check(t, slices.ContainsFunc(files, func(file string) bool {
			source, _ := os.ReadFile(file)
			return strings.Contains(string(source), "func "+name+"(")
		}), "%v", id)
	}
}

func TestATypeErrorOfAnotherSystemIsFound(t *testing.T) {
	files := map[string]string{"go.mod": "module m\n"}
	for _, folder := range []string{"cmd/forgemcp", "cmd/dev", "runtime", "handlers"} {
		files[folder+"/a.go"] = "package a\n"
	}
	c := testCheckout(t, mcptest.WriteFiles(t, t.TempDir(), files))
	assert.NilError(t, c.checkOtherSystems())
	mcptest.WriteFiles(t, c.root, map[string]string{"runtime/a_windows.go": "package a\n\nfunc f() int { return \"\" }\n"})
	assert.ErrorContains(t, c.checkOtherSystems(), "for windows")
}
