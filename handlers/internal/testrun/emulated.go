package testrun

import (
	"context"
	"fmt"
	"io"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// guestOf returns the program that a test runs under an emulator, if it does.
func (r *Runner) guestOf(test *build.Test) (emulator.Guest, bool) {
	if len(test.Command) == 0 {
		return emulator.Guest{}, false
	}
	c := Unwrap(r.Command(test, Cases{}))
	guest, found := emulator.Find(c)
	return guest, found && (guest.QEMU || !r.isOwnProgram(c.Path))
}

// programOf returns the file whose code a command runs, which under qemu-user is the guest.
func programOf(c proc.Command) string {
	if guest, found := emulator.Find(c); found && guest.QEMU {
		return guest.Program
	}
	return c.Path
}

// NotSampled is the error for a program under an emulator, of which a dump would show the emulator's own stack.
func NotSampled(guest emulator.Guest) error {
	if !guest.QEMU {
		return guest.NotDebuggable()
	}
	return fmt.Errorf("a program cannot be sampled while it runs under %s; debugger__launch and debugger__pause "+
		"show where it is", guest.Emulator)
}

// rerunGuest has a test under an emulator crash or hang again in the debugger, between its fixtures.
func (q *stackFinder) rerunGuest(
	ctx context.Context, f keptFailure, guest emulator.Guest, timeout time.Duration,
) (api.DebugStop, error) {
	if !guest.QEMU {
		return api.DebugStop{}, guest.NotDebuggable()
	}
	chosen := Selection{All: q.all, Tests: []*build.Test{f.result.Test}}
	if chosen.HasFixtures() && q.checkIsQuick(f.result.Test) == nil {
		ended := map[*build.Test]bool{f.result.Test: true}
		defer q.runner.cleanUpFixtures(ctx, chosen, ended, io.Discard)
		if err := q.runner.execute(ctx, execution{
			Selection: Selection{All: q.all, Tests: build.SetUpOnly.With(q.all, chosen.Tests)[1:]},
			fixtures:  build.SetUpOnly, log: io.Discard, ended: func(end result) { ended[end.Test] = true },
		}); err != nil {
			return api.DebugStop{}, err
		}
	}
	return q.rerunInDebugger(ctx, f, timeout)
}

// notExecutable is what comes of starting a program for another machine: a shell tries to read it as a script.
var notExecutable = lazy.Regexp(`: \d+: Syntax error|cannot execute binary file|(?i:exec format error)`)

// blameMissingEmulator names the cause of a failure whose program never started.
func blameMissingEmulator(f *api.TestFailure, test *build.Test) {
	if len(test.Command) == 0 || !notExecutable.Get().MatchString(f.Message+"\n"+f.Output) {
		return
	}
	if machine := emulator.ForeignMachine(test.Command[0]); machine != "" {
		f.Output, f.ExitCode = "", 0
		f.Message = "built for " + machine + " and started without an emulator, " +
			"which CMake adds only where add_test's COMMAND is a target's name"
	}
}
