package framework

import (
	"context"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// cmocka's programs take no arguments, and always run every case.
type cmocka struct{}

func (cmocka) functions() functions {
	return functions{
		own:       `^_?cmocka_run_\w+$`,
		assertion: "_fail",
	}
}

func (cmocka) newReader(p *Parser) func(string) bool {
	var c cmockaState
	return func(line string) bool { return c.line(p, line) }
}

type cmockaState struct {
	active  bool // since a group's first line, which is the only one that GoogleTest's cannot be taken for
	summary bool // in the closing list, which repeats the verdicts
	// said is the last line that was not cmocka's. It is where fail_msg puts its message.
	said string
}

var (
	cmockaMarker = lazy.Regexp(
		`\[( RUN      |       OK |  FAILED  |  SKIPPED |  PASSED  |  ERROR   |==========)\] (.*)`)
	cmockaPlace  = lazy.Regexp(`^(?:\[   LINE   \] --- )?(.+?):(\d+): (?:error|note): (.*)`)
	cmockaValues = lazy.Regexp(`^(".*"|-?\d\w*)(?: \(\w+\))? != (".*"|-?\d\w*)(?: \(\w+\))?$`)
)

func (c *cmockaState) line(p *Parser, line string) bool {
	if _, text, ok := strings.Cut(line, "[==========] "); ok {
		c.active, c.summary = strings.Contains(text, " test(s)"), strings.HasSuffix(text, " run.")
	}
	if !c.active {
		return false
	}
	m := cmockaMarker.Get().FindStringSubmatch(line)
	if m == nil {
		c.said = line
		return false
	}
	marker, text := strings.TrimSpace(m[1]), m[2]
	message, isMessage := strings.CutPrefix(text, "--- ")
	switch {
	case c.summary || marker == "==========":
		p.end()
		p.report.Counted = p.report.Counted || c.summary
		p.note("", notSeen)
	case marker == "RUN":
		p.end()
		p.current, p.running, p.excerpt, c.said = text, true, excerpt{}, ""
	case marker == "ERROR" && isMessage:
		p.begin(Failure{Kind: Assertion}, finishCmocka)
		if said, ok := strings.CutPrefix(c.said, "ERROR: "); ok {
			p.body = append(p.body, said)
		}
		p.body = append(p.body, message)
	case p.running:
		c.verdict(p, marker)
	case marker == "FAILED": // The group's set-up or tear-down.
		if p.open == nil {
			p.begin(Failure{Kind: Assertion}, finishCmocka)
		}
		p.body = append(p.body, text+" failed")
		p.end()
		p.report.Cases.Failed++
	}
	return true
}

func (c *cmockaState) verdict(p *Parser, marker string) {
	v := map[string]verdict{"OK": passed, "SKIPPED": skipped, "FAILED": failed, "ERROR": failed}[marker]
	if v == failed && p.open == nil {
		// A case's set-up failed, and there is no more than this line about it.
		p.begin(Failure{Kind: Assertion}, finishCmocka)
		p.body = append(p.body, c.said)
	}
	p.end()
	p.report.Cases.add(v)
	p.note(p.current, v)
	p.current, p.running, p.report.fatal = "", false, false
}

func finishCmocka(f *Failure, body []string) {
	var lines []string
	for _, line := range body {
		if m := cmockaPlace.Get().FindStringSubmatch(line); m != nil {
			if f.Line == 0 {
				f.File, f.Line = m[1], printed.Number(m[2])
			}
			line = strings.TrimPrefix(m[3], "Failure!")
		}
		// The values are in the order of assert_int_equal(actual, expected), which the manual's examples use.
		if m := cmockaValues.Get().FindStringSubmatch(line); m != nil {
			f.Actual, f.Expected = decimal(m[1]), decimal(m[2])
		}
		if strings.HasPrefix(line, "Test failed with exception: ") {
			f.Kind = Crash
		}
		lines = append(lines, line)
	}
	if f.Message = compact(lines); f.Message == "" {
		f.Message = "failed"
	}
}

// decimal rewrites an integer that cmocka printed in hexadecimal, whatever its type was.
func decimal(value string) string {
	if n, err := strconv.ParseUint(value, 0, 64); err == nil {
		return strconv.FormatInt(int64(n), 10)
	}
	return value
}

func (cmocka) marks() []string                               { return []string{"_cmocka_run_group_tests"} }
func (cmocka) OwnFilter(_, _ []string) (only string, _ bool) { return "", false }
func (cmocka) Filter([]string) (env, args []string)          { return nil, nil }

func (cmocka) Cases(_ context.Context, _ *proc.Runner, c proc.Command) ([]string, error) {
	return namedFunctions(c.Path)
}
