package gitcmd

import (
	"slices"
	"strings"
)

// repositoryVariables tie git to one repository, whatever folder it runs in.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE",
	"GIT_SHALLOW_FILE",
}

// WithoutRepository removes from an environment what git sets for a hook to name its repository.
// A build that clones a dependency would otherwise write that one's files into the user's index.
func WithoutRepository(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
}
