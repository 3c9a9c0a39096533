// Package timing decides whether two programs differ in speed, and reads Google Benchmark's results.
package timing

import (
	"math"
	"slices"
)

const (
	// FalseAlarms is how often one comparison may find a difference where there is none.
	FalseAlarms = 0.01
	// leastNoise is what the placement of the same code in memory can change.
	leastNoise = 0.02
)

// A Difference is a change of time, as fractions of the time before.
type Difference struct {
	Change float64
	// Noise is the largest change in that direction that chance would explain.
	Noise float64
}

// Real reports whether the change is larger than the noise.
func (d Difference) Real() bool { return math.Abs(d.Change) > d.Noise }

// Compare takes positive times in pairs that were measured side by side, so that the machine's changing
// load falls on both. It uses Wilcoxon's signed-rank interval for the logarithms of their ratios, which
// a few disturbed runs hardly move. There must be [LeastPairs] of them.
func Compare(before, after []float64, falseAlarms float64) Difference {
	var means []float64 // of every two ratios
	ratios := make([]float64, len(before))
	for i := range ratios {
		ratios[i] = math.Log(after[i] / before[i])
		for _, other := range ratios[:i+1] {
			means = append(means, (ratios[i]+other)/2)
		}
	}
	slices.Sort(means)
	outside := criticalRankSum(len(ratios), falseAlarms)
	change, nearerEnd := math.Expm1(Median(means)), math.Expm1(means[outside])
	if change < 0 {
		nearerEnd = math.Expm1(means[len(means)-1-outside])
	}
	return Difference{Change: change, Noise: max(leastNoise, math.Abs(change-nearerEnd))}
}

// LeastPairs returns how many pairs can show a difference, even though one or two are close.
func LeastPairs(falseAlarms float64) int { return int(math.Ceil(math.Log2(2/falseAlarms))) + 2 }

// criticalRankSum returns the greatest sum that the ranks 1 to n, each taken
// by the toss of a coin, reach or stay below with half the given chance at most.
func criticalRankSum(n int, chance float64) int {
	odds := make([]float64, n*(n+1)/4+1) // of each sum in the lower half
	odds[0] = 1
	for rank := 1; rank <= n; rank++ {
		for sum := len(odds) - 1; sum >= 0; sum-- {
			if odds[sum] /= 2; sum >= rank {
				odds[sum] += odds[sum-rank] / 2
			}
		}
	}
	sum, below := 0, odds[0]
	for sum+1 < len(odds) && below+odds[sum+1] <= chance/2 {
		sum++
		below += odds[sum]
	}
	return sum
}

// Median returns the middle of one or more values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
