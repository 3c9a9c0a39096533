package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A State is what Recover made of a worktree.
type State string

// The states.
const (
	Intact State = "intact"
	// Repaired is usable again.
	Repaired State = "repaired"
	// Completed had its finish taken to the end.
	Completed State = "finished"
	// Removed had nothing in it to keep.
	Removed State = "removed"
	// Busy is being finished by another call.
	Busy State = "busy"
	// NeedsPerson is left as it was found.
	NeedsPerson State = "needs_person"
)

// An Outcome is one worktree's part of a recovery.
type Outcome struct {
	// Worktree has only a Branch if there is no record to read.
	Worktree
	State        State
	Detail, Hint string
	// Usable says that it can be opened as a workspace.
	Usable bool
	// Finished is set if this recovery saw its work into the target.
	Finished *Finished
}

// Recover mends each worktree as far as its record proves what happened. vacate
// is called before a worktree's folder is removed or made again; its error keeps
// a folder that is still there.
func (source *Source) Recover(ctx context.Context, vacate func(Worktree) error) (outcomes []Outcome, err error) {
	s, err := source.begin(ctx)
	if err != nil {
		return nil, err
	}
	release, err := s.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	for _, name := range s.names() {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		outcomes = append(outcomes, s.recover(context.WithoutCancel(ctx), name, vacate))
	}
	// A branch that is checked out may be the worktree of another source or state folder.
	err = s.source.git.EachRef(ctx, []string{heads + branchPrefix}, []string{"refname", "worktreepath"}, func(ref []string) {
		branch := strings.TrimPrefix(ref[0], heads)
		if ref[1] == "" && !slices.Contains(s.names(), strings.TrimPrefix(branch, branchPrefix)) {
			outcomes = append(outcomes, Outcome{
				Worktree: Worktree{Branch: branch}, State: NeedsPerson, Detail: "the branch has no worktree and no record",
				Hint: fmt.Sprintf("`git log HEAD..%s` shows its work; merge it, or delete it with `git branch -d %[1]s`", quoted(branch)),
			})
		}
	})
	return outcomes, err
}

func (s *session) recover(ctx context.Context, name string, vacate func(Worktree) error) Outcome {
	r, err := s.load(name)
	if err != nil {
		out := Outcome{Worktree: Worktree{Branch: branchPrefix + name}, State: NeedsPerson, Detail: fault.From(err).Message, Hint: fault.From(err).Hint}
		if fault.Is(err, errcode.WorktreeNeedsRecovery) {
			out.Hint = fmt.Sprintf("commit any work in %s, run `git merge %s` and `git worktree remove %[1]s`, then delete %[3]s",
				quoted(filepath.Join(s.Folders, name)), quoted(out.Branch), s.recordFile(name))
		}
		return out
	}
	out := Outcome{Worktree: r.Worktree, State: Intact}
	unclaim, err := s.claim(name)
	if err != nil {
		out.State, out.Detail = Busy, fault.From(err).Message
		return out
	}
	defer unclaim()
	s.clearLocks(ctx, r)
	if err := s.mend(ctx, r, &out, func() error { return vacate(r.Worktree) }); err != nil {
		out.State, out.Detail, out.Hint = NeedsPerson, fault.From(err).Message, fault.From(err).Hint
	}
	out.Usable = r.Step == open && s.isLinked(r) && hostfs.HasEntry(r.Root)
	return out
}

func (s *session) mend(ctx context.Context, r *record, out *Outcome, vacate func() error) error {
	switch r.Step {
	case creating:
		if err := s.undoCreate(ctx, r); err != nil || r.Step == creating {
			out.State, out.Detail = Removed, "its creation was interrupted, and has been undone"
			return err
		}
	case committing:
		if err := s.enter(r, open); err != nil {
			return err
		}
		out.State, out.Detail, out.Hint = Repaired, "a finish was interrupted before it changed the source", again
	case merging, removing:
		return s.mendFinish(ctx, r, out, vacate)
	}
	return s.mendFolder(ctx, r, out, vacate)
}

func (s *session) mendFinish(ctx context.Context, r *record, out *Outcome, vacate func() error) error {
	target, err := s.source.tip(ctx, r.Target)
	if err != nil {
		return err
	}
	merged, err := s.source.contains(ctx, target, r.To)
	if err != nil {
		return err
	}
	if !merged && r.Step == merging {
		current, err := s.source.branch(ctx)
		if err != nil {
			return err
		}
		command, err := s.source.underWay(ctx)
		if err != nil {
			return err
		}
		if target != r.From || current != r.Target || command != "" {
			if err := s.enter(r, open); err != nil {
				return err
			}
			return fault.New(errcode.SourceNotReady, "a finish was interrupted, and the source has moved on since; it may hold a part of the work").
				WithHint("all of it is on %s; check the source's files that `git diff --stat %s %s` lists, then %s", r.Branch, short(r.From), short(r.To), again)
		}
		if err := s.resumeMerge(ctx, r); err != nil {
			return err
		}
	} else if !merged {
		return s.abandonRemoval(ctx, r, out, vacate)
	}
	done := s.cleanUp(ctx, r, s.tree(r), vacate)
	out.State, out.Finished = Completed, &done
	out.Detail = sentences(append([]string{"its finish was interrupted, and the work is now in " + r.Target, done.Cleanup}, done.Warnings...)...)
	if !done.Removed {
		out.State = Repaired
	}
	return nil
}

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// abandonRemoval keeps a worktree whose work was merged, and then taken out of the target again.
func (s *session) abandonRemoval(ctx context.Context, r *record, out *Outcome, vacate func() error) error {
	if err := s.enter(r, open); err != nil {
		return err
	}
	if err := s.mendFolder(ctx, r, out, vacate); err != nil {
		return err
	}
	hint := fmt.Sprintf("if the work is wanted, %s, or run `git merge %s`", again, short(r.To))
	if hostfs.HasEntry(keptFolder(r)) {
		hint += "; first take what you need from " + keptFolder(r) + ", and delete it"
	}
	return fault.New(errcode.WorktreeDiverged, "its work was merged as %s, which %s no longer has", short(r.To), r.Target).WithHint("%s", hint)
}

func (s *session) mendFolder(ctx context.Context, r *record, out *Outcome, vacate func() error) error {
	tree := s.tree(r)
	registered := s.registeredAt(r)
	if registered != "" && registered != r.Folder {
		return fault.New(errcode.WorktreeNotReady, "it was moved to %s", registered).
			WithHint("move it back with `git worktree move %s %s`", quoted(registered), quoted(r.Folder))
	}
	tip, err := s.source.tip(ctx, r.Branch)
	if err != nil {
		return err
	}
	contents, _ := os.ReadDir(r.Folder)
	switch lost := len(contents) == 0 || r.Step == restoring; {
	case lost && tip == "":
		vacate()
		if err := s.unregister(r); err != nil {
			return err
		}
		out.State, out.Detail = Removed, sentences("its folder and its branch are both gone, so its registration was removed", s.checkpointsLeft(ctx, r))
		return s.forget(r)
	case lost:
		vacate()
		out.State, out.Detail = Repaired, "its folder was lost, and has been made again from its branch; edits that were neither committed nor staged are not in it"
		return s.restore(ctx, r, tree)
	case registered == "":
		return fault.New(errcode.WorktreeNotReady, "git no longer knows its folder, which may hold work").
			WithHint("rename %s, call worktree__recover to make it again, and copy your edits into it", r.Folder)
	case !s.isLinked(r):
		out.State, out.Detail = Repaired, "its .git file was lost, and has been written again"
		return link(tree)
	}
	_, err = tree.readyOn(ctx, r.Branch, "worktree", errcode.WorktreeNotReady)
	return err
}

// restore keeps git's own folder for the worktree if that is whole, and so what was staged.
func (s *session) restore(ctx context.Context, r *record, tree checkout) error {
	if err := s.enter(r, restoring); err != nil {
		return err
	}
	if hostfs.HasEntry(tree.indexFile("")) && s.registeredAt(r) != "" {
		if err := link(tree); err != nil {
			return err
		}
	} else {
		os.Remove(tree.abs(".git"))
		if err := s.unregister(r); err != nil {
			return err
		}
		if err := s.register(ctx, r); err != nil {
			return err
		}
	}
	if err := tree.fill(ctx, r.Name); err != nil {
		return err
	}
	return s.enter(r, open)
}

func link(tree checkout) error {
	if err := os.MkdirAll(tree.dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(tree.abs(".git"), []byte("gitdir: "+filepath.ToSlash(tree.gitDir)+"\n"), 0o666)
}
