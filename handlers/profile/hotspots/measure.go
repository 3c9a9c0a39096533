package hotspots

import (
	"cmp"
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/profile/cpu"
	"forgemcp.example/forgemcp/handlers/profile/record"
	"forgemcp.example/forgemcp/handlers/profile/symbolize"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// The profilers' names, as the spec has them.
const (
	perf      = "perf"
	callgrind = "callgrind"
)

type profiler struct{ name, path string }

// chooseProfiler prefers perf. Whether that is allowed shows only when it runs.
func (c *call) chooseProfiler(ctx context.Context) error {
	if c.Profiler == callgrind {
		return c.useCallgrind(ctx, "")
	}
	found := c.builds.Tools.Examine(ctx, toolchain.Perf)
	if found.Reason != "" {
		return c.useCallgrind(ctx, found.Problem)
	}
	c.profiler = profiler{perf, found.Path}
	return nil
}

// useCallgrind changes the profiler. whyNotPerf is empty if the call asked for that.
func (c *call) useCallgrind(ctx context.Context, whyNotPerf string) error {
	const perfHint = "perf (on Debian, linux-perf) needs kernel.perf_event_paranoid at 2 or less"
	if c.Profiler == perf {
		return cmp.Or(ctx.Err(), error(fault.New(errcode.ToolUnavailable, "%s", whyNotPerf).
			WithHint("leave profiler out to use callgrind; %s", perfHint)))
	}
	valgrind, err := c.builds.Tools.Find(ctx, toolchain.Valgrind)
	if whyNotPerf != "" && fault.Is(err, errcode.ToolUnavailable) {
		cause := fault.From(err)
		return fault.New(errcode.ToolUnavailable, "%s, and %s", whyNotPerf, cause.Message).
			WithHint("%s; %s", cause.Hint, perfHint)
	}
	if c.profiler = (profiler{callgrind, valgrind.Path}); whyNotPerf != "" {
		c.warn("the shares are of instructions, and not of time, since", c.builds.FS.Scrub(whyNotPerf))
	}
	return err
}

// A measurement is one run under the profiler.
type measurement struct {
	outcome
	profile       cpu.Profile
	samples, lost int
	// bare names the workspace's programs and libraries that have no debug information.
	bare []string
}

func (c *call) measure(ctx context.Context, s *subject) (m measurement, err error) {
	progress.Report(ctx, "profiling", 0, 0)
	run, unit := record.Perf, cpu.Nanoseconds
	if c.profiler.name == callgrind {
		run, unit = record.Callgrind, cpu.Instructions
	}
	var r *record.Recording
	m.outcome, err = c.observe(ctx, s, true, func(command proc.Command) (ending proc.Result, err error) {
		if r, err = run(ctx, c.builds.Runner, c.profiler.path, command); err != nil {
			return ending, err
		}
		return r.Ending, nil
	})
	if err != nil {
		return m, err
	}
	if c.profiler.name == perf && r.Samples == 0 && !r.Ending.OK() && !r.Ending.TimedOut {
		// If perf is not allowed, it has not started the program, which therefore still runs only once.
		refusal, err := record.PerfRefusal(ctx, c.builds.Runner, c.profiler.path)
		if err != nil {
			return m, err
		}
		if refusal != "" {
			if err := c.useCallgrind(ctx, "perf may not run here: "+refusal); err != nil {
				return m, err
			}
			return c.measure(ctx, s)
		}
	}
	m.samples, m.lost, m.profile.Unit = r.Samples, r.Lost, unit
	if m.profile.Stacks, m.bare, err = symbolize.Profile(ctx, r, s.sources); err != nil {
		return m, err
	}
	if c.profiler.name == callgrind && m.failure == "" && len(m.benchmarks) > 0 {
		// Valgrind slows a program many times over, so those times mean nothing.
		m.outcome, err = c.runPlainly(ctx, s, true)
		c.warn("the program was run a second time, for its benchmarks' times")
	}
	return m, err
}

// runPlainly runs the subject without a profiler, and with more variables, which the call's own override.
func (c *call) runPlainly(ctx context.Context, s *subject, logged bool, env ...string) (outcome, error) {
	return c.observe(ctx, s, logged, func(command proc.Command) (proc.Result, error) {
		command.Env = slices.Concat(env, command.Env)
		return c.builds.Runner.Run(ctx, command)
	})
}
