package bisect

import (
	"context"
	"math/bits"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/limit"
)

func TestNarrowLeavesOnlyUntestableCommitsInQuestion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 300).Draw(t, "commits")
		culprit := rapid.IntRange(1, n-1).Draw(t, "culprit")
		broken := rapid.SliceOfN(rapid.IntRange(0, n-2), 0, limit.BisectUntestable-1).Draw(t, "broken")
		truth := slices.Concat(slices.Repeat([]state{passes}, culprit), slices.Repeat([]state{fails}, n-culprit))
		for _, i := range broken {
			truth[i] = untestable
		}
		states, tries := make([]state, n), 0
		states[0], states[n-1] = truth[0], fails
		good, bad, err := narrow(t.Context(), states, func(_ context.Context, i, _ int) (state, error) {
			assert.Equal(t, states[i], untried)
			tries++
			return truth[i], nil
		})
		assert.NilError(t, err)
		assert.Assert(t, good < culprit && culprit <= bad)
		assert.Assert(t, truth[bad] == fails && (good < 0 || truth[good] == passes))
		assert.Assert(t, !slices.ContainsFunc(truth[good+1:bad], func(s state) bool { return s != untestable }))
		assert.Assert(t, len(broken) > 0 || tries <= bits.Len(uint(n)))
	})
}

func TestNarrowGivesUpInALongRunOfUntestableCommits(t *testing.T) {
	states, tries := make([]state, 1000), 0
	states[0], states[999] = passes, fails
	good, bad, err := narrow(t.Context(), states, func(context.Context, int, int) (state, error) {
		tries++
		return untestable, nil
	})
	assert.NilError(t, err)
	assert.DeepEqual(t, []int{good, bad, tries}, []int{0, 999, limit.BisectUntestable})
}
