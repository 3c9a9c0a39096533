package subagents

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A snapshot is a checkout at one moment: a commit, and the files that differed from it.
// It shows what a run changed, whatever the agent says and even if the agent commits.
type snapshot struct {
	// commit is empty in a repository that has none yet.
	commit string
	files  map[string]fileState
}

// fileState is zero for a file that is missing.
type fileState struct {
	mode                    fs.FileMode
	size, modified, changed int64
}

// snapshot returns nil if git cannot tell, as in a folder that is in no repository.
func (w Workspace) snapshot(ctx context.Context) *snapshot {
	commit, _ := w.Git.Commit(ctx, "HEAD")
	return w.snapshotAgainst(ctx, commit)
}

func (w Workspace) snapshotAgainst(ctx context.Context, commit string) *snapshot {
	touched, err := w.Git.Touched(ctx, commit)
	if err != nil {
		return nil
	}
	s := &snapshot{commit: commit, files: map[string]fileState{}}
	for rel := range touched {
		var state fileState
		if info, err := os.Lstat(w.Files.Abs(rel)); err == nil {
			state = fileState{info.Mode(), info.Size(), info.ModTime().UnixNano(), hostfs.ChangeTime(w.Files.Abs(rel), info)}
		}
		s.files[rel] = state
	}
	return s
}

// changedSince returns the files that are not as they were. It is nil only if that is not known.
func (w Workspace) changedSince(ctx context.Context, before *snapshot) []string {
	if before == nil {
		return nil
	}
	after := w.snapshotAgainst(ctx, before.commit)
	if after == nil {
		return nil
	}
	changed := []string{}
	for rel, state := range after.files {
		if old, differed := before.files[rel]; !differed || old != state {
			changed = append(changed, rel)
		}
	}
	for rel := range before.files {
		if _, differs := after.files[rel]; !differs {
			changed = append(changed, rel) // It was put back as the commit has it.
		}
	}
	slices.Sort(changed)
	return slices.DeleteFunc(changed, func(rel string) bool { return w.Files.Hides(rel) || w.Files.InBuildTree(rel) })
}
