package testrun

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/proc"
)

// runTests has the driver run tests, and adds to each one's output the sanitizers' reports that it hid.
func (r *Runner) runTests(ctx context.Context, run build.TestRun) error {
	if runtime.GOOS != "linux" {
		return r.tester.RunTests(ctx, run) // Only ELF binaries are read, so the exceptions would not be known.
	}
	h := &hiddenReports{runner: r, run: run, binaries: map[string]binary{}, started: map[*build.Test]bool{},
		shown: map[*build.Test]bool{}, hiding: map[string]bool{}}
	tests := run.Fixtures.With(run.All, run.Tests)
	if !slices.ContainsFunc(tests, func(t *build.Test) bool { return h.isScript(t) || h.program(t).sanitized }) {
		return r.tester.RunTests(ctx, run)
	}
	var err error
	if h.dir, err = os.MkdirTemp("", "forgemcp-reports-"); err != nil {
		return err
	}
	defer os.RemoveAll(h.dir)
	if err := h.makeExceptions(tests); err != nil {
		return err
	}
	return h.runAll(ctx)
}

// hiddenReports has the sanitizers write to files, where no script can discard their reports.
//
// All tests of a run have one environment, and a runner tells late when each starts and ends,
// so nothing says whose a file is. The tests that may own one are held back until the run is
// over, and if there are several, they are run again one by one.
type hiddenReports struct {
	runner   *Runner
	run      build.TestRun
	dir      string
	binaries map[string]binary
	hiding   map[string]bool
	// shown holds the scripts that printed a report.
	started, shown map[*build.Test]bool
	// files counts the reports when the last test ended.
	files int
	// likely are the tests that ended with new reports there, and others the ones that ended later and may own one.
	likely, others []build.TestResult
}

func (h *hiddenReports) binary(path string) binary {
	b, known := h.binaries[path]
	if !known {
		b = readBinary(path)
		h.binaries[path] = b
	}
	return b
}

func (h *hiddenReports) program(test *build.Test) binary {
	if len(test.Command) == 0 {
		return binary{}
	}
	return h.binary(test.Command[0])
}

// isScript reports whether a test's command is something else than a program of the project's.
func (h *hiddenReports) isScript(test *build.Test) bool {
	if len(test.Command) == 0 || h.program(test).sanitized {
		return false
	}
	_, inside := h.runner.lease.FS.Rel(test.Command[0])
	return !inside || !h.program(test).native
}

// mayHide reports whether a test's own program may discard reports. The frameworks have
// such calls for their own use, and only the output tells which of their cases a report is from.
func (h *hiddenReports) mayHide(test *build.Test) bool {
	path := test.Command[0]
	if _, known := h.hiding[path]; !known {
		h.hiding[path] = h.program(test).mayRedirect && framework.SelectorOf(path) == nil
	}
	return h.hiding[path]
}

// makeExceptions lets some programs report in their output: those that only run as tests
// by themselves, which says exactly whose a report is, and those whose reports are expected there.
func (h *hiddenReports) makeExceptions(tests []*build.Test) error {
	inOutput, inScripts, hasScripts := map[string]bool{}, map[string]bool{}, false
	for _, test := range tests {
		if h.isScript(test) {
			hasScripts = true
			for _, word := range wordsOf(test) {
				inScripts[word] = true
			}
		}
	}
	for _, test := range tests {
		if h.program(test).sanitized {
			name := filepath.Base(test.Command[0])
			inOutput[name] = inOutput[name] || !inScripts[name] && !h.mayHide(test) || h.program(test).hasDeathTests ||
				expectsReport(test)
		}
	}
	if hasScripts {
		targets, _ := h.runner.lease.Tree.Targets() // Without them, there are no more exceptions.
		for _, target := range targets {
			if target.Kind != build.Executable || len(target.Artifacts) == 0 {
				continue
			}
			file := target.Artifacts[0]
			expected := func(test *build.Test) bool { return expectsReport(test) && runs(test, file) }
			if h.binary(file).hasDeathTests || slices.ContainsFunc(tests, expected) {
				inOutput[filepath.Base(file)] = true
			}
		}
	}
	for name, wanted := range inOutput {
		if wanted {
			if err := os.WriteFile(filepath.Join(h.dir, name+".options"), []byte("log_path=stderr"), 0o600); err != nil {
				return err
			}
		}
	}
	return os.Mkdir(filepath.Join(h.dir, "reports"), 0o700)
}

var optionVariables = []string{"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}

// options returns the variables that add the folder to the options in env. A sanitizer replaces %b by its program's name.
func (h *hiddenReports) options(env []string) (added []string) {
	ours := fmt.Sprintf(`print_summary=1:log_path="%s/reports/pid":include_if_exists="%[1]s/%%b.options"`, h.dir)
	for _, name := range optionVariables {
		value := proc.Getenv(env, name)
		if name == "UBSAN_OPTIONS" {
			value = "print_stacktrace=1:" + value + ":report_error_type=1"
		}
		added = append(added, name+"="+strings.TrimPrefix(value+":"+ours, ":"))
	}
	return added
}

func (h *hiddenReports) env() []string {
	return slices.Concat(h.runner.baseEnv(), h.run.Env)
}

func (h *hiddenReports) runAll(ctx context.Context) error {
	run := h.run
	run.Env = slices.Concat(run.Env, h.options(h.env()))
	run.Started = func(test *build.Test) {
		h.started[test] = true
		h.run.Started(test)
	}
	run.Output = func(test *build.Test, line []byte) {
		if bytes.Contains(line, []byte("Sanitizer: ")) {
			h.shown[test] = true
		}
		h.run.Output(test, line)
	}
	run.Ended = h.ended
	var exits []func()
	if h.run.Exited != nil {
		run.Exited = func(test *build.Test, code int) { exits = append(exits, func() { h.run.Exited(test, code) }) }
	}
	if err := h.runner.tester.RunTests(ctx, run); err != nil {
		return err
	}
	h.settle(ctx)
	for _, tell := range exits {
		tell()
	}
	return ctx.Err()
}

func (h *hiddenReports) ended(result build.TestResult) {
	if result.Verdict == build.Disabled || result.Verdict == build.NotRun {
		h.run.Ended(result)
		return
	}
	before := h.files
	h.files = len(h.reportFiles())
	switch {
	case h.files > before:
		h.likely = append(h.likely, result)
	case h.files > 0 && (h.isScript(result.Test) || h.program(result.Test).sanitized && h.mayHide(result.Test)),
		h.escapes(result.Test):
		h.others = append(h.others, result)
	default:
		h.run.Ended(result)
	}
}

// escapes reports whether a script's own options replace ours, and so may have let it discard a report.
func (h *hiddenReports) escapes(test *build.Test) bool {
	return h.isScript(test) && !h.shown[test] &&
		slices.ContainsFunc(slices.Concat(test.Environment, test.Command[1:]), func(word string) bool {
			name, value, _ := strings.Cut(word, "=")
			return slices.Contains(optionVariables, name) && !strings.Contains(value, "log_path=")
		})
}

// settle gives the reports to the tests that were held back, and ends those.
func (h *hiddenReports) settle(ctx context.Context) {
	held, reports := slices.Concat(h.likely, h.others), h.takeReports()
	own, missing := map[*build.Test][][]byte{}, len(reports)
	if len(held) == 1 {
		own[held[0].Test], missing = reports, 0
	}
	for i, result := range held {
		test := result.Test
		switch {
		case len(own[test]) > 0 || result.Verdict == build.TimedOut:
		case h.escapes(test):
			own[test] = h.runDirectly(ctx, test)
		case (missing > 0 || i < len(h.likely)) && i < limit.SanitizerReruns:
			own[test] = h.runAlone(ctx, test)
			missing -= len(own[test])
		}
	}
	if missing > 0 && len(held) > 0 {
		// A report that did not come again is still a fault of this run. It goes to a test that has one, if any.
		i := max(0, slices.IndexFunc(held, func(r build.TestResult) bool { return len(own[r.Test]) > 0 }))
		own[held[i].Test] = append(own[held[i].Test], reports...)
	}
	for _, result := range held {
		h.tell(result.Test, own[result.Test])
		h.run.Ended(result)
	}
}

// tell passes reports on as if the test had printed them.
func (h *hiddenReports) tell(test *build.Test, reports [][]byte) {
	if len(reports) > 0 && !h.started[test] {
		h.run.Started(test)
	}
	lines := proc.NewLineWriter(limit.TestOutputLine, func(line []byte) {
		line = bytes.TrimRight(line, "\r\n")
		fmt.Fprintf(h.run.Log, "%d: %s\n", test.Number, line)
		h.run.Output(test, line)
	})
	lines.Write(bytes.Join(reports, []byte("\n")))
	lines.Close()
}

// runAlone runs a test again with its fixtures, and returns its reports.
func (h *hiddenReports) runAlone(ctx context.Context, test *build.Test) [][]byte {
	run := h.run
	run.Tests, run.Env, run.Log = []*build.Test{test}, slices.Concat(run.Env, h.options(h.env())), io.Discard
	run.Started, run.Output, run.Ended = func(*build.Test) {}, func(*build.Test, []byte) {}, func(build.TestResult) {}
	run.Exited = nil
	if time.Now().Before(run.Deadline) {
		_ = h.runner.tester.RunTests(ctx, run) // The first run has given the verdict.
	}
	return h.takeReports()
}

// runDirectly runs a test again with our options after its own, which its runner cannot do, and returns its reports.
func (h *hiddenReports) runDirectly(ctx context.Context, test *build.Test) [][]byte {
	env, args := test.Environ(h.env()), slices.Concat(test.Command[1:], h.run.Args[test])
	for i, word := range args {
		if name, _, _ := strings.Cut(word, "="); slices.Contains(optionVariables, name) {
			args[i] = name + "=" + proc.Getenv(h.options([]string{word}), name)
		}
	}
	if left := time.Until(h.run.Deadline); left > 0 {
		_, _ = h.runner.lease.Runner.Run(ctx, proc.Command{ // The first run has given the verdict.
			Path: test.Command[0], Args: args, Dir: cmp.Or(test.Dir, h.runner.lease.Tree.Info().Dir),
			Env: (&build.Test{Environment: h.options(env)}).Environ(env), ReplaceEnv: true,
			Stdout: io.Discard, Stderr: io.Discard, Timeout: min(cmp.Or(test.Timeout, left), left),
		})
	}
	return h.takeReports()
}

func (h *hiddenReports) reportFiles() []os.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(h.dir, "reports")) // A test may have emptied the temporary folder.
	return entries
}

// takeReports returns what each process has written, and removes the files.
func (h *hiddenReports) takeReports() (reports [][]byte) {
	left := int64(16 << 20) // thousands of reports
	for _, entry := range h.reportFiles() {
		path := filepath.Join(h.dir, "reports", entry.Name())
		if text := readStart(path, left); len(text) > 0 {
			reports, left = append(reports, text), left-int64(len(text))
		}
		os.Remove(path)
	}
	return reports
}
