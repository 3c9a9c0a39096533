package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// FindFlag has the server look for its workspace, so that a client's entry need not name it.
const FindFlag = "find-workspace"

// WorkspaceFolder is what editors replace with the folder that they have open.
const WorkspaceFolder = "${workspaceFolder}"

// findWorkspace returns the project that start is in. That is the nearest
// folder with a client's entry, as long as the way there does not leave a
// checkout, other than a submodule. Without one it is the top of the nearest
// checkout, or else "". The search ends below the home folder, whose entries
// are for all projects, and which may be a checkout of the user's settings.
func (c *Config) findWorkspace(start string) string {
	home, _ := os.Stat(c.Home())
	top := ""
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || home != nil && os.SameFile(info, home) {
			break
		}
		if slices.ContainsFunc(c.EntryFiles, func(name string) bool { return hasEntry(filepath.Join(dir, name)) }) {
			return dir
		}
		if !hostfs.HasEntry(filepath.Join(dir, ".git")) {
			continue
		}
		if top == "" {
			top = dir
		}
		if !isSubmodule(dir) {
			break
		}
	}
	return top
}

// hasEntry reports whether a client's file has an entry that looks for its workspace.
func hasEntry(file string) bool {
	text, _ := hostfs.Read(file, 1<<20)
	return strings.Contains(string(text), "--"+FindFlag)
}

// isSubmodule tells a submodule from a linked worktree. Both have a .git file,
// but only a worktree's git folder has a commondir.
func isSubmodule(dir string) bool {
	text, _ := hostfs.Read(filepath.Join(dir, ".git"), 1<<16)
	gitDir, isLink := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	return isLink && strings.Contains(filepath.ToSlash(gitDir), "/modules/") &&
		!hostfs.HasEntry(filepath.Join(hostfs.Abs(dir, gitDir), "commondir"))
}

// settleWorkspace gives the workspace setting the folder that FindFlag asks
// for, and returns it. Like any flag, that wins over a variable and the file.
func (c *Config) settleWorkspace() (string, error) {
	s, start := c.setting("workspace"), "."
	// A client that does not know WorkspaceFolder passes it on as it is.
	if s.source == "cli" && s.texts[0] != WorkspaceFolder {
		start = s.texts[0]
	}
	start = c.absolute(start, "")
	// The folders above a link are not those of the checkout that it leads into.
	if real, err := filepath.EvalSymlinks(start); err == nil {
		start = real
	}
	found := c.findWorkspace(start)
	if found == "" && s.source != "cli" {
		found = c.Getenv("CLAUDE_PROJECT_DIR")
	}
	found = cmp.Or(found, start)
	return found, s.Set(found)
}

// DefaultToProjectOf makes the workspace the project that a folder is in, unless the operator named one.
func (c *Config) DefaultToProjectOf(folder string) {
	if c.setting("workspace").source == "default" && hostfs.Exists(folder) {
		c.Workspace = cmp.Or(c.findWorkspace(folder), folder)
	}
}
