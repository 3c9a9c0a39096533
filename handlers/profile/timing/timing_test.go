package timing

import (
	"math"
	"math/rand/v2"
	"testing"

	"gotest.tools/v3/assert"
)

// busyMachine returns sides that share a drifting load. Each run has noise of its own, and some are badly disturbed.
func busyMachine(random *rand.Rand, slowdown float64) (before, after Side) {
	load := 1.0
	side := func(seconds float64) Side {
		return func() (map[string]float64, error) {
			load *= math.Exp(0.01 + 0.02*random.NormFloat64())
			took := seconds * load * math.Exp(0.05*random.NormFloat64())
			if random.IntN(20) == 0 {
				took *= 2
			}
			return map[string]float64{"": took}, nil
		}
	}
	return side(1), side(slowdown)
}

func TestComparisonsOnABusyMachine(t *testing.T) {
	const tries = 400
	for _, c := range []struct {
		slowdown           float64
		pairs, least, most int
	}{
		{1, 10, 0, tries / 100}, {1, 40, 0, tries / 100},
		{1.3, 10, tries * 17 / 20, tries}, {0.9, 40, tries * 19 / 20, tries},
	} {
		random, found := rand.New(rand.NewPCG(1, 2)), 0
		for range tries {
			before, after := busyMachine(random, c.slowdown)
			series, _, err := Interleave(before, after, c.pairs)
			assert.NilError(t, err)
			if d := series[""]; d.Real() {
				found++
				assert.Assert(t, c.slowdown == 1 || d.Change > 0 == (c.slowdown > 1))
			}
		}
		assert.Check(t, c.least <= found && found <= c.most, "%+v: %d differences", c, found)
	}
}

func TestASteadyButTinyChangeIsNoDifference(t *testing.T) {
	var before, after []float64
	for range 20 {
		before, after = append(before, 1), append(after, 1.01)
	}
	d := Compare(before, after, FalseAlarms)
	assert.Assert(t, !d.Real() && math.Abs(d.Change-0.01) < 1e-9, d)
}

func TestCriticalRankSumsAreThoseOfTheTables(t *testing.T) {
	for n, want := range map[int][2]int{8: {0, 3}, 10: {3, 8}, 20: {37, 52}, 30: {109, 137}} {
		assert.Equal(t, [2]int{criticalRankSum(n, 0.01), criticalRankSum(n, 0.05)}, want)
	}
}

const repeated = `{"benchmarks": [
  {"name": "a", "run_name": "a", "real_time": 1, "time_unit": "ms"},
  {"name": "a", "run_name": "a", "real_time": 2, "time_unit": "ms"},
  {"name": "a", "run_name": "a", "real_time": 9, "time_unit": "ms"},
  {"name": "a_mean", "run_name": "a", "aggregate_name": "mean", "real_time": 4, "time_unit": "ms"},
  {"name": "a_cv", "run_name": "a", "aggregate_name": "cv", "time_unit": "ms",
   "real_time": NaN
  },
  {"name": "b_median", "run_name": "b", "aggregate_name": "median", "real_time": 3, "time_unit": "s"},
  {"name": "b_BigO", "run_name": "b", "aggregate_name": "BigO", "time_unit": "s"},
  {"name": "c", "skipped": true},
  {"name": "d", "error_occurred": true, "error_message": "no input"}
]}`

func TestParseBenchmarks(t *testing.T) {
	cases, err := ParseBenchmarks([]byte(repeated))
	assert.NilError(t, err)
	assert.DeepEqual(t, cases, []Benchmark{{"a", 0.002, ""}, {"b", 3, ""}, {"d", 0, "no input"}})
}

func FuzzParseBenchmarks(f *testing.F) {
	f.Add([]byte(repeated))
	f.Fuzz(func(t *testing.T, data []byte) {
		cases, _ := ParseBenchmarks(data)
		seen := map[string]bool{}
		for _, c := range cases {
			assert.Assert(t, !seen[c.Name] && (c.Error == "" || c.Seconds == 0))
			seen[c.Name] = true
		}
	})
}
