package framework

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

type boostTest struct{}

func (boostTest) functions() functions {
	return functions{
		own:       inNamespace("boost::(?:unit_test|execution_monitor|detail)") + `|_invoker$`,
		assertion: "boost::unit_test::output::compiler_log_formatter::log_entry_start",
		exception: "boost::unit_test::output::compiler_log_formatter::log_exception_start",
	}
}

func (boostTest) newReader(p *Parser) func(string) bool {
	var b boostState
	return func(line string) bool { return b.line(p, line) }
}

// boostState is one run. Boost.Test names only the cases that fail.
type boostState struct {
	total   int // the cases that it set out to run
	first   int // the index of its first failure
	crashed bool
}

var (
	boostStart = lazy.Regexp(`^Running (\d+) test cases?\.\.\.$`)
	boostEntry = lazy.Regexp(
		`^(.+?(?:\(\d+\)|:\d+)): (?:(fatal error|error): in "(.*?)": |` +
			`(last checkpoint|warning|info|Entering|Leaving|Test ))(.*)`)
	boostEnd = lazy.Regexp(
		`^(?:\*\*\* (?:(No errors) detected|\d+ failures? (?:is|are) detected|` +
			`Errors were detected|The test module .* was)` +
			`|Test module ".*" (?:has (passed)|has failed|was aborted|was skipped))`)
	boostSignal = lazy.Regexp(`^(?:signal: |memory access violation|stack overflow|integer divi|illegal instruction)`)
	boostValues = lazy.Regexp(`^(?:critical )?check (.* == .*) has failed \[(.*)\]`)
)

func (b *boostState) line(p *Parser, line string) bool {
	switch {
	case strings.HasPrefix(line, "Running "):
		if m := boostStart.Get().FindStringSubmatch(line); m != nil {
			p.end()
			*b = boostState{total: printed.Number(m[1]), first: len(p.report.Failures)}
			p.report.doubt = boostTest{} // until the closing line comes
			return true
		}
	case strings.HasPrefix(line, "Test setup error: "):
		p.begin(Failure{Kind: Exit, Message: line}, finishBoost)
		return true
	case strings.HasPrefix(line, "*** ") || strings.HasPrefix(line, "Test module "):
		if m := boostEnd.Get().FindStringSubmatch(line); m != nil {
			b.end(p, m[1]+m[2] != "")
			if strings.Contains(line, " expected)") || strings.HasSuffix(line, "has failed with:") {
				p.report.doubt = boostTest{}
			}
			return true
		}
	}
	mayEndFailure := p.open != nil && (b.total > 0 || strings.Contains(line, "checkpoint"))
	if !mayEndFailure && !strings.Contains(line, `error: in "`) {
		return false
	}
	m := boostEntry.Get().FindStringSubmatch(line)
	if m != nil {
		b.entry(p, m[1], m[3], m[2]+m[4], m[5])
	}
	return m != nil
}

func (b *boostState) entry(p *Parser, where, name, level, text string) {
	file, n, _ := splitPlace(where)
	if !strings.HasSuffix(level, "error") {
		if level == "last checkpoint" && p.open != nil && p.open.Line == 0 {
			p.open.File, p.open.Line = file, n
			return // The context of the failure may follow.
		}
		p.end()
		return
	}
	f := Failure{Kind: Assertion, File: file, Line: n, Message: text}
	switch {
	case n == 0 && boostSignal.Get().MatchString(text):
		f.Kind, f.File, b.crashed = Crash, "", true
	case n == 0:
		f.Kind, f.File = Exception, ""
	}
	p.end()
	p.current = name
	p.begin(f, finishBoost)
}

func (b *boostState) end(p *Parser, ok bool) {
	p.end()
	r, failures := &p.report, 0
	if ok {
		p.forget(b.first) // They were expected.
	} else {
		failures = max(1, len(failedCases(r.Failures[min(b.first, len(r.Failures)):])))
	}
	r.Cases.Failed += failures
	if !b.crashed && r.Omitted == 0 { // A crash ends the run, and the cases before it are not known.
		r.Cases.Passed += max(0, b.total-failures)
	}
	r.Counted, r.doubt, p.current = r.Counted || b.total > 0, nil, ""
	*b = boostState{first: len(r.Failures)}
}

func finishBoost(f *Failure, body []string) {
	if m := boostValues.Get().FindStringSubmatch(f.Message); m != nil {
		f.comparedIn(m[1], strings.Replace(m[2], " != ", " == ", 1), " == ")
	}
	f.Message = compact(append([]string{f.Message}, paragraph(body)...))
}

func (t boostTest) review(ctx context.Context, runner *proc.Runner, c proc.Command, r *Report) {
	if r.Cases.Failed == 0 {
		// The closing line is missing, so a case called exit, unless the test has turned that line off.
		if !hasOption(slices.Concat(c.Args, c.Env), "-r", "--report_level", "-e", "--report_sink",
			"-m", "--report_format", "-o", "--output_format", "BOOST_TEST_REPORT_LEVEL", "BOOST_TEST_REPORT_SINK",
			"BOOST_TEST_REPORT_FORMAT", "BOOST_TEST_OUTPUT_FORMAT") {
			r.stopped = true
			r.Cases.Failed++
		}
		return
	}
	cases, _ := t.list(ctx, runner, c)
	allowed := map[string]int{}
	for _, listed := range cases {
		allowed[listed.name] = listed.expectedFailures
	}
	for _, f := range r.Failures {
		if allowed[f.Case] -= f.Count; f.Kind != Assertion {
			allowed[f.Case] = -1
		}
	}
	before := len(failedCases(r.Failures))
	real := slices.DeleteFunc(slices.Clone(r.Failures), func(f Failure) bool { return allowed[f.Case] >= 0 })
	if excused := before - len(failedCases(real)); len(real) > 0 {
		r.Failures, r.Cases.Failed, r.Cases.Passed = real, max(1, r.Cases.Failed-excused), r.Cases.Passed+excused
	}
}

func (boostTest) marks() []string {
	return []string{
		"BOOST_TEST_RUN_FILTERS", "_ZN5boost9unit_test9ut_detail24auto_test_unit", "_ZN5boost9unit_test14unit_test_main",
	}
}

func (boostTest) OwnFilter(args, env []string) (only string, filtered bool) {
	// What follows "--" is not for Boost.Test.
	return "", hasOption(slices.Concat(args, env), "--run_test", "-t", "--", "BOOST_TEST_RUN_FILTERS")
}

func (boostTest) Filter(cases []string) (env, args []string) {
	for _, name := range cases {
		args = append(args, "--run_test="+name)
	}
	return nil, args
}

func (t boostTest) Cases(ctx context.Context, runner *proc.Runner, c proc.Command) (names []string, err error) {
	cases, err := t.list(ctx, runner, c)
	for _, listed := range cases {
		if listed.enabled {
			names = append(names, listed.name)
		}
	}
	return names, err
}

type boostCase struct {
	name             string
	enabled          bool
	expectedFailures int
}

func (boostTest) list(ctx context.Context, runner *proc.Runner, c proc.Command) ([]boostCase, error) {
	c.Args = slices.Concat([]string{"--list_content=DOT"}, c.Args)
	out, errs, err := listing(ctx, runner, c)
	return boostCases(out + errs), err
}

var (
	boostNode     = lazy.Regexp(`^tu(\d+)\[.*color=(\w+),label="([^|"]*)(.*)`)
	boostExpected = lazy.Regexp(`\|expected failures=(\d+)`)
)

// boostCases reads the graph of a module. Braces follow each suite, and hold what is in it.
func boostCases(graph string) (cases []boostCase) {
	const firstCaseID = 0x10000
	var suites []string
	for line := range strings.Lines(graph) {
		m := boostNode.Get().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "}") && len(suites) > 0:
			suites = suites[:len(suites)-1]
		case m == nil:
		case printed.Number(m[1]) < firstCaseID:
			suites = append(suites, m[3])
		case len(suites) > 0: // The outermost suite is the module, which is no part of a name.
			c := boostCase{name: strings.Join(slices.Concat(suites[1:], m[3:4]), "/"), enabled: m[2] == "green"}
			if expected := boostExpected.Get().FindStringSubmatch(m[4]); expected != nil {
				c.expectedFailures = printed.Number(expected[1])
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (boostTest) alias(name string) string { return name[strings.LastIndex(name, "/")+1:] }

func (boostTest) debugSettings() (env, args []string) {
	return []string{"BOOST_TEST_CATCH_SYSTEM_ERRORS=no"}, nil
}
