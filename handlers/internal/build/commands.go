package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Judge gives the verdict on a test whose command has ended. [ByExitCode] is the usual one.
type Judge func(*Test, proc.Result) (verdict Verdict, reason string)

// ByExitCode passes a command that exits with 0.
func ByExitCode(_ *Test, result proc.Result) (Verdict, string) {
	switch {
	case result.TimedOut:
		return TimedOut, fmt.Sprintf("timed out after %.2f s", result.Duration.Seconds())
	case result.Signal != "":
		return Crashed, "crashed: " + result.Signal
	case result.ExitCode != 0:
		return Failed, ExitReason(result.ExitCode)
	}
	return Passed, ""
}

// RunCommands is RunTests for tests that are plain commands without fixtures.
// They start in their order, one at a time unless the run has Jobs.
func (h *Host) RunCommands(ctx context.Context, tree Info, run TestRun, judge Judge) error {
	r := &commandRun{TestRun: run, runner: h.Runner, judge: judge}
	r.env = slices.Concat(h.Runner.Env(), tree.Env, run.Env)
	workers := pool.New().WithMaxGoroutines(max(run.Jobs, 1))
	for _, test := range run.Tests {
		workers.Go(func() {
			verdict, reason := r.run(ctx, test)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.Ended(TestResult{Test: test, Verdict: verdict, Reason: reason})
		})
	}
	workers.Wait()
	return ctx.Err()
}

// A commandRun has a goroutine for each running test. They hold mu while they call the TestRun's functions.
type commandRun struct {
	TestRun
	runner *proc.Runner
	judge  Judge
	env    []string
	mu     sync.Mutex
}

func (r *commandRun) run(ctx context.Context, test *Test) (Verdict, string) {
	left := time.Until(r.Deadline)
	switch {
	case test.Disabled:
		return Disabled, ""
	case len(test.Command) == 0:
		return NotRun, "its program does not exist"
	case left <= 0:
		return NotRun, fmt.Sprintf("the run reached its time limit of %v before it started", r.Limit())
	}
	r.mu.Lock()
	fmt.Fprintf(r.Log, "    Start %d: %s\n", test.Number, test.Name)
	r.Started(test)
	var copied io.WriteCloser
	if r.Stdout != nil {
		copied = r.Stdout(test)
	}
	r.mu.Unlock()

	emit := func(line []byte) {
		line = bytes.TrimRight(line, "\r\n")
		r.mu.Lock()
		defer r.mu.Unlock()
		fmt.Fprintf(r.Log, "%d: %s\n", test.Number, line)
		r.Output(test, line)
	}
	// One pipe for both streams keeps them in order.
	lines, ownLines := proc.NewLineWriter(limit.TestOutputLine, emit), proc.NewLineWriter(limit.TestOutputLine, emit)
	var stdout io.Writer = lines
	if copied != nil {
		stdout = io.MultiWriter(ownLines, copied)
	}
	result, err := r.runner.Run(ctx, proc.Command{
		Path: test.Command[0], Args: slices.Concat(test.Command[1:], r.Args[test]), RawArgs: test.RawArgs,
		Dir: test.Dir, Env: test.Environ(r.env), ReplaceEnv: true, Stdout: stdout, Stderr: lines, Text: true,
		Timeout: min(cmp.Or(test.Timeout, left), cmp.Or(r.TestTimeout, left), r.Timeout, left),
	})
	lines.Close()
	ownLines.Close()
	if copied != nil {
		copied.Close()
	}
	if err != nil {
		return NotRun, fault.From(err).Message
	}
	return r.judge(test, result)
}
