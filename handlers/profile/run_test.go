package profile_test

import (
	"encoding/xml"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// threeToOne spends three quarters in one function. Both are inlined into main. It forks at its
// end, which must not count the work twice, and notes each start in a file.
const threeToOne = `#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static unsigned long state = 1;
#define STIR(n) for (int i = 0; i < n; ++i) { state = state * state + 1; __asm__ volatile("" : "+r"(state)); }
static void hot(void) { STIR(30000) }
static void cold(void) { STIR(10000) }
static void both(void) { hot(); cold(); }
int main(int argc, char** argv) {
  fputs("started\n", fopen("starts", "a"));
  fflush(NULL);
  for (int n = atoi(argv[1]); n > 0; --n) both();
  fork();
}
`

func threeToOneProject(t *testing.T) string {
	return mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"app.c": threeToOne, "Makefile": "app: app.c\n\t$(CC) -o $@ app.c\n",
	})
}

func checkThreeToOne(t *testing.T, workspace string, answer mcptest.Answer) (out api.ProfileRunOutput) {
	t.Helper()
	answer.Want(`{"status":"passed","functions":[{"function":"hot","line":6},{"function":"cold","line":7},"..."]}`).
		Want(`{"functions":["...",{"function":"both","line":8},"..."],"lines":[{"line":6},{"line":7},"..."]}`).
		Decode(&out)
	assert.Assert(t, math.Abs(out.Functions[0].SelfPercent-75) < 10, answer.Text)
	assert.Assert(t, math.Abs(out.Functions[1].SelfPercent-25) < 10, answer.Text)
	starts, err := os.ReadFile(filepath.Join(workspace, "starts"))
	assert.NilError(t, err)
	assert.Equal(t, string(starts), "started\n")

	// pprof's own reader finds the same share in the saved file.
	data, err := os.ReadFile(filepath.Join(workspace, out.Pprof))
	assert.NilError(t, err)
	saved, err := pprof.ParseData(data)
	assert.NilError(t, err)
	var hot, total float64
	for _, sample := range saved.Sample {
		total += float64(sample.Value[0])
		if at := sample.Location[0].Line[0]; at.Function.Name == "hot" && at.Function.Filename == "app.c" && at.Line == 6 {
			hot += float64(sample.Value[0])
		}
	}
	assert.Assert(t, math.Abs(100*hot/total-out.Functions[0].SelfPercent) < 0.1)

	var graph struct {
		Boxes []string `xml:"g>title"`
	}
	data, err = os.ReadFile(filepath.Join(workspace, out.FlameGraph))
	assert.NilError(t, err)
	assert.NilError(t, xml.Unmarshal(data, &graph))
	assert.Assert(t, len(graph.Boxes) >= 5 && strings.HasPrefix(graph.Boxes[3], "hot\n"), graph.Boxes)
	return out
}

func TestPerfFindsAThreeToOneFunction(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, threeToOneProject(t))
	answer := s.Call("profile__run", `{"target":"app","args":["10000"]}`).Want(`{"profiler":"perf"}`)
	out := checkThreeToOne(t, s.Workspace, answer)
	assert.Assert(t, *out.Samples > 100)
}

func TestCallgrindTakesOverWherePerfIsNotAllowed(t *testing.T) {
	t.Parallel()
	programs := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"perf": `#!/bin/sh
[ "$1" = --version ] && exec echo perf version 6.1
printf 'Error:\nAccess to performance monitoring and observability operations is limited.\nConsider...\n' >&2
exit 255
`})
	assert.NilError(t, os.Chmod(filepath.Join(programs, "perf"), 0o755))
	// Clang's debug information is the other kind, and by default one that Valgrind cannot read.
	clang, err := exec.LookPath("clang-19")
	if err != nil {
		clang = "clang"
	}
	s := mcptest.StartWith(t, mcptest.Options{
		Workspace: threeToOneProject(t),
		Env:       []string{"PATH=" + programs + string(filepath.ListSeparator) + os.Getenv("PATH"), "CC=" + clang},
	})
	answer := s.Call("profile__run", `{"target":"app","args":["100"]}`).Want(`{"profiler":"callgrind","samples":null}`)
	out := checkThreeToOne(t, s.Workspace, answer)
	assert.DeepEqual(t, out.Warnings, []string{"the shares are of instructions, and not of time, since perf may not " +
		"run here: Access to performance monitoring and observability operations is limited."})
	// Each of 4 million steps takes five to seven instructions.
	assert.Assert(t, out.Instructions > 20e6 && out.Instructions < 30e6, out.Instructions)

	s.Fail(errcode.ToolUnavailable, "profile__run", `{"target":"app","args":["1"],"profiler":"perf"}`)
}

func TestOnlyTheLastProfilesAreKept(t *testing.T) {
	t.Parallel()
	s := mcptest.Start(t, threeToOneProject(t))
	const call = `{"target":"app","args":["500"]}`
	s.Call("profile__run", call).Want(`{"pprof":".forgemcp-profiles/1-app.pprof"}`)
	saved := filepath.Join(s.Workspace, ".forgemcp-profiles")
	assert.Equal(t, limit.KeptProfiles, 10)
	mcptest.WriteFiles(t, saved, map[string]string{"2-other.svg": "", "10-other.svg": ""})
	s.Call("profile__run", call)
	files, err := filepath.Glob(filepath.Join(saved, "[0-9]*"))
	assert.NilError(t, err)
	assert.Equal(t, strings.ReplaceAll(strings.Join(files, " "), saved+"/", ""),
		"10-other.svg 11-app.pprof 11-app.svg 2-other.svg")
}
