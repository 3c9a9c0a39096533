package build

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Tester is a configured tree that has tests. It lists and starts them, and
// says how each ended. Choosing them and reading their output is not its work.
//
// A system whose tests are plain commands runs them with [Host.RunCommands].
// One that has a single command for them all lists it as one test, marked Suite.
type Tester interface {
	// Tests returns every test. It may run the project's code, with env added to the tree's.
	Tests(ctx context.Context, env []string) ([]*Test, error)
	// TestTargets returns, by name, the targets that the tests are known to
	// use, with the main artifact of each. The default targets are built anyway.
	TestTargets(ctx context.Context, tests []*Test) (map[string]string, error)
	// RunTests runs tests. A time-out is not an error: the tests that it ended
	// or kept from starting get their results like the others.
	RunTests(context.Context, TestRun) error
}

// A TestPredictor is a Tester that knows of its tests before anything is built.
type TestPredictor interface {
	// MayHaveTests is false if the tree, as it was last configured, has no test and
	// a build would add none. It starts no program.
	MayHaveTests() bool
}

// A Test is one command with a verdict.
type Test struct {
	// Number is its place in the whole list, from 1. Names need not be unique.
	Number int
	Name   string
	// Command is empty when the executable does not exist.
	Command []string
	// RawArgs leaves the arguments unquoted, for cmd.exe.
	RawArgs bool
	Dir     string
	// Environment holds the variables that the test sets, and Unset the names of those that it removes.
	Environment, Unset []string
	// Timeout is the project's limit for this test, or zero.
	Timeout time.Duration
	Labels  []string
	// Aliases are other names that select it. One may stand for a group of tests.
	Aliases []string
	// Needs names the targets that the project says it uses, whether or not its command shows them.
	Needs []string

	Disabled bool
	// Excluded means that the selection's preset leaves the test out, unless a call names it.
	Excluded bool
	// OwnVerdict means that a rule of the project's, and not the exit code alone, decides whether it passes.
	OwnVerdict bool
	// TAP means that the driver itself judges its output by the Test Anything Protocol.
	TAP bool
	// PassPatterns are regular expressions, one of which the output must match for the test to pass.
	PassPatterns []string
	// Suite means that the command runs many tests, which are counted from its output.
	Suite bool
	// Unbuilt is the target whose tests this entry stands in for until it is built, or "" for a real test.
	Unbuilt string

	// Requires, SetsUp and CleansUp name fixtures. After names the tests that run first.
	Requires, SetsUp, CleansUp, After []string
}

// Environ returns the whole environment of the test, when its runner has base.
func (t *Test) Environ(base []string) []string {
	values := map[string]string{}
	for _, entry := range slices.Concat(base, t.Environment) {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	for _, name := range t.Unset {
		delete(values, name)
	}
	env := make([]string, 0, len(values))
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// Fixtures says which of the tests that serve others are run along with them.
type Fixtures int

const (
	AllFixtures Fixtures = iota
	// SetUpOnly leaves the fixtures as they were set up.
	SetUpOnly
	NoFixtures
)

// With returns the chosen tests, followed by those of all that serve them.
func (f Fixtures) With(all, chosen []*Test) []*Test {
	needed := slices.Clone(chosen)
	if f == NoFixtures {
		return needed
	}
	servers := map[string][]*Test{}
	for _, t := range all {
		served := t.SetsUp
		if f == AllFixtures {
			served = slices.Concat(served, t.CleansUp)
		}
		for _, fixture := range served {
			servers[fixture] = append(servers[fixture], t)
		}
	}
	have := map[*Test]bool{}
	for _, t := range needed {
		have[t] = true
	}
	for i := 0; i < len(needed); i++ {
		for _, fixture := range needed[i].Requires {
			for _, t := range servers[fixture] {
				if !have[t] {
					have[t] = true
					needed = append(needed, t)
				}
			}
			delete(servers, fixture)
		}
	}
	return needed
}

// A TestRun says what to run, and who hears of it. Its functions are called one at a time.
type TestRun struct {
	// All is the list that Tests were chosen from.
	All, Tests []*Test
	Fixtures   Fixtures
	// InOrder has the tests start in the order of Tests, as far as their fixtures and dependencies allow.
	InOrder bool
	// Env is added to the tree's.
	Env []string
	// Args holds arguments that go after a test's own.
	Args map[*Test][]string
	// Jobs is how many tests run at once, or zero for the project's default.
	Jobs int
	// Timeout is the most that one test gets, and the limit that messages name.
	// Deadline is when the whole run is ended.
	Timeout  time.Duration
	Deadline time.Time
	// TestTimeout, unless it is zero, ends each test, even one that the project gives longer.
	TestTimeout time.Duration

	// Log gets the tests' whole output, each line after its test's number, as in "3: text".
	Log io.Writer
	// Started is called whenever a test starts, which it does again if it is repeated.
	Started func(*Test)
	// Output gets each line that a started test prints. It must not keep the line.
	Output func(*Test, []byte)
	// Stdout, which is optional and for RunCommands, may return a writer that gets a test's standard
	// output alone. It is closed before the test is judged.
	Stdout func(*Test) io.WriteCloser
	// Ended is called once for each of Tests, whether it ran or not, and for
	// any other test that ran. A Suite may report the tests that it held in its place.
	Ended func(TestResult)
	// Exited, which is optional, gets the exit code of a failed test whose runner tells it only after Ended.
	Exited func(test *Test, code int)
}

// Limit returns the Timeout as messages give it.
func (r TestRun) Limit() time.Duration {
	return max(r.Timeout.Round(10*time.Millisecond), time.Millisecond)
}

// A Verdict is how a test ended, in its runner's opinion.
type Verdict int

const (
	Passed Verdict = iota
	Failed
	Crashed
	TimedOut
	Skipped
	Disabled
	NotRun
)

// IsFailure reports whether the test ran and did not pass.
func (v Verdict) IsFailure() bool { return v == Failed || v == Crashed || v == TimedOut }

// A TestResult is the end of one test.
type TestResult struct {
	Test    *Test
	Verdict Verdict
	// Reason says how a test failed, or why it did not run.
	Reason string
}

// ExitReason is the Reason of a test that failed by its exit code.
func ExitReason(code int) string { return "exited with status " + strconv.Itoa(code) }

var exitReason = lazy.Regexp(`(?:^|; )exited with status (-?\d+)`)

// ExitCode returns the code that the Reason gives, or zero. It is the test's own, where the
// command that ran was a harness.
func (r TestResult) ExitCode() (code int) {
	if m := exitReason.Get().FindStringSubmatch(r.Reason); m != nil {
		code, _ = strconv.Atoi(m[1])
	}
	return code
}
