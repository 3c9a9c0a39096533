package verify

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"forgemcp.example/forgemcp/handlers/internal/coverage"
	"forgemcp.example/forgemcp/runtime/bound"
)

// A measurement gives the coverage of the changed files. It is made once, and may be asked for from any goroutine.
type measurement func() (*coverage.Result, error)

func (r *run) newMeasurement(ctx context.Context) measurement {
	request := coverage.Request{Paths: r.change.code(), Affected: true, Since: r.change.since}
	return sync.OnceValues(func() (*coverage.Result, error) { return coverage.Measure(ctx, r.Builds, request) })
}

// startCoverage begins the measurement ahead of its check, if that is sure to want it.
func (r *run) startCoverage(ctx context.Context, background *conc.WaitGroup) {
	if r.tested != nil && r.untested == nil && !r.broken && len(r.change.code()) > 0 {
		r.measure = r.newMeasurement(ctx)
		background.Go(func() { _, _ = r.measure() }) // The check reads the result.
	}
}

// checkCoverage finds the changed lines that none of the affected tests ran. They do not fail it.
func (r *run) checkCoverage(ctx context.Context) (outcome, error) {
	files := r.change.code()
	if len(files) == 0 {
		return needless(noCode), nil
	}
	if r.untested != nil && !r.untested.needless {
		return *r.untested, nil
	}
	if r.measure == nil {
		r.measure = r.newMeasurement(ctx)
	}
	result, err := r.measure()
	if err != nil {
		return withoutTests(err, nil)
	}
	changed := map[string][]coverage.Span{}
	for _, name := range files {
		if r.change.lines[name].Whole {
			changed[name] = []coverage.Span{{Start: 1, End: math.MaxInt32}}
		}
		for _, span := range r.change.lines[name].Spans {
			changed[name] = append(changed[name], coverage.Span{Start: span.First, End: span.Last})
		}
	}
	uncovered := result.UncoveredIn(changed)
	if len(uncovered) == 0 {
		return passed(""), nil
	}
	if result.Partial {
		// The lines without a count may have run.
		return outcome{status: statusNotRun, reason: strings.Join(result.Warnings, "; "), broke: true}, nil
	}
	r.out.Uncovered = uncovered
	r.warn(result.Warnings...)
	return passed("no test ran %s", bound.Count(len(uncovered), "changed place")), nil
}
