package testrun

import (
	"strings"
	"testing"
	"unicode/utf8"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
)

func TestClippedValuesKeepTheirDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aé世\n")), 0, 900, -1)
		start, end := text.Draw(t, "start"), text.Draw(t, "end")
		f := api.TestFailure{Expected: start + "X" + end, Actual: start + "Y" + text.Draw(t, "other end")}
		f.Message = "Expected " + f.Expected + " Was " + f.Actual
		clipValues(&f)
		assert.Check(t, strings.Contains(f.Expected, "X") && strings.Contains(f.Actual, "Y"), "%+v", f)
		assert.Equal(t, f.Message, "Expected "+f.Expected+" Was "+f.Actual)
		assert.Check(t, utf8.ValidString(f.Message) && len(f.Message) < 3*limit.FailureValue)
	})
}

func TestALongMessageKeepsBothEnds(t *testing.T) {
	f := api.TestFailure{Message: "first " + strings.Repeat("é", 2000) + " last"}
	assert.Check(t, clipValues(&f))
	assert.Check(t, strings.HasPrefix(f.Message, "first é") && strings.HasSuffix(f.Message, "é last"), f.Message)
	assert.Equal(t, strings.Count(f.Message, "…"), 1)
}

func TestOnlyTheFirstCrashAtALineHasItsStack(t *testing.T) {
	crash := func(caller string, line int) api.TestFailure {
		return api.TestFailure{Test: caller, Kind: "crash", Location: wire.Location{Path: "a.c", Line: line},
			Frames: []api.DebugFrame{{Frame: wire.Frame{Function: caller}}}}
	}
	all, omitted := []api.TestFailure{crash("a", 1), crash("b", 1), crash("c", 2)}, map[string]int{}
	brief := withoutRepeatedStacks(all, omitted)
	assert.DeepEqual(t, []int{len(brief[0].Frames), len(brief[1].Frames), len(brief[2].Frames)}, []int{1, 0, 1})
	assert.DeepEqual(t, omitted, map[string]int{"failures.details": 1})
	assert.Equal(t, len(all[1].Frames), 1)
}
