package gnumake

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/watch"
)

// A test's recipe, or a script that it starts, may run a program that is not among its prerequisites. Make
// would then never build that again. So the programs that may be out of date are watched while tests run.

// watchPrograms calls do, and returns the doubtful programs that it used without building them.
func (t *Tree) watchPrograms(run build.TestRun, do func(build.TestRun) error) (used []string, err error) {
	doubtful := t.steps().Doubtful()
	if len(doubtful) == 0 {
		return nil, do(run)
	}
	opened, named := map[string]bool{}, map[string]bool{}
	opens := watch.NewOpens(t.work)
	if opens != nil {
		defer opens.Close()
		for _, file := range doubtful {
			opens.AddFile(file)
		}
	}
	// Where the system cannot tell, there are the commands that Make prints.
	output := run.Output
	run.Output = func(test *build.Test, line []byte) {
		if word, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" ")); bytes.ContainsRune(word, '/') {
			if file := filepath.Clean(hostfs.Abs(test.Dir, string(word))); slices.Contains(doubtful, file) {
				named[file] = true
			}
		}
		output(test, line)
	}
	err = do(run)
	if opens == nil || !opens.Drain(func(access watch.Access) { opened[access.Path] = true }) {
		opened = named
	}
	return slices.DeleteFunc(t.steps().Doubtful(), func(file string) bool { return !opened[file] }), err
}

// renew has Make build doubtful programs. It returns those that changed, and an error if one is still out of date.
func (t *Tree) renew(ctx context.Context, programs []string) (renewed []string, _ error) {
	var old []string
	for _, file := range programs {
		in, _ := t.rules.recipeOf(file)
		own, isOld := true, t.steps().IsStale(file)
		if t.steps().Steps[file] == nil {
			own, isOld = record.Origin(file, t.source)
		}
		if !own && in == nil {
			continue // It is a tool that came from elsewhere.
		}
		// A built-in rule would not know how the program was made.
		g, before := goal{dir: t.work, ownRules: in == nil}, treefile.ModTime(file)
		if in != nil {
			g.dir = in.Dir
		}
		name, _ := filepath.Rel(g.dir, file)
		if in != nil && in.Rules[file].Recipe {
			name = file
		}
		g.names = []string{filepath.ToSlash(name)}
		r, err := t.runMake(ctx, t.rules, g, cmp.Or(t.system.Jobs, runtime.NumCPU()))
		switch {
		case err != nil:
			return nil, err
		case !r.Passed:
			return nil, fault.New(errcode.CompileFailed, "%s", buildout.Summary(r.Diagnostics, limit.ErrorText/2)).
				WithHint("the tests run %s; fix the errors and call again", t.nameOf(file))
		case !treefile.ModTime(file).Equal(before):
			t.steps().NoteRunByTests(file)
			renewed = append(renewed, t.nameOf(file))
		case isOld:
			old = append(old, t.nameOf(file))
		}
	}
	if len(old) > 0 {
		return nil, fault.New(errcode.CompileFailed, "%s", notBuilt(old)).
			WithHint("the tests run them, so make them prerequisites of the test target")
	}
	return renewed, nil
}

// renewKnownPrograms saves a second run of the tests where earlier calls have needed one.
func (t *Tree) renewKnownPrograms(ctx context.Context) error {
	known := t.steps().RunByTests
	if len(known) > 0 {
		// A failure counts only if the tests still run the program, which the watch will show.
		_, _ = t.renew(ctx, slices.DeleteFunc(t.steps().Doubtful(), func(file string) bool {
			return !slices.Contains(known, file)
		}))
	}
	return ctx.Err()
}

// runCheckingPrograms runs tests whose results cannot be held back, and fails if they used an old program.
func (t *Tree) runCheckingPrograms(ctx context.Context, run build.TestRun, tests []*build.Test) error {
	if len(tests) == 0 {
		return nil
	}
	used, err := t.watchPrograms(run, func(run build.TestRun) error { return t.runThroughMake(ctx, run, tests) })
	if err != nil {
		return err
	}
	renewed, err := t.renew(ctx, used)
	if err != nil || len(renewed) == 0 {
		return err
	}
	return t.ranOldPrograms(renewed)
}

func (t *Tree) ranOldPrograms(names []string) error {
	_, _, err := t.steps().Collect(t.system.Runner.Env())
	return cmp.Or(err, error(fault.New(errcode.CompileFailed,
		"the tests ran %s, which was out of date and is not their prerequisite", bound.Few(names)).
		WithHint("it has now been built; call again")))
}

// runSuiteAfresh runs a suite again if it used an old program, and reports only the last run.
func (t *Tree) runSuiteAfresh(ctx context.Context, run build.TestRun, suite *build.Test) error {
	start := func(run build.TestRun) error { return t.system.RunCommands(ctx, t.Info(), run, build.ByExitCode) }
	for len(t.steps().Doubtful()) > 0 {
		held, inner := &heldReport{run: run}, run
		inner.Output, inner.Ended = held.output, held.ended
		var used []string
		err := t.runSuite(ctx, inner, suite, func(run build.TestRun) (err error) {
			used, err = t.watchPrograms(run, start)
			return err
		})
		if err != nil {
			held.release()
			return err
		}
		// Each round leaves fewer doubtful programs.
		renewed, err := t.renew(ctx, used)
		switch {
		case err != nil:
			return err
		case len(renewed) == 0:
			held.release()
			return nil
		case held.released:
			return t.ranOldPrograms(renewed)
		}
	}
	return t.runSuite(ctx, run, suite, start)
}

// A heldReport keeps what a run reports until the run is known to count, or has printed too much to keep.
type heldReport struct {
	run      build.TestRun
	calls    []func()
	size     int
	released bool
}

func (h *heldReport) output(test *build.Test, line []byte) {
	const lineOverhead = 64
	line, h.size = slices.Clone(line), h.size+len(line)+lineOverhead
	h.hold(func() { h.run.Output(test, line) })
}

func (h *heldReport) ended(result build.TestResult) { h.hold(func() { h.run.Ended(result) }) }

func (h *heldReport) hold(call func()) {
	if h.calls = append(h.calls, call); h.released || h.size > limit.HeldTestOutput {
		h.release()
	}
}

func (h *heldReport) release() {
	for _, call := range h.calls {
		call()
	}
	h.calls, h.released = nil, true
}

func notBuilt(names []string) string {
	return "out of date, but Make did not build them: " + bound.Few(names) +
		"; build the target that makes them, or clean first"
}
