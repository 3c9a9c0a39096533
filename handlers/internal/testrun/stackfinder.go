package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A stackFinder finds the stacks of the failures of an execution that is over.
//
// A hang was sampled while it ran. A test that crashed is run again by its driver, with every process
// traced, so it has its own environment and fixtures, and the crash is found behind any script or framework.
type stackFinder struct {
	*monitor
	all     []*build.Test
	kept    []keptFailure
	locator *place.Locator
	// reruns has the tests that were run again.
	reruns map[*build.Test]*rerun
	// retries is how many more runs a flaky failure gets in which to show itself again.
	retries int
}

// A rerun is the second execution of one test.
type rerun struct {
	*monitor
	crashes []proc.Crash
	err     error
}

func (q *stackFinder) close() {
	for _, again := range q.reruns {
		again.close()
	}
	q.monitor.close()
}

// isFatal reports whether a failure is one that the C or C++ library prints before it aborts.
func (f keptFailure) isFatal() bool {
	return f.Kind == string(framework.Assertion) && strings.HasPrefix(f.Message, "assert(") ||
		f.Kind == string(framework.Exception) && strings.HasPrefix(f.Message, "uncaught ") &&
			(f.result.Verdict == build.Crashed || f.failure.Case == "")
}

// hasSignal reports whether a failure came with a signal, or may have behind a wrapper.
func (f keptFailure) hasSignal() bool {
	return f.Kind == string(framework.Crash) || f.isFatal() ||
		f.Kind == string(framework.Exit) && (f.result.Report.Signs.CrashWords || framework.HasCrashWords(f.Message))
}

// finder returns what finds the stack of the failure at an index, or nil if its line says all.
func (q *stackFinder) finder(i int) func(context.Context, int) (api.DebugStop, error) {
	switch f := q.kept[i]; {
	case q.settings.Debugger == nil:
		return nil
	case f.Kind == string(framework.Timeout):
		return q.findHang
	case f.hasSignal():
		return q.findCrash
	case q.canStopAtReport(f):
		return q.findReport
	}
	return nil
}

// addStack completes the failure at an index, which has a finder. It returns a warning, or "".
func (q *stackFinder) addStack(ctx context.Context, i int, out *api.TestFailure) (warning string) {
	f := q.kept[i]
	progress.Report(ctx, "debugging", 0, 0)
	stop, err := q.finder(i)(ctx, i)
	for ; errors.Is(err, ErrNotRepeated) && q.retries > 0; q.retries-- {
		if again := q.reruns[f.result.Test]; again != nil {
			again.close()
			delete(q.reruns, f.result.Test)
		}
		stop, err = q.finder(i)(ctx, i)
	}
	isPromised := f.Kind == string(framework.Crash) || f.Kind == string(framework.Timeout) || f.isFatal()
	if isPromised || stop.LocalsError != "" {
		warning = StackWarning(q.runner.lease.FS, stop, err)
	}
	if f.hasSignal() && !f.isFatal() && stop.Signal != "" {
		out.Kind, out.Message, out.ExitCode = string(framework.Crash), crashMessage(stop), 0
	}
	if err != nil || len(stop.Frames) == 0 {
		return warning
	}

	out.Frames, out.OtherThreads, out.Output = stop.Frames, stop.OtherThreads, outputBeside(stop, out.Output)
	out.Locals = append([]api.Variable{}, stop.Locals...) // An empty list is an answer.
	if stop.Line > 0 && (f.Kind != string(framework.Assertion) || out.Line == 0 || out.External) {
		out.Location = stop.Location
	}
	return warning
}

// took returns how long a failed test ran, or zero if its driver did not say when it started.
func (q *stackFinder) took(test *build.Test) time.Duration {
	if t := q.failed[test]; t != nil {
		return t.took
	}
	return 0
}

// runAgain runs a failure's test once more, at most once. The error says why that gave no failure.
func (q *stackFinder) runAgain(ctx context.Context, f keptFailure, tracing proc.Tracing, timeout time.Duration) *rerun {
	test := f.result.Test
	if again := q.reruns[test]; again != nil {
		return again
	}
	settings := Settings{TestTimeout: timeout, Debugger: q.settings.Debugger}
	again := &rerun{monitor: q.runner.newMonitor(settings, tracing)}
	q.reruns[test] = again
	if again.err = q.checkIsQuick(test); again.err != nil {
		return again
	}
	failedAgain := false
	again.err = q.runner.execute(again.watch.Context(ctx), execution{
		Selection: Selection{All: q.all, Tests: []*build.Test{test},
			Cases: map[*build.Test]Cases{test: f.result.Cases}},
		Settings: settings, log: io.Discard, started: again.started,
		ended: func(end result) {
			again.ended(end)
			failedAgain = failedAgain || end.Verdict.IsFailure()
		},
	})
	if again.err == nil && !failedAgain {
		again.err = ErrNotRepeated
	}
	if again.err == nil {
		again.crashes, again.err = again.watch.Crashes()
	}
	return again
}

func (q *stackFinder) checkIsQuick(test *build.Test) error {
	if took := q.took(test); took > limit.StackRerun {
		return fmt.Errorf("running it again would take %v; debugger__launch does that", took.Round(time.Second))
	}
	return nil
}

// rerunInDebugger is for the systems that have no dumps.
func (q *stackFinder) rerunInDebugger(ctx context.Context, f keptFailure, timeout time.Duration) (api.DebugStop, error) {
	c, ok := q.ownCommand(f)
	if !ok {
		return api.DebugStop{}, errNotOurs
	}
	if err := q.checkIsQuick(f.result.Test); err != nil {
		return api.DebugStop{}, err
	}
	return Rerun(ctx, q.settings.Debugger, c, f.Kind == string(framework.Timeout), timeout)
}

// ownCommand returns the program of a failure's test, if that is one of the project's.
func (q *stackFinder) ownCommand(f keptFailure) (c proc.Command, ok bool) {
	if len(f.result.Test.Command) == 0 {
		return c, false
	}
	c = Unwrap(q.runner.Command(f.result.Test, f.result.Cases))
	return c, q.runner.isOwnProgram(programOf(c))
}

func (q *stackFinder) findHang(ctx context.Context, i int) (api.DebugStop, error) {
	f := q.kept[i]
	test, timeout := f.result.Test, max(q.took(f.result.Test), time.Second)
	if guest, ok := q.runner.guestOf(f.result.Test); ok {
		return q.rerunGuest(ctx, f, guest, timeout)
	}
	if !coredump.Supported {
		return q.rerunInDebugger(ctx, f, timeout)
	}
	t := q.failed[test]
	if t == nil || t.sample.File == "" && t.sampleErr == nil {
		// Its runner had a limit that the test does not declare.
		again := q.runAgain(ctx, f, proc.TraceNothing, timeout)
		if t = again.failed[test]; t == nil {
			return api.DebugStop{}, cmp.Or(again.err, ErrNotRepeated)
		}
	}
	if t.sample.File == "" {
		return api.DebugStop{}, cmp.Or(t.sampleErr, ErrNotRepeated)
	}
	return q.settings.Debugger.Inspect(ctx, t.sample)
}

func (q *stackFinder) findCrash(ctx context.Context, i int) (api.DebugStop, error) {
	f := q.kept[i]
	timeout := 2*cmp.Or(q.took(f.result.Test), limit.StackRerun) + limit.ExplainTimeout
	if guest, ok := q.runner.guestOf(f.result.Test); ok {
		return q.rerunGuest(ctx, f, guest, timeout)
	}
	if !coredump.Supported {
		return q.rerunInDebugger(ctx, f, timeout)
	}
	again := q.runAgain(ctx, f, proc.TraceAll, timeout)
	if again.err != nil || len(again.crashes) == 0 {
		return api.DebugStop{}, cmp.Or(again.err, ErrNotRepeated)
	}
	crashes := q.runner.ownCrashes(again.crashes)
	if len(crashes) == 0 {
		// An interpreter may have loaded one of the project's libraries.
		stop, err := q.settings.Debugger.Inspect(ctx, again.crashes[0].Dump)
		if err == nil && stop.Line == 0 {
			return api.DebugStop{}, errNotOurs
		}
		return stop, err
	}
	if dump, ok := q.abortOf(i, crashes); ok {
		return q.settings.Debugger.Inspect(ctx, dump)
	}
	if n := q.crashIndex(i, len(crashes)); n >= 0 {
		return q.settings.Debugger.Inspect(ctx, crashes[n].Dump)
	}
	// Some crashes were meant, as in a death test. The case's own function tells which is this one.
	for _, crash := range crashes {
		stop, err := q.settings.Debugger.Inspect(ctx, crash.Dump)
		isCase := func(frame api.DebugFrame) bool { return isNamedIn(frame.Function, f.failure.Case) }
		if err != nil || slices.ContainsFunc(stop.Frames, isCase) {
			return stop, err
		}
	}
	return api.DebugStop{}, errors.New("its program crashed several times, and never in this case's function")
}

func (r *Runner) ownCrashes(all []proc.Crash) []proc.Crash {
	return slices.DeleteFunc(slices.Clone(all), func(c proc.Crash) bool { return !r.isOwnProgram(c.Program) })
}

// abortOf finds the crash of a failed assert outside any case, when a script went on to other programs.
func (q *stackFinder) abortOf(i int, crashes []proc.Crash) (dump coredump.Dump, ok bool) {
	aborts := slices.DeleteFunc(slices.Clone(crashes), func(c proc.Crash) bool { return c.Signal != "SIGABRT" })
	var fatal []int
	for j, f := range q.kept {
		if f.result.Test == q.kept[i].result.Test && f.isFatal() && f.failure.Case == "" {
			fatal = append(fatal, j)
		}
	}
	if n := slices.Index(fatal, i); n >= 0 && len(fatal) == len(aborts) {
		return aborts[n].Dump, true
	}
	return dump, false
}

// crashIndex says which of its test's crashes the failure at an index is, or returns -1 if their order does not tell.
func (q *stackFinder) crashIndex(i, crashes int) int {
	isLast := func(f keptFailure) bool {
		return f.failure.Case == "" || f.failure.Case == f.result.Report.Unfinished
	}
	earlier, total := 0, 0
	for j, other := range q.kept {
		if other.result.Test == q.kept[i].result.Test && other.hasSignal() {
			if total++; j < i && !isLast(other) {
				earlier++
			}
		}
	}
	switch f := q.kept[i]; {
	case isLast(f) || crashes == 1 || total == 1 && f.result.Verdict == build.Crashed:
		return crashes - 1
	case earlier < crashes && (crashes == total || crashes < total && crashes >= limit.CrashDumps):
		return earlier
	}
	return -1
}
