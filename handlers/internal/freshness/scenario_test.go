package freshness_test

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) {
	for _, generator := range []string{"Ninja", "Ninja Multi-Config", "Unix Makefiles"} {
		t.Run(generator, func(t *testing.T) {
			t.Parallel()
			mcptest.RunScenarios(t, "freshness", "CMAKE_GENERATOR="+generator)
		})
	}
}

func TestOtherSystems(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "freshness/other")
}
