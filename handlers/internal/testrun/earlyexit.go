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
	// programs holds the program of each test that may use such a framework.
	programs map[*build.Test]string
	// suspects tells, for each program seen so far, whether its missing totals are worth a look.
	suspects map[string]bool
	// cleared counts the programs that were run again and did nothing wrong.
	cleared int
}

// newEarlyExits reads the tests' programs. It must be called before they run: a program that
// the server opens during a watched run is taken for one that the running test has started.
func (r *Runner) newEarlyExits(tests []*build.Test, debugger Debugger, deadline time.Time) *earlyExits {
	x := &earlyExits{
		runner: r, debugger: debugger, deadline: deadline, programs: map[*build.Test]string{}, suspects: map[string]bool{},
	}
	if debugger == nil {
		return x
	}
	mayHide := map[string]bool{}
	for _, test := range tests {
		if test.OwnVerdict || test.Disabled || len(test.Command) == 0 {
			continue
		}
		program := test.Command[0]
		if _, known := mayHide[program]; !known {
			program = programOf(Unwrap(r.Command(test, Cases{})))
		}
		if _, known := mayHide[program]; !known {
			mayHide[program] = r.isOwnProgram(program) && !isScriptFile(program) && framework.MayHideEarlyExit(program)
		}
		if mayHide[program] {
			x.programs[test] = program
		}
	}
	return x
}

// check fails a test that passed, if one of its cases ended the program.
func (x *earlyExits) check(ctx context.Context, end *result) {
	test := end.Test
	program := x.programs[test]
	if program == "" || end.Verdict != build.Passed || end.Report.Counted || x.cleared >= limit.StackTests {
		return
	}
	if _, known := x.suspects[program]; !known {
		x.suspects[program] = framework.HidesEarlyExit(program)
	}
	if !x.suspects[program] {
		return
	}
	command := Unwrap(x.runner.Command(test, end.Cases))
	timeout := min(limit.StackRerun, time.Until(x.deadline))
	stop, err := x.debugger.Examine(ctx, Examination{Command: command, Timeout: timeout, Reported: framework.Exit})
	if err != nil {
		x.runner.lease.Warn(test.Name + " printed no totals, and no debugger could tell whether a case called exit(0)")
	}
	if len(stop.Frames) == 0 {
		x.suspects[program] = false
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
