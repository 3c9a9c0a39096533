package framework

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

type doctest struct{}

func (doctest) newReader(p *Parser) func(string) bool {
	return func(line string) bool { return doctestLine(p, line) }
}

var doctestError = lazy.Regexp(`^(.+?(?::\d+|\(\d+\))): (?:FATAL )?ERROR: (.*)`)

func doctestLine(p *Parser, line string) bool {
	if name, ok := strings.CutPrefix(line, "TEST CASE:  "); ok {
		p.end()
		p.current = name
		return true
	}
	if strings.HasPrefix(line, "[doctest] test cases:") {
		p.addTotals(line)
		return true
	}
	if strings.HasSuffix(line, "marking it as not failed") {
		p.end()
		p.report.Failures = slices.DeleteFunc(p.report.Failures, func(f Failure) bool { return f.Case == p.current })
		return true
	}
	// Loggers print "file:1: ERROR: " too, so it counts only inside a case.
	if p.current == "" || p.identified || !strings.Contains(line, "ERROR: ") {
		return false
	}
	m := doctestError().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	f := Failure{Kind: Assertion, Message: m[2]}
	f.File, f.Line, _ = splitPlace(m[1])
	switch {
	case strings.HasPrefix(f.Message, "test case CRASHED"):
		f.Kind = Crash
	case strings.Contains(f.Message, " THREW exception: "):
		f.Kind = Exception
	}
	p.begin(f, finishDoctest)
	return true
}

func finishDoctest(f *Failure, body []string) {
	if end := slices.Index(body, ""); end >= 0 {
		body = body[:end]
	}
	call, compared := strings.CutSuffix(f.Message, " is NOT correct!")
	f.Message = compact(append([]string{f.Message}, body...))
	if !compared || len(body) == 0 {
		return
	}
	switch macro, _, _ := strings.Cut(call, "("); {
	case strings.HasSuffix(macro, "_EQ"):
		// The last comma is the separator whenever the right side is a number.
		source, values := arguments(call), strings.Split(arguments(body[0]), ", ")
		if first, last := strings.Index(source, ", "), strings.LastIndex(source, ", "); first >= 0 && len(values) == 2 {
			f.compared(operand{source[:first], values[0]}, operand{source[last+2:], values[1]})
		}
	case !strings.HasSuffix(macro, "_FALSE"):
		f.comparedIn(arguments(call), arguments(body[0]), " == ")
	}
}
