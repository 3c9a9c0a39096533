package framework

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// check is the Check framework. A case here is a START_TEST. Check can choose
// only whole groups of them, whose names it cannot list, so its programs run whole.
type check struct{}

func (check) functions() functions {
	return functions{
		own:       `^(?:srunner|tcase_run)_\w+$`,
		assertion: "_ck_assert_failed",
	}
}

func (check) newReader(p *Parser) func(string) bool {
	return func(line string) bool { return checkLine(p, line) }
}

var (
	checkTotals = lazy.Regexp(`\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)$`)
	checkResult = lazy.Regexp(`^(.+?):(\d+):([FES]):(.*?):(\w+):(\d+): (.*)`)
	checkTAP    = lazy.Regexp(`(not )?ok \d+ - .*?:.*?:(\w+): `)
	checkValues = lazy.Regexp(`^Assertion '(.*) == (.*)' failed: (.*)`)
)

func checkLine(p *Parser, line string) bool {
	if strings.Contains(line, "%: Checks: ") {
		if m := checkTotals.Get().FindStringSubmatch(line); m != nil {
			p.end()
			r, failures := &p.report, printed.Number(m[2])+printed.Number(m[3])
			r.Counted, r.fatal = true, false
			r.Cases.Passed += max(0, printed.Number(m[1])-failures)
			r.Cases.Failed += failures
			if m[3] == "0" && len(p.aborts) > 0 {
				p.forget(p.aborts[0]) // The cases expected the signal.
			}
			return true
		}
	}
	if strings.Contains(line, "ok ") {
		if m := checkTAP.Get().FindStringSubmatch(line); m != nil {
			p.note(m[2], map[string]verdict{"": passed, "not ": failed}[m[1]])
			return true
		}
	}
	if !strings.Contains(line, ":F:") && !strings.Contains(line, ":E:") && !strings.Contains(line, ":S:") {
		return false
	}
	m := checkResult.Get().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	f := Failure{Kind: Assertion, File: m[1], Line: printed.Number(m[2]), Message: m[7]}
	switch ending := strings.TrimPrefix(f.Message, "(after this point) "); {
	case strings.HasPrefix(ending, "Received signal "):
		f.Kind = Crash
	case strings.HasPrefix(ending, "Test timeout expired"):
		f.Kind = Timeout
	case strings.HasPrefix(ending, "Early exit "):
		f.Kind = Exit
	}
	if values := checkValues.Get().FindStringSubmatch(f.Message); values != nil {
		left, right := values[1], values[2]
		if l, r, ok := strings.Cut(strings.TrimPrefix(values[3], left+" == "), ", "+right+" == "); ok {
			f.compared(operand{left, l}, operand{right, r})
		}
	}
	p.end()
	if p.current = m[5]; m[6] != "0" {
		p.part = "where _i = " + m[6]
	}
	p.record(f)
	p.current, p.part, p.report.fatal = "", "", false // Each case has a process of its own.
	return true
}

func (check) marks() []string { return []string{"srunner_run"} }

func (check) OwnFilter(_, env []string) (only string, filtered bool) {
	return "", hasOption(env, "CK_TAP_LOG_FILE_NAME")
}

// Filter asks for the log that names the cases that pass, on the standard output.
func (check) Filter([]string) (env, args []string) { return []string{"CK_TAP_LOG_FILE_NAME=-"}, nil }

func (check) Cases(_ context.Context, _ *proc.Runner, c proc.Command) (names []string, err error) {
	functions, _, err := contents(c.Path)
	for _, function := range functions {
		// START_TEST names the function so since version 0.13.
		if name, ok := strings.CutSuffix(function, "_fn"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// debugSettings keeps the cases in the process that the debugger watches.
func (check) debugSettings() (env, args []string) { return []string{"CK_FORK=no"}, nil }
