package testrun

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Debugger says where a program is. Its stops have both ends of the stack, and no ids.
type Debugger interface {
	// Inspect reads the dump of a program that crashed, or that was sampled.
	// With an error, the stop still has the signal and its description.
	Inspect(context.Context, coredump.Dump) (api.DebugStop, error)
	// Examine runs a program. The stop has no reason if the program ended first.
	Examine(context.Context, Examination) (api.DebugStop, error)
}

// An Examination is a run in the debugger, until the program crashes or its time is up.
type Examination struct {
	// Command has the whole environment.
	Command proc.Command
	Timeout time.Duration

	// Reported, if it is set, makes the run end where a test framework reports a failure of this kind,
	// after as many such failures as Earlier says. The stop of an exception is the place of its throw.
	// For Exit, it is where a case ends the program; the stop is empty if the program ends outside any case.
	Reported framework.Kind
	Earlier  int
	// An assertion counts only if it is on these lines of this file.
	Path                string
	FirstLine, LastLine int
}

// IsCrashSignal reports whether a signal comes from a fault in the program, and not from outside it.
func IsCrashSignal(name string) bool {
	return slices.Contains([]string{"SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS"}, name)
}

// ErrNotRepeated means that a program which was run again for its stack did not fail as before.
var ErrNotRepeated = errors.New("it did not fail like that when it was run again in the debugger; " +
	"it may depend on timing, addresses or an earlier run")

// Rerun has a program crash or hang again, in the debugger itself. That is for systems without dumps.
func Rerun(ctx context.Context, d Debugger, c proc.Command, hung bool, timeout time.Duration) (api.DebugStop, error) {
	stop, err := d.Examine(ctx, Examination{Command: Debuggable(c), Timeout: timeout})
	if err == nil && (stop.Reason == "" || (stop.Reason == "pause") != hung) {
		return api.DebugStop{}, ErrNotRepeated
	}
	return stop, err
}

// StackWarning says why the search for a stack gave none, or one of little use. It is empty if all is well.
func StackWarning(fs *workfs.FS, stop api.DebugStop, err error) string {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		err = errors.New(coded.Message + "; " + fault.From(coded).Hint)
	}
	switch {
	case err != nil:
		return "no stack or locals: " + fs.Scrub(err.Error())
	case stop.Line == 0 && len(stop.Frames) > 0 && strings.HasPrefix(stop.Frames[len(stop.Frames)-1].Function, "0x"):
		return "the stack could not be followed to a line in the workspace; the code below has no symbols to go by"
	case stop.Line == 0:
		return "no frame has a line in the workspace; a Debug build has them, " +
			"or for Make, -g in the option CFLAGS or CXXFLAGS"
	case stop.LocalsError != "":
		return "no locals: " + stop.LocalsError
	}
	return ""
}

// crashMessage words the signal of a stop.
func crashMessage(stop api.DebugStop) string {
	if address, ok := strings.CutPrefix(stop.Description, "address not mapped to object (fault address: "); ok {
		stop.Description = "invalid address " + strings.TrimSuffix(address, ")")
	}
	if stop.Description == "" || stop.Signal == "" || strings.Contains(stop.Description, stop.Signal) {
		return "crashed: " + cmp.Or(stop.Description, stop.Signal)
	}
	return "crashed: " + stop.Description + " (" + stop.Signal + ")"
}

// AbortMessage returns the failed assert or the uncaught exception that a program printed before it aborted, or "".
func AbortMessage(output string) (message string) {
	for _, f := range framework.Parse([]byte(output)).Failures {
		if f.Kind == framework.Exception && strings.HasPrefix(f.Message, "uncaught") ||
			f.Kind == framework.Assertion && strings.HasPrefix(f.Message, "assert(") {
			message = f.Message
		}
	}
	return message
}
