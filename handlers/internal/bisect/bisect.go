// Package bisect finds the commit that broke a test.
//
// It searches one line of commits at a time. When that ends at a merge, and the merged branch
// fails too, it goes on in that branch. So a commit is named only after the test was seen to
// fail there and to pass at its parent, and nothing is assumed of the commits that were not tried.
package bisect

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
)

// A bisection is one call. It runs on the job's goroutine; only the two counts are read by others.
type bisection struct {
	git      *gitcmd.Git
	checkout *revision.Checkout
	testName string
	trials   map[string]trial
	// timeout ends a run of the test. It is zero until the test has passed somewhere.
	timeout time.Duration
	// needless holds what a checkout lacked at a commit where the test passed all the same.
	needless []string
	// slow means that the test takes too long to be run more than once at a commit.
	slow bool
	out  api.ProjectBisectOutput

	tested, left atomic.Int64
}

// Run serves project__bisect.
func Run(
	ctx context.Context, builds *build.Workspace, debugger testrun.Debugger, in api.ProjectBisectInput,
) (out api.ProjectBisectOutput, err error) {
	b := &bisection{git: builds.Git, testName: in.Test, trials: map[string]trial{}}
	line, err := b.readEnds(ctx, in)
	if err != nil {
		return out, err
	}
	b.left.Store(int64(len(line) - 1))
	defer job.Offer(ctx, func(context.Context) map[string]any {
		// The empty list hides the failures of the commit that is being tried.
		return map[string]any{"tested": b.tested.Load(), "left": b.left.Load(), "failures": []api.TestFailure{}}
	})()
	if b.checkout, err = revision.Take(ctx, builds, "bisect"); err != nil {
		return out, err
	}
	defer b.checkout.Release()
	if err := b.checkEnds(ctx, line[0], line[len(line)-1]); err != nil {
		return out, err
	}
	failing, err := b.search(ctx, line)
	if err != nil {
		return out, err
	}
	err = b.explain(ctx, failing, debugger)
	b.out.Tested = len(b.trials)
	return b.out, err
}

// readEnds returns the line of commits between the call's revisions.
func (b *bisection) readEnds(ctx context.Context, in api.ProjectBisectInput) ([]commit, error) {
	good, err := b.git.Commit(ctx, in.Good)
	if err != nil {
		return nil, err
	}
	bad, err := b.git.Commit(ctx, cmp.Or(in.Bad, "HEAD"))
	if err != nil {
		return nil, err
	}
	start, err := mergeBase(ctx, b.git, good, bad)
	if err != nil {
		return nil, err
	}
	switch start {
	case "":
		return nil, fault.New(errcode.InvalidArguments, "good and bad have no history in common").
			WithHint("name an ancestor of bad as good; a shallow clone may have to be deepened first")
	case bad:
		return nil, fault.New(errcode.InvalidArguments, "bad (%s) has no commit that good lacks", short(bad)).
			WithHint("good is the older revision; for uncommitted changes, call project__verify")
	case good:
	default:
		b.warn("good is on another branch, so the search starts where they part, at %s", short(start))
	}
	return readLine(ctx, b.git, start, bad)
}

// checkEnds refuses a search that could find nothing. A good end that is untestable leaves
// a chance, since the test may have passed at a later commit.
func (b *bisection) checkEnds(ctx context.Context, good, bad commit) error {
	t, err := b.try(ctx, good.hash)
	if err != nil {
		return err
	}
	if t.state == fails {
		return fault.New(errcode.InvalidArguments, "the test fails at the good end, %s, too%s", short(good.hash), cause(t)).
			WithHint("name an older revision as good")
	}
	if t, err = b.try(ctx, bad.hash); err != nil {
		return err
	}
	switch t.state {
	case passes:
		return fault.New(errcode.InvalidArguments, "the test passes at the bad end, %s", short(bad.hash)).
			WithHint("only commits are tested; for uncommitted changes, call project__verify")
	case untestable:
		e := fault.New(t.obstacle.Code, "at the bad end, %s: %s", short(bad.hash), t.obstacle.Message)
		if e.Code == errcode.CompileFailed {
			return e.WithHint("name a revision that builds as bad")
		}
		return e.WithHint("%s", t.obstacle.Hint)
	}
	return nil
}

// cause returns the first failure of a trial, to follow a sentence.
func cause(t trial) string {
	if len(t.report.Failures) == 0 {
		return ""
	}
	f := t.report.Failures[0]
	if f.Line > 0 {
		return fmt.Sprintf(": %s:%d: %s", f.Path, f.Line, bound.Start(f.Message, limit.BisectReason))
	}
	return ": " + bound.Start(f.Message, limit.BisectReason)
}

// search fills in the answer for a line whose ends have been tried. It returns the oldest commit that was seen to fail.
func (b *bisection) search(ctx context.Context, line []commit) (failing string, err error) {
	states := make([]state, len(line))
	states[0], states[len(line)-1] = b.trials[line[0].hash].state, fails
	good, bad, err := narrow(ctx, states, func(ctx context.Context, i, left int) (state, error) {
		b.left.Store(int64(left))
		t, err := b.try(ctx, line[i].hash)
		return t.state, err
	})
	if err != nil {
		return "", err
	}
	found := line[bad]
	if good != bad-1 {
		b.leaveOpen(line[good+1:bad+1], good >= 0)
		return found.hash, nil
	}
	b.left.Store(1)
	for _, parent := range found.parents {
		if parent == line[good].hash {
			continue
		}
		branch, err := b.failingBranch(ctx, line[good].hash, parent)
		if err != nil {
			return "", err
		}
		if branch != nil {
			return b.search(ctx, branch)
		}
	}
	b.out.Status, b.out.Commit, b.out.Subject = wire.StatusPassed, found.hash, found.subject
	return found.hash, nil
}

// failingBranch returns the line of a merged branch if the test broke in it, and else nil.
func (b *bisection) failingBranch(ctx context.Context, passing, tip string) ([]commit, error) {
	t, err := b.try(ctx, tip)
	if err != nil || t.state == passes {
		return nil, err
	}
	if t.state == untestable {
		b.warn("this merge may only have brought the cause in; its branch could not be tested at %s: %s",
			short(tip), t.reason())
		return nil, nil
	}
	fork, err := mergeBase(ctx, b.git, passing, tip)
	if err == nil && fork != "" {
		t, err = b.try(ctx, fork)
	}
	if err != nil {
		return nil, err
	}
	if t.state == fails {
		b.warn("the branch that this merges fails both at its start and at its end, %s", short(tip))
		return nil, nil
	}
	return readLine(ctx, b.git, fork, tip)
}

// leaveOpen answers with the commits of which any may be the first to fail. The last of them does fail.
func (b *bisection) leaveOpen(candidates []commit, passedBefore bool) {
	b.out.Status = wire.StatusFailed
	said := ""
	for i := len(candidates) - 1; i >= 0; i-- {
		c := candidates[i]
		reason := b.trials[c.hash].reason()
		if i == len(candidates)-1 {
			reason = "the test fails"
		}
		if reason = cmp.Or(reason, "not tried"); reason == said {
			reason = "likewise"
		} else {
			said = reason
		}
		b.out.Candidates = append(b.out.Candidates, api.BisectCandidate{Commit: c.hash, Subject: c.subject, Reason: reason})
	}
	if passedBefore {
		b.warn("the answer is open: any of the %d candidates may have broken the test", len(candidates))
	} else {
		b.warn("the answer is open: the test passed at no commit that was tried, and could not be run at the good end")
	}
}

// explain adds the failure at a commit. The search itself runs without the debugger.
func (b *bisection) explain(ctx context.Context, hash string, debugger testrun.Debugger) error {
	t, err := b.run(ctx, hash, debugger)
	if err != nil {
		return err
	}
	if t.state != fails {
		return flaky(hash)
	}
	b.out.Failures, b.out.Truncated = t.report.Failures, t.report.Truncated
	return nil
}

func (b *bisection) warn(format string, args ...any) {
	b.out.Warnings = append(b.out.Warnings, fmt.Sprintf(format, args...))
}
