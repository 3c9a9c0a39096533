package foundry

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/foundry/forgeout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/progress"
)

// selection is the tests to run, and how much to show of their failures.
type selection struct {
	test, contract, path string
	fuzzRuns             int
	traces, whole        bool
	// replay makes sure that a stored counterexample is tried first. Only the first of
	// a fuzz test's workers tries it, and another may find a new one sooner.
	replay bool
}

// RunTests implements foundry__run_tests.
func (h *Handler) RunTests(ctx context.Context, in api.FoundryRunTestsInput) (result api.FoundryRunTestsOutput, err error) {
	if strings.ContainsRune(in.MatchTest+in.MatchContract+in.MatchPath, 0) {
		return result, fault.New(errcode.InvalidArguments, "a filter holds a NUL character")
	}
	err = h.inTurn(ctx, func(p *project) error {
		h.seed.Store(rand.Uint64())
		result, err = p.test(ctx, selection{test: in.MatchTest, contract: in.MatchContract, path: in.MatchPath, fuzzRuns: in.FuzzRuns, traces: in.Traces})
		if err == nil {
			p.remember(result.Status, fmt.Sprintf("tests: %d passed, %d failed", result.Summary.Passed, result.Summary.Failed))
		}
		return err
	})
	return result, err
}

var (
	testName     = lazy.Regexp(`^(?:([^\x00]+):)?(?:([\w$]+)\.)?([\w$]+)(\([\w$,()\[\]]*\))?$`)
	globOperator = lazy.Regexp(`[*?\[\]{}\\]`)
)

// ExplainFailure implements foundry__explain_failure.
func (h *Handler) ExplainFailure(ctx context.Context, in api.FoundryExplainFailureInput) (api.FoundryExplainFailureOutput, error) {
	m := testName.Get().FindStringSubmatch(strings.TrimSpace(in.Test))
	if m == nil {
		return api.FoundryExplainFailureOutput{}, fault.New(errcode.InvalidArguments, "%q is not a test's name", in.Test).
			WithHint(`name it as foundry__run_tests does, such as "BankTest.test_transfer()"`)
	}
	file, contract, function, parameters := m[1], m[2], m[3], m[4]
	s := selection{path: globOperator.Get().ReplaceAllString(file, "?"), traces: true, whole: true, replay: true}
	if contract != "" {
		s.contract = startingWith([]string{contract}) + "$"
	}
	// A set-up runs only for the sake of its contract's tests.
	if !(forgeout.TestID{Signature: function + "()"}).IsSetUp() {
		s.test = startingWith([]string{function + cmp.Or(parameters, "(")})
	}
	var r api.FoundryRunTestsOutput
	err := h.inTurn(ctx, func(p *project) (err error) {
		r, err = p.test(ctx, s)
		return err
	})
	if ran := r.Summary.Passed + r.Summary.Failed; ran > 1 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the name stands for %d tests, and all were run", ran))
	}
	return api.FoundryExplainFailureOutput(r), err
}

// startingWith returns a pattern for the names that start with one of the texts.
func startingWith(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	slices.Sort(quoted)
	return "^(" + strings.Join(slices.Compact(quoted), "|") + ")"
}

func (p *project) test(ctx context.Context, s selection) (result api.FoundryRunTestsOutput, err error) {
	if err := p.blockFFI(ctx); err != nil {
		return result, err
	}
	progress.Report(ctx, "compiling and testing", 0, 0)
	report, err := p.report(ctx, s)
	if err != nil {
		return result, err
	}
	result = api.FoundryRunTestsOutput{
		Status:       wire.StatusPassed,
		FoundryTests: api.FoundryTests{ForgeVersion: p.version(), FFI: p.ffi(), Warnings: p.settings.filterWarnings()},
	}
	for _, warning := range report.Warnings {
		result.Warnings = append(result.Warnings, p.short(warning))
	}
	if slices.ContainsFunc(report.Tests, func(t forgeout.Test) bool { return t.NoRuns }) {
		result.Warnings = append(result.Warnings, "fuzz or invariant tests with runs = 0 tried no input, and count as skipped")
	}
	var failed []forgeout.Test
	name := namer(report.Tests)
	for _, t := range report.Tests {
		fmt.Fprintln(job.Log(ctx), p.clean(strings.Join(append([]string{string(t.Status) + " " + name(t.TestID) + " " + t.Reason}, t.Logs...), "\n  ")))
		switch t.Status {
		case forgeout.Passed:
			result.Summary.Passed++
		case forgeout.Skipped:
			result.Summary.Skipped++
		case forgeout.Failed:
			failed = append(failed, t)
		}
		if t.Kind == "fuzz" {
			result.FuzzRuns = cmp.Or(s.fuzzRuns, p.settings.Fuzz.Runs)
		}
	}
	if len(failed) == 0 {
		return result, nothingRan(result)
	}

	result.Status, result.Summary.Failed = wire.StatusFailed, len(failed)
	hidden, err := p.hidden(ctx, s, report.Tests)
	if err != nil {
		result.Warnings = append(result.Warnings, "the tests that did not run are unknown: "+p.short(err.Error()))
	}
	for _, id := range hidden {
		result.NotRun = append(result.NotRun, name(id))
	}
	result.Summary.NotRun = len(hidden)
	if left := len(failed) - limit.RunFailures; left > 0 {
		failed = failed[:limit.RunFailures]
		result.Truncated = &wire.Truncation{Omitted: map[string]int{"failures": left}, Hint: "run fewer tests"}
	}
	traces, warnings := p.rerun(ctx, s, failed, hidden)
	result.Warnings = append(result.Warnings, warnings...)
	for _, t := range failed {
		result.Failures = append(result.Failures, p.describe(t, name(t.TestID), traces[t.TestID], s.whole))
	}
	return result, ctx.Err()
}

// nothingRan is the error of a run without failures, unless a test passed.
func nothingRan(r api.FoundryRunTestsOutput) error {
	if r.Summary.Passed > 0 {
		return nil
	}
	cause, hint := "no test matches", `check the name or filters: match_test sees the whole signature, so write ^test_a\( and not ^test_a$`
	if r.Summary.Skipped > 0 {
		cause, hint = fmt.Sprintf("every matching test was skipped (%d)", r.Summary.Skipped), "remove what skips them, such as vm.skip, or select other tests"
	}
	return fault.New(errcode.NoTestsRan, "%s", strings.Join(append([]string{cause}, r.Warnings...), "; ")).WithHint("%s", hint)
}

// runTests runs `forge test` on a selection. Each value is joined to its flag, so
// that none can be taken for another.
func (p *project) runTests(ctx context.Context, s selection, flags ...string) (printed, error) {
	args := append([]string{"test"}, flags...)
	for _, filter := range [][2]string{{"test", s.test}, {"contract", s.contract}, {"path", s.path}} {
		if filter[1] != "" {
			args = append(args, "--match-"+filter[0]+"="+filter[1])
		}
	}
	if s.fuzzRuns > 0 {
		args = append(args, fmt.Sprint("--fuzz-runs=", s.fuzzRuns))
	}
	if s.replay {
		args = append(args, "--threads=1")
	}
	if p.settings.Fuzz.Seed == nil {
		args = append(args, fmt.Sprint("--fuzz-seed=", p.seed.Load()))
	}
	return p.run(ctx, args...)
}

func (p *project) report(ctx context.Context, s selection) (forgeout.Report, error) {
	out, err := p.runTests(ctx, s, "--json", "-vv")
	if err != nil {
		return forgeout.Report{}, err
	}
	report, err := forgeout.ParseReport(out.stdout)
	switch {
	case err != nil && out.exit == 0 && forgeout.SaysNothingToRun(out.stderr):
		return forgeout.Report{}, nil
	case err != nil:
		return report, p.failure(ctx, out, err)
	case out.exit != 0 && !slices.ContainsFunc(report.Tests, func(t forgeout.Test) bool { return t.Status == forgeout.Failed }):
		return report, fault.New(errcode.InconsistentResult, "forge reported no failure, yet exited with %d\n%s", out.exit, out.stderr)
	}
	return report, nil
}

// hidden returns the selected tests that the report lacks. Forge gives up on a
// contract that it cannot set up, and then reports only failures for it.
func (p *project) hidden(ctx context.Context, s selection, tests []forgeout.Test) (hidden []forgeout.TestID, err error) {
	reported, ran := map[forgeout.TestID]bool{}, map[forgeout.TestID]bool{}
	var suites []forgeout.TestID
	for _, t := range tests {
		suite := forgeout.TestID{File: t.File, Contract: t.Contract}
		if _, seen := ran[suite]; !seen {
			suites = append(suites, suite)
		}
		ran[suite] = ran[suite] || t.Status != forgeout.Failed
		reported[forgeout.TestID{File: t.File, Contract: t.Contract, Signature: t.Function()}] = true
	}
	if suites = slices.DeleteFunc(suites, func(suite forgeout.TestID) bool { return ran[suite] }); len(suites) == 0 {
		return nil, nil
	}
	out, err := p.runTests(ctx, s, "--list", "--json")
	if err != nil {
		return nil, err
	}
	listing, err := forgeout.ParseListing(out.stdout)
	if err != nil {
		return nil, p.failure(ctx, out, err)
	}
	for _, id := range suites {
		for _, function := range listing[id.File][id.Contract] {
			if id.Signature = function; !reported[id] {
				hidden = append(hidden, id)
			}
		}
	}
	return hidden, nil
}

// namer names tests as Contract.signature, with the file where two contracts share a name.
func namer(tests []forgeout.Test) func(forgeout.TestID) string {
	files, shared := map[string]string{}, map[string]bool{}
	for _, t := range tests {
		if file, seen := files[t.Contract]; seen && file != t.File {
			shared[t.Contract] = true
		}
		files[t.Contract] = t.File
	}
	return func(id forgeout.TestID) string {
		if shared[id.Contract] {
			return id.File + ":" + id.Contract + "." + id.Signature
		}
		return id.Contract + "." + id.Signature
	}
}
