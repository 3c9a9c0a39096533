package bisect

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
)

// A state is what is known of the test at a commit.
type state int

const (
	untried state = iota
	passes
	fails
	// untestable is a commit that does not build, or that lacks the test.
	untestable
)

// narrow searches a line of commits, each the parent of the next. The last one fails, and the first
// passes or is untestable. It returns the place of a commit that fails, and that of the last one
// before it that passes, or -1. The answer is certain if the two are neighbours.
//
// try tests the commit at a place, and is told how many are still in question.
func narrow(
	ctx context.Context, states []state, try func(ctx context.Context, i, left int) (state, error),
) (good, bad int, err error) {
	for misses := 0; ; {
		bad = slices.Index(states, fails)
		for good = bad - 1; good >= 0 && states[good] != passes; {
			good--
		}
		i := next(states, good, bad)
		if i < 0 || misses == limit.BisectUntestable {
			return good, bad, nil
		}
		if states[i], err = try(ctx, i, bad-max(good, 0)); err != nil {
			return good, bad, err
		}
		if states[i] == untestable {
			misses++
		}
	}
}

// next returns the middle of the longest run of untried commits between good and bad, or -1. Commits that
// cannot be tested come in runs, so those between two such are tried last.
func next(states []state, good, bad int) int {
	best, bestRank := -1, 0
	for start := good + 1; start < bad; start++ {
		end := start
		for states[end] == untried {
			end++
		}
		rank := end - start
		if rank > 0 && (end == bad || good >= 0 && start == good+1) {
			rank += len(states)
		}
		if rank > bestRank {
			best, bestRank = (start+end-1)/2, rank
		}
		start = end
	}
	return best
}
