package subagents

import (
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/runtime/proc"
)

// A subagent's environment has two marks, by which a server that it starts knows where it is.
// Either may be lost on the way: Codex gives an MCP server only a few variables, PATH among
// them, and a login shell sets PATH anew but keeps the others.
const (
	markVariable = "FORGEMCP_SUBAGENT"
	// markFolder is the name of a folder on PATH that does not exist.
	markFolder = "forgemcp-subagent"
)

// marks returns the variables to add to the environment of the subagent with the id.
func (h *Handler) marks(id string) []string {
	folder := filepath.Join(h.opts.StateDir, markFolder) // where no other user can put a program
	path := proc.Getenv(h.opts.Runner.Env(), "PATH") + string(os.PathListSeparator) + folder
	return []string{markVariable + "=" + id, "PATH=" + path}
}

// isMarked reports whether env comes from a subagent.
func isMarked(env []string) bool {
	return proc.Getenv(env, markVariable) != "" ||
		slices.ContainsFunc(filepath.SplitList(proc.Getenv(env, "PATH")), func(folder string) bool {
			return filepath.Base(folder) == markFolder
		})
}
