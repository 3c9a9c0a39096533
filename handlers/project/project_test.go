package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "project")
}

// TestEveryDriver runs the scenarios that all build systems must pass, once for
// each folder of testdata/drivers/systems. testdata/drivers/README.md says what such a folder holds.
func TestEveryDriver(t *testing.T) {
	t.Parallel()
	drivers := filepath.Join(mcptest.ModuleRoot(), "testdata", "drivers")
	fixtures, _ := filepath.Glob(filepath.Join(drivers, "systems", "*"))
	assert.Assert(t, len(fixtures) > 0)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			t.Parallel()
			settings, err := os.ReadFile(filepath.Join(fixture, "settings.txt"))
			assert.NilError(t, err)
			env := strings.Split(strings.TrimSpace(string(settings)), "\n")
			mcptest.RunScenarios(t, "drivers",
				append(env, "SOURCES="+filepath.Join(drivers, "sources"), "FIXTURE="+fixture)...)
		})
	}
}
