package gitcmd

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Bisect is the one operation during which other commands work as usual.
const Bisect = "bisect"

// Operation names the command that has stopped halfway, or is "". Git prints that only for people.
func (g *Git) Operation(ctx context.Context) (string, error) {
	repo, err := g.Repository(ctx)
	if err != nil {
		return "", err
	}
	has := func(name string) bool { return hostfs.HasEntry(filepath.Join(repo.GitDir, name)) }
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
	} {
		if has(sign[0]) {
			return sign[1], nil
		}
	}
	// These two are references, which are no files in a repository that keeps a table of them.
	reftable := hostfs.HasEntry(filepath.Join(repo.CommonDir, "reftable"))
	for _, sign := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		found := has(sign[0])
		if reftable {
			if found, err = g.hasRef(ctx, sign[0]); err != nil {
				return "", err
			}
		}
		if found {
			return sign[1], nil
		}
	}
	// Between two commits of a series, only the list of the remaining ones is there.
	todo, _ := hostfs.Read(filepath.Join(repo.GitDir, "sequencer", "todo"), limit.FileSize)
	switch {
	case strings.HasPrefix(string(todo), "revert "):
		return "revert", nil
	case has("sequencer"):
		return "cherry-pick", nil
	case has("BISECT_LOG"):
		return Bisect, nil
	}
	return "", nil
}

// hasRef takes a reference's exact name. Every git that has reftables has this switch.
func (g *Git) hasRef(ctx context.Context, name string) (bool, error) {
	const missing = 2
	err := g.Run(ctx, Command{Args: []string{"show-ref", "--exists", name}})
	if exit, failed := errors.AsType[*ExitError](err); failed && exit.Status == missing {
		return false, nil
	}
	return err == nil, err
}
