package framework

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

type qtTest struct{}

func (qtTest) functions() functions {
	return functions{
		own:       inNamespace("QTest") + `|::qt_static_metacall$`,
		assertion: "QTestResult::addFailure",
	}
}

func (qtTest) newReader(p *Parser) func(string) bool {
	var q qtState
	return func(line string) bool { return q.line(p, line) }
}

// qtState is the run of one class. A case is one of its functions, as in "Class::function".
type qtState struct {
	class  string
	fatal  bool // the last entry was a QFATAL, which the next repeats as a failure
	threw  bool // the last failure is an exception whose text the C++ library has yet to print
	passes int  // those of cases, and not of the set-up or clean-up
	// verbose means that passes are printed.
	verbose bool
}

var (
	qtEntry = lazy.Regexp(
		`(PASS|FAIL!|XFAIL|XPASS|SKIP|B[A-Z]{4,5}|Q[A-Z]{4,8}|WARNING|INFO|RESULT) *: ` +
			`([\w:]+::(\w+))\((.*?)\)(?: (.*))?$`)
	qtRow     = lazy.Regexp(`^([^()]*(?:\([^()]*\)[^()]*)*)\)(?: (.*))?$`)
	qtTotals  = lazy.Regexp(`^Totals: (\d+) passed, (\d+) failed, (\d+) skipped`)
	qtPlace   = lazy.Regexp(`^Loc: \[(.*)\]$|^(.*) : failure location$`)
	qtValue   = lazy.Regexp(`^(Actual|Computed|Expected|Baseline) *(?:\(.*?\) *)?: (.*)`)
	qtAssert  = lazy.Regexp(`^(ASSERT.*?),? (?:in )?file (.+), line (\d+)$`)
	qtRunning = lazy.Regexp(`^ +(\w+) function time: `)
)

func (q *qtState) line(p *Parser, line string) bool {
	if class, ok := strings.CutPrefix(line, "********* Start testing of "); ok {
		p.end()
		*q = qtState{class: strings.TrimSuffix(class, " *********")}
		p.report.stopped = true // until the totals come
		return true
	}
	if q.class == "" {
		return false
	}
	if m := qtEntry.Get().FindStringSubmatch(line); m != nil {
		row, text := m[4], m[5]
		if balanced := qtRow.Get().FindStringSubmatch(strings.TrimSpace(row + ") " + text)); balanced != nil {
			row, text = balanced[1], balanced[2]
		}
		q.entry(p, m[1], m[2], row, text)
		return true
	}
	if m := qtTotals.Get().FindStringSubmatch(line); m != nil {
		p.end()
		r := &p.report
		if !q.verbose {
			q.passes = max(0, printed.Number(m[1])-2) // less initTestCase and cleanupTestCase
			r.verdicts = nil
		}
		r.Counted, r.stopped, p.part = true, false, ""
		r.Cases.Passed += q.passes
		r.Cases.Failed += printed.Number(m[2])
		r.Cases.Skipped += printed.Number(m[3])
		return true
	}
	if m := qtRunning.Get().FindStringSubmatch(line); m != nil && p.open != nil && p.open.Kind == Crash {
		p.open.Case = q.class + "::" + m[1]
		p.end()
		return true
	}
	switch n := len(p.report.Failures); {
	case strings.HasPrefix(line, "Received signal ") && !q.fatal:
		p.end()
		p.part = ""
		if !q.threw {
			p.current = ""
		}
		p.begin(Failure{Kind: Crash, Message: line}, nil)
		return true
	case q.threw && n > 0 && uncaught.Get().MatchString(line):
		p.forget(n - 1)
	}
	return false
}

func (q *qtState) entry(p *Parser, kind, name, row, text string) {
	p.end()
	p.current, p.part = name, ""
	if row != "" {
		p.part = "in row: " + row
	}
	v, afterFatal := notSeen, q.fatal
	switch kind {
	case "PASS", "BPASS":
		v, q.verbose = passed, true
	case "SKIP", "BFAIL":
		v = skipped
	case "FAIL!", "XPASS":
		v, q.threw = failed, strings.HasPrefix(text, "Caught unhandled exception")
		if q.threw {
			p.record(Failure{Kind: Exception, Message: text}) // Its place is in Qt's own source.
		} else if !afterFatal {
			p.begin(Failure{Kind: Assertion, Message: text}, finishQt)
		}
	case "QFATAL":
		q.fatal = true
		f := Failure{Kind: Crash, Message: text}
		if m := qtAssert.Get().FindStringSubmatch(text); m != nil {
			f = Failure{Kind: Assertion, Message: m[1], File: m[2], Line: printed.Number(m[3])}
		}
		p.record(f)
		p.report.fatal = true
	}
	if strings.HasSuffix(name, "::initTestCase") || strings.HasSuffix(name, "::cleanupTestCase") {
		return
	}
	if p.note(name, v); v == passed {
		q.passes++
	}
}

func finishQt(f *Failure, body []string) {
	lines := []string{f.Message}
	for _, line := range body {
		line = strings.Join(strings.Fields(line), " ")
		if m := qtPlace.Get().FindStringSubmatch(line); m != nil {
			f.File, f.Line, _ = splitPlace(m[1] + m[2])
			break
		}
		lines = append(lines, line)
		if m := qtValue.Get().FindStringSubmatch(line); m != nil && (m[1] == "Actual" || m[1] == "Computed") {
			f.Actual = m[2]
		} else if m != nil {
			f.Expected = m[2]
		}
	}
	f.Message = compact(lines)
}

// marks are the import of QTest::qExec.
func (qtTest) marks() []string { return []string{"_ZN5QTest5qExecEP7QObject", "?qExec@QTest@@"} }

func (qtTest) OwnFilter(args, _ []string) (only string, filtered bool) {
	functions := operands(args, "-o", "-platform", "-style", "-maxwarnings", "-eventdelay", "-keydelay", "-mousedelay")
	return "", len(functions) > 0
}

func (t qtTest) Filter(cases []string) (env, args []string) {
	for _, name := range cases {
		args = append(args, t.alias(name))
	}
	return nil, args
}

func (qtTest) alias(name string) string { return name[strings.LastIndex(name, ":")+1:] }

var qtListed = lazy.Regexp(`(?m)^([\w:]+) (\w+)(?: .*)?\r?$`)

// Cases lists none for a program with several classes, since each refuses the names of the others' functions.
func (qtTest) Cases(ctx context.Context, runner *proc.Runner, c proc.Command) (names []string, err error) {
	out, _, err := listing(ctx, runner, c, "-datatags")
	if err != nil || strings.Contains(out, "Start testing of") {
		return nil, err
	}
	listed := qtListed.Get().FindAllStringSubmatch(out, -1)
	for _, m := range listed {
		if m[1] != listed[0][1] {
			return nil, nil
		}
		names = append(names, m[1]+"::"+m[2])
	}
	return slices.Compact(names), nil
}

// debugSettings keeps Qt from starting a second debugger.
func (qtTest) debugSettings() (env, args []string) {
	return []string{"QTEST_DISABLE_STACK_DUMP=1"}, nil
}
