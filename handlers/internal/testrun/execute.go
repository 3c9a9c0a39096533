package testrun

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/progress"
)

// An execution is a selection to run, and who hears of it.
type execution struct {
	Selection
	Settings
	fixtures build.Fixtures
	log      io.Writer
	// env is added to the runner's.
	env []string
	// started gets each test as it starts, line each line that it prints, and ended each test, run
	// or not. They are called one at a time, and any may be nil.
	started func(*build.Test)
	line    func(*build.Test, []byte)
	ended   func(result)
}

// A result is the end of one test, as its runner and its output tell it.
type result struct {
	build.TestResult
	// Cases are those that were asked of the test, if not all were.
	Cases Cases
	// Report is what its output said.
	Report framework.Report
	// nameOf gives the name under which an answer has the test, or one of its cases.
	nameOf func(test *build.Test, caseName string) string
	// lateExitCode gets the exit code of a failed test, if its runner tells it only when the run is over.
	lateExitCode *int
}

// kind returns how a test that failed or did not run ended.
func (r result) kind() framework.Kind {
	switch r.Verdict {
	case build.Crashed:
		return framework.Crash
	case build.TimedOut:
		return framework.Timeout
	case build.NotRun:
		return framework.NotRun
	}
	return framework.Exit
}

// failures explains a test that failed or did not run, the cause first.
func (r result) failures() []framework.Failure {
	if r.shouldHaveFailed() {
		ending := framework.Failure{Kind: framework.Exit, Message: r.Reason, Count: 1, Output: r.Report.Tail}
		return append([]framework.Failure{ending}, r.Report.Failures...)
	}
	return r.Report.Explain(r.kind(), r.Reason)
}

// shouldHaveFailed reports whether the project expects the program to fail, and it ended in another
// way. That rule is then the cause, since its failed assertions may be meant.
func (r result) shouldHaveFailed() bool {
	return r.Test.OwnVerdict && len(r.Test.PassPatterns) == 0 && r.Verdict == build.Failed
}

// execute has the driver run each batch of a selection, and reads the tests' output as it comes.
func (r *Runner) execute(ctx context.Context, e execution) error {
	timeout := cmp.Or(e.Timeout, max(r.lease.TestTimeout, e.TestTimeout))
	deadline := time.Now().Add(timeout + limit.TestGrace)
	if r.order != nil {
		// Tests that run at the same time have no order that could be repeated.
		e.Tests, e.Jobs = r.order.sorted(e.Tests), cmp.Or(e.Jobs, 1)
	}
	batches, nameOf := e.batches(), e.Namer()
	done, total := 0, 0
	for _, b := range batches {
		total += len(e.fixtures.With(e.All, b.tests))
	}
	progress.Report(ctx, "testing", 0, total)
	exits := r.newEarlyExits(e.fixtures.With(e.All, e.Tests), e.Debugger, deadline)

	for _, b := range batches {
		parsers, exitCodes := map[*build.Test]*framework.Parser{}, map[*build.Test]*int{}
		err := r.runTests(ctx, build.TestRun{
			All: e.All, Tests: b.tests, Fixtures: e.fixtures, InOrder: r.order != nil,
			Env: slices.Concat(r.env, e.env, b.all.filter(), r.order.env()), Args: b.args(r.order),
			Jobs: e.Jobs, Timeout: timeout, TestTimeout: e.TestTimeout, Deadline: deadline, Log: e.log,
			Started: func(test *build.Test) {
				parsers[test] = &framework.Parser{}
				if e.started != nil {
					e.started(test)
				}
			},
			Output: func(test *build.Test, line []byte) {
				parsers[test].Line(line)
				if e.line != nil {
					e.line(test, line)
				}
			},
			Ended: func(ending build.TestResult) {
				done++
				progress.Report(ctx, "testing", done, max(done, total))
				whole := result{TestResult: ending, Cases: Cases{b.all.Framework, b.cases[ending.Test]}, nameOf: nameOf}
				if parser := parsers[ending.Test]; parser != nil {
					whole.Report = parser.Report()
					delete(parsers, ending.Test)
				}
				if ending.Verdict == build.Failed {
					whole.lateExitCode = new(int)
					exitCodes[ending.Test] = whole.lateExitCode
				}
				whole = r.refine(ctx, whole)
				whole.reconcile()
				r.recoverLostFailure(&whole)
				exits.check(ctx, &whole)
				if e.ended != nil {
					e.ended(whole)
				}
			},
			Exited: func(test *build.Test, code int) { *exitCodes[test] = code },
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A batch is one call of the driver. A framework's filter reaches the tests
// through the environment, so whole tests and single cases cannot share one.
type batch struct {
	tests []*build.Test
	// cases holds those of each test, and all those of the whole batch.
	cases map[*build.Test][]string
	all   Cases
}

// args returns, for each test that has any, the arguments that choose its cases and their order.
func (b *batch) args(o *order) map[*build.Test][]string {
	all := map[*build.Test][]string{}
	for _, test := range b.tests {
		if args := append(Cases{b.all.Framework, b.cases[test]}.args(), o.args(test)...); len(args) > 0 {
			all[test] = args
		}
	}
	return all
}

func (s Selection) batches() []*batch {
	type key struct {
		selector framework.Selector
		name     string
	}
	// Executables may share a case's name, and each must run it once.
	whole, holders := &batch{}, map[key][]*build.Test{}
	var keys []key
	for _, test := range s.Tests {
		cases := s.Cases[test]
		if len(cases.Names) == 0 {
			whole.tests = append(whole.tests, test)
		}
		for _, name := range cases.Names {
			k := key{cases.Framework, name}
			if holders[k] == nil {
				keys = append(keys, k)
			}
			holders[k] = append(holders[k], test)
		}
	}
	batches, size := []*batch{whole}, 0
	for _, k := range keys {
		b := batches[len(batches)-1]
		if b.all.Framework != k.selector || size > limit.CaseFilter {
			b, size = &batch{cases: map[*build.Test][]string{}, all: Cases{Framework: k.selector}}, 0
			batches = append(batches, b)
		}
		b.all.Names, size = append(b.all.Names, k.name), size+len(k.name)+1
		for _, test := range holders[k] {
			if b.cases[test] == nil {
				b.tests = append(b.tests, test)
			}
			b.cases[test] = append(b.cases[test], k.name)
		}
	}
	return slices.DeleteFunc(batches, func(b *batch) bool { return len(b.tests) == 0 })
}
