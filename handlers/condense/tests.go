package condense

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/ctest"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/progress"
)

// A program reads what one test printed.
type program struct {
	name      string
	cases     framework.Parser
	sanitizer *sanitizerout.Parser
	printed   bool
	// finding is the kind of the latest sanitizer's report.
	finding string
}

func (l *Log) newProgram(name string) *program {
	p := &program{name: name}
	p.sanitizer = l.findings.Parser(name, func(f api.SanitizerFinding) { p.finding = f.Kind })
	return p
}

func (p *program) line(line []byte) {
	p.printed = true
	p.cases.Line(line)
	p.sanitizer.Line(line)
}

func (p *program) finish() framework.Report {
	p.sanitizer.Close()
	return p.cases.Report()
}

// endedByFinding reports whether a sanitizer accounts for the program's failure. UBSan lets a program go on.
func (p *program) endedByFinding() bool {
	return p.finding != "" && p.finding != string(sanitizerout.Undefined)
}

// A ctestLog picks CTest's tests out of an output. With -V a test's lines come before its result, each after the
// test's number. With --output-on-failure they follow the result as they are.
type ctestLog struct {
	log     *Log
	running map[string]*program // by number
	// failed is the test whose result came last, while its output may follow.
	failed *program
	result build.TestResult
	// verbose means that the output of the failed test has been read already.
	verbose bool

	summary  wire.TestSummary
	failures []api.TestFailure
	omitted  int
}

// mostRunning is more tests than CTest runs at once.
const mostRunning = 4096

// line reports whether a line was CTest's or a test's.
func (c *ctestLog) line(line string) bool {
	if number, text, ok := strings.Cut(line, ": "); ok && c.running[number] != nil {
		if strings.HasPrefix(text, "Test timeout computed") { // CTest's own lines end here.
			c.running[number] = c.log.newProgram(c.running[number].name)
		} else {
			c.running[number].line([]byte(text))
		}
		return true
	}
	own, ok := ctest.ReadLogLine(line)
	if !ok {
		if c.failed != nil && !c.verbose {
			c.failed.line([]byte(line))
		}
		return c.failed != nil
	}
	c.endFailed()
	if own.Result != nil {
		c.ended(own)
	} else if own.Number != "" && len(c.running) < mostRunning {
		c.running[own.Number] = c.log.newProgram(own.Name)
	}
	return true
}

func (c *ctestLog) ended(own ctest.LogLine) {
	test := cmp.Or(c.running[own.Number], c.log.newProgram(own.Name))
	delete(c.running, own.Number)
	switch own.Result.Verdict {
	case build.Passed:
		c.summary.Passed++
		test.finish()
	case build.Skipped:
		c.summary.Skipped++
	case build.Disabled:
		c.summary.Disabled++
	case build.NotRun:
		c.summary.NotRun++
		c.failed = test
	default:
		c.summary.Failed++
		c.failed = test
	}
	c.result, c.verbose = *own.Result, test.printed
	progress.Report(c.log.ctx, "testing", 0, 0)
}

func (c *ctestLog) endFailed() {
	test := c.failed
	if test == nil {
		return
	}
	c.failed = nil
	kinds := map[build.Verdict]framework.Kind{
		build.Crashed: framework.Crash, build.TimedOut: framework.Timeout, build.NotRun: framework.NotRun,
	}
	report := test.finish()
	failures := report.Explain(cmp.Or(kinds[c.result.Verdict], framework.Exit), cmp.Or(c.result.Reason, "failed"))
	if test.endedByFinding() && failures[0].Output != "" {
		failures[0] = framework.Failure{Kind: "sanitizer", Case: failures[0].Case, Message: "a sanitizer ended it"}
	}
	kept := first(failures, limit.TestFailures-len(c.failures))
	c.failures = append(c.failures, c.log.placed(test.name, kept)...)
	c.omitted += report.Omitted + len(failures) - len(kept)
}

// close accounts for the tests that were running when the output ended.
func (c *ctestLog) close() {
	c.endFailed()
	for _, number := range slices.Sorted(maps.Keys(c.running)) {
		unfinished := &build.TestResult{Verdict: build.Failed, Reason: "still running when the output ended"}
		c.ended(ctest.LogLine{Number: number, Result: unfinished})
		c.endFailed()
	}
}
