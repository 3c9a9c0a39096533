package config

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestFindWorkspace(t *testing.T) {
	home := t.TempDir()
	const entry = `"args": ["--find-workspace"]`
	for name, text := range map[string]string{
		".mcp.json": entry, ".git/HEAD": "", "loose/src/a": "",
		"unpacked/.mcp.json": entry, "unpacked/src/a": "",
		"repo/.mcp.json": entry, "repo/.git/worktrees/w/commondir": "",
		"repo/docs/.mcp.json": "another server's",
		"repo/lib/.git":       "gitdir: ../.git/modules/lib\n",
		"repo/w/.git":         "gitdir: ../.git/worktrees/w\n", "repo/w/src/a": "",
		"repo/clone/.git/HEAD": "",
	} {
		file := filepath.Join(home, name)
		assert.NilError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		assert.NilError(t, os.WriteFile(file, []byte(text), 0o600))
	}
	c := &Config{Env: []string{"HOME=" + home}, EntryFiles: []string{".mcp.json"}}
	for start, want := range map[string]string{
		"loose/src": "loose/src", "unpacked/src": "unpacked", "repo/docs": "repo", "repo/lib": "repo",
		"repo/w/src": "repo/w", "repo/clone": "repo/clone", "repo/missing": "repo/missing",
	} {
		assert.Equal(t, c.findWorkspace(filepath.Join(home, start)), filepath.Join(home, want))
	}
}

func TestAVariableThatTheClientLacksIsUnset(t *testing.T) {
	env := []string{"CC=", "CXX=${CXX}", "VCPKG_ROOT=/v", "A="}
	assert.DeepEqual(t, withoutUnset(env), []string{"VCPKG_ROOT=/v", "A="})
}
