package profile_test

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "profile")
}
