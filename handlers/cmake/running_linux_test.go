package cmake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// The slow test fails if being sampled interrupts its wait.
var slowProject = map[string]string{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.23)
project(p C)
enable_testing()
add_executable(slow slow.c)
add_test(NAME fails COMMAND ${CMAKE_COMMAND} -E false)
add_test(NAME slow COMMAND slow ${CMAKE_SOURCE_DIR}/go)
`,
	"slow.c": `#include <sys/epoll.h>
#include <unistd.h>
int idle(int poller) {
  struct epoll_event event;
  return epoll_wait(poller, &event, 1, 100);
}
int main(int argc, char **argv) {
  for (int poller = epoll_create(1); access(argv[1], F_OK);)
    if (idle(poller) < 0) return 1;
}
`,
}

func TestRunningAnswerShowsWhereATestIs(t *testing.T) {
	t.Parallel()
	workspace := t.TempDir()
	for name, text := range slowProject {
		assert.NilError(t, os.WriteFile(filepath.Join(workspace, name), []byte(text), 0o644))
	}
	s := mcptest.StartWith(t, mcptest.Options{Workspace: workspace})
	// untilSeen waits for a job until the answer has what a path names.
	untilSeen := func(tool, arguments, want, path string) any {
		answer := s.Call(tool, arguments)
		id := answer.Get("job_id")
		for i := 0; i < 120 && answer.Get("status") == "running" && answer.Get(path) == nil; i++ {
			answer = s.Call(tool, fmt.Sprintf(`{"job_id":%q,"wait_seconds":0.5}`, id))
		}
		answer.Want(want)
		return id
	}
	const frames = `"frames":["...",{"function":"main","path":"slow.c"}]`
	run := untilSeen("project__run", `{"target":"slow","args":["go"],"wait_seconds":0}`, `{`+frames+`}`, "frames")
	test := untilSeen("project__test", `{"parallel_jobs":1,"wait_seconds":0}`,
		`{"status":"running","running_tests":[{"test":"slow",`+frames+`}],"failures":[{"test":"fails"}]}`,
		"running_tests.0.frames")
	s.Call("cmake__build", `{"wait_seconds":1}`).Want(fmt.Sprintf(`{"progress":{"message":"~%s"}}`, test))

	assert.NilError(t, os.WriteFile(filepath.Join(workspace, "go"), nil, 0o644))
	s.Call("project__run", fmt.Sprintf(`{"job_id":%q}`, run)).Want(`{"status":"passed"}`)
	s.Call("project__test", fmt.Sprintf(`{"job_id":%q}`, test)).Want(`{"summary":{"passed":1,"failed":1}}`)
}
