package gnumake

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// testPrograms returns what `make check` would build in the folder before it runs anything.
func (m *makefile) testPrograms() (names []string) {
	for _, kind := range []string{"LIBRARIES", "LTLIBRARIES", "PROGRAMS", "SCRIPTS", "DATA"} {
		names = append(names, m.words("check_"+kind)...)
	}
	// A script that is only distributed has no rule.
	return slices.DeleteFunc(append(names, m.words("TESTS")...), func(name string) bool {
		rule, found := m.Rules[name]
		return !found || rule.Phony || !m.Automake
	})
}

var ownCheckRule = lazy.Regexp(`(?m)^check\s*:[^=]`)

// listAutomakeTests lists all that `make check` runs in one folder.
func (t *Tree) listAutomakeTests(m *makefile, add func(*build.Test, *listedTest), addSuite func(dir, goal string)) {
	source := hostfs.Abs(m.Dir, m.Variables["srcdir"])
	if !m.Automake {
		// Gettext's folders have a check target that only builds.
		if m.Rules["check"].Recipe {
			addSuite(m.Dir, "check")
		}
		return
	}
	if written, _ := treefile.Read(filepath.Join(source, "Makefile.am")); ownCheckRule.Get().Match(written) {
		addSuite(m.Dir, "check")
		return
	}
	names, logs := m.words("TESTS"), m.words("TEST_LOGS")
	for i, name := range names {
		test := t.programTest(filepath.Join(m.Dir, name))
		if script := filepath.Join(source, name); len(test.Command) == 0 && hostfs.IsFile(script) {
			test.Command = []string{script}
		}
		test.Environment = append(test.Environment, "srcdir="+m.Variables["srcdir"])
		test.OwnVerdict = slices.Contains(m.words("XFAIL_TESTS"), name)
		how := &listedTest{dir: m.Dir, target: testPrograms, args: []string{"-s", "check-TESTS", "TESTS=" + name}}
		// The serial harness of older projects keeps no logs.
		if len(logs) == len(names) {
			how.args, how.log = []string{"-s", logs[i]}, filepath.Join(m.Dir, logs[i])
		}
		add(test, how)
	}
	if local := m.Rules["check-local"]; local.Recipe || len(local.Prerequisites) > 0 {
		addSuite(m.Dir, "check-local")
	}
}

// runThroughMake has Make start each test, so that it gets the project's environment, driver and wrappers.
func (t *Tree) runThroughMake(ctx context.Context, run build.TestRun, tests []*build.Test) error {
	inner, real := run, map[*build.Test]*build.Test{}
	inner.Tests = nil
	for _, test := range tests {
		twin, err := t.standIn(ctx, test)
		if err != nil {
			return err
		}
		inner.Tests, real[twin] = append(inner.Tests, twin), test
		// Make takes a test that has a log for done.
		if log := t.tests[test].log; log != "" {
			for _, file := range []string{log, resultsFile(log)} {
				if err := os.Remove(file); err != nil && !hostfs.IsMissing(err) {
					return err
				}
			}
		}
	}
	skipped := map[*build.Test]bool{}
	inner.Started = func(twin *build.Test) { run.Started(real[twin]) }
	inner.Output = func(twin *build.Test, line []byte) {
		test := real[twin]
		how := t.tests[test]
		if name, ok := bytes.CutPrefix(line, []byte("SKIP: ")); ok && len(how.args) > 0 && how.log == "" {
			skipped[test] = skipped[test] || strings.HasSuffix(test.Name, string(name))
		}
		// With a log, Make prints only the verdict, or why there is none.
		if how.log == "" || !verdictLine.Get().Match(line) {
			run.Output(test, line)
		}
	}
	inner.Ended = func(result build.TestResult) {
		test := real[result.Test]
		result.Test = test
		if log := t.tests[test].log; log != "" && result.Verdict != build.NotRun {
			status := replayLog(run, test, log)
			if results, err := treefile.Read(resultsFile(log)); err == nil && result.Verdict != build.TimedOut {
				result.Verdict, result.Reason = verdictOfResults(string(results), status)
			} else if result.Verdict == build.Passed {
				result.Verdict, result.Reason = build.NotRun, "Make wrote no result for it"
			}
		} else if skipped[test] && result.Verdict == build.Passed {
			result.Verdict = build.Skipped
		}
		run.Ended(result)
	}
	return t.system.RunCommands(ctx, t.Info(), inner, build.ByExitCode)
}

func resultsFile(log string) string { return strings.TrimSuffix(log, ".log") + ".trs" }

var (
	verdictLine = lazy.Regexp(`^(X?PASS|X?FAIL|SKIP|ERROR): |test-driver: line .*"\$log_file"`)
	statusLine  = lazy.Regexp(`^(?:X?PASS|X?FAIL|SKIP|ERROR) .* \(exit status: (\d+)\)$`)
)

// replayLog passes a test's log on as its output, and returns the exit status that the harness added to it.
func replayLog(run build.TestRun, test *build.Test, log string) (status string) {
	if !hostfs.IsFile(log) {
		return ""
	}
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := proc.NewLineWriter(limit.TestOutputLine, func(line []byte) {
		fmt.Fprintf(run.Log, "%d: %s\n", test.Number, line)
		if m := statusLine.Get().FindSubmatch(line); m != nil {
			status = string(m[1])
		} else {
			run.Output(test, line)
		}
	})
	_, _ = io.Copy(lines, file) // The verdict does not depend on the log.
	lines.Close()
	return status
}

// verdictOfResults reads a .trs file, which has a result for each case. status is the test's exit status, or "".
func verdictOfResults(results, status string) (build.Verdict, string) {
	counts := map[string]int{}
	for line := range strings.Lines(results) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == ":test-result:" {
			counts[words[1]]++
		}
	}
	switch failed := counts["FAIL"] + counts["ERROR"]; {
	case failed > 0 && status != "":
		return verdictOfStatus(status)
	case failed > 0:
		return build.Failed, fmt.Sprintf("%d of its cases failed", failed)
	case counts["XPASS"] > 0:
		return build.Failed, "passed, but is expected to fail"
	case counts["PASS"]+counts["XFAIL"] > 0:
		return build.Passed, ""
	case counts["SKIP"] > 0:
		return build.Skipped, ""
	}
	return build.NotRun, "its driver recorded no result"
}
