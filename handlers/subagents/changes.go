package subagents

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A snapshot is the state of a workspace's files at one moment, without what git ignores and build trees.
// It goes by the disk and not by git's status, so it holds when the agent commits, and in submodules.
type snapshot map[string]fileState

// fileState is zero for a file that is missing.
type fileState struct {
	mode                    fs.FileMode
	size, modified, changed int64
}

func stateOf(path string) fileState {
	info, err := os.Lstat(path)
	if err != nil {
		return fileState{}
	}
	return fileState{info.Mode(), info.Size(), info.ModTime().UnixNano(), hostfs.ChangeTime(path, info)}
}

func takeSnapshot(ctx context.Context, files *workfs.FS) (snapshot, error) {
	s := snapshot{}
	return s, files.Walk(ctx, ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
		if !e.IsDir() {
			s[e.Path] = stateOf(files.Abs(e.Path))
		}
		return nil
	})
}

// changes returns the files that were written, made or removed since the snapshot, or that git no longer ignores.
func (s snapshot) changes(ctx context.Context, files *workfs.FS) ([]string, error) {
	now, err := takeSnapshot(ctx, files)
	if err != nil {
		return nil, err
	}
	changed := []string{}
	for rel, was := range s {
		// A file that is no longer listed may only have become ignored.
		if is, listed := now[rel]; listed && is != was || !listed && stateOf(files.Abs(rel)) != was {
			changed = append(changed, rel)
		}
	}
	for rel := range now {
		if _, listed := s[rel]; !listed {
			changed = append(changed, rel)
		}
	}
	slices.Sort(changed)
	return changed, nil
}
