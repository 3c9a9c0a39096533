package framework

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/textpos"
)

type googleTest struct{}

func (googleTest) functions() functions {
	return functions{
		own:       inNamespace("testing") + `|^RUN_ALL_TESTS$`,
		assertion: "testing::internal::AssertHelper::operator=",
		exception: "testing::internal::ReportFailureInUnknownLocation",
	}
}

func (googleTest) newReader(p *Parser) func(string) bool {
	var g gtestState
	return func(line string) bool { return g.line(p, line) }
}

type gtestState struct {
	seen    bool // any of its markers
	summary bool // in the closing list, which repeats the verdicts
	passed  int  // the passes of this run that are already counted
	named   int  // the failures before this one have their case
	// outside means that something failed outside the cases, and is not counted yet.
	outside bool
	// blocked means that such a failure is why cases are skipped. It lasts to the end of blockedSuite, if there is one.
	blocked             bool
	suite, blockedSuite string
	// announced means that the run had a first line, as it has without --gtest_brief.
	announced bool
	// failed names the cases of this run that have a FAILED line, which another case may only have printed.
	// unsettled is how many cases the run's totals have not yet called passed or skipped.
	failed    []string
	unsettled int
	// outer is the case that was running when another run began. Either it printed that run, or it never ended.
	outer *outerCase
}

// An outerCase holds what to go back to if a case turns out to have printed another program's run.
type outerCase struct {
	name  string
	state gtestState
	cases Cases
}

var (
	// A marker follows on the same line when the test's own output has no newline.
	gtestMarker = lazy.Regexp(
		`\[( RUN      |       OK |  FAILED  |  SKIPPED |  PASSED  | DISABLED |==========|----------)\] (.*)`)
	gtestName      = lazy.Regexp(`^[^ ,]*`)
	gtestParameter = lazy.Regexp(`, (where .*?)(?: \(\d+ ms\))?$`)
	gtestTotal     = lazy.Regexp(`^\d+ tests?\b`)
	gtestDisabled  = lazy.Regexp(`^  YOU HAVE (\d+) DISABLED TEST`)
	gtestWindows   = lazy.Regexp(`^(.+\(\d+\)|unknown file): error: (.*)`)
	gmockExpected  = lazy.Regexp(`^(.+?): (?:tried expectation #\d+: )?EXPECT_CALL\(`)
)

func (g *gtestState) line(p *Parser, line string) bool {
	if strings.Contains(line, "] ") {
		if m := gtestMarker.Get().FindStringSubmatch(line); m != nil {
			p.end()
			g.marker(p, strings.TrimSpace(m[1]), m[2])
			return true
		}
	}
	if where, ok := strings.CutSuffix(line, ": Failure"); ok {
		if file, n, ok := splitPlace(where); ok || strings.HasSuffix(where, "unknown file") {
			g.begin(p, file, n)
			return true
		}
	}
	if !g.seen {
		return false
	}
	if strings.HasSuffix(line, ": Skipped") {
		p.end()
		return true
	}
	if g.summary {
		if m := gtestDisabled.Get().FindStringSubmatch(line); m != nil {
			p.report.Cases.Disabled += printed.Number(m[1])
			return true
		}
	} else if strings.Contains(line, ": error: ") {
		if m := gtestWindows.Get().FindStringSubmatch(line); m != nil {
			file, n, _ := splitPlace(m[1])
			g.begin(p, file, n)
			p.body = append(p.body, m[2])
			return true
		}
	}
	// What a death test's child printed is part of the message, whatever it says.
	if text, ok := strings.CutPrefix(line, "[  DEATH   ]"); ok {
		if p.open != nil && len(p.body) < deathLines {
			p.body = append(p.body, text)
		}
		return true
	}
	return false
}

func (g *gtestState) begin(p *Parser, file string, line int) {
	p.begin(Failure{Kind: Assertion, File: file, Line: line}, finishGTest)
	if p.running {
		return
	}
	g.outside, g.blocked, g.blockedSuite = true, true, g.suite
	if g.suite != "" {
		p.part = "in SetUpTestSuite or TearDownTestSuite of " + g.suite
	}
}

// deathLines is how long the message of a failed death test may grow.
const deathLines = 20

func (g *gtestState) marker(p *Parser, marker, text string) {
	cases := &p.report.Cases
	g.seen, p.identified = true, true
	p.part = ""
	name := gtestName.Get().FindString(text)
	if o := g.outer; o != nil && name == o.name && !p.running && strings.HasSuffix(text, " ms)") {
		*g, *cases, p.running, p.report.Unfinished = o.state, o.cases, true, ""
	}
	switch marker {
	case "==========":
		if strings.HasPrefix(text, "Running ") {
			g.startRun(p)
		}
		if g.summary {
			g.failed = nil // They are those of an earlier run.
		}
		g.summary = strings.Contains(text, " ran.")
		g.unsettled = printed.Number(name)
		p.report.Counted = p.report.Counted || g.summary
		if g.summary && !g.announced {
			g.countOutside(p) // No list of failures follows.
		}
	case "----------":
		if _, suite, ok := strings.Cut(text, " from "); ok && !strings.HasSuffix(suite, " total)") {
			g.suite, _, _ = strings.Cut(suite, ", where ")
		} else if g.suite != "" {
			g.suite, g.blocked = "", g.blocked && g.blockedSuite == ""
		}
	case "RUN":
		p.running, g.summary, g.named, p.current = true, false, len(p.report.Failures), name
		p.excerpt = excerpt{} // Earlier cases say nothing about how this one ends.
	case "PASSED":
		// With --gtest_brief this is the only word of the passes.
		cases.Passed += max(0, printed.Number(name)-g.passed)
		g.passed = 0
		g.settle(p, printed.Number(name))
	case "OK", "FAILED", "SKIPPED":
		if !g.summary {
			g.verdict(p, marker, name, text)
			p.running, g.named, p.current = false, len(p.report.Failures), ""
		} else if marker == "FAILED" {
			g.countOutside(p)
			g.failed, cases.Failed = nil, max(cases.Failed, min(1, printed.Number(name)))
		} else if marker == "SKIPPED" && gtestTotal.Get().MatchString(text) {
			g.settle(p, printed.Number(name))
		}
	}
}

// settle takes a count of the totals. If they leave no case that failed, the FAILED lines were only printed.
func (g *gtestState) settle(p *Parser, count int) {
	if g.unsettled -= count; !g.summary || g.unsettled != 0 || len(g.failed) == 0 {
		return
	}
	p.report.Cases.Failed -= len(g.failed)
	wasPrinted := func(f Failure) bool { return slices.Contains(g.failed, f.Case) }
	p.report.Failures, p.aborts, g.failed = slices.DeleteFunc(p.report.Failures, wasPrinted), nil, nil
}

func (g *gtestState) startRun(p *Parser) {
	if p.running && g.outer == nil {
		g.outer = &outerCase{p.current, *g, p.report.Cases}
		p.report.Unfinished = p.current
		p.report.Cases.Failed++
	}
	p.running, p.current, g.passed, g.failed = false, "", 0, nil
	g.announced, g.outside, g.blocked, g.suite = true, false, false, ""
}

// countOutside counts a failure outside the cases, once the run's verdict has confirmed it.
func (g *gtestState) countOutside(p *Parser) {
	if g.outside {
		p.report.Cases.Failed++
	}
	g.outside, g.blocked = false, false
}

func (g *gtestState) verdict(p *Parser, marker, name, text string) {
	cases := &p.report.Cases
	switch {
	case marker == "OK":
		cases.Passed++
		g.passed++
		if p.running {
			p.forget(g.named) // It only printed something that looks like a failure.
		}
	case marker == "SKIPPED" && g.blocked:
		cases.Failed++
		g.outside = false
	case marker == "SKIPPED":
		cases.Skipped++
	default:
		cases.Failed++
		if len(g.failed) < limit.TestFailures {
			g.failed = append(g.failed, clip(name))
		}
		// With --gtest_brief a case is named only after its failures.
		if !p.running {
			g.outside, g.blocked = false, false
		}
		parameter := ""
		if m := gtestParameter.Get().FindStringSubmatch(text); m != nil {
			parameter = m[1]
		}
		for i := g.named; i < len(p.report.Failures); i++ {
			f := &p.report.Failures[i]
			f.Case, f.Message = name, withLine(f.Message, parameter)
		}
	}
}

func finishGTest(f *Failure, body []string) {
	f.Message = compact(body)
	if strings.HasPrefix(f.Message, "C++ exception with") || strings.HasPrefix(f.Message, "Unknown C++ exception") {
		f.Kind = Exception
	}
	lines := strings.Split(f.Message, "\n")
	if lines[0] == "Expected equality of these values:" {
		left, rest := gtestOperand(lines[1:])
		right, rest := gtestOperand(rest)
		f.compared(left, right)
		f.Message = compact(append([]string{"Expected " + left.String() + " to equal " + right.String()}, rest...))
		return
	}
	var expected, actual string
	for i, line := range lines {
		if m := gmockExpected.Get().FindStringSubmatch(line); m != nil && f.File == "" {
			// An unexpected call has no place of its own; the expectation that it missed does.
			f.File, f.Line, _ = splitPlace(m[1])
		}
		label, value, _ := strings.Cut(line, ": ")
		switch {
		case label == "Actual" && actual == "":
			actual = value
		case (label == "Expected" || strings.HasPrefix(label, "Expected arg #")) && expected == "":
			expected = value
			for _, more := range lines[i+1:] {
				if !strings.HasPrefix(more, "element #") {
					break
				}
				expected += " " + more
			}
		}
	}
	if expected != "" && actual != "" {
		f.Expected, f.Actual = expected, actual
	}
}

// gtestOperand reads an expression and, unless it is its own value, the line that gives one.
func gtestOperand(lines []string) (operand, []string) {
	if len(lines) == 0 {
		return operand{}, nil
	}
	if len(lines) > 1 {
		if value, ok := strings.CutPrefix(lines[1], "Which is: "); ok {
			return operand{lines[0], value}, lines[2:]
		}
	}
	return operand{lines[0], lines[0]}, lines[1:]
}

func (o operand) String() string {
	if o.source == o.value {
		return o.source
	}
	return o.source + " (which is " + o.value + ")"
}

// marks are the help text of a static GoogleTest, and an import from a shared one.
func (googleTest) marks() []string { return []string{"gtest_list_tests", "MakeAndRegisterTestInfo"} }

func (googleTest) OwnFilter(args, env []string) (only string, filtered bool) {
	for _, setting := range slices.Concat(args, env) {
		if name, filter, _ := strings.Cut(setting, "="); name == "--gtest_filter" || name == "GTEST_FILTER" {
			if strings.ContainsAny(filter, "*?:-") {
				return "", true
			}
			return filter, true
		}
	}
	return "", false
}

func (googleTest) Filter(cases []string) (env, args []string) {
	return []string{"GTEST_FILTER=" + strings.Join(cases, ":")}, nil
}

func (googleTest) Cases(ctx context.Context, runner *proc.Runner, c proc.Command) ([]string, error) {
	c.Args = slices.Concat(c.Args, []string{"--gtest_list_tests"})
	listing, _, _, err := runner.Output(ctx, c)
	return gtestCases(listing), err
}

// gtestCases returns the full names in the output of --gtest_list_tests.
func gtestCases(listing []byte) []string {
	var names []string
	suite := ""
	for line := range strings.Lines(string(listing)) {
		line, _, _ = strings.Cut(strings.TrimRight(line, "\r\n"), "  # ")
		name, indented := strings.CutPrefix(line, "  ")
		switch {
		case name == "" || strings.Contains(name, " "):
		case indented && suite != "":
			names = append(names, suite+name)
		case strings.HasSuffix(line, "."):
			suite = line
		}
	}
	return names
}

func (googleTest) place(ctx context.Context, runner *proc.Runner, c proc.Command, name string) (string, int) {
	dir, err := os.MkdirTemp("", "forgemcp-tests-")
	if err != nil {
		return "", 0
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "cases.json")
	c.Args = slices.Concat(c.Args,
		[]string{"--gtest_list_tests", "--gtest_filter=" + name, "--gtest_output=json:" + path})
	if _, err := runner.Run(ctx, c); err != nil {
		return "", 0
	}
	var listing struct {
		TestSuites []struct {
			TestSuite []struct {
				File string
				Line int
			}
		}
	}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &listing) != nil {
		return "", 0
	}
	for _, suite := range listing.TestSuites {
		for _, c := range suite.TestSuite {
			return joinEscapedBytes(c.File), c.Line
		}
	}
	return "", 0
}

// joinEscapedBytes undoes GoogleTest's JSON, which writes each byte of a UTF-8
// character as a character of its own where char is signed.
func joinEscapedBytes(text string) string {
	if raw, err := textpos.Latin1.Append(nil, text); err == nil && utf8.Valid(raw) {
		return string(raw)
	}
	return text
}
