package verify

import (
	"context"
	"math"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/coverage"
)

// checkCoverage finds the changed lines that none of the affected tests ran. They do not fail it.
func (r *run) checkCoverage(ctx context.Context) (outcome, error) {
	files := r.change.code()
	if len(files) == 0 {
		return needless(noCode), nil
	}
	if r.untested != nil && !r.untested.needless {
		return *r.untested, nil
	}
	request := coverage.Request{Paths: files, Affected: true, Since: r.change.since}
	result, err := coverage.Measure(ctx, r.Builds, request)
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
	return passed("no test ran %s", count(len(uncovered), "changed place")), nil
}
