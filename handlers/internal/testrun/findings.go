package testrun

import (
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
	"forgemcp.example/forgemcp/runtime/bound"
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
	// passed names the tests that have a finding, and that their runner passed.
	passed []string
}

type watchedTest struct {
	parser   *sanitizerout.Parser
	reported bool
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
	}
}

func (f *testFindings) line(test *build.Test, line []byte) {
	w := f.running[test]
	if w == nil {
		w = &watchedTest{}
		w.parser = f.Parser(test.Name, func(finding api.SanitizerFinding) {
			w.reported = true
			if w.fatal == nil && (finding.Kind != string(sanitizerout.Undefined) || isSignal(finding.Category)) {
				w.fatal = &finding
			}
		})
		f.running[test] = w
	}
	w.parser.Line(line)
}

// end closes a test's output, and returns the finding that would fail it, or nil.
func (f *testFindings) end(r result) *api.SanitizerFinding {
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
	if w.reported && r.Verdict == build.Passed {
		f.passed = append(f.passed, r.Test.Name)
	}
	return w.fatal
}

func (f *testFindings) addTo(out *Report) {
	var omitted int
	out.Findings, omitted = f.Findings()
	out.SanitizerFailure = f.Failure()
	if len(f.passed) > 0 {
		out.Warnings = append(out.Warnings, "passed by exit status, but a sanitizer reported a fault: "+bound.Few(f.passed))
	}
	out.Warnings = append(out.Warnings, f.Warnings()...)
	if omitted > 0 {
		if out.Truncated == nil {
			out.Truncated = &wire.Truncation{Omitted: map[string]int{}, Hint: "run fewer tests"}
		}
		out.Truncated.Omitted["findings"] = omitted
	}
}

// blameFinding explains a failure that had only the end of its output to show.
func blameFinding(failure *api.TestFailure, cause *api.SanitizerFinding) {
	switch {
	case failure.Kind == string(framework.Timeout):
		return
	case isSignal(cause.Category):
		failure.Kind = string(framework.Crash)
	default:
		failure.Kind = kindSanitizer
	}
	failure.Message, failure.Output = cause.Message, ""
	if cause.Line > 0 {
		failure.Location = cause.Location
	}
}

// isSignal reports whether a category is a crash that a sanitizer merely caught.
func isSignal(category string) bool {
	return slices.Contains([]string{"SEGV", "BUS", "FPE", "ILL", "ABRT", "TRAP", "STACK-OVERFLOW"},
		strings.ToUpper(category))
}
