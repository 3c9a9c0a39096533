package exec_test

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// These need git, GNU Make and MinGW's gcc on PATH.
func TestWindowsScenarios(t *testing.T) { mcptest.RunScenarios(t, "windows", mcptest.GitEnv()...) }
