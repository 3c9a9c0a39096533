// Package worktree makes git worktrees of a checkout, and brings their work back
// by fast-forward.
//
// Each worktree has a record, which names a step before that step begins. Every
// step can be taken again from any point within it, so recovery is the same code
// as the first attempt. Nothing is deleted unless a commit or a build has it.
package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Options describe the source: the workspace that worktrees are made from.
type Options struct {
	// FS has the policy that a finish must keep to.
	FS  *workfs.FS
	Git *gitcmd.Git
	// GitAt returns a Git for another folder.
	GitAt func(dir string) *gitcmd.Git
	// Env is the server's environment, which may name the author of commits.
	Env []string
	// Folders holds the worktrees of all sources, and Records this source's records.
	Folders, Records string
}

// A Source makes and finishes the worktrees of one workspace. It keeps nothing
// in memory, and is safe for concurrent use, by several servers too.
type Source struct{ opts Options }

// New reads and starts nothing.
func New(options Options) *Source { return &Source{opts: options} }

// A Worktree is what stays the same for as long as one exists.
type Worktree struct {
	// Name is that of its folder, its record and, after "forgemcp/", its branch.
	Name string `json:"name"`
	// Source and Root are the two workspaces. Root is below Folder if the source
	// is a subfolder of its repository.
	Source string `json:"source"`
	Root   string `json:"root"`
	Folder string `json:"folder"`

	Branch  string `json:"branch"`
	Target  string `json:"target"`
	BaseRef string `json:"base_ref"`
	BaseSHA string `json:"base_sha"`
}

// session is one call's view of the repository.
type session struct {
	Options
	source            checkout
	prefix, commonDir string
}

func (s *Source) begin(ctx context.Context) (*session, error) {
	repo, err := s.opts.Git.Repository(ctx)
	if err != nil {
		return nil, err
	}
	top := checkout{dir: s.opts.FS.Root(), git: s.opts.Git, gitDir: repo.GitDir}
	if repo.Prefix != "" {
		for dir := filepath.Clean(repo.Prefix); dir != "."; dir = filepath.Dir(dir) {
			top.dir = filepath.Dir(top.dir)
		}
		top.git = s.opts.GitAt(top.dir)
	}
	return &session{Options: s.opts, source: top, prefix: repo.Prefix, commonDir: repo.CommonDir}, nil
}

// tree returns a worktree's checkout, which need not exist.
func (s *session) tree(r *record) checkout {
	return checkout{dir: r.Folder, git: s.GitAt(r.Folder), gitDir: filepath.Join(s.commonDir, "worktrees", r.Name)}
}

// takeTurn keeps every other create, finish and recover out of the repository.
func (s *session) takeTurn(ctx context.Context) (release func(), err error) {
	sum := sha256.Sum256([]byte(s.commonDir))
	return filelock.Wait(ctx, filepath.Join(s.Folders, ".locks", fmt.Sprintf("%x", sum[:8])))
}

// claim keeps other calls away from one worktree, even between turns.
func (s *session) claim(name string) (release func(), err error) {
	release, taken := filelock.Try(filepath.Join(s.Folders, ".locks", name))
	if !taken {
		return nil, fault.New(errcode.Busy, "another call is finishing this worktree, or a subagent is working in it").
			WithHint("wait for that call")
	}
	return release, nil
}

// Use keeps every server from finishing or recovering a worktree, of this source or another, until
// release is called. Any number of callers can use one at once.
func (s *Source) Use(branch string) (release func(), err error) {
	name := strings.TrimPrefix(branch, branchPrefix)
	release, taken := filelock.TryShared(filepath.Join(s.opts.Folders, ".locks", name))
	if !taken {
		return nil, fault.New(errcode.Busy, "another call is finishing this worktree").WithHint("wait for that call")
	}
	return release, nil
}
