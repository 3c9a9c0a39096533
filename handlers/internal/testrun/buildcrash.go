package testrun

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// listingWords are in the errors of the CMake modules that run a program to discover its tests.
var listingWords = lazy.Regexp(`(?i)test executable|AddTests|discover_tests|list[-_]test`)

// ChooseOrCrash calls choose, which builds and lists tests. If that fails because one of the project's programs
// crashed, as in a static initializer, it is called again with every process traced. The crash of a test's program
// is then returned as a failed run, and that of any other is added to the error. Otherwise the report is nil.
func (r *Runner) ChooseOrCrash(ctx context.Context, d Debugger, choose func(context.Context) error) (*Report, error) {
	err := choose(ctx)
	if err == nil || d == nil || !coredump.Supported || !framework.HasCrashWords(err.Error()) {
		return nil, err
	}
	watch := proc.NewWatch(proc.TraceAll)
	defer watch.Close()
	// A second try that passes must not hide the crash.
	_ = choose(watch.Context(ctx))
	crashes, _ := watch.Crashes()
	if crashes = r.ownCrashes(crashes); len(crashes) == 0 {
		return nil, cmp.Or(ctx.Err(), err)
	}
	crash := crashes[len(crashes)-1]
	stop, stackErr := d.Inspect(ctx, crash.Dump)
	name := filepath.Base(crash.Program)
	if !listingWords.Get().MatchString(err.Error()) {
		if stop.Line == 0 {
			return nil, err
		}
		e := fault.From(err)
		place := fmt.Sprintf("%s:%d: %s %s", stop.Path, stop.Line, name, crashMessage(stop))
		return nil, fault.New(e.Code, "%s\n%s", place, e.Message).WithHint("%s", e.Hint)
	}

	failure := api.TestFailure{
		Test: name, Kind: string(framework.Crash), Location: stop.Location, Frames: stop.Frames,
		Message: crashMessage(stop) + ", when it was started to list its tests; no test ran",
		Locals:  append([]api.Variable{}, stop.Locals...),
	}
	shorten(&failure)
	report := &Report{Status: wire.StatusFailed, Summary: wire.TestSummary{Failed: 1}}
	report.Failures = []api.TestFailure{failure}
	if warning := StackWarning(r.lease.FS, stop, stackErr); warning != "" {
		report.Warnings = []string{warning}
	}
	return report, ctx.Err()
}
