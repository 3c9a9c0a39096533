package gnumake

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// testGoals are the targets that may run a Makefile's tests. The first that it has is used.
var testGoals = []string{"test", "check", "tests"}

// testPrograms is the driver's own target for all that Automake builds only for `make check`.
const testPrograms = "check-programs"

// A listedTest says how a test is run. Its Command is the program itself where there is one, for the debugger.
type listedTest struct {
	dir string
	// args are for Make. Without any, the test's own command is run.
	args []string
	// log is the absolute path of the file in which Automake's harness keeps the test's output.
	log string
	// target makes the test's program.
	target string
}

// Tests implements [build.Tester].
func (t *Tree) Tests(ctx context.Context, _ []string) (tests []*build.Test, _ error) {
	r, err := t.readRules(ctx, true)
	if err != nil {
		return nil, err
	}
	t.tests = map[*build.Test]*listedTest{}
	add := func(test *build.Test, how *listedTest) {
		tests = append(tests, test)
		test.Number, test.Dir, t.tests[test] = len(tests), how.dir, how
	}
	c, err := t.makeCommand(ctx, r, t.work)
	if err != nil {
		return nil, err
	}
	addSuite := func(dir, goal string) {
		name := "make " + goal
		if dir != t.work {
			name = "make -C " + t.nameOf(dir) + " " + goal
		}
		add(&build.Test{Name: name, Suite: true, Command: []string{c.Path, goal}},
			&listedTest{dir: dir, args: []string{goal}})
	}
	if r.top().Automake {
		for _, m := range r.Makefiles {
			t.listAutomakeTests(m, add, addSuite)
		}
	}
	if goal := r.top().testGoal(); len(tests) == 0 && goal != "" {
		programs := t.onlyBuilds(r, goal)
		for _, name := range programs {
			add(t.programTest(filepath.Join(t.work, name)), &listedTest{dir: t.work, target: name})
		}
		if len(programs) == 0 {
			addSuite(t.work, goal)
		}
	}
	return tests, nil
}

func (t *Tree) programTest(file string) *build.Test {
	test := &build.Test{Name: t.nameOf(file)}
	if program, env := libtool.Unwrap(file, t.system.Runner.Env()); hostfs.IsFile(program) {
		test.Command, test.Environment = []string{program}, env
	}
	return test
}

// testGoal returns the target that runs the tests, or "".
func (m *makefile) testGoal() string {
	for _, goal := range testGoals {
		// Automake always writes a check target.
		if r := m.Rules[goal]; (r.Recipe || len(r.Prerequisites) > 0) && !(m.Automake && goal == "check") {
			return goal
		}
	}
	if m.Rules[".DEFAULT"].Recipe {
		return testGoals[0] // Every goal is passed on to another Makefile.
	}
	return ""
}

// testsByDefault reports whether the default target runs the tests.
func (m *makefile) testsByDefault() bool {
	goal, first := m.testGoal(), m.Variables[".DEFAULT_GOAL"]
	return goal != "" && (first == goal || slices.Contains(m.Rules[first].Prerequisites, goal))
}

// onlyBuilds returns the programs of a goal that is known to build them and to run nothing.
func (t *Tree) onlyBuilds(r *rules, goal string) []string {
	isProgram := func(name string) bool {
		step := t.steps().Steps[filepath.Join(t.work, name)]
		return step != nil && step.Kind == record.Program && !r.top().Rules[name].Phony
	}
	rule := r.top().Rules[goal]
	if isProgram(goal) {
		return []string{goal}
	}
	if rule.Recipe || slices.ContainsFunc(rule.Prerequisites, func(name string) bool { return !isProgram(name) }) {
		return nil
	}
	return rule.Prerequisites
}

// TestTargets implements [build.Tester]. A Makefile's own test target builds what it needs as it runs.
func (t *Tree) TestTargets(_ context.Context, tests []*build.Test) (map[string]string, error) {
	targets := map[string]string{}
	for _, test := range tests {
		// Tests that had no program yet must be listed again, which a change to the target's file brings about.
		how := t.tests[test]
		if how != nil && how.target != "" && (targets[how.target] == "" || len(test.Command) == 0) {
			targets[how.target] = filepath.Join(t.work, test.Name)
		}
	}
	return targets, nil
}

// RunTests implements [build.Tester].
func (t *Tree) RunTests(ctx context.Context, run build.TestRun) error {
	var suites, others []*build.Test
	// Make cannot pass on the arguments that choose cases, so such a test is started without it.
	direct := run
	direct.Tests = nil
	for _, test := range run.Tests {
		switch {
		case test.Suite:
			suites = append(suites, test)
		case len(run.Args[test]) > 0:
			direct.Tests = append(direct.Tests, test)
		default:
			others = append(others, test)
		}
	}
	if len(direct.Tests) > 0 {
		if err := t.system.RunCommands(ctx, t.Info(), direct, build.ByExitCode); err != nil {
			return err
		}
	}
	if err := t.renewKnownPrograms(ctx); err != nil {
		return err
	}
	if err := t.runCheckingPrograms(ctx, run, others); err != nil {
		return err
	}
	for _, suite := range suites {
		if err := t.runSuiteAfresh(ctx, run, suite); err != nil {
			return err
		}
	}
	if _, _, err := t.steps().Collect(t.system.Runner.Env()); err != nil {
		return err
	}
	if err := t.recordInputs(ctx); err != nil {
		return err
	}
	if message := t.whyStale(nil); message != "" {
		return fault.New(errcode.CompileFailed, "%s", message)
	}
	return t.checkAllSeen()
}

// standIn returns a test like the given one whose command is the run of Make that starts it.
func (t *Tree) standIn(ctx context.Context, test *build.Test) (*build.Test, error) {
	how, twin := t.tests[test], *test
	if len(how.args) == 0 {
		return &twin, nil
	}
	c, err := t.makeCommand(ctx, t.rules, how.dir, how.args...)
	twin.Command, twin.Environment = append([]string{c.Path}, c.Args...), c.Env
	return &twin, err
}

var (
	idleMessage = lazy.Regexp(`^\w*make: (Nothing to be done for .*|.* is up to date\.)$`)
	// failedRecipe finds how a recipe ended, as in "make: *** [Makefile:9: test] Segmentation fault".
	failedRecipe = lazy.Regexp(`^\w*make(?:\[\d+\])?: \*\*\* \[.*\] (.+?)(?: \(core dumped\))?$`)
)

// runSuite runs a target that may build programs as well as run them. start runs its command.
func (t *Tree) runSuite(
	ctx context.Context, run build.TestRun, suite *build.Test, start func(build.TestRun) error,
) error {
	twin, err := t.standIn(ctx, suite)
	if err != nil {
		return err
	}
	parser := buildout.New(buildout.Options{
		BuildDir: suite.Dir, SourceDir: t.folders.Source, Locator: place.NewLocator(t.system.FS), Scrub: t.system.FS.Scrub,
	})
	result, printed, idle, ending := build.TestResult{}, 0, false, ""
	inner := run
	inner.Tests = []*build.Test{twin}
	inner.Started = func(*build.Test) { run.Started(suite) }
	inner.Ended = func(r build.TestResult) { result = r }
	inner.Output = func(_ *build.Test, line []byte) {
		printed, idle = printed+1, idleMessage.Get().Match(line)
		if m := failedRecipe.Get().FindSubmatch(line); m != nil {
			ending = cmp.Or(ending, string(m[1]))
		}
		t.steps().AvoidClash(string(line))
		parser.Line(line)
		run.Output(suite, line)
	}
	started := time.Now()
	runErr := start(inner)
	report := parser.Finish()
	_, failedSteps, err := t.steps().Collect(t.system.Runner.Env())
	if err = cmp.Or(runErr, err, t.steps().NoteFailed(report.Unmade, started)); err != nil {
		return err
	}

	result.Test = suite
	programs := t.onlyBuilds(t.rules, t.tests[suite].args[0])
	switch {
	case result.Verdict == build.Failed && failedSteps > 0 && report.Errors > 0:
		if err := t.checkCopyIsWhole(report.Diagnostics); err != nil {
			return err
		}
		t.system.Explain(ctx, t, &report)
		return fault.New(errcode.CompileFailed, "%s", buildout.Summary(report.Diagnostics, limit.ErrorText/2)).
			WithHint("fix the errors and call again")
	case result.Verdict == build.Failed && ending != "":
		result.Verdict, result.Reason = verdictOfRecipe(ending)
	case result.Verdict == build.Passed && len(programs) > 0 && suite.Dir == t.work:
		run.Tests = nil
		for i, name := range programs {
			test := t.programTest(filepath.Join(t.work, name))
			test.Number, test.Dir, run.Tests = suite.Number+i, t.work, append(run.Tests, test)
		}
		return t.system.RunCommands(ctx, t.Info(), run, build.ByExitCode)
	case result.Verdict == build.Passed && printed == 1 && idle:
		result.Verdict, result.Reason = build.NotRun, "Make had nothing to do for it; it may need to be .PHONY"
	}
	run.Ended(result)
	return nil
}

// verdictOfRecipe reads Make's words for the end of a recipe: "Error 3", or the description of a signal.
func verdictOfRecipe(ending string) (build.Verdict, string) {
	if status, ok := strings.CutPrefix(ending, "Error "); ok {
		return verdictOfStatus(status)
	}
	return build.Crashed, "crashed: " + ending
}

// verdictOfStatus reads a failure's status as a shell gives it, which for a signal is 128 more than its number.
func verdictOfStatus(status string) (build.Verdict, string) {
	signals := map[string]string{"132": "SIGILL", "133": "SIGTRAP", "134": "SIGABRT", "136": "SIGFPE", "139": "SIGSEGV"}
	if signal := signals[status]; signal != "" {
		return build.ByExitCode(nil, proc.Result{Signal: signal})
	}
	// Make for Windows prints a crash's code as a negative number.
	if code, err := strconv.ParseInt(status, 0, 64); err == nil && proc.WindowsCrash(uint32(code)) != "" {
		return build.ByExitCode(nil, proc.Result{Signal: proc.WindowsCrash(uint32(code))})
	}
	return build.Failed, "exited with status " + status
}
