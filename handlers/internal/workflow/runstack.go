package workflow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A watchedRun runs a program once, and keeps its state at a crash, or just before its time is up.
type watchedRun struct {
	builds   *build.Workspace
	debugger testrun.Debugger
	command  proc.Command
	input    string
	watch    *proc.Watch
	// guest is zero unless the command is an emulator's.
	guest emulator.Guest

	hang    coredump.Dump
	hangErr error
}

func (w *watchedRun) run(ctx context.Context, output io.Writer) (proc.Result, error) {
	began, sampled := time.Now(), make(chan struct{})
	timer := time.AfterFunc(testrun.ShortlyBefore(w.command.Timeout), func() {
		defer close(sampled)
		w.hang, w.hangErr = w.sample()
	})
	defer func() {
		if !timer.Stop() {
			<-sampled
		}
	}()
	defer job.Offer(ctx, func(ctx context.Context) map[string]any {
		if time.Since(began) < limit.SlowTest {
			return nil
		}
		return w.soFar(ctx)
	})()
	return w.start(w.watch.Context(ctx), output)
}

func (w *watchedRun) start(ctx context.Context, output io.Writer) (proc.Result, error) {
	c := w.command
	c.Stdin, c.Stdout, c.Stderr, c.Text = inputOf(w.input), output, output, true
	return w.builds.Runner.Run(ctx, c)
}

func (w *watchedRun) sample() (coredump.Dump, error) {
	if !coredump.Supported {
		return coredump.Dump{}, errors.New("a running program can be sampled only on Linux")
	}
	if w.guest.Program != "" {
		return coredump.Dump{}, testrun.NotSampled(w.guest)
	}
	return testrun.SampleBusiest(w.watch, w.watch.Processes(), func(program string) bool {
		return program == treefile.RealPath(w.command.Path) || place.NewLocator(w.builds.FS).Inside(program)
	})
}

func (w *watchedRun) soFar(ctx context.Context) map[string]any {
	dump, err := w.sample()
	var stop api.DebugStop
	if err == nil {
		defer os.Remove(dump.File)
		stop, err = w.debugger.Inspect(ctx, dump)
	}
	if err != nil || stop.Line == 0 {
		return map[string]any{"warnings": []string{testrun.StackWarning(w.builds.FS, stop, err)}}
	}
	return map[string]any{"frames": testrun.BriefFrames(stop.Frames, 0)}
}

// addStack says where a program that failed crashed or hung, if it did.
func (w *watchedRun) addStack(ctx context.Context, ending proc.Result, out *api.ProjectRunOutput) {
	crashes, _ := w.watch.Crashes() // A program that could not be traced is run again.
	var last proc.Crash
	if len(crashes) > 0 {
		last = crashes[len(crashes)-1]
	}
	var stop api.DebugStop
	var err error
	switch crashed := testrun.IsCrashSignal(ending.Signal); {
	case w.guest.Program != "" && (crashed || ending.TimedOut):
		stop, err = w.rerunGuest(ctx, ending, out)
	case ending.TimedOut:
		if err = w.hangErr; err == nil {
			stop, err = w.debugger.Inspect(ctx, w.hang)
		}
	case crashed && last.Signal == ending.Signal:
		stop, err = w.debugger.Inspect(ctx, last.Dump)
	case crashed:
		out.Warnings = append(out.Warnings, "the program was run a second time, for its stack")
		stop, err = w.crashAgain(ctx, ending.Duration+limit.ExplainTimeout)
	case last.Handled && ending.ExitCode > 0:
		if stop, err = w.debugger.Inspect(ctx, last.Dump); err == nil {
			stop.Description = strings.TrimSuffix("the program caught "+last.Signal+": "+stop.Description, ": ")
		}
	default:
		return
	}
	if warning := testrun.StackWarning(w.builds.FS, stop, err); warning != "" {
		out.Warnings = append(out.Warnings, warning)
	}
	if out.Message = stop.Description; err == nil {
		out.Frames, out.OtherThreads = stop.Frames, stop.OtherThreads
		out.Locals = append([]api.Variable{}, stop.Locals...) // An empty list is an answer.
	}
	if ending.Signal == "SIGABRT" {
		out.Message = cmp.Or(testrun.AbortMessage(out.Output), out.Message)
	}
}

// crashAgain is for a program that was not traced the first time, since that would have changed its result.
func (w *watchedRun) crashAgain(ctx context.Context, timeout time.Duration) (api.DebugStop, error) {
	if w.command.Timeout = timeout; !coredump.Supported {
		c := w.command
		c.Stdin = inputOf(w.input)
		return testrun.Rerun(ctx, w.debugger, c, false, timeout)
	}
	watch := proc.NewWatch(proc.TraceAll)
	defer watch.Close()
	ending, runErr := w.start(watch.Context(ctx), nil)
	crashes, err := watch.Crashes()
	if len(crashes) == 0 || ending.Signal == "" {
		return api.DebugStop{}, cmp.Or(runErr, err, testrun.ErrNotRepeated)
	}
	return w.debugger.Inspect(ctx, crashes[len(crashes)-1].Dump)
}
