package framework

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

type catch2 struct{}

func (catch2) functions() functions {
	return functions{
		own:       inNamespace("Catch"),
		assertion: "Catch::RunContext::populateReaction",
		exception: "Catch::RunContext::handleUnexpectedInflightException",
	}
}

func (catch2) newReader(p *Parser) func(string) bool {
	var c catchState
	return func(line string) bool { return c.line(p, line) }
}

// catchState follows the heading that Catch2 prints before a case's failures:
// a rule, the name (wrapped), any sections (indented), and another rule.
type catchState struct {
	heading bool   // after a rule
	name    string // the unindented lines since then
	// sections are the indented lines since then.
	sections []string
	// lastName and lastSections are those between the last two rules.
	lastName     string
	lastSections []string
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
		*c = catchState{heading: true, lastName: c.name, lastSections: c.sections}
		return true
	case isRule(line, ".") && c.heading:
		// Only the dots prove that the rules were Catch2's.
		p.current, p.part, *c = c.lastName, partLine("section", c.lastSections), catchState{}
		return true
	case strings.HasPrefix(line, "Randomness seeded to: "):
		p.report.stopped = true // until the totals come
		return true
	case isRule(line, "="):
		p.end()
		return true
	case line == "No tests ran":
		p.report.Counted, p.report.stopped = true, false
		return true
	case strings.HasPrefix(line, "All tests passed ("):
		if m := catchPassed.Get().FindStringSubmatch(line); m != nil {
			p.report.Counted, p.report.stopped = true, false
			p.report.Cases.Passed += printed.Number(m[1])
		}
		return true
	case strings.HasPrefix(line, "test cases: "):
		p.addTotals(line)
		catchExpectations(p, line)
		return true
	}
	if where, ok := strings.CutSuffix(line, ": FAILED:"); ok {
		if file, n, ok := splitPlace(where); ok {
			p.begin(Failure{Kind: Assertion, File: file, Line: n}, finishCatch)
			return true
		}
	}
	if c.heading {
		c.headingLine(line)
	}
	return false
}

// mostParts is how many nested sections or subcases are remembered.
const mostParts = 10

func (c *catchState) headingLine(line string) {
	text := strings.TrimLeft(line, " ")
	// A name with a label, such as "Scenario: ", is wrapped under the text after it.
	indent, label := len(line)-len(text), strings.Index(c.name, ": ")
	switch {
	case len(c.sections) == 0 && (indent == 0 || indent == label+2 && label > 0 && len(c.name) > 50):
		c.name = clip(strings.TrimSpace(c.name + " " + text))
	case len(c.sections) < mostParts:
		c.sections = append(c.sections, clip(text))
	}
}

// partLine says which of a case's nested parts was running.
func partLine(noun string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "in " + noun + ": " + strings.Join(names, " / ")
}

// catchExpectations deals with the cases that may or should fail. Catch2 prints their
// failures like any other, and nothing for a case that should have failed and did not.
func catchExpectations(p *Parser, totals string) {
	r := &p.report
	switch expected := strings.Contains(totals, "failed as expected"); {
	case expected && r.Cases.Failed == 0:
		p.forget(0)
		r.Omitted = 0
	case expected || r.Cases.Failed > len(failedCases(r.Failures)) && r.Omitted == 0:
		r.doubt = catch2{}
	}
}

// failedCases returns the cases that have a failure, by their [unwrapped] names.
func failedCases(failures []Failure) map[string]bool {
	names := map[string]bool{}
	for _, f := range failures {
		names[unwrapped(f.Case)] = true
	}
	return names
}

// unwrapped returns a name without the characters that wrapping it may add.
func unwrapped(name string) string { return strings.NewReplacer(" ", "", "-", "").Replace(name) }

func (c catch2) review(ctx context.Context, runner *proc.Runner, command proc.Command, r *Report) {
	command.Args = nil // The test's own choice of cases would widen ours.
	mayFail, _ := c.list(ctx, runner, command, "[!mayfail]")
	shouldFail, _ := c.list(ctx, runner, command, "[!shouldfail]")
	printed, excused := failedCases(r.Failures), map[string]bool{}
	for _, name := range slices.Concat(mayFail, shouldFail) {
		excused[unwrapped(name)] = true
	}
	r.Failures = slices.DeleteFunc(r.Failures, func(f Failure) bool {
		return excused[unwrapped(f.Case)] && f.Kind != Crash
	})
	silent := slices.DeleteFunc(shouldFail, func(name string) bool { return printed[unwrapped(name)] })
	if len(silent) == r.Cases.Failed-len(failedCases(r.Failures)) {
		for _, name := range silent {
			r.Failures = append(r.Failures,
				Failure{Kind: Assertion, Case: name, Message: "passed, but is tagged [!shouldfail]", Count: 1})
		}
	}
}

// addTotals reads the closing count of cases, in Catch2's or doctest's words.
func (p *Parser) addTotals(line string) {
	p.end()
	p.current, p.part, p.report.stopped = "", "", false
	cases := &p.report.Cases
	for _, m := range caseTotal.Get().FindAllStringSubmatch(line, -1) {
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

// marks are an option of version 2, one of version 3, and an import from a shared library.
func (catch2) marks() []string {
	return []string{"--list-test-names-only", "--list-listeners", "_ZN5Catch7AutoReg"}
}

var catchEscaped = lazy.Regexp(`\\(.)`)

func (catch2) OwnFilter(args, _ []string) (only string, filtered bool) {
	specs := operands(args, "-r", "--reporter", "-o", "--out", "-n", "--name", "-x", "--abortx", "-w", "--warn", "-d",
		"--durations", "-D", "--min-duration", "-v", "--verbosity", "--order", "--rng-seed",
		"--use-colour", "--colour-mode")
	if len(specs) == 1 && !strings.ContainsAny(catchEscaped.Get().ReplaceAllString(specs[0], ""), `*,[~"`) {
		return catchEscaped.Get().ReplaceAllString(specs[0], "$1"), true
	}
	return "", len(specs) > 0
}

var catchSpecial = lazy.Regexp(`[\\,\[\]*~"]|^-`)

func (catch2) Filter(cases []string) (env, args []string) {
	var specs []string
	for _, name := range cases {
		specs = append(specs, catchSpecial.Get().ReplaceAllString(name, `\$0`))
	}
	return nil, []string{strings.Join(specs, ",")}
}

func (c catch2) Cases(ctx context.Context, runner *proc.Runner, command proc.Command) ([]string, error) {
	command.Args = nil // A reporter of the test's own would change the list's form.
	return c.list(ctx, runner, command)
}

// list returns the names of the cases that fit the specs. Each version refuses the other's option.
func (catch2) list(ctx context.Context, runner *proc.Runner, c proc.Command, specs ...string) ([]string, error) {
	out, errs, err := listing(ctx, runner, c, append(specs, "--list-test-names-only")...)
	if err == nil && strings.Contains(errs, "--list-test-names-only") {
		out, _, err = listing(ctx, runner, c, append(specs, "--list-tests", "--verbosity", "quiet")...)
	}
	if err != nil || Parse([]byte(out)).Counted {
		return nil, err // Its main function has dropped the arguments, and run the cases.
	}
	var names []string
	for line := range strings.Lines(out) {
		name := strings.TrimRight(line, "\r\n")
		if strings.HasPrefix(name, `"#`) {
			name = strings.TrimSuffix(name[1:], `"`)
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}
