package testrun

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// kindSanitizer is the kind of a failure that a finding explains.
const kindSanitizer = "sanitizer"

// testFindings reads the sanitizers' reports in the whole output of a run's tests.
type testFindings struct {
	*sanitizerout.Collector
	running map[*build.Test]*watchedTest
	files   *reportFiles
	log     io.Writer
	lease   *build.Lease
	ran     []*build.Test
}

type watchedTest struct {
	parser *sanitizerout.Parser
	first  *api.SanitizerFinding
	// fatal is the first finding of a kind that fails a program. UBSan's
	// checks do not as a rule, so a test that has one may fail for another reason.
	fatal *api.SanitizerFinding
}

func (r *Runner) newFindings(log io.Writer) *testFindings {
	tree := r.lease.Tree.Info()
	return &testFindings{
		Collector: sanitizerout.NewCollector(sanitizerout.Options{FS: r.lease.FS, Dirs: []string{tree.Dir, tree.Source}}),
		running:   map[*build.Test]*watchedTest{},
		files:     newReportFiles(r.baseEnv()),
		log:       log,
		lease:     r.lease,
	}
}

func (f *testFindings) line(test *build.Test, line []byte) {
	if expectsReport(test) {
		return
	}
	w := f.running[test]
	if w == nil {
		w = &watchedTest{}
		w.parser = f.Parser(test.Name, func(finding api.SanitizerFinding) {
			w.first = cmp.Or(w.first, &finding)
			if w.fatal == nil && (finding.Kind != string(sanitizerout.Undefined) || isSignal(finding.Category)) {
				w.fatal = &finding
			}
		})
		f.running[test] = w
	}
	w.parser.Line(line)
}

var reportWording = lazy.Regexp(`Sanitizer|runtime error|[AUTML]B?San|data race|use-after-|-buffer-overflow|double-free` +
	`|detected memory leaks|irect leak|use-of-uninitialized|integer overflow`)

// expectsReport reports whether a test passes only if a sanitizer reports a fault. WILL_FAIL does not say
// so: such a test expects the program's own refusal, and a fault that ends the program only looks like one.
func expectsReport(test *build.Test) bool {
	return len(test.PassPatterns) > 0 && slices.ContainsFunc(test.PassPatterns, reportWording.Get().MatchString)
}

// end closes a test's output, and returns the finding that fails it, or nil.
func (f *testFindings) end(r result) *api.SanitizerFinding {
	if r.Verdict != build.Disabled && r.Verdict != build.NotRun {
		f.ran = append(f.ran, r.Test)
	}
	// The log gets these lines as it gets the test's own, for sanitizer__parse_report.
	diverted := proc.NewLineWriter(limit.TestOutputLine, func(line []byte) {
		fmt.Fprintf(f.log, "%d: %s\n", r.Test.Number, line)
		f.line(r.Test, line)
	})
	f.files.copyNew(diverted, r.Test)
	diverted.Close()

	w := f.running[r.Test]
	if w == nil {
		return nil
	}
	delete(f.running, r.Test)
	w.parser.Close()
	if !r.Verdict.IsFailure() {
		return cmp.Or(w.fatal, w.first)
	}
	return w.fatal
}

func (f *testFindings) addTo(out *Report) {
	// A suite may have handed over to the tests that it holds, and never ended.
	for _, w := range f.running {
		w.parser.Close()
	}
	var omitted int
	out.Findings, omitted = f.Findings()
	if len(out.Findings) > 0 {
		out.Status = wire.StatusFailed
	}
	unchecked, warning := checkInstrumented(f.lease, f.ran)
	out.SanitizerFailure = cmp.Or(f.Failure(), unchecked)
	if warning = cmp.Or(unchecked, warning); warning != "" {
		out.Warnings = append(out.Warnings, warning)
	}
	out.Warnings = append(out.Warnings, f.Warnings()...)
	if omitted > 0 {
		if out.Truncated == nil {
			out.Truncated = &wire.Truncation{Omitted: map[string]int{}, Hint: "run fewer tests"}
		}
		out.Truncated.Omitted["findings"] = omitted
	}
}

// blameFinding explains a failure that had only the end of its output to show. The finding has the details.
func blameFinding(failure *api.TestFailure, cause *api.SanitizerFinding) {
	switch {
	case failure.Kind == string(framework.Timeout):
		return
	case isSignal(cause.Category):
		failure.Kind = string(framework.Crash)
	default:
		failure.Kind = kindSanitizer
	}
	failure.Message, _, _ = strings.Cut(cause.Message, "; ")
	failure.Output = ""
	if cause.Line > 0 {
		failure.Location = wire.Location{Path: cause.Path, Line: cause.Line, External: cause.External}
	}
}

// isSignal reports whether a category is a crash that a sanitizer merely caught.
func isSignal(category string) bool {
	return slices.Contains([]string{"SEGV", "BUS", "FPE", "ILL", "ABRT", "TRAP", "STACK-OVERFLOW"},
		strings.ToUpper(category))
}
