package framework

import (
	"cmp"
	"context"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// unity is ThrowTheSwitch's Unity. Its programs take no arguments, and always run every case.
type unity struct{}

func (unity) functions() functions {
	return functions{
		own:       `^Unity(?:Default)?TestRun(?:ner)?$`,
		assertion: "UnityTestResultsFailBegin",
	}
}

func (unity) newReader(p *Parser) func(string) bool {
	var u unityState
	return func(line string) bool { return u.line(p, line) }
}

// unityState holds the counts before a run, which its totals are added to if it prints any.
type unityState struct {
	started bool
	before  Cases
	first   int // the index of the run's first failure
	// pending is the case of a fixture that has been named, and has printed something before its verdict.
	pending string
}

var (
	unityVerdict = lazy.Regexp(`^(.*?):(\d+):(\w+(?:\(.*?\))?|):(PASS|FAIL|IGNORE)(?::? (.*))?$`)
	unityFixed   = lazy.Regexp(`^(IGNORE_)?TEST\((\w+), (\w+)\)`)
	unityTotals  = lazy.Regexp(`^(\d+) Tests (\d+) Failures (\d+) Ignored`)
	unityValues  = lazy.Regexp(`Expected ('.*?'|\S+) Was ('.*?'|\S+?)(?:\. |\.?$)`)
)

func (u *unityState) line(p *Parser, line string) bool {
	if strings.Contains(line, " Tests ") {
		if m := unityTotals.Get().FindStringSubmatch(line); m != nil {
			u.totals(p, printed.Number(m[1]), printed.Number(m[2]), printed.Number(m[3]))
			return true
		}
	}
	// With -v, a fixture names a case before it runs it.
	if m := unityFixed.Get().FindStringSubmatch(line); m != nil {
		u.pending, line = m[2]+"."+m[3], line[len(m[0]):]
		if m[1] != "" {
			u.count(p, u.pending, skipped)
			return true
		}
	}
	if u.pending != "" && (strings.HasSuffix(line, " PASS") || strings.HasPrefix(line, " PASS (")) {
		u.count(p, u.pending, passed)
		return true
	}
	if !strings.Contains(line, ":PASS") && !strings.Contains(line, ":FAIL") && !strings.Contains(line, ":IGNORE") {
		return false
	}
	m := unityVerdict.Get().FindStringSubmatch(line)
	if m == nil || m[3] == "" && u.pending == "" {
		return false
	}
	file, name, message := m[1], m[3], m[5]
	if fixed := unityFixed.Get().FindStringSubmatch(name); fixed != nil {
		file, name = withoutProgress(file), fixed[2]+"."+fixed[3]
	} else if name == "" {
		name = u.pending
	}
	u.count(p, name, map[string]verdict{"PASS": passed, "FAIL": failed, "IGNORE": skipped}[m[4]])
	if m[4] == "FAIL" {
		f := Failure{Kind: Assertion, File: file, Line: printed.Number(m[2]), Message: cmp.Or(message, "FAIL")}
		if values := unityValues.Get().FindStringSubmatch(message); values != nil {
			f.Expected, f.Actual = values[1], values[2]
		}
		p.current = name
		p.record(f)
		p.current = ""
	}
	return true
}

// withoutProgress removes the dot that a fixture prints for each case from the start of a file's name.
func withoutProgress(file string) string {
	name := strings.TrimLeft(file, ".!")
	if strings.HasPrefix(name, "/") && strings.HasSuffix(file, "..."+name) {
		return ".." + name // It may be relative. A path in the workspace is found after these dots too.
	}
	return name
}

func (u *unityState) count(p *Parser, name string, v verdict) {
	p.end()
	if !u.started {
		*u = unityState{started: true, before: p.report.Cases, first: len(p.report.Failures)}
	}
	u.pending = ""
	p.report.Cases.add(v)
	p.note(name, v)
}

func (u *unityState) totals(p *Parser, total, failures, ignored int) {
	r := &p.report
	if u.started {
		r.Cases = u.before
		if failures == 0 {
			p.forget(u.first)
		}
	}
	r.Counted = true
	r.Cases.Passed += max(0, total-failures-ignored)
	r.Cases.Failed += failures
	r.Cases.Skipped += ignored
	*u = unityState{}
}

func (unity) marks() []string { return []string{"UnityDefaultTestRun", "UnityConcludeTest"} }

func (unity) OwnFilter(_, _ []string) (only string, _ bool) { return "", false }
func (unity) Filter([]string) (env, args []string)          { return nil, nil }

func (unity) Cases(_ context.Context, _ *proc.Runner, c proc.Command) ([]string, error) {
	return namedFunctions(c.Path)
}

// unityFixture is Unity's add-on for groups of cases, which are named as in "Group.Case".
type unityFixture struct{}

// newReader leaves the lines to Unity's reader, since the two share their totals.
func (unityFixture) newReader(*Parser) func(string) bool { return func(string) bool { return false } }

func (unityFixture) marks() []string { return []string{"UnityTestRunner"} }

func (unityFixture) OwnFilter(args, _ []string) (only string, filtered bool) {
	return "", hasOption(args, "-g", "-n")
}

// Filter can choose only by one part of a group's name and one of a case's.
func (unityFixture) Filter(cases []string) (env, args []string) {
	if group, name, _ := strings.Cut(cases[0], "."); len(cases) == 1 {
		return nil, []string{"-v", "-g", group, "-n", name}
	}
	return nil, []string{"-v"}
}

func (unityFixture) Cases(_ context.Context, _ *proc.Runner, c proc.Command) (names []string, err error) {
	_, constants, err := contents(c.Path)
	for _, text := range constants {
		if m := unityFixed.Get().FindSubmatch(text); m != nil {
			names = append(names, string(m[2])+"."+string(m[3]))
		}
	}
	return names, err
}

func (unityFixture) alias(name string) string { return macroName(name) }

// macroName returns the "TEST(Group, Case)" that a program prints for "Group.Case".
func macroName(name string) string { return "TEST(" + strings.Replace(name, ".", ", ", 1) + ")" }
