package quality_test

import (
	"os"
	"path/filepath"
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) {
	// Set-up puts a CMake that can build C++ modules there, if the system's cannot.
	home, _ := os.UserHomeDir()
	mcptest.RunScenarios(t, "quality", "NEW_CMAKE="+filepath.Join(home, ".local/opt/cmake/bin"),
		// The matrix sets this where clang-tidy is of another version than the compiler.
		"OTHER_CLANG="+os.Getenv("FORGEMCP_TEST_OTHER_CLANG"))
}
