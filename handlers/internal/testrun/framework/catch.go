package framework

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

type catch2 struct{}

func (catch2) newReader(p *Parser) func(string) bool {
	var c catchState
	return func(line string) bool { return c.line(p, line) }
}

// catchState follows the heading that Catch2 prints before a case's failures:
// a rule, the name (wrapped), any sections (indented), and another rule.
type catchState struct {
	heading bool   // after a rule
	name    string // the unindented lines since then
	last    string // the name between the last two rules
}

var (
	catchPassed = lazy.Regexp(`^All tests passed \(.* in (\d+) test cases?\)`)
	caseTotal   = lazy.Regexp(`(\d+) (passed|failed as expected|failed|skipped)`)
)

// isRule reports whether line is one of the frameworks' full-width separators.
func isRule(line, of string) bool {
	return len(line) >= 60 && strings.Trim(line, of) == ""
}

func (c *catchState) line(p *Parser, line string) bool {
	switch {
	case isRule(line, "-") && !p.identified:
		p.end()
		*c = catchState{heading: true, last: c.name}
		return true
	case isRule(line, ".") && c.heading:
		// Only the dots prove that the rules were Catch2's.
		p.current, *c = c.last, catchState{}
		return true
	case isRule(line, "="):
		p.end()
		return true
	case line == "No tests ran":
		p.report.Counted = true
		return true
	case strings.HasPrefix(line, "All tests passed ("):
		if m := catchPassed().FindStringSubmatch(line); m != nil {
			p.report.Counted = true
			p.report.Cases.Passed += printed.Number(m[1])
		}
		return true
	case strings.HasPrefix(line, "test cases: "):
		p.addTotals(line)
		return true
	}
	if where, ok := strings.CutSuffix(line, ": FAILED:"); ok {
		if file, n, ok := splitPlace(where); ok {
			p.begin(Failure{Kind: Assertion, File: file, Line: n}, finishCatch)
			return true
		}
	}
	if c.heading && !strings.HasPrefix(line, " ") {
		c.name = clip(strings.TrimSpace(c.name + " " + line))
	}
	return false
}

// addTotals reads the closing count of cases, in Catch2's or doctest's words.
func (p *Parser) addTotals(line string) {
	cases := &p.report.Cases
	for _, m := range caseTotal().FindAllStringSubmatch(line, -1) {
		p.report.Counted = true
		switch n := printed.Number(m[1]); m[2] {
		case "failed":
			cases.Failed += n
		case "skipped":
			cases.Skipped += n
		default:
			cases.Passed += n
		}
	}
}

// finishCatch reads a body of indented text under unindented labels. The
// assertion comes first, with no label.
func finishCatch(f *Failure, body []string) {
	parts := map[string]string{}
	label, message := "", ""
	for _, line := range body {
		if line == "" {
			break
		}
		text := strings.TrimSpace(line)
		switch {
		case !strings.HasPrefix(line, " "):
			label = text
			message += "\n" + text
		default:
			parts[label] = strings.TrimSpace(parts[label] + " " + text)
			message += " " + text
		}
		switch {
		case strings.HasPrefix(label, "due to unexpected exception"):
			f.Kind = Exception
		case strings.HasPrefix(label, "due to a fatal error"):
			f.Kind = Crash
		}
	}
	f.Message = strings.TrimSpace(message)
	if call := parts[""]; !strings.Contains(call, "_FALSE(") {
		f.comparedIn(arguments(call), parts["with expansion:"], " == ")
	}
}
