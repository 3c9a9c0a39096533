package foundry

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/foundry/forgeout"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/progress"
)

// rerun runs the first failures again, for what the report lacks. Forge stores
// each counterexample in the project's cache and replays it, so they fail the same
// way. The verdicts stand whatever happens here.
func (p *project) rerun(ctx context.Context, s selection, failed []forgeout.Test, hidden []forgeout.TestID) (traces map[forgeout.TestID]*forgeout.Traced, warnings []string) {
	if len(failed) > limit.TracedFailures {
		failed = failed[:limit.TracedFailures]
		if s.traces {
			warnings = append(warnings, fmt.Sprintf("only the first %d failures were traced; foundry__explain_failure traces any", len(failed)))
		}
	}
	p.replayShrunk(ctx, s, failed)
	if !s.traces {
		return nil, warnings
	}
	progress.Report(ctx, "tracing the failures", 0, 0)
	// Only the highest verbosity gives a backtrace its lines.
	out, err := p.runTests(ctx, s.narrowed(failed, hidden), "-vvvvv")
	if err != nil {
		return nil, append(warnings, "there are no traces: "+p.short(err.Error()))
	}
	text := p.clean(string(out.stdout))
	io.WriteString(job.Log(ctx), text)
	traces = forgeout.ParseTraces(text)
	for _, t := range failed {
		why := "it did not fail the same way when run again"
		if shared := traces[forgeout.TestID{File: t.File, Contract: t.Contract}]; shared != nil && t.Kind == "invariant" {
			traces[t.TestID], why = shared, "forge ran it with other invariants; foundry__explain_failure runs it alone"
		}
		if traced := traces[t.TestID]; traced == nil || !traced.Shows(t, p.clean) {
			delete(traces, t.TestID)
			warnings = append(warnings, t.Contract+"."+t.Signature+" has no trace: "+why)
		}
	}
	return traces, warnings
}

// replayShrunk corrects the reasons of invariants whose calls were shrunk. Forge
// gives the reason of the original calls, whose values the shrunk ones do not produce.
func (p *project) replayShrunk(ctx context.Context, s selection, failed []forgeout.Test) {
	shrunk := slices.DeleteFunc(slices.Clone(failed), func(t forgeout.Test) bool { return t.OriginalCalls <= len(t.Sequence) })
	if len(shrunk) == 0 {
		return
	}
	replay, _ := p.report(ctx, s.narrowed(shrunk, nil))
	for _, again := range replay.Tests {
		i := slices.IndexFunc(failed, func(t forgeout.Test) bool { return t.TestID == again.TestID })
		general := strings.HasPrefix(again.Reason, again.Function()+" ")
		if i >= 0 && again.Status == forgeout.Failed && !general && slices.Equal(again.Sequence, failed[i].Sequence) {
			failed[i].Reason = again.Reason
		}
	}
}

// narrowed selects the tests, and for a set-up one of the tests that it hid.
func (s selection) narrowed(tests []forgeout.Test, hidden []forgeout.TestID) selection {
	var contracts, signatures []string
	for _, t := range tests {
		signature := t.Signature
		if i := slices.IndexFunc(hidden, func(id forgeout.TestID) bool { return id.File == t.File && id.Contract == t.Contract }); i >= 0 && t.IsSetUp() {
			signature = hidden[i].Function() + "("
		}
		contracts, signatures = append(contracts, t.Contract), append(signatures, signature)
	}
	s.contract, s.test = startingWith(contracts)+"$", startingWith(signatures)
	s.replay = slices.ContainsFunc(tests, func(t forgeout.Test) bool { return t.Kind == "fuzz" })
	return s
}
