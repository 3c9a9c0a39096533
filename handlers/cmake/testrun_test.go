package cmake_test

import (
	"os"
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// The matrix of versions names a GDB, which then reads the stacks.
func TestCTestScenarios(t *testing.T) {
	var env []string
	if gdb := os.Getenv("FORGEMCP_GDB"); gdb != "" {
		env = append(env, "FORGEMCP_GDB="+gdb)
	}
	mcptest.RunScenarios(t, "ctest", env...)
}
