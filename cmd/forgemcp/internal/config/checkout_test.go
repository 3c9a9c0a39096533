package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
)

func TestFindWorkspace(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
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
	found := func(start string, env ...string) string {
		c := New(pflag.NewFlagSet("", pflag.ContinueOnError), append(env, "HOME="+home))
		if c.EntryFiles = []string{".mcp.json"}; start != "" {
			c.setting("workspace").Set(filepath.Join(home, start))
		}
		workspace, err := c.settleWorkspace()
		assert.NilError(t, err)
		return workspace
	}
	for start, want := range map[string]string{
		"loose/src": "loose/src", "unpacked/src": "unpacked", "repo/docs": "repo", "repo/lib": "repo",
		"repo/w/src": "repo/w", "repo/clone": "repo/clone", "repo/missing": "repo/missing",
	} {
		assert.Equal(t, found(start), filepath.Join(home, want))
	}
	// Claude Code's project counts only where the working folder tells nothing.
	claude := "CLAUDE_PROJECT_DIR=" + filepath.Join(home, "repo")
	t.Chdir(filepath.Join(home, "loose"))
	assert.Equal(t, found("", claude), filepath.Join(home, "repo"))
	assert.Equal(t, found("loose", claude), filepath.Join(home, "loose"))
	t.Chdir(filepath.Join(home, "repo", "w"))
	assert.Equal(t, found("", claude), filepath.Join(home, "repo", "w"))
}

func TestAVariableThatTheClientLacksIsUnset(t *testing.T) {
	env := []string{"CC=", "CXX=${CXX}", "VCPKG_ROOT=/v", "A="}
	assert.DeepEqual(t, withoutUnset(env), []string{"VCPKG_ROOT=/v", "A="})
}
