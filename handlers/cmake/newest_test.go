//go:build matrix

package cmake_test

import (
	"os"
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// These scenarios need CMake 4.4, so only "go run ./cmd/dev matrix" builds this file.
// FORGEMCP_TEST_OLDER_PATH is a PATH that leads to the machine's own, older CMake.
func TestNewestCMake(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "cmake/newest", "FORGEMCP_TEST_OLDER_PATH="+os.Getenv("FORGEMCP_TEST_OLDER_PATH"))
	for _, generator := range []string{"Ninja", "Unix Makefiles"} {
		t.Run(generator, func(t *testing.T) {
			t.Parallel()
			mcptest.RunScenarios(t, "cmake/newest/generators",
				append(mcptest.GitEnv(), "FORGEMCP_CMAKE_GENERATOR="+generator)...)
		})
	}
}
