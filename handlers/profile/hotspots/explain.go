package hotspots

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/profile/cpu"
	"forgemcp.example/forgemcp/handlers/profile/record"
	"forgemcp.example/forgemcp/handlers/profile/timing"
	"forgemcp.example/forgemcp/runtime/bound"
)

const (
	// leastPart is how much of a difference a function has to account for.
	leastPart   = 0.1
	mostChanged = 3
)

// explain profiles the revision too, and names the functions that account for most of a difference.
func (c *call) explain(ctx context.Context, then *subject, profiled measurement, whole timing.Series) error {
	old, err := c.measure(ctx, then)
	if err != nil || old.failure != "" {
		return ctx.Err() // The comparison stands without it.
	}
	before, after := selfSeconds(old.profile, whole.Before), selfSeconds(profiled.profile, whole.After)
	parts := map[string]float64{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		// A count of samples varies by its square root.
		chance := 3 * math.Sqrt((before[name]+after[name])*record.SamplePeriod.Seconds())
		change := after[name] - before[name]
		part := change / (whole.Change * whole.Before)
		if part >= leastPart && (c.profiler.name == callgrind || math.Abs(change) > chance) {
			parts[name] = part
		}
	}
	names := slices.SortedFunc(maps.Keys(parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(parts[b], parts[a]), cmp.Compare(a, b))
	})
	for _, name := range names[:min(len(names), mostChanged)] {
		c.out.Comparison.Functions = append(c.out.Comparison.Functions, api.ChangedFunction{
			Function: bound.Start(name, longestName), SecondsBefore: rounded(before[name]), Seconds: rounded(after[name]),
		})
	}
	return nil
}

// selfSeconds shares a run's time out among the functions. It goes by their names, since lines move.
func selfSeconds(p cpu.Profile, run float64) map[string]float64 {
	scale := run / float64(p.Total())
	if p.Unit == cpu.Nanoseconds {
		scale = min(scale, 1e-9) // Time on a processor must not be stretched over a wait.
	}
	seconds := map[string]float64{}
	for _, f := range p.Functions() {
		seconds[f.Name] += scale * float64(f.Self)
	}
	return seconds
}
