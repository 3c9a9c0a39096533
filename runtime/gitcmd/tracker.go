package gitcmd

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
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

	mu    sync.Mutex
	byTop map[string]listing
}

// listing is what one repository tracked while its index was as it is in state.
type listing struct {
	index string
	state os.FileInfo
	files map[string]bool
}

// NewTracker returns a Tracker that has asked nothing yet.
func NewTracker(runner *proc.Runner, tools *toolchain.Finder) *Tracker {
	return &Tracker{runner: runner, tools: tools, byTop: map[string]listing{}}
}

// Tracks takes the absolute path of a file, or of a folder, which counts if anything in it does. It is
// false of a file that `git add --intent-to-add` has only announced, and whenever git cannot tell.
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
	// The index is compared with an empty tree, since ls-files cannot leave out what is only announced.
	var emptyTree strings.Builder
	hash := Command{Args: []string{"hash-object", "-t", "tree", "--stdin"},
		Stdin: strings.NewReader(""), Stdout: &emptyTree}
	if git.run(ctx, repo, hash) != nil {
		return listing{}
	}
	err = git.run(ctx, repo, Command{
		Args: []string{
			"diff-index", "--cached", "--ita-invisible-in-index", "--name-only", "-z",
			strings.TrimSpace(emptyTree.String()), "--",
		},
		Stdout: Fields(func(name string) error {
			for ; name != "." && !l.files[name]; name = path.Dir(name) {
				l.files[name] = true
			}
			return nil
		}),
	})
	if err != nil {
		return listing{}
	}
	return l
}
