package gitcmd

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A Tracker tells whether git tracks a file, in whichever repository holds it: a
// submodule's, say, or that of a fetched dependency. It asks git once for each
// state of a repository's index, and is safe for concurrent use.
type Tracker struct {
	runner *proc.Runner
	tools  *toolchain.Finder
	skip   func(name string) bool

	mu    sync.Mutex
	byTop map[string]listing
}

// listing is what one repository tracked while its index was as it is in state.
type listing struct {
	index string
	state os.FileInfo
	files map[string]bool
}

// NewTracker returns a Tracker that will never be asked about the names that skip accepts.
func NewTracker(runner *proc.Runner, tools *toolchain.Finder, skip func(name string) bool) *Tracker {
	return &Tracker{runner: runner, tools: tools, skip: skip, byTop: map[string]listing{}}
}

// Tracks takes an absolute path. It is false whenever git cannot tell.
func (t *Tracker) Tracks(abs string) bool {
	top := filepath.Dir(abs)
	for !hostfs.HasEntry(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return false
		}
		top = filepath.Dir(top)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.byTop[top].isCurrent() {
		t.byTop[top] = t.list(top)
	}
	rel, _ := filepath.Rel(top, abs)
	return t.byTop[top].files[filepath.ToSlash(rel)]
}

// isCurrent relies on git writing a new index file for each change.
func (l listing) isCurrent() bool {
	now, err := os.Stat(l.index)
	return err == nil && os.SameFile(now, l.state) && now.Size() == l.state.Size() && now.ModTime().Equal(l.state.ModTime())
}

func (t *Tracker) list(top string) listing {
	// Git's own time limit bounds the wait, and closing the runner ends it.
	ctx, git := context.Background(), New(top, t.runner, t.tools)
	repo, err := git.Repository(ctx)
	if err != nil {
		return listing{}
	}
	l := listing{index: filepath.Join(repo.GitDir, "index"), files: map[string]bool{}}
	if l.state, err = os.Stat(l.index); err != nil {
		return listing{}
	}
	err = git.run(ctx, repo, Command{Args: []string{"ls-files", "-z"}, Stdout: Fields(func(name string) error {
		if !t.skip(name) {
			l.files[name] = true
		}
		return nil
	})})
	if err != nil {
		return listing{}
	}
	return l
}
