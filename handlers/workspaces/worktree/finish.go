package worktree

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

const again = "call worktree__finish again"

// A Request is one call of Finish.
type Request struct {
	Branch, Message string
	// Before runs once both sides look ready, and may edit the worktree. Its
	// error ends the finish. Other worktrees are not held up by it.
	Before func() error
	// Vacate runs when the work is in the target, before the folder is removed. Its
	// error keeps the folder.
	Vacate func() error
}

// Finished tells of work that is in its target.
type Finished struct {
	Worktree
	Message string
	// Committed is false if there was nothing left to commit.
	Committed bool
	// Commit is the last one of the branch, and Merged that of the target.
	Commit, Merged string
	// Files counts those that changed in the source.
	Files int
	// Removed is false if the worktree is still there; Cleanup then says why.
	Removed bool
	Cleanup string
	// Kept is a folder with the files that no commit has, if there were any.
	Kept     string
	Warnings []string
}

// Finish commits what is in a worktree, fast-forwards its target in the source,
// and removes it. After an error all the work is still there.
func (source *Source) Finish(ctx context.Context, request Request) (Finished, error) {
	if err := checkMessage(request.Message); err != nil {
		return Finished{}, err
	}
	s, err := source.begin(ctx)
	if err != nil {
		return Finished{}, err
	}
	name := strings.TrimPrefix(request.Branch, branchPrefix)
	unclaim, err := s.claim(name)
	if err != nil {
		return Finished{}, err
	}
	defer unclaim()
	r, err := s.load(name)
	if err != nil {
		return Finished{}, err
	}
	tree := s.tree(r)
	if request.Before != nil {
		release, err := s.takeTurn(ctx)
		if err != nil {
			return Finished{}, err
		}
		_, _, err = s.ready(ctx, r, tree)
		release()
		if err == nil {
			err = request.Before()
		}
		if err != nil {
			return Finished{}, err
		}
	}
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Finished{}, err
	}
	defer release()
	return s.finish(ctx, r, tree, request)
}

func checkMessage(message string) error {
	switch {
	case len(message) > limit.CommitMessage:
		return fault.New(errcode.InputTooLarge, "commit_message has %d bytes; the limit is %d", len(message), limit.CommitMessage)
	case strings.TrimSpace(message) == "" || strings.ContainsRune(message, 0):
		return fault.New(errcode.InvalidArguments, "commit_message is blank, or has a NUL character").WithHint("say what the work does")
	}
	return nil
}

func (s *session) finish(ctx context.Context, r *record, tree checkout, request Request) (done Finished, err error) {
	if r.From, r.To, err = s.ready(ctx, r, tree); err != nil {
		return done, err
	}
	work, err := s.examine(ctx, r, tree)
	if err != nil {
		return done, err
	}
	ctx = context.WithoutCancel(ctx) // a git that is ended leaves its locks
	r.Message, r.Committed = request.Message, false
	warnings, err := s.commit(ctx, r, tree, work)
	if err != nil {
		return done, err
	}
	changes, err := s.merge(ctx, r, tree)
	if err != nil {
		return done, err
	}
	for _, c := range changes {
		if c.new.mode == gitlink {
			warnings = append(warnings, "a submodule changed; run `git submodule update --init` in the source")
			break
		}
	}
	done = s.cleanUp(ctx, r, tree, request.Vacate)
	done.Files, done.Warnings = len(changes), append(warnings, done.Warnings...)
	return done, nil
}

// ready checks both sides, and returns the last commits of the target and the branch.
func (s *session) ready(ctx context.Context, r *record, tree checkout) (target, tip string, err error) {
	if r.Step != open || !s.isLinked(r) {
		return "", "", fault.New(errcode.WorktreeNeedsRecovery, "the worktree was left halfway through a step, or has lost its folder")
	}
	for _, name := range s.names() {
		if other, err := s.load(name); err == nil && other.Step == merging {
			return "", "", fault.New(errcode.WorktreeNeedsRecovery, "the finish of %s was interrupted while it changed the source", other.Branch)
		}
	}
	if tip, err = tree.readyOn(ctx, r.Branch, "worktree", errcode.WorktreeNotReady); err != nil {
		return "", "", err
	}
	if target, err = s.source.readyOn(ctx, r.Target, "source", errcode.SourceNotReady); err != nil {
		return "", "", err
	}
	edits, _, err := s.source.uncommitted(ctx, target, "all")
	// A new file that no finish may write, such as a hook, is no work on the project.
	edits = slices.DeleteFunc(edits, func(e statusLine) bool { return e.untracked() && s.FS.CheckReplace(s.source.abs(e.path)) != nil })
	if len(edits) > 0 {
		return "", "", fault.New(errcode.SourceNotReady, "the source is dirty: %s", bound.Few(pathsOf(edits))).
			WithHint("those changes may be the user's: have them committed, stashed or ignored, then %s", again)
	}
	return target, tip, err
}

// readyOn returns the last commit of the branch, on which the checkout must be at rest.
func (c checkout) readyOn(ctx context.Context, branch, side string, code errcode.Code) (tip string, err error) {
	command, err := c.underWay(ctx)
	if err != nil {
		return "", err
	}
	if command != "" {
		return "", fault.New(code, "a git %s is under way in the %s", command, side).
			WithHint("resolve and `git add` any conflicts, end it with %s (or --abort), then %s", c.command("-c", "core.editor=true", command, "--continue"), again)
	}
	current, err := c.branch(ctx)
	if err != nil {
		return "", err
	}
	if tip, err = c.tip(ctx, branch); err != nil {
		return "", err
	}
	switch {
	case tip == "":
		return "", fault.New(code, "the branch %s is gone, and the %s is on %s", branch, side, where(current)).
			WithHint("make it again with %s, then %s", c.command("switch", "-c", branch), again)
	case current != branch:
		return "", fault.New(code, "the %s is on %s, not on %s", side, where(current), branch).
			WithHint("run %s, merge in any commits that belong there, then %s", c.command("switch", branch), again)
	}
	return tip, nil
}

// byHand is the hint for work that only the user's own git may integrate.
func (s *session) byHand(r *record, tree checkout) string {
	return "if it is meant, ask the user to commit it in " + tree.dir + " and to run " + s.source.command("merge", "--ff-only", r.Branch) + "; then " + again
}
