package testrun

import (
	"context"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
)

// earlyExits finds the cases that end their program with exit(0), in the frameworks that print nothing as a case
// starts. The only sign is that the totals are missing, which they also are with another reporter or a main
// function that prints none. So such a test is run again in the debugger, to see who calls exit.
type earlyExits struct {
	runner   *Runner
	debugger Debugger
	deadline time.Time
	// suspects tells, for each program seen so far, whether its missing totals are worth a look.
	suspects map[string]bool
	// cleared counts the programs that were run again and did nothing wrong.
	cleared int
}

// check fails a test that passed, if one of its cases ended the program.
func (x *earlyExits) check(ctx context.Context, end *result) {
	test := end.Test
	if end.Verdict != build.Passed || end.Report.Counted || test.OwnVerdict || len(test.Command) == 0 ||
		x.debugger == nil || x.cleared >= limit.StackTests {
		return
	}
	if suspect, known := x.suspects[test.Command[0]]; known && !suspect {
		return
	}
	command := Unwrap(x.runner.Command(test, end.Cases))
	program := programOf(command)
	x.suspects[test.Command[0]] = x.runner.isOwnProgram(program) && framework.HidesEarlyExit(program)
	if !x.suspects[test.Command[0]] {
		return
	}
	timeout := min(limit.StackRerun, time.Until(x.deadline))
	stop, err := x.debugger.Examine(ctx, Examination{Command: command, Timeout: timeout, Reported: framework.Exit})
	if err != nil {
		x.runner.lease.Warn(test.Name + " printed no totals, and no debugger could tell whether a case called exit(0)")
	}
	if len(stop.Frames) == 0 {
		x.suspects[test.Command[0]] = false
		x.cleared++
		return
	}
	end.Verdict, end.Reason = build.Failed, "exited with status 0 in the middle of a case"
	failure := framework.Failure{Kind: framework.Exit, Message: end.Reason, Line: stop.Line, Count: 1}
	if stop.Line > 0 {
		failure.File = x.runner.lease.FS.Abs(stop.Path)
	}
	end.Report.Failures = append(end.Report.Failures, failure)
}
