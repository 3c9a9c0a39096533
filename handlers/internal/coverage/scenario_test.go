package coverage_test

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	for _, kit := range []string{"gcc", "clang"} {
		t.Run(kit, func(t *testing.T) {
			t.Parallel()
			mcptest.RunScenarios(t, "coverage", "KIT="+kit)
		})
	}
}
