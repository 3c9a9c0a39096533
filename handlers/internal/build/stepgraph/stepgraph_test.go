package stepgraph

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func step(output string, took time.Duration, reads, after string) *Step {
	s := &Step{Kind: Link, Outputs: []string{output}, After: strings.Fields(after), Ran: took > 0, End: took}
	if s.Reads = func() []string { return strings.Fields(reads) }; took == 0 {
		s.Kind = Group
	}
	return s
}

func example() *Graph {
	return New([]*Step{
		step("made.h", 3, "", ""), step("order", 0, "", "made.h"), step("a.o", 5, "a.h", "order"),
		step("b.o", 7, "b.h", ""), step("app", 1, "a.o b.o", ""), step("other", 100, "a.h", ""),
	}, []string{"app"})
}

func outputs(steps []*Step) (names []string) {
	for _, s := range steps {
		names = append(names, s.Outputs[0])
	}
	return names
}

func TestTheCriticalPathNeedNotHaveTheSlowestStep(t *testing.T) {
	assert.DeepEqual(t, outputs(example().CriticalPath()), []string{"made.h", "a.o", "app"})
}

func TestACycleEnds(t *testing.T) {
	g := New([]*Step{step("a", 1, "a b", ""), step("b", 2, "a", "")}, nil)
	assert.DeepEqual(t, outputs(g.CriticalPath()), []string{"b", "a"})
	assert.Equal(t, len(Downstream(g.Steps[:1])), 2)
}

func TestAStepThatOnlyWaitsIsNotRunAgain(t *testing.T) {
	g := example()
	causes, total := Causes([]Outdated{
		{Step: g.Maker("made.h"), Reason: Always}, {g.Maker("a.o"), Newer, "a.h"}, {g.Maker("b.o"), Newer, "b.h"},
	})
	assert.Equal(t, total, 4)
	assert.DeepEqual(t, causes, []Cause{
		{Newer, []string{"a.h"}, 2}, {Newer, []string{"b.h"}, 2}, {Always, []string{"made.h"}, 1},
	})
}
