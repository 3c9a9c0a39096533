package hotspots

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/profile/timing"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

const (
	// wholeRun names the time of a program that has no benchmarks.
	wholeRun = ""
	// briefBenchmarks shortens each case from half a second, since many runs say more than long ones.
	briefBenchmarks = "BENCHMARK_MIN_TIME=0.05"
	// In a shorter run, starting the process takes much of the time.
	shortRun = 30 * time.Millisecond
	// With more noise, "no difference" says little.
	muchNoise = 0.1
)

// compare builds the revision with the same flags, and times both sides without a profiler.
func (c *call) compare(ctx context.Context, now *subject, profiled measurement) error {
	checkout, err := revision.Take(ctx, c.builds, "profile-run")
	if err != nil {
		return err
	}
	defer checkout.Release()
	if err := checkout.Update(ctx, revision.Sources{Commit: c.commit}); err != nil {
		return err
	}
	then, err := c.build(ctx, checkout.Builds)
	if err != nil {
		return fault.New(fault.From(err).Code, "at %s, %s", c.Since, fault.From(err).Message)
	}
	defer then.release()
	if len(checkout.Lacking) > 0 {
		c.warn("the revision was built without", bound.Few(checkout.Lacking))
	}

	// The first run warms the caches, and is not counted.
	first, err := c.timedRun(ctx, then, "at "+c.Since, true)
	if err != nil {
		return err
	}
	things := max(1, len(profiled.benchmarks))
	pairs := max(cmp.Or(c.Runs, timing.Pairs(first.ending.Duration, things)),
		timing.LeastPairs(timing.FalseAlarms/float64(things)))
	done := 0
	side := func(s *subject, where string) timing.Side {
		return func() (map[string]float64, error) {
			progress.Report(ctx, "comparing", done/2, pairs*(1+done/(2*pairs)))
			done++
			o, err := c.timedRun(ctx, s, where, false)
			return o.times(), err
		}
	}
	series, ran, err := timing.Interleave(side(then, "at "+c.Since), side(now, "in a later run"), pairs)
	if err != nil {
		return err
	}
	if len(series) == 0 {
		return fault.New(errcode.ToolFailed, "%s has none of these benchmarks", c.Since)
	}
	c.reportComparison(series, ran)
	if whole, ok := series[wholeRun]; ok && whole.Real() {
		return c.explain(ctx, then, profiled, whole)
	}
	return nil
}

// timedRun is a plain run that has to succeed, since a program that gives up early is quick.
func (c *call) timedRun(ctx context.Context, s *subject, where string, logged bool) (outcome, error) {
	o, err := c.runPlainly(ctx, s, logged, briefBenchmarks)
	if err == nil && o.failure != "" {
		text, _ := o.output.Text(limit.ProfileOutput)
		c.out.Output = c.builds.FS.Scrub(text)
		err = fault.New(errcode.ToolFailed, "%s, the program %s", where, o.failure)
	} else if err == nil && o.unread != nil {
		err = fault.New(errcode.ToolFailed, "Google Benchmark's results were not read: %v", o.unread)
	}
	return o, err
}

// times returns each benchmark's, since their program runs for the same time whatever their speed.
func (o outcome) times() map[string]float64 {
	if len(o.benchmarks) == 0 {
		return map[string]float64{wholeRun: o.ending.Duration.Seconds()}
	}
	times := map[string]float64{}
	for _, b := range o.benchmarks {
		times[b.Name] = b.Seconds
	}
	return times
}

func verdictOf(d timing.Difference) string {
	switch {
	case !d.Real():
		return "no_difference"
	case d.Change > 0:
		return "slower"
	}
	return "faster"
}

func (c *call) reportComparison(series map[string]timing.Series, ran int) {
	// A slowdown comes first, then a gain, each by its size.
	urgency := map[string]int{"slower": 3, "faster": 2, "no_difference": 1}
	name := slices.MaxFunc(slices.Sorted(maps.Keys(series)), func(a, b string) int {
		x, y := series[a].Difference, series[b].Difference
		return cmp.Or(cmp.Compare(urgency[verdictOf(x)], urgency[verdictOf(y)]),
			cmp.Compare(math.Abs(x.Change), math.Abs(y.Change)))
	})
	s := series[name]
	c.out.Comparison = &api.TimeComparison{
		Verdict: verdictOf(s.Difference), ChangePercent: tenths(100 * s.Change), NoisePercent: tenths(100 * s.Noise),
		SecondsBefore: rounded(s.Before), Seconds: rounded(s.After), Benchmark: name, Runs: ran, Commit: c.commit[:12],
	}
	for i := range c.out.Benchmarks {
		b := &c.out.Benchmarks[i]
		if s, compared := series[b.Name]; compared {
			b.Nanoseconds, b.Verdict = rounded(s.After*1e9), verdictOf(s.Difference)
			b.ChangePercent, b.NoisePercent = tenths(100*s.Change), tenths(100*s.Noise)
		}
	}
	slices.SortStableFunc(c.out.Benchmarks, func(a, b api.BenchmarkResult) int {
		return cmp.Compare(urgency[b.Verdict], urgency[a.Verdict])
	})
	if !s.Real() && s.Noise > muchNoise {
		c.warn(fmt.Sprintf("the times vary so much that a change of %.0f%% would go unseen; "+
			"raise runs, or wait until the machine is idle", 100*s.Noise))
	}
	if name == wholeRun && max(s.Before, s.After) < shortRun.Seconds() {
		c.warn("the program is so quick that starting it takes much of the compared time; give it more work")
	}
}
