package trust

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestAGrantCoversWhatWasShown(t *testing.T) {
	s := Store{Workspace: t.TempDir(), Dir: t.TempDir()}
	write := func(content string) { mcptest.WriteFiles(t, s.Workspace, map[string]string{ServersFile: content}) }
	assert.ErrorIs(t, s.Servers().Err, fs.ErrNotExist)
	write("shown")
	assert.Equal(t, s.Servers().State, New)

	shown, err := s.Files()
	assert.NilError(t, err)
	write("swapped while the person was reading")
	assert.NilError(t, s.Grant(shown))
	assert.Equal(t, s.Servers().State, Changed)
	write("shown")
	assert.DeepEqual(t, s.Servers(), File{Name: ServersFile, Content: []byte("shown"), State: Trusted})

	other := Store{Workspace: mcptest.WriteFiles(t, t.TempDir(), map[string]string{ServersFile: "shown"}), Dir: s.Dir}
	assert.Equal(t, other.Servers().State, New)

	data, err := os.ReadFile(s.path())
	assert.NilError(t, err)
	assert.NilError(t, os.WriteFile(s.path(), []byte(strings.Replace(string(data), `"version":1`, `"version":2`, 1)), 0o600))
	assert.ErrorContains(t, s.Servers().Err, "newer ForgeMCP")
}

func TestNoLinkLeadsOut(t *testing.T) {
	s := Store{Workspace: t.TempDir(), Dir: t.TempDir()}
	outside := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"mcp.json": "{}"})
	assert.NilError(t, os.Symlink(outside, filepath.Join(s.Workspace, ".forgemcp")))
	assert.ErrorContains(t, s.Servers().Err, "cannot be read")
}
