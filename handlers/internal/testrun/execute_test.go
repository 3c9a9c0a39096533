package testrun

import (
	"fmt"
	"slices"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
)

func TestBatchesHoldEachCaseOnce(t *testing.T) {
	whole, a, b := &build.Test{}, &build.Test{}, &build.Test{}
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprint("Suite.Case", i))
	}
	selector := framework.Selectors()[0]
	batches := Selection{
		Tests: []*build.Test{whole, a, b}, Cases: map[*build.Test]Cases{a: {selector, names}, b: {selector, names[:1]}},
	}.batches()
	assert.Assert(t, batches[0].all.filter() == nil && slices.Equal(batches[0].tests, []*build.Test{whole}))
	var filtered []string
	for _, batch := range batches[1:] {
		assert.Assert(t, len(batch.all.filter()[0]) < limit.CaseFilter+100)
		assert.DeepEqual(t, batch.cases[a], batch.all.Names)
		filtered = append(filtered, batch.cases[a]...)
	}
	assert.DeepEqual(t, filtered, names)
	assert.DeepEqual(t, batches[1].cases[b], names[:1])
}
