package testrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/textpos"
)

func TestUnwrap(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "prog")
	assert.NilError(t, os.WriteFile(program, nil, 0o755))
	for command, want := range map[string]string{
		"env X=1 ./prog a":                                   "a: A=0 X=1",
		"env -u A X=1 ./prog":                                ": X=1",
		"env -i ./prog":                                      ": ",
		"cmake -E env --unset=A X=1 -- ./prog Y=2":           "Y=2: X=1",
		"cmake -E env --modify A=string_prepend:9 ./prog":    ": A=90",
		"cmake -E env --modify A=unset: ./prog":              ": ",
		"env -S ./prog":                                      "",
		"cmake -E env --modify A=reset: ./prog":              "",
		"cmake -E env --modify B=cmake_list_append:x ./prog": ": A=0 B=x",
	} {
		words := strings.Fields(command)
		c := Unwrap(proc.Command{Path: filepath.Join(dir, words[0]), Args: words[1:], Dir: dir, Env: []string{"A=0"}})
		got := ""
		if c.Path == program {
			got = strings.Join(c.Args, " ") + ": " + strings.Join(c.Env, " ")
		}
		assert.Equal(t, got, want, command)
	}
}

func TestHelpersAreToldFromCases(t *testing.T) {
	const text = `static void same(int a, int b) { HELPER(a, b); }
namespace {
TEST(Sum, Three) {
  parse("{ }}");
  if (true) {
    OWN(1);
  }
  OWN(2);
}
void check(int n)
{
  HELPER(n);
}
static void adds(void)
{
  OWN(3);
}
TEST(Sum, Four) { OWN(4); }
void later() { adds();
  HELPER(5); }
}`
	for i, line := range strings.Split(text, "\n") {
		if own := strings.Contains(line, "OWN"); own || strings.Contains(line, "HELPER") {
			assert.Equal(t, isInCase(textpos.FromString(text), i+1, "adds"), own, line)
		}
	}
}
