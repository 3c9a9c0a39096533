package ctest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/proc"
)

// CTest has no option that adds arguments to one test or overrides its TIMEOUT, and it tells exit
// codes only in a dashboard's files, which would replace the user's own. So it runs in a folder
// of ours, whose scripts lead to the project's and make those changes.

const settingsFile = "DartConfiguration.tcl"

// stage fills the folder in which CTest runs, and returns its absolute path.
func (t Tree) stage(run build.TestRun) (string, error) {
	tops := t.Subfolders
	if len(tops) == 0 {
		tops = []string{t.Dir}
	}
	for name, content := range map[string]string{
		FileName:            addArguments(run) + t.unfiltered(string(Index(tops))) + lowerTimeouts(run) + setOrder(run),
		"CTestCustom.cmake": t.customisation(),
		settingsFile:        t.settings(),
	} {
		if err := treefile.Store(t.Root, path.Join(t.Stage, name), []byte(content)); err != nil {
			return "", err
		}
	}
	t.clearStage()
	return filepath.Join(t.Root, t.Stage), nil
}

// caseFilter narrows a GoogleTest program's list as well as its run. CMake 4.4.0 to 4.4.2 ask for that list
// whenever CTest starts, so the tests keep their numbers only if every listing is made without it.
const caseFilter = "GTEST_FILTER"

func (t Tree) caseFilter() string {
	return proc.Getenv(slices.Concat(t.Runner.Env(), t.Env), caseFilter)
}

// unfiltered returns a script that lifts the filter while it declares the tests.
func (t Tree) unfiltered(script string) string {
	if t.caseFilter() == "" {
		return script
	}
	return fmt.Sprintf("set(ENV{%[1]s} *)\n%[2]sset(ENV{%[1]s} %[3]s)\n", caseFilter, script, quote(t.caseFilter()))
}

// clearStage removes a run's results and logs. It keeps the tests' durations, by which CTest orders them.
func (t Tree) clearStage() {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return
	}
	defer root.Close()
	for _, dir := range []string{"Testing", "Testing/Temporary"} {
		entries, _ := os.ReadDir(filepath.Join(t.Root, t.Stage, dir))
		for _, entry := range entries {
			if name := entry.Name(); name != "Temporary" && name != "CTestCostData.txt" {
				_ = root.RemoveAll(path.Join(t.Stage, dir, name)) // The next run tries again.
			}
		}
	}
}

// settings returns the project's settings for CTest, but for those that would lead it back to the tree.
func (t Tree) settings() string {
	all, _ := treefile.Read(filepath.Join(t.Dir, settingsFile))
	var kept strings.Builder
	for line := range strings.Lines(string(all)) {
		if !strings.HasPrefix(line, "BuildDirectory:") && !strings.HasPrefix(line, "SourceDirectory:") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// customisation returns a script that reads the project's CTestCustom file, whose commands still run in the tree.
func (t Tree) customisation() (script string) {
	for _, name := range []string{"CTestCustom.cmake", "CTestCustom.ctest"} {
		if file := filepath.Join(t.Dir, name); treefile.Exists(file) {
			folder, program := filepath.Split(treefile.RealPath(t.Program))
			cmake := folder + strings.Replace(program, "ctest", "cmake", 1)
			chdir := quote(fmt.Sprintf(`"%s" -E chdir "%s" `, filepath.ToSlash(cmake), filepath.ToSlash(t.Dir)))
			script = "include(" + quote(filepath.ToSlash(file)) + ")\n"
			for _, list := range []string{"CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_POST_TEST"} {
				script += fmt.Sprintf("list(REMOVE_ITEM %[1]s \"\")\nlist(TRANSFORM %[1]s PREPEND %s)\n", list, chdir)
			}
			break
		}
	}
	return script
}

// addTest stands in for CTest's command, which is then named _add_test. It counts the tests of each
// name, since several may share one. Naming each argument keeps the empty ones and those with semicolons.
const addTest = `function(add_test)
  string(SHA256 key "${ARGV0}")
  set_property(GLOBAL APPEND_STRING PROPERTY forgemcp_${key} "i")
  get_property(count GLOBAL PROPERTY forgemcp_${key})
  set(arguments "")
  math(EXPR last "${ARGC} - 1")
  foreach(i RANGE ${last})
    string(APPEND arguments " \"\${ARGV${i}}\"")
  endforeach()
  cmake_language(EVAL CODE "_add_test(${arguments} ${forgemcp_${key}_${count}})")
endfunction()
`

// addArguments returns a script that gives the run's Args to the tests which are declared after it.
func addArguments(run build.TestRun) string {
	if len(run.Args) == 0 {
		return ""
	}
	var script strings.Builder
	counts := map[string]int{}
	for _, test := range run.All {
		counts[test.Name]++
		var quoted []string
		for _, arg := range run.Args[test] {
			quoted = append(quoted, quote(arg))
		}
		if len(quoted) > 0 {
			fmt.Fprintf(&script, "set(forgemcp_%x_%s %s)\n", sha256.Sum256([]byte(test.Name)),
				strings.Repeat("i", counts[test.Name]), quote(strings.Join(quoted, " ")))
		}
	}
	return "cmake_policy(SET CMP0053 NEW)\n" + script.String() + addTest
}

// setOrder returns a script that gives the tests falling costs, since CTest starts the costliest first.
func setOrder(run build.TestRun) string {
	var script strings.Builder
	for i, test := range run.Tests {
		if run.InOrder {
			fmt.Fprintf(&script, "set_tests_properties(%s PROPERTIES COST %d)\n", quote(test.Name), len(run.Tests)-i)
		}
	}
	return script.String()
}

// lowerTimeouts returns a script that holds the tests which are declared before it to the run's TestTimeout.
func lowerTimeouts(run build.TestRun) string {
	var names []string
	for _, test := range run.Fixtures.With(run.All, run.Tests) {
		if run.TestTimeout > 0 && test.Timeout > run.TestTimeout {
			names = append(names, quote(test.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("set_tests_properties(%s PROPERTIES TIMEOUT %s)\n",
		strings.Join(names, " "), inSeconds(run.TestTimeout))
}
