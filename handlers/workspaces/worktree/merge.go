package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// merge fast-forwards the source from r.From to r.To, unless it has that already.
func (s *session) merge(ctx context.Context, r *record, tree checkout) ([]change, error) {
	if merged, err := s.source.contains(ctx, r.From, r.To); err != nil || merged {
		return nil, err
	}
	if err := s.checkHistory(ctx, r, tree); err != nil {
		return nil, err
	}
	changes, err := s.source.diff(ctx, r.From, r.To)
	if err != nil {
		return nil, err
	}
	if err := s.checkChanges(ctx, r, tree, changes); err != nil {
		return nil, err
	}
	// The step comes before the lock, so that no lock is without a record.
	if err := s.enter(r, merging); err != nil {
		return nil, err
	}
	index, err := s.source.lockIndex(ctx, r.Name)
	if err != nil {
		return nil, cmp.Or(s.enter(r, open), err)
	}
	defer index.unlock()
	if err := s.rehearse(ctx, r, index); err != nil {
		return nil, cmp.Or(s.enter(r, open), err)
	}
	if err := s.advance(ctx, r, index); err != nil {
		return nil, fault.New(errcode.WorktreeNeedsRecovery, "the work is committed on %s, but the source is only partly updated: %s", r.Branch, fault.From(err).Message).
			WithHint("remove the cause, then call worktree__recover")
	}
	return changes, nil
}

// checkHistory refuses all but a fast-forward, and one that would bring back
// commits which the target has dropped since the worktree was made.
func (s *session) checkHistory(ctx context.Context, r *record, tree checkout) error {
	diverged := func(how string, rebase ...string) error {
		return fault.New(errcode.WorktreeDiverged, "%s %s; nothing was merged, and the work is committed on %s as %s", r.Target, how, r.Branch, short(r.To)).
			WithHint("run %s, resolve any conflicts, then %s", tree.command(append([]string{"rebase"}, rebase...)...), again)
	}
	// Where this fails, the old commit was pruned, and so is not on the branch.
	if inherited, _, _ := s.source.ask(ctx, "merge-base", r.To, r.TargetSHA); inherited != "" {
		if kept, err := s.source.contains(ctx, r.From, inherited); err != nil {
			return err
		} else if !kept {
			return diverged("was reset or rewritten, and no longer has "+short(inherited), "--onto", r.Target, short(inherited))
		}
	}
	forward, err := s.source.contains(ctx, r.To, r.From)
	if err != nil || forward {
		return err
	}
	return diverged("has commits that the worktree lacks", r.Target)
}

// checkChanges refuses to write what the policy forbids, what needs a filter,
// or over a file that git does not track. Git would overwrite an ignored one.
func (s *session) checkChanges(ctx context.Context, r *record, tree checkout, changes []change) error {
	var written, inTheWay []string
	leaving := map[string]string{}
	for _, c := range changes {
		if err := s.mayWrite(r, tree, c.path); err != nil {
			return err
		}
		if c.old.mode == absent && marksTree(c.path) {
			return fault.New(errcode.WorktreeNotReady, "a commit on %s adds the build tree %s", r.Branch, path.Dir(c.path)).
				WithHint("run %s and %s, which commits anew without it; %s", tree.command("reset", "--soft", short(r.From)), again, s.byHand(r, tree))
		}
		if c.new.mode != absent {
			written = append(written, c.path)
		} else {
			leaving[strings.ToLower(c.path)] = c.path
		}
	}
	for _, c := range changes {
		found, err := s.source.obstacles(ctx, c, leaving)
		if err != nil {
			return err
		}
		inTheWay = append(inTheWay, found...)
	}
	if len(inTheWay) > 0 {
		return fault.New(errcode.SourceNotReady, "the fast-forward would overwrite what is untracked or ignored in the source: %s", bound.Few(inTheWay)).
			WithHint("those files may be the user's: have them moved away, then %s", again)
	}
	filtered, err := tree.git.Filtered(ctx, written)
	if len(filtered) > 0 {
		return fault.New(errcode.PathDenied, "%s must pass through a filter, such as Git LFS, and this tool runs none", bound.Few(filtered)).
			WithHint("run %s, then %s", s.source.command("merge", "--ff-only", r.Branch), again)
	}
	if err != nil {
		return err
	}
	merged := make([]wire.Change, len(changes))
	for i, c := range changes {
		merged[i].Path = s.source.abs(c.path)
	}
	return edit.New(s.FS).Permit(ctx, merged)
}

// obstacles returns the untracked files where a change puts a file or its
// folders. leaving has the tracked files that go, by their names in lower case.
func (c checkout) obstacles(ctx context.Context, ch change, leaving map[string]string) ([]string, error) {
	if ch.old.mode == gitlink && ch.new.mode != gitlink && ch.new.mode != absent && hostfs.HasEntry(c.abs(ch.path+"/.git")) {
		return []string{ch.path}, nil
	}
	if ch.old.mode != absent {
		return nil, nil
	}
	name := ""
	for part := range strings.SplitSeq(ch.path, "/") {
		name = path.Join(name, part)
		info, err := os.Lstat(c.abs(name))
		if err != nil {
			return nil, nil
		}
		if info.IsDir() {
			continue
		}
		// Where letter case makes no difference, a file may leave under another spelling.
		if tracked, leaves := leaving[strings.ToLower(name)]; leaves {
			if same, err := os.Lstat(c.abs(tracked)); err == nil && os.SameFile(info, same) {
				return nil, nil
			}
		}
		return []string{name}, nil
	}
	if ch.new.mode == gitlink {
		return nil, nil
	}
	return c.fields(ctx, gitcmd.Command{Args: []string{"ls-files", "-z", "--others"}, Paths: []string{ch.path}})
}

// rehearse makes sure, now that no other git can change the source, that the
// fast-forward will be accepted. It writes only the draft.
func (s *session) rehearse(ctx context.Context, r *record, index lockedIndex) error {
	tip, err := s.source.readyOn(ctx, r.Target, "source", errcode.SourceNotReady)
	if err != nil {
		return err
	}
	if tip != r.From {
		return fault.New(errcode.WorktreeDiverged, "%s moved during the call; nothing was merged", r.Target).WithHint(again)
	}
	if _, err := index.apply(ctx, nil, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	_, err = index.apply(ctx, nil, "read-tree", "--dry-run", "-m", "-u", r.From, r.To)
	if fault.Is(err, errcode.ToolFailed) {
		return fault.New(errcode.SourceNotReady, "the source cannot be fast-forwarded: %s", fault.From(err).Message)
	}
	return err
}

// advance moves the files, then the index, then the branch.
func (s *session) advance(ctx context.Context, r *record, index lockedIndex) error {
	if _, err := index.apply(ctx, nil, "read-tree", "-m", "-u", r.From, r.To); err != nil {
		return err
	}
	if err := index.install(); err != nil {
		return err
	}
	if err := s.enter(r, merging); err != nil { // for clearLocks, which goes by the time
		return err
	}
	return s.source.run(ctx, "update-ref", "-m", fmt.Sprintf("merge %s: Fast-forward", r.Branch), heads+r.Target, r.To, r.From)
}
