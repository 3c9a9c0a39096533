package doctor

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/handlers/project"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestMain(m *testing.M) {
	proc.Main()
	m.Run()
}

// examine also checks what holds of every report.
func examine(t *testing.T, options toolchain.Options) (Discovery, string) {
	options.Workspace = t.TempDir()
	options.Runner = proc.NewRunner(toolchain.ChildEnv(nil, options.Workspace))
	report := Examine(t.Context(), toolchain.New(options), project.Needs{}, struct{}{})
	var text, encoded bytes.Buffer
	assert.NilError(t, report.WriteText(&text))
	assert.NilError(t, json.NewEncoder(&encoded).Encode(report))
	var sections map[string]any
	assert.NilError(t, json.Unmarshal(encoded.Bytes(), &sections))
	assert.DeepEqual(t, slices.Sorted(maps.Keys(sections)), []string{"configuration", "discovery"})
	assert.Assert(t, !strings.Contains(text.String()+encoded.String(), "/"), "a path in:\n%s%s", &text, &encoded)
	return report.Discovery, text.String()
}

func TestEquippedMachine(t *testing.T) {
	d, text := examine(t, toolchain.Options{})
	assert.Assert(t, strings.HasSuffix(text, "\nReady to build and test.\n"), text)
	assert.Assert(t, d.Kits[0].Automatic && d.Kits[0].Ready, text)
}

func TestBareMachine(t *testing.T) {
	d, text := examine(t, toolchain.Options{Places: []string{}})
	assert.Assert(t, !d.Ready)
	assert.Equal(t, d.Install, toolchain.InstallCommand(toolchain.IDs()...))
	for _, advice := range []string{"install cmake 3.23 or later", "install ninja or make", "no C or C++ compiler"} {
		assert.Assert(t, strings.Contains(text, advice), text)
	}
}

func TestWrongSettingsAreNamedButNotShown(t *testing.T) {
	gone := filepath.Join(t.TempDir(), "gone")
	d, text := examine(t, toolchain.Options{Paths: map[toolchain.ID]string{toolchain.CMake: gone}, Env: []string{"CXX=" + gone}})
	assert.Equal(t, len(d.Problems), 2, text)
	assert.Assert(t, strings.Contains(text, "--cmake") && strings.Contains(text, "unset CXX"), text)
}
