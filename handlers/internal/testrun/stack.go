package testrun

import (
	"cmp"
	"context"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Debugger runs a command, whose Env is its whole environment, until it crashes. After the
// timeout it pauses the program instead. The stop of a program that exited has no reason.
type Debugger interface {
	Examine(ctx context.Context, c proc.Command, timeout time.Duration) (api.DebugStop, error)
}

// A Rerun is a program that has crashed or hung, and is to do so again in the debugger.
type Rerun struct {
	Command proc.Command
	// Noun is what warnings call it, such as "test".
	Noun    string
	Hung    bool
	Timeout time.Duration
}

// IsCrashSignal reports whether a signal comes from a fault in the program, and not from outside it.
func IsCrashSignal(name string) bool {
	return slices.Contains([]string{"SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS"}, name)
}

const noStack = "no stack or locals: "

// FindStop returns where the program stopped. If that is not known, the stop is zero and a warning says why.
func (r Rerun) FindStop(ctx context.Context, fs *workfs.FS, d Debugger) (stop api.DebugStop, warnings []string) {
	missing := func(why string) (api.DebugStop, []string) { return api.DebugStop{}, []string{noStack + fs.Scrub(why)} }
	subject := "in the debugger the " + r.Noun
	progress.Report(ctx, "debugging", 0, 0)
	stop, err := d.Examine(ctx, r.Command, r.Timeout)
	switch {
	case err != nil:
		return missing(fault.From(err).Message + "; " + fault.From(err).Hint)
	case stop.Reason == "":
		return missing(subject + " ran to its end; it may depend on timing, addresses or an earlier run")
	case stop.Reason == "pause" && !r.Hung:
		return missing(subject + " had not crashed when its time ran out")
	case stop.Reason != "pause" && r.Hung:
		how := cmp.Or(stop.Description, stop.Signal, stop.Reason)
		warnings = append(warnings, subject+" did not hang, but stopped with "+how)
	}
	if stop.Line == 0 || stop.External {
		warnings = append(warnings, "no frame has a line in the workspace; a Debug build has them")
	}
	stop.Locals = append([]api.Variable{}, stop.Locals...) // An empty list is an answer.
	return stop, warnings
}
