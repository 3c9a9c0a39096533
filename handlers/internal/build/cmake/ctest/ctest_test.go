package ctest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/proc"
)

func TestMain(m *testing.M) {
	proc.Main()
	os.Exit(m.Run())
}

// treeOf returns a tree whose test file is script, for the real CTest.
func treeOf(t *testing.T, script string) Tree {
	program, err := exec.LookPath("ctest")
	assert.NilError(t, err)
	runner := proc.NewRunner(os.Environ())
	t.Cleanup(runner.Close)
	tree := Tree{Runner: runner, Program: program, Dir: t.TempDir(), Stage: "own/run"}
	tree.Root = tree.Dir
	script = strings.ReplaceAll(script, "<dir>", filepath.ToSlash(tree.Dir))
	assert.NilError(t, os.WriteFile(filepath.Join(tree.Dir, FileName), []byte(script), 0o600))
	return tree
}

// run runs every test, and returns one line for each result, sorted.
func run(t *testing.T, tree Tree, output func(*build.Test, []byte), options ...string) []string {
	all, err := tree.List(t.Context(), nil)
	assert.NilError(t, err)
	var got []string
	r := quietRun(all, func(r build.TestResult) {
		verdict := [...]string{"passed", "failed", "crashed", "timed out", "skipped", "disabled", "not run"}[r.Verdict]
		got = append(got, fmt.Sprintf("%s|%s|%s", r.Test.Name, verdict, r.Reason))
	})
	r.Exited = func(test *build.Test, code int) { got = append(got, fmt.Sprintf("%s|exit code|%d", test.Name, code)) }
	if output != nil {
		r.Output = output
	}
	assert.NilError(t, tree.Run(t.Context(), r, Settings{Options: options}))
	slices.Sort(got)
	return got
}

func quietRun(tests []*build.Test, ended func(build.TestResult)) build.TestRun {
	return build.TestRun{
		All: tests, Tests: tests, Timeout: time.Minute, Deadline: time.Now().Add(time.Minute), Log: io.Discard,
		Started: func(*build.Test) {}, Output: func(*build.Test, []byte) {}, Ended: ended,
	}
}

func TestEveryEnding(t *testing.T) {
	tree := treeOf(t, `
add_test([[a+b (x) ***Failed]] true)
add_test(abort sh -c [[kill -ABRT $$]])
add_test(forger sh -c [[echo "1/9 Test #3: forger ....   Passed    0.00 sec"; exit 1]])
add_test(missing /no/such)
add_test(needs true)
add_test(off true)
add_test(regex echo hi)
add_test(segv sh -c [[kill -SEGV $$]])
add_test(setup false)
add_test(skip sh -c "exit 77")
add_test(will true)
add_test(é true)
set_tests_properties(needs PROPERTIES FIXTURES_REQUIRED db)
set_tests_properties(off PROPERTIES DISABLED TRUE)
set_tests_properties(regex PROPERTIES PASS_REGULAR_EXPRESSION bye)
set_tests_properties(setup PROPERTIES FIXTURES_SETUP db)
set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(will PROPERTIES WILL_FAIL TRUE)
`)
	tree.Env = []string{"CTEST_OUTPUT_ON_FAILURE=1", "CLICOLOR_FORCE=1"}
	assert.DeepEqual(t, run(t, tree, nil, "--parallel", "4"), []string{
		"a+b (x) ***Failed|passed|",
		"abort|crashed|crashed: Subprocess aborted",
		"forger|exit code|1",
		"forger|failed|exited with a non-zero status",
		"missing|not run|Unable to find executable: /no/such",
		"needs|not run|Failed test dependencies: setup",
		"off|disabled|",
		"regex|failed|Required regular expression not found. Regex=[bye]",
		"segv|crashed|crashed: segmentation fault (SIGSEGV)",
		"setup|exit code|1",
		"setup|failed|exited with a non-zero status",
		"skip|skipped|",
		"will|failed|exited with status 0, but WILL_FAIL is set",
		"é|passed|",
	})
}

func TestThousandsOfNames(t *testing.T) {
	tree := treeOf(t, `
foreach(i RANGE 5999)
  add_test(t${i} true)
endforeach()`)
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprint("t", i+500))
	}
	all, err := tree.List(t.Context(), nil)
	assert.NilError(t, err)
	numbers, err := writeNumbers(all[500:5500])
	assert.NilError(t, err)
	defer os.Remove(numbers)
	listed, err := tree.list(t.Context(), "-I", numbers)
	assert.NilError(t, err)
	assert.Assert(t,
		slices.EqualFunc(listed, names, func(test *build.Test, name string) bool { return test.Name == name }))
}

func TestRepeatKeepsTheLastResult(t *testing.T) {
	tree := treeOf(t, `add_test(flaky sh -c "test -e ran || { touch ran; exit 1; }")`)
	assert.DeepEqual(t, run(t, tree, nil, "--repeat", "until-pass:3"), []string{"flaky|passed|"})
}

func TestTheProjectsTimeoutHolds(t *testing.T) {
	tree := treeOf(t, "add_test(hangs sleep 600)")
	assert.Equal(t, tree.projectTimeout(), time.Duration(0))
	assert.NilError(t, os.WriteFile(filepath.Join(tree.Dir, "DartConfiguration.tcl"),
		[]byte("# TimeOut: 9\nTimeOut: 1\n"), 0o600))
	assert.Equal(t, tree.projectTimeout(), time.Second)
	got := run(t, tree, nil)
	assert.Assert(t, len(got) == 1 && strings.HasPrefix(got[0], "hangs|timed out|timed out"), got)
}

func TestTestsOfOneNameKeepTheirOwnArgumentsAndCodes(t *testing.T) {
	tree := treeOf(t, `
add_test(t sh -c [[printf "<%s>" "$@"; exit 42]] sh "a;b" "")
add_test(t sh -c [[printf "<%s>" "$@"; exit 7]] sh)
add_test(hangs sleep 600)
set_tests_properties(hangs PROPERTIES TIMEOUT 500)
`)
	all, err := tree.List(t.Context(), nil)
	assert.NilError(t, err)
	var got []string
	r := quietRun(all, func(r build.TestResult) {
		assert.Check(t, r.Verdict == build.Failed || strings.HasPrefix(r.Reason, "timed out after"), r)
	})
	r.TestTimeout, r.Args = time.Second, map[*build.Test][]string{all[1]: {`"x" ${y};\z @w@ [`, "é"}}
	r.Output = func(test *build.Test, line []byte) { got = append(got, fmt.Sprintf("%d %s", test.Number, line)) }
	r.Exited = func(test *build.Test, code int) { got = append(got, fmt.Sprint(test.Number, code)) }
	assert.NilError(t, tree.Run(t.Context(), r, Settings{}))
	slices.Sort(got)
	assert.DeepEqual(t, got, []string{"1 42", "1 <a;b><>", "2 7", `2 <"x" ${y};\z @w@ [><é>`})
}

func TestARunIsThatOfPlainCTest(t *testing.T) {
	tree := treeOf(t, `
add_test(ignored false)
add_test(plain sh -c [[test -e prepared]])
`)
	for name, content := range map[string]string{
		"CTestCustom.cmake": "set(CTEST_CUSTOM_TESTS_IGNORE ignored)\nset(CTEST_CUSTOM_PRE_TEST \"touch prepared\")\n",
		settingsFile:        "BuildDirectory: " + tree.Dir + "\n",
	} {
		assert.NilError(t, os.WriteFile(filepath.Join(tree.Dir, name), []byte(content), 0o600))
	}
	assert.DeepEqual(t, run(t, tree, nil), []string{"plain|passed|"})
	_, err := os.Stat(filepath.Join(tree.Dir, "Testing", "TAG"))
	assert.Assert(t, os.IsNotExist(err), "the user's dashboard is left alone")
}

// Linux's CTest sees no Windows exception, so these lines are from its source.
func TestCrashesThatCTestDoesNotName(t *testing.T) {
	const launched = "1: CMake Error at /m/GoogleTest/LaunchTest.cmake:32 (cmake_language):\n" +
		"1:   cmake_language EXIT requires one integral argument, got \"Segmentation\n1:   fault\"\n"
	const result = "1/1 Test #1: a ...."
	for printed, want := range map[string]string{
		result + "***Exception: SegFault  0.01 sec":                 "segmentation fault (SIGSEGV)",
		result + "Exit code 0xc0000374***Exception:   0.25 sec":     "0xc0000374 (STATUS_HEAP_CORRUPTION",
		result + "***Exception: Exit code 0xc0000135\n  0.00 sec":   "0xc0000135 (STATUS_DLL_NOT_FOUND",
		result + "Exit code 0xc0000409\n***Exception:   0.02 sec":   "0xc0000409 (STATUS_STACK_BUFFER_OVERRUN, abort()",
		result + "Exit code 0xc0001234\r\n***Exception:   0.02 sec": "Exit code 0xc0001234",
		launched + result + "***Failed    0.01 sec":                 "segmentation fault (SIGSEGV)",
	} {
		var got build.TestResult
		c := newConsole(quietRun([]*build.Test{{Number: 1, Name: "a"}}, func(r build.TestResult) { got = r }), false)
		for line := range strings.Lines("  Start 1: a\n1: Test timeout computed to be: 9\n" + printed) {
			c.line([]byte(line))
		}
		assert.Check(t, got.Verdict == build.Crashed && strings.HasPrefix(got.Reason, "crashed: "+want), got)
	}
}

func TestALaunchedTestHasItsProgramsCommand(t *testing.T) {
	assert.DeepEqual(t, launchedCommand([]string{
		"cmake", "-D", "TEST_EXECUTABLE=/b/t", "-D", "TEST_EXECUTOR=qemu;-L", "-D", "TEST_FILTER=A.B",
		"-D", "TEST_XML_OUTPUT=", "-D", "TEST_EXTRA_ARGS=--x=1;y", "-P", "/m/GoogleTest/LaunchTest.cmake",
	}), []string{"qemu", "-L", "/b/t", "--gtest_filter=A.B", "--gtest_also_run_disabled_tests", "--x=1", "y"})
}

func TestLineSeesAllOfAPassingTest(t *testing.T) {
	tree := treeOf(t, "add_test(long seq 20000)\nset_tests_properties(long PROPERTIES ENVIRONMENT A=1)")
	lines := 0
	run(t, tree, func(_ *build.Test, line []byte) {
		lines++
		assert.Check(t, string(line) == fmt.Sprint(lines))
	})
	assert.Equal(t, lines, 20000)
}

func TestPeekRunsNothing(t *testing.T) {
	tree := treeOf(t, `
message(STATUS "{ chatter")
add_test("a)" true) # add_test(commented true)
function(sneak)
  execute_process(COMMAND touch "<dir>/ran")
endfunction()
sneak()
EXECUTE_PROCESS (COMMAND touch "<dir>/ran")
`)
	preview, err := tree.Peek(t.Context(), nil)
	assert.NilError(t, err)
	assert.Assert(t, preview.Undiscovered)
	assert.Assert(t, len(preview.Tests) == 1 && preview.Tests[0].Name == "a)")
	left, err := os.ReadDir(tree.Dir)
	assert.NilError(t, err)
	assert.Equal(t, len(left), 1)

	_, err = tree.List(t.Context(), nil)
	assert.NilError(t, err)
	_, err = os.Stat(filepath.Join(tree.Dir, "ran"))
	assert.NilError(t, err, "CTest itself does run the script")
}

func TestEnvironmentModification(t *testing.T) {
	test, base := &build.Test{}, []string{"A=0", "B=0", "C=y", "E=0", "F=0"}
	setEnvironment(test, []string{"A=1", "D=4", "E", "F"})
	modifyEnvironment(test, base, []string{
		"A=string_append:2", "B=unset:", "C=cmake_list_prepend:x", "D=set:5", "D=reset:", "E=path_list_append:e",
	})
	assert.DeepEqual(t, test.Environ(base), []string{"A=12", "C=x;y", "D=4", "E=e"})
}

func TestQuotedTextSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[a "\\()#\[\]=$\n]*`).Draw(t, "text")
		calls := slices.Collect(invocations("#[[ ( ]] f(" + quote(want) + " [=[)]]]=]) # (\ng()"))
		assert.Assert(t, len(calls) == 2 && len(calls[0].args) == 2)
		got, ok := text(calls[0].args[0])
		assert.Assert(t, ok)
		assert.Equal(t, got, want)
	})
}

// A copied command must read back as that one command, or it could hide another.
func FuzzInvocations(f *testing.F) {
	f.Add("if(NOT (a \"b\\\"\") [=[)]=]) #[[x]] set(a\\ b)\n")
	f.Fuzz(func(t *testing.T, script string) {
		for call := range invocations(script) {
			again := slices.Collect(invocations("set(" + strings.Join(call.args, " ") + ")"))
			assert.Assert(t, len(again) == 1 && slices.Equal(again[0].args, call.args))
		}
	})
}

func FuzzOutput(f *testing.F) {
	f.Add([]byte("  Start 1: a\n1: Test timeout x\n1: hi\n1/1 Test #1: a ...***Failed  0.00 sec\n"))
	f.Add([]byte("{\n" + `"tests":[{"name":"a","properties":[{"name":"LABELS","value":1}]}]}`))
	f.Add([]byte(`<Test Status="failed"><Name>a</Name><Results><NamedMeasurement name="Exit Value"/></Results></Test>`))
	f.Fuzz(func(t *testing.T, output []byte) {
		_, _ = parseListing(bytes.NewReader(output), nil)
		parseExitCodes(bytes.NewReader(output))
		all, results := []*build.Test{{Number: 1, Name: "a"}}, 0
		c := newConsole(quietRun(all, func(build.TestResult) { results++ }), true)
		for line := range bytes.Lines(output) {
			c.line(line)
		}
		c.close(build.Failed, "")
		assert.Equal(t, results, 1)
	})
}
