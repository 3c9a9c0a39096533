package timing

import (
	"math"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
)

// needsMoreRuns reports whether the noise hides a large change, or a change is not far beyond the noise.
func (d Difference) needsMoreRuns() bool {
	const largeChange = 0.05
	if d.Real() {
		return math.Abs(d.Change) < 2*d.Noise
	}
	return math.Abs(d.Change) > largeChange
}

// A Side runs a program once, and returns seconds by the name of what was timed.
type Side func() (map[string]float64, error)

// A Series is the comparison of one thing that both sides timed in every run.
type Series struct {
	Difference
	// Before and After are medians, in seconds.
	Before, After float64
}

// Pairs returns how many runs each side gets, if a run takes that long and times that many things.
func Pairs(run time.Duration, things int) int {
	affordable := int(limit.ComparisonTime / max(2*run, time.Millisecond))
	return max(min(affordable, limit.ComparedRuns), LeastPairs(FalseAlarms/float64(things)))
}

// Interleave runs the sides in turn, and swaps which goes first. If the result is
// then unclear, it runs as many pairs again. It returns how many it ran.
func Interleave(before, after Side, pairs int) (series map[string]Series, ran int, err error) {
	sides, times := [2]Side{before, after}, [2]map[string][]float64{{}, {}}
	for _, goal := range []int{pairs, 2 * pairs} {
		for ; ran < goal; ran++ {
			for _, side := range []int{ran % 2, 1 - ran%2} {
				seconds, err := sides[side]()
				if err != nil {
					return nil, ran, err
				}
				for name, value := range seconds {
					if value > 0 {
						times[side][name] = append(times[side][name], value)
					}
				}
			}
		}
		series = map[string]Series{}
		unclear := false
		for name, now := range times[1] {
			if then := times[0][name]; len(then) == ran && len(now) == ran {
				// Each thing that is timed is one more chance of a false alarm.
				d := Compare(then, now, FalseAlarms/float64(len(times[1])))
				series[name] = Series{d, Median(then), Median(now)}
				unclear = unclear || d.needsMoreRuns()
			}
		}
		if !unclear {
			break
		}
	}
	return series, ran, nil
}
