package bisect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// A trial is what came of testing one commit.
type trial struct {
	state state
	// report is that of a commit that fails. obstacle is the error of one that is untestable.
	report   testrun.Report
	obstacle *fault.Error
}

// reason says in a line why a commit is untestable.
func (t trial) reason() string {
	if t.obstacle == nil {
		return ""
	}
	message := strings.Join(strings.Fields(t.obstacle.Message), " ")
	if t.obstacle.Code == errcode.CompileFailed {
		message = "does not build: " + message
	}
	return bound.Start(message, limit.BisectReason)
}

// try tests a commit, once in a call.
func (b *bisection) try(ctx context.Context, hash string) (trial, error) {
	if t, known := b.trials[hash]; known {
		return t, nil
	}
	t, err := b.run(ctx, hash, nil)
	// One wrong verdict would lead the whole search astray, so a test runs again while that is quick.
	for runs := 1; runs < limit.BisectRuns && err == nil && t.state != untestable && !b.slow && !t.hung(); runs++ {
		began := time.Now()
		var again trial
		if again, err = b.test(ctx, nil); err == nil && again.state != t.state {
			err = flaky(hash)
		}
		// Nothing was built this time, so this is how long the test takes.
		if took := time.Since(began); t.state == passes {
			b.slow, b.timeout = took > time.Second, max(b.timeout, limit.RevisionTestTime, 20*took)
		}
	}
	b.trials[hash] = t
	b.tested.Add(1)
	return t, err
}

func (t trial) hung() bool {
	return len(t.report.Failures) > 0 && t.report.Failures[0].Kind == string(framework.Timeout)
}

func flaky(hash string) error {
	return fault.New(errcode.Unsupported, "the test both passes and fails at %s, so a search would be misled", short(hash)).
		WithHint("project__test with repeat gives its failure rate and cause")
}

// run checks a commit out, builds it and runs the test. debugger may be nil.
func (b *bisection) run(ctx context.Context, hash string, debugger testrun.Debugger) (trial, error) {
	fmt.Fprintf(job.Log(ctx), "Testing commit %s\n", hash)
	for cleaned := false; ; cleaned = true {
		if err := b.checkout.Update(ctx, revision.Sources{Commit: hash}); err != nil {
			return trial{}, err
		}
		t, err := b.test(ctx, b.checkout.Debugger(debugger))
		if t.state == passes {
			b.needless = append(b.needless, b.checkout.Lacking...)
		}
		lacking := slices.DeleteFunc(b.checkout.Lacking, func(what string) bool { return slices.Contains(b.needless, what) })
		if len(lacking) > 0 && err == nil && t.state == fails {
			// The failure may come from that alone.
			why := fault.New(errcode.Unsupported, "does not pass, but was built without %s", bound.Few(lacking))
			return trial{state: untestable, obstacle: why.WithHint("name commits that need none of that")}, nil
		}
		// The dependency files of another commit's build may name a source that this one lacks.
		if cleaned || t.obstacle == nil || !strings.Contains(t.obstacle.Message, "No rule to make target") {
			return t, err
		}
		if err := b.checkout.Clean(); err != nil {
			return trial{}, err
		}
	}
}

// test builds and runs the test in the checkout as it is.
func (b *bisection) test(ctx context.Context, debugger testrun.Debugger) (trial, error) {
	r, err := workflow.Test(ctx, b.checkout.Builds, workflow.TestRequest{
		Names: []string{b.testName}, Settings: testrun.Settings{TestTimeout: b.timeout, Debugger: debugger},
	})
	switch {
	case ctx.Err() != nil:
		return trial{}, ctx.Err()
	case fault.Is(err, errcode.IOError), fault.Is(err, errcode.ToolUnavailable), fault.Is(err, errcode.InternalError):
		return trial{}, err // No other commit would fare better.
	case err != nil:
		return trial{state: untestable, obstacle: fault.From(err)}, nil
	case r.Status == wire.StatusPassed:
		return trial{state: passes, report: r.Report}, nil
	}
	return trial{state: fails, report: r.Report}, nil
}
