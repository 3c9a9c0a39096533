package secretfile_test

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) { mcptest.RunScenarios(t, "secrets", mcptest.GitEnv()...) }
