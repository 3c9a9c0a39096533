package plant

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const program = `static int twice(int n)
{
	int sum = n + n;
	return sum;
}
int unused(int n) { return n - 1; }
int main(void) { return twice(2) != 4; }
`

func TestFaultsBreakAProgram(t *testing.T) {
	dir := t.TempDir()
	run := func(text, flag string) (string, error) {
		assert.NilError(t, os.WriteFile(filepath.Join(dir, "a.c"), []byte(text), 0o644))
		build := exec.Command("gcc", "-std=c89", "-pedantic", "-Wall", "-Werror", flag, "a.c", "-o", "a")
		build.Dir = dir
		output, err := build.CombinedOutput()
		assert.NilError(t, err, string(output))
		output, err = exec.Command(filepath.Join(dir, "a")).CombinedOutput()
		return string(output), err
	}
	_, err := run(program, "--coverage")
	assert.NilError(t, err)
	functions, err := Executed(t.Context(), dir)
	assert.NilError(t, err)
	assert.Assert(t, cmp.Len(functions, 2))
	assert.Equal(t, functions[0].Name, "twice")

	wrong, _ := functions[0].With(WrongValue)
	assert.Equal(t, wrong.Line, 3)
	_, err = run(wrong.Text, "-g")
	assert.Error(t, err, "exit status 1")

	null, _ := functions[0].With(NullPointer)
	assert.Equal(t, strings.Count(null.Text, "\n"), strings.Count(program, "\n"))
	_, err = run(null.Text, "-g")
	assert.ErrorContains(t, err, "segmentation fault")

	freed, _ := functions[0].With(UseAfterFree)
	output, _ := run(freed.Text, "-fsanitize=address")
	assert.Check(t, cmp.Contains(output, "heap-use-after-free"))
}

func TestLacks(t *testing.T) {
	null := Fault{Kind: NullPointer, Function: "last", Path: "src/list.c", Line: 9}
	wrong := Fault{Kind: WrongValue}
	passing := Run{Output: "1: t.c:3:should_fail:PASS\n"}
	for _, c := range []struct {
		fault                 Fault
		output, answer, lacks string
	}{
		{null, "", `{"frames":[{"function":"List::last(int)","path":"src/list.c","line":9}]}`, ""},
		{null, "", `{"frames":[{"function":"blast","path":"src/list.c","line":9}]}`, "the function last"},
		{null, "", `{"frames":[{"function":"last","path":"src/list.c","line":8}]}`, "the line list.c:9"},
		{null, "", "compile_failed: no", "a result"},
		{wrong, "1: t.c:7:b:FAIL", `{"failures":[{"path":"tests/t.c","line":7}]}`, ""},
		{wrong, "1: t.c:7:b:FAIL", `{"failures":[{"path":"tests/t.c","line":3}]}`, "the line t.c:7"},
		{wrong, "1: [fail] sum", `{"failures":[{"output":"x\n[fail] sum"}]}`, ""},
		{wrong, "1: [fail] sum", `{"failures":[{"output":"[pass] x"}]}`, `the output "[fail] sum"`},
		{wrong, "1/1 Test #1: a ***Exception: SegFault", `{"failures":[{"path":"t.c","line":1}]}`, "a stack"},
	} {
		failed := Run{Output: passing.Output + c.output}
		assert.Check(t, cmp.Equal(c.fault.Lacks(c.answer, failed, passing), c.lacks), c.answer)
	}
}
