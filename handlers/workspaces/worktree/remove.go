package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/checkpointref"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// keptFolder is where a worktree is moved to be emptied. What no commit has stays there.
func keptFolder(r *record) string { return r.Folder + ".kept" }

// cleanUp removes a worktree whose work, up to r.To, is in the target.
func (s *session) cleanUp(ctx context.Context, r *record, tree checkout, vacate func() error) Finished {
	done := Finished{Worktree: r.Worktree, Message: r.Message, Committed: r.Committed, Commit: r.To, Merged: r.To}
	if tip, _ := s.source.tip(ctx, r.Target); tip != "" {
		done.Merged = tip
	}
	if err := s.setAside(ctx, r, tree, vacate); err != nil {
		done.Cleanup = fmt.Sprintf("the worktree was not removed: %s; %s", fault.From(err).Message, again)
		s.enter(r, open) // if this fails, Recover comes to the same end
		return done
	}
	done.Removed = true
	if note := s.checkpointsLeft(ctx, r); note != "" {
		done.Warnings = append(done.Warnings, note)
	}
	left, err := s.remove(ctx, r)
	if err != nil {
		done.Cleanup = fmt.Sprintf("the worktree was only partly removed: %s; call worktree__recover", fault.From(err).Message)
	} else if len(left) > 0 {
		done.Kept, done.Cleanup = keptFolder(r), "files that no commit has were moved to "+keptFolder(r)+": "+bound.Few(left)
	}
	return done
}

// checkpointsLeft tells of the checkpoints of a removed worktree, or returns "".
// No tool reaches them now, and they may hold work that no commit has.
func (s *session) checkpointsLeft(ctx context.Context, r *record) string {
	refs, count := checkpointref.Folder(r.Name, s.prefix), 0
	s.source.git.EachRef(ctx, []string{refs}, []string{"refname"}, func([]string) { count++ })
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("its checkpoints (%d) stay as git refs; `git for-each-ref --format='delete %%(refname)' %s | git update-ref --stdin` in the source deletes them", count, refs)
}

// setAside moves the folder away in one step, if it has not changed since r.To.
func (s *session) setAside(ctx context.Context, r *record, tree checkout, vacate func() error) error {
	if err := vacate(); !hostfs.HasEntry(r.Folder) {
		return s.enter(r, removing)
	} else if err != nil {
		return err
	}
	tip, err := tree.readyOn(ctx, r.Branch, "worktree", errcode.WorktreeNotReady)
	if err != nil {
		return err
	}
	if r.Unwatched, r.Submodules, err = s.survey(ctx, tree); err != nil {
		return err
	}
	if err := s.enter(r, removing); err != nil {
		return err
	}
	edits, _, err := tree.uncommitted(ctx, tip, "all")
	if err != nil {
		return err
	}
	if tip != r.To || len(edits) > 0 {
		return fault.New(errcode.WorktreeNotReady, "it has changed since its work was committed")
	}
	return os.Rename(r.Folder, keptFolder(r))
}

// survey finds what `git status` is silent about. It refuses a submodule with
// work of its own, whose repository goes with the worktree.
func (s *session) survey(ctx context.Context, c checkout) (unwatched, submodules []string, err error) {
	entries, err := c.entries(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		switch {
		case e.mode == gitlink && hostfs.HasEntry(c.abs(e.path+"/.git")):
			if err := s.checkSubmodule(ctx, c.abs(e.path)); err != nil {
				return nil, nil, err
			}
			submodules = append(submodules, e.path)
		case !e.watched && hostfs.HasEntry(c.abs(e.path)):
			unwatched = append(unwatched, e.path)
		}
	}
	return unwatched, submodules, nil
}

func (s *session) checkSubmodule(ctx context.Context, dir string) error {
	inner := checkout{dir: dir, git: s.GitAt(dir)}
	files, err := inner.fields(ctx, gitcmd.Command{Args: []string{"status", "--porcelain", "-z", "--ignored"}})
	if err != nil {
		return err
	}
	commit, _, err := inner.ask(ctx, "rev-list", "-1", "--exclude=refs/tags/*", "--all", "--not", "--remotes")
	if err != nil {
		return err
	}
	unwatched, _, err := s.survey(ctx, inner)
	if len(files) > 0 || commit != "" || len(unwatched) > 0 {
		return fault.New(errcode.WorktreeNotReady, "the submodule %s has files or commits that exist nowhere else", dir).
			WithHint("commit and push them, or remove them (%s shows the files), then %s", inner.command("status", "--ignored"), again)
	}
	return err
}

// remove deletes what was set aside, the registration, the branch and the
// record. It returns the files that are left.
func (s *session) remove(ctx context.Context, r *record) (left []string, err error) {
	if kept := keptFolder(r); hostfs.HasEntry(kept) {
		tracked, err := s.source.filesOf(ctx, r.To)
		if err != nil {
			return nil, err
		}
		sweeper := sweeper{buildTrees: buildTreesIn(kept, tracked), disposable: map[string]bool{".git": true}, submodules: r.Submodules}
		for _, path := range tracked {
			sweeper.disposable[path] = true
		}
		for _, path := range r.Unwatched {
			delete(sweeper.disposable, path)
		}
		if left, err = sweeper.sweep("."); err != nil {
			return nil, err
		}
	}
	if err := s.unregister(r); err != nil {
		return nil, err
	}
	if err := s.deleteBranch(ctx, r); err != nil {
		return nil, err
	}
	return left, s.forget(r)
}

// A sweeper deletes what a commit or a build can make again.
type sweeper struct {
	buildTrees
	disposable map[string]bool
	submodules []string
}

// sweep goes by what is on disk, and follows no link.
func (w sweeper) sweep(dir string) (left []string, err error) {
	abs := filepath.Join(w.top, filepath.FromSlash(dir))
	entries, err := os.ReadDir(abs)
	if err != nil {
		return nil, err
	}
	if w.is(dir) || slices.Contains(w.submodules, dir) {
		return nil, os.RemoveAll(abs)
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case e.IsDir():
			below, err := w.sweep(name)
			if err != nil {
				return nil, err
			}
			left = append(left, below...)
		case w.disposable[name], e.Type() == os.ModeSymlink && w.is(name):
			if err := os.Remove(filepath.Join(abs, e.Name())); err != nil {
				return nil, err
			}
		default:
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		return left, nil
	}
	return nil, os.Remove(abs)
}

// registeredAt returns the folder that git knows the worktree by, or "".
func (s *session) registeredAt(r *record) string {
	gitDir := s.tree(r).gitDir
	text, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	link := filepath.FromSlash(strings.TrimSpace(string(text)))
	if link == "" {
		return ""
	} else if !filepath.IsAbs(link) {
		link = filepath.Join(gitDir, link)
	}
	return filepath.Dir(link)
}

func (s *session) isLinked(r *record) bool {
	return s.registeredAt(r) == r.Folder && hostfs.HasEntry(filepath.Join(r.Folder, ".git"))
}

// unregister is `git worktree prune` for this worktree alone.
func (s *session) unregister(r *record) error {
	if folder := s.registeredAt(r); folder != "" && folder != r.Folder {
		return fault.New(errcode.WorktreeNeedsRecovery, "it was moved to %s", folder)
	}
	if err := os.RemoveAll(s.tree(r).gitDir); err != nil {
		return err
	}
	os.Remove(filepath.Join(s.commonDir, "worktrees")) // if that was the last
	return nil
}

// deleteBranch leaves a branch that is checked out, or that the target does not wholly contain.
func (s *session) deleteBranch(ctx context.Context, r *record) error {
	var tip string
	err := s.source.git.EachRef(ctx, []string{"--merged=" + heads + r.Target, heads + r.Branch}, []string{"objectname", "worktreepath"}, func(ref []string) {
		if ref[1] == "" {
			tip = ref[0]
		}
	})
	if err != nil || tip == "" {
		return err
	}
	if err := s.enter(r, r.Step); err != nil { // for clearLocks, which goes by the time
		return err
	}
	return s.source.run(ctx, "update-ref", "-d", heads+r.Branch, tip)
}
