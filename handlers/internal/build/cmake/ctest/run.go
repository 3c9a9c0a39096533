package ctest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Settings are what a test preset adds to a run.
type Settings struct {
	// TestTimeout ends a test that has no TIMEOUT property. Zero leaves that to the project.
	TestTimeout time.Duration
	// Options are more of CTest's own, such as --repeat.
	Options []string
	// TestArguments are added to the command of every test, which takes CMake 4.4.
	TestArguments []string
}

// Run runs CTest once. The run's Env has to be in the tree's.
func (t Tree) Run(ctx context.Context, run build.TestRun, settings Settings) error {
	numbers, err := writeNumbers(run.Tests)
	if err != nil {
		return err
	}
	defer os.Remove(numbers)
	testTimeout := min(cmp.Or(settings.TestTimeout, t.projectTimeout(), run.Timeout), run.Timeout)
	testTimeout = min(testTimeout, cmp.Or(run.TestTimeout, testTimeout))
	stage, err := t.stage(run)
	if err != nil {
		return err
	}
	defer t.clearStage()
	args := slices.Concat([]string{"-V", "--no-tests=error", "--timeout", inSeconds(testTimeout), "-I", numbers},
		settings.Options)
	// CTest takes no arguments for the tests in a dashboard's run, so such a run gives no exit codes.
	if len(settings.TestArguments) == 0 {
		args = append(args, dashboardOptions...)
	}
	if i := slices.Index(args, "--resource-spec-file"); i >= 0 {
		args[i+1] = hostfs.Abs(t.Root, args[i+1])
	}
	if run.InOrder {
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--schedule-random" })
	}
	switch run.Fixtures {
	case build.SetUpOnly:
		args = append(args, "--fixture-exclude-cleanup", ".")
	case build.NoFixtures:
		args = append(args, "--fixture-exclude-any", ".")
	}
	if run.Jobs > 0 {
		args = append(args, "--parallel", strconv.Itoa(run.Jobs))
	}

	c := newConsole(run, slices.Contains(args, "--repeat"))
	if len(settings.TestArguments) > 0 {
		args = slices.Concat(args, []string{"--"}, settings.TestArguments)
	}
	lines := proc.NewLineWriter(limit.TestOutputLine, c.line)
	command := t.command(max(time.Until(run.Deadline), time.Millisecond), args...)
	output := &pacedWriter{Writer: lines, ended: func() int { return len(c.ended) }}
	command.Dir, command.Stdout, command.Stderr, command.Text = stage, output, output, true
	result, err := t.Runner.Run(ctx, command)
	lines.Close()
	if err != nil {
		return err
	}
	if result.TimedOut {
		c.close(build.TimedOut, fmt.Sprintf("the run reached its time limit of %v", run.Limit()))
		return nil
	}
	// An exit code that no test accounts for must not end as a pass.
	if len(c.ended) == 0 || (result.ExitCode != 0 || result.Signal != "") && !c.summarised {
		return fault.New(errcode.ToolFailed, "ctest ended after %d tests:\n%s", len(c.ended), c.said).
			WithHint("job__read_log has the tests' output")
	}
	c.close(build.Failed, "CTest stopped")
	if len(c.failed) > 0 && run.Exited != nil {
		c.tellExitCodes(exitCodes(stage))
	}
	return nil
}

// dashboardOptions have CTest write the exit codes, with little of the output. The interactive
// mode, which newer versions ignore here, keeps the dashboard's variables from the tests.
var dashboardOptions = []string{
	"-T", "Test", "--interactive-debug-mode", "1", "--no-compress-output",
	"--test-output-size-passed", "1", "--test-output-size-failed", "1",
}

func inSeconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }

// projectTimeout returns the project's default for its tests, or zero. CTest
// forgets it when given --timeout.
func (t Tree) projectTimeout() time.Duration {
	settings, _ := treefile.Read(filepath.Join(t.Dir, settingsFile))
	for line := range strings.Lines(string(settings)) {
		if value, ok := strings.CutPrefix(line, "TimeOut:"); ok {
			timeout, _ := time.ParseDuration(strings.TrimSpace(value) + "s")
			return max(timeout, 0)
		}
	}
	return 0
}

// writeNumbers writes a file for CTest's -I, which takes any number of tests
// and no regular expression. The caller removes it.
func writeNumbers(tests []*build.Test) (path string, err error) {
	content := []byte("0,0,0")
	for _, test := range tests {
		content = fmt.Appendf(content, ",%d", test.Number)
	}
	file, err := os.CreateTemp("", "forgemcp-tests-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(append(content, '\n'))
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
