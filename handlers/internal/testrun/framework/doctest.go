package framework

import (
	"context"
	"html"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

type doctest struct{}

func (doctest) functions() functions {
	return functions{
		own:       inNamespace("doctest"),
		exception: "ConsoleReporter::test_case_exception",
	}
}

func (doctest) newReader(p *Parser) func(string) bool {
	var d doctestState
	return func(line string) bool { return d.heading(p, line) || d.line(p, line) }
}

// doctestState follows the heading that doctest prints before a case's failures: a
// rule, the case's place, its suite and name, any subcases, and an empty line.
type doctestState struct {
	afterRule bool
	named     bool // the heading has given the name, and has not ended
	inCase    bool
	file      string
	number    int
	subcases  []string
}

// scenario starts the name of each case that SCENARIO makes. The answers leave out its indentation.
const scenario = "  Scenario: "

func (d *doctestState) heading(p *Parser, line string) bool {
	name, isCase := strings.CutPrefix(line, "TEST CASE:  ")
	switch {
	case isRule(line, "="):
		*d = doctestState{afterRule: true}
		return false
	case isCase || d.afterRule && d.number > 0 && strings.HasPrefix(line, scenario):
		p.end()
		p.current, p.part = strings.TrimSpace(name), ""
		d.afterRule, d.named, d.inCase, d.subcases = false, true, true, nil
		return true
	case d.named && strings.HasPrefix(line, "  ") && len(d.subcases) < mostParts:
		d.subcases = append(d.subcases, clip(strings.TrimSpace(line)))
		p.part = partLine("subcase", d.subcases)
		return true
	case d.afterRule && d.number == 0:
		d.file, d.number, d.afterRule = splitPlace(strings.TrimSuffix(line, ":"))
	}
	d.named = false
	return false
}

var (
	doctestError   = lazy.Regexp(`^(.+?(?::\d+|\(\d+\))): (?:FATAL )?ERROR: (.*)`)
	doctestVerdict = lazy.Regexp(`^Test case exceeded time limit of |[Mm]arking it as failed!$`)
)

func (d *doctestState) line(p *Parser, line string) bool {
	switch {
	case line == `[doctest] run with "--help" for options`:
		p.report.stopped = true // until the totals come
		return true
	case strings.HasPrefix(line, "[doctest] test cases:"):
		p.addTotals(line)
		return true
	case !d.inCase:
		return false
	case strings.HasSuffix(strings.TrimSuffix(line, "!"), "marking it as not failed"):
		p.end()
		p.report.Failures = slices.DeleteFunc(p.report.Failures, func(f Failure) bool { return f.Case == p.current })
		return true
	case doctestVerdict.Get().MatchString(line):
		p.record(Failure{Kind: Assertion, File: d.file, Line: d.number, Message: line})
		return true
	}
	// Loggers print "file:1: ERROR: " too, so it counts only inside a case.
	if p.identified || !strings.Contains(line, "ERROR: ") {
		return false
	}
	m := doctestError.Get().FindStringSubmatch(line)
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
	body = paragraph(body)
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

func (doctest) marks() []string { return []string{"dt-list-test-cases", "_ZN7doctest6detail7regTest"} }

func (doctest) OwnFilter(args, _ []string) (only string, filtered bool) {
	for _, arg := range args {
		option, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(arg, "-"), "dt-"), "=")
		if option != "test-case" && option != "tc" {
			continue
		}
		if strings.ContainsAny(strings.ReplaceAll(value, `\,`, ""), "*?,") {
			return "", true
		}
		return strings.TrimSpace(strings.ReplaceAll(value, `\,`, ",")), true
	}
	return "", false
}

func (doctest) Filter(cases []string) (env, args []string) {
	// A star cannot be escaped, but a question mark stands for only one character.
	escape := strings.NewReplacer(`\`, "?", ",", `\,`, "*", "?")
	var patterns []string
	for _, name := range cases {
		patterns = append(patterns, escape.Replace(name))
		if strings.HasPrefix("  "+name, scenario) {
			patterns = append(patterns, "  "+escape.Replace(name))
		}
	}
	return nil, []string{"--dt-case-sensitive=true", "--dt-test-case=" + strings.Join(patterns, ",")}
}

var doctestListed = lazy.Regexp(`<TestCase name="([^"]*)"`)

func (doctest) Cases(ctx context.Context, runner *proc.Runner, c proc.Command) ([]string, error) {
	out, _, err := listing(ctx, runner, c, "--dt-list-test-cases", "--dt-reporters=xml")
	var names []string
	for _, m := range doctestListed.Get().FindAllStringSubmatch(out, -1) {
		names = append(names, strings.TrimSpace(html.UnescapeString(m[1])))
	}
	return names, err
}

// debugSettings keeps doctest from trapping at each failed check, as it does when it finds a debugger.
func (doctest) debugSettings() (env, args []string) { return nil, []string{"--dt-no-breaks=true"} }
