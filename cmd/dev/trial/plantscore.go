package trial

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// The goals for the answers about planted faults that make a test fail.
const (
	leastCausesPercent = 95
	mostMedianBytes    = 1200
)

// A plantScore is a row of the plantings' table.
type plantScore struct {
	name                     string
	plantings, wrong, causes int
	// sizes has the bytes of each answer that rightly said "failed".
	sizes []int
}

func (s plantScore) median() int {
	if len(s.sizes) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s.sizes))[len(s.sizes)/2]
}

func plantTotal(scores []plantScore) plantScore {
	total := plantScore{name: "**All**"}
	for _, s := range scores {
		total.plantings += s.plantings
		total.wrong += s.wrong
		total.causes += s.causes
		total.sizes = append(total.sizes, s.sizes...)
	}
	return total
}

func printPlantings(out io.Writer, scores []plantScore) {
	total := plantTotal(scores)
	if total.plantings == 0 {
		return
	}
	fmt.Fprint(out, "\n| Project | Plantings | Wrong verdicts | Failures | With the cause | Median bytes |\n")
	fmt.Fprint(out, "|---|--:|--:|--:|--:|--:|\n")
	for _, s := range append(scores, total) {
		if s.plantings > 0 {
			fmt.Fprintf(out, "| %s | %d | %d | %d | %d | %d |\n",
				s.name, s.plantings, s.wrong, len(s.sizes), s.causes, s.median())
		}
	}
}

// plantingsVerdict says which goals the plantings missed.
func plantingsVerdict(scores []plantScore) error {
	var failures []error
	total := plantTotal(scores)
	if total.wrong > 0 {
		failures = append(failures, fmt.Errorf("wrong verdicts: %d", total.wrong))
	}
	if total.causes*100 < len(total.sizes)*leastCausesPercent {
		failures = append(failures, fmt.Errorf("failures with their cause: %d of %d, which is under %d%%",
			total.causes, len(total.sizes), leastCausesPercent))
	}
	if total.median() > mostMedianBytes {
		failures = append(failures,
			fmt.Errorf("the median failure takes %d bytes, which is over %d", total.median(), mostMedianBytes))
	}
	return errors.Join(failures...)
}
