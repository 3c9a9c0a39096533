package framework

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// cppUTest is CppUTest. Its cases are named as in "Group.Case".
type cppUTest struct{}

func (cppUTest) functions() functions {
	return functions{
		own:       inNamespace("Utest|UtestShell|TestRegistry|CommandLineTestRunner"),
		assertion: "TestResult::addFailure",
	}
}

func (cppUTest) newReader(p *Parser) func(string) bool {
	var c cppUTestState
	return func(line string) bool { return c.line(p, line) }
}

type cppUTestState struct {
	// verbose is the case that -v has named, until its time is printed.
	verbose string
	ignored bool
	// failures counts the cases that have failed, and last is the latest of them.
	failures int
	last     string
}

var (
	cppUTestFailure = lazy.Regexp(`^(.+?): error: Failure in TEST\((\w+), (\w+)\)$`)
	cppUTestTime    = lazy.Regexp(` - \d+ ms$`)
	cppUTestTotals  = lazy.Regexp(
		`^(OK|Errors) \((\d+ failures, )?(?:ran nothing, )?\d+ tests, (\d+) ran, \d+ checks, (\d+) ignored`)
	cppUTestValues = lazy.Regexp(`(?s)expected <(.*?)>\nbut was  <(.*?)>(?:\n|$| threshold)`)
	cppUTestNumber = lazy.Regexp(`^ *(-?\d+) +\(?0x[0-9a-fA-F]+\)?$`)
)

func (c *cppUTestState) line(p *Parser, line string) bool {
	if m := unityFixed.Get().FindStringSubmatch(line); m != nil {
		// Unity's fixtures start their lines in the same way, so the line is left for them too.
		c.verbose, c.ignored = m[2]+"."+m[3], m[1] != ""
	}
	if c.verbose != "" && cppUTestTime.Get().MatchString(line) {
		p.end()
		if c.ignored {
			p.note(c.verbose, skipped)
		} else {
			p.note(c.verbose, passed)
		}
		c.verbose = ""
		return true
	}
	if strings.Contains(line, ": error: Failure in TEST(") {
		if m := cppUTestFailure.Get().FindStringSubmatch(line); m != nil {
			p.end()
			if p.current = m[2] + "." + m[3]; p.current != c.last {
				c.failures, c.last = c.failures+1, p.current
			}
			if c.verbose != "" {
				p.note(p.current, failed)
			}
			file, n, _ := splitPlace(m[1])
			p.begin(Failure{Kind: Assertion, File: file, Line: n}, finishCppUTest)
			p.current = ""
			return true
		}
	}
	m := cppUTestTotals.Get().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	p.end()
	r := &p.report
	if m[2] != "" {
		c.failures = max(1, c.failures)
	}
	r.Counted, r.fatal = true, false
	r.Cases.Passed += max(0, printed.Number(m[3])-c.failures)
	r.Cases.Failed += c.failures
	r.Cases.Skipped += printed.Number(m[4])
	*c = cppUTestState{}
	return true
}

func finishCppUTest(f *Failure, body []string) {
	body = paragraph(body)
	testLine := ""
	if len(body) > 0 {
		// A check that is outside the case's own body has its place on a second line.
		if file, n, ok := splitPlace(strings.TrimSuffix(body[0], ": error:")); ok {
			testLine = "in the case at " + f.File + ":" + strconv.Itoa(f.Line)
			f.File, f.Line, body = file, n, body[1:]
		}
	}
	// The caret under a difference points at nothing without its indentation.
	body = slices.DeleteFunc(slices.Clone(body), func(line string) bool { return strings.TrimSpace(line) == "^" })
	f.Message = compact(append(body, testLine))
	if m := cppUTestValues.Get().FindStringSubmatch(f.Message); m != nil {
		f.Expected = cppUTestNumber.Get().ReplaceAllString(m[1], "$1")
		f.Actual = cppUTestNumber.Get().ReplaceAllString(m[2], "$1")
	}
	switch {
	case strings.HasPrefix(f.Message, "Failed in separate process - killed by signal"):
		f.Kind = Crash
	case strings.HasPrefix(f.Message, "Unexpected exception"):
		f.Kind = Exception
	}
}

func (cppUTest) marks() []string { return []string{"CommandLineTestRunner"} }

var cppUTestFilter = lazy.Regexp(`^(?:-s?[gnt]|TEST\()`)

func (cppUTest) OwnFilter(args, _ []string) (only string, filtered bool) {
	return "", slices.ContainsFunc(args, cppUTestFilter.Get().MatchString)
}

// Filter chooses each of the names in each of the groups, which may be more than was asked.
func (cppUTest) Filter(cases []string) (env, args []string) {
	args = []string{"-v"}
	for _, full := range cases {
		group, name, _ := strings.Cut(full, ".")
		args = append(args, "-sg", group, "-sn", name)
	}
	return nil, args
}

var cppUTestListed = lazy.Regexp(`(?m)^\w+\.\w+(?: \w+\.\w+)*\r?$`)

func (cppUTest) Cases(ctx context.Context, runner *proc.Runner, c proc.Command) ([]string, error) {
	out, _, err := listing(ctx, runner, c, "-ln")
	return strings.Fields(cppUTestListed.Get().FindString(out)), err
}

func (cppUTest) alias(name string) string { return macroName(name) }
