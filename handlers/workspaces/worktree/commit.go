package worktree

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/staging"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/proc"
)

const conflictStart, conflictEnd = "<<<<<<< ", ">>>>>>> "

// work is what a commit has to do.
type work struct {
	// pending is set if anything differs from the branch, staged or not.
	pending bool
	// add is taken from the disk, and drop is build output that was staged.
	add, drop []string
}

// examine finds the worktree's uncommitted work, and refuses what must not be committed.
func (s *session) examine(ctx context.Context, r *record, tree checkout) (w work, err error) {
	edits, built, err := tree.uncommitted(ctx, r.To, "all")
	if err != nil {
		return w, err
	}
	w.drop = pathsOf(slices.DeleteFunc(built, statusLine.untracked))
	w.pending = len(w.drop)+len(edits) > 0
	var present []string
	for _, e := range edits {
		if err := s.checkEdit(r, tree, e); err != nil {
			return w, err
		}
		if e.onDisk != ' ' {
			if w.add = append(w.add, e.path); e.onDisk != 'D' {
				present = append(present, e.path)
			}
		}
	}
	if filtered, err := tree.git.Filtered(ctx, present); err != nil {
		return w, err
	} else if len(filtered) > 0 {
		return w, fault.New(errcode.PathDenied, "%s must pass through a filter, such as Git LFS, and this tool runs none", bound.Few(filtered)).
			WithHint("%s", s.byHand(r, tree))
	}
	if _, _, err := s.survey(ctx, tree); err != nil {
		return w, err
	}
	return w, s.checkMarkers(ctx, r, tree, pathsOf(edits))
}

func (s *session) checkEdit(r *record, tree checkout, e statusLine) error {
	switch {
	case e.unmerged():
		return fault.New(errcode.WorktreeNotReady, "%s has a conflict", e.path).
			WithHint("resolve it, run %s, then %s", tree.command("add", "--", e.path), again)
	case strings.HasSuffix(e.path, "/"):
		return fault.New(errcode.WorktreeNotReady, "%s is a repository of its own, whose files git would not commit", e.path).
			WithHint("ignore it, make it a submodule or delete its .git, then %s", again)
	case e.untracked() && marksTree(e.path):
		return fault.New(errcode.WorktreeNotReady, "%s shows a build among the sources, whose output cannot be told from work", e.path).
			WithHint("delete or ignore what the build wrote, then %s", again)
	}
	if err := s.mayWrite(r, tree, e.path); err != nil || e.staged == 'D' {
		return err
	}
	return staging.NoSecret(s.FS, e.path, tree.abs(e.path))
}

// mayWrite applies the source's policy, which a worktree must not be a way around.
func (s *session) mayWrite(r *record, tree checkout, path string) error {
	if err := s.FS.CheckReplace(s.source.abs(path)); err != nil {
		return fault.From(err).WithHint("undo the change to %s in the worktree; %s", path, s.byHand(r, tree))
	}
	return nil
}

// checkMarkers refuses conflict markers that the target lacks, committed or not.
func (s *session) checkMarkers(ctx context.Context, r *record, tree checkout, uncommitted []string) error {
	committed, err := tree.diff(ctx, r.From, r.To)
	if err != nil {
		return err
	}
	paths := uncommitted
	for _, c := range committed {
		paths = append(paths, c.path)
	}
	for _, path := range paths {
		line := firstConflict(tree.abs(path))
		if line == 0 {
			continue
		}
		if _, had, err := tree.ask(ctx, "grep", "--quiet", "-G", "-e", "^"+conflictStart, r.From, r.BaseSHA, "--", path); err != nil {
			return err
		} else if !had {
			return fault.New(errcode.WorktreeNotReady, "%s:%d has conflict markers", path, line).
				WithHint("resolve the conflict and %s; %s", again, s.byHand(r, tree))
		}
	}
	return nil
}

// firstConflict returns the line at which a text file's first conflict starts, or 0.
func firstConflict(abs string) (start int) {
	if info, err := os.Lstat(abs); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := os.Open(abs)
	if err != nil {
		return 0
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	for number, begins := 1, true; ; {
		piece, continues, err := reader.ReadLine()
		switch {
		case err != nil || bytes.IndexByte(piece, 0) >= 0:
			return 0
		case begins && start == 0 && bytes.HasPrefix(piece, []byte(conflictStart)):
			start = number
		case begins && start > 0 && bytes.HasPrefix(piece, []byte(conflictEnd)):
			return start
		}
		if begins = !continues; begins {
			number++
		}
	}
}

// commit moves the branch, and r.To, to a commit of the work, if there is any.
func (s *session) commit(ctx context.Context, r *record, tree checkout, w work) (warnings []string, err error) {
	if !w.pending {
		return nil, nil
	}
	identity, warnings, err := s.identity(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := s.enter(r, committing); err != nil {
		return nil, err
	}
	if err := cmp.Or(tree.commit(ctx, r, w, identity), s.enter(r, open)); err != nil || !r.Committed {
		return nil, err
	}
	if signs, _, _ := tree.ask(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
		warnings = append(warnings, "the commit is not signed, since this tool runs no signing program")
	}
	return warnings, nil
}

func (c checkout) commit(ctx context.Context, r *record, w work, identity []string) error {
	index, err := c.lockIndex(ctx, r.Name)
	if err != nil {
		return err
	}
	defer index.unlock()
	if len(w.drop) > 0 {
		if _, err := index.apply(ctx, w.drop, "update-index", "--force-remove"); err != nil {
			return err
		}
	}
	if len(w.add) > 0 {
		if _, err := index.apply(ctx, w.add, "update-index", "--add", "--remove", "--replace"); err != nil {
			return err
		}
	}
	content, err := index.apply(ctx, nil, "write-tree")
	if err != nil {
		return err
	}
	if err := index.install(); err != nil {
		return err
	}
	if before, _, err := c.ask(ctx, "rev-parse", r.To+"^{tree}"); err != nil || before == content {
		return err
	}
	commit, err := c.line(ctx, gitcmd.Command{
		Args: []string{"commit-tree", "--no-gpg-sign", "-p", r.To, content},
		Env:  identity, Stdin: strings.NewReader(strings.TrimSpace(r.Message) + "\n"),
	})
	if err != nil {
		return err
	}
	if err := c.run(ctx, "update-ref", "-m", "forgemcp: commit", heads+r.Branch, commit, r.To); err != nil {
		return err
	}
	r.To, r.Committed = commit, true
	return nil
}

// identity returns the variables under which git can commit.
func (s *session) identity(ctx context.Context, tree checkout) (env, warnings []string, err error) {
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"} {
		if value := proc.Getenv(s.Env, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		_, err := tree.line(ctx, gitcmd.Command{Args: []string{"var", role + "_IDENT"}, Env: slices.Clip(env)})
		if _, unknown := errors.AsType[*gitcmd.ExitError](err); unknown {
			env = append(env, role+"_NAME=ForgeMCP", role+"_EMAIL=forgemcp@localhost")
			warnings = []string{"git has no user.name or user.email, so the commit is by ForgeMCP <forgemcp@localhost>"}
		} else if err != nil {
			return nil, nil, err
		}
	}
	return env, warnings, nil
}
