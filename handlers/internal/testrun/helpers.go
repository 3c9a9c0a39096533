package testrun

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// standInGrace is how long tests get to end by themselves after one has opened a stand-in.
// One that waits for a server which never started would otherwise use up its time limit.
const standInGrace = 3 * time.Second

// An attempt is one run of a selection, and what was seen of it.
type attempt struct {
	build.Tester
	// passed has each test that ended.
	passed map[*build.Test]bool
	// leftOut means that some test could not be started.
	leftOut bool
	// overlapped means that some tests ran at the same time.
	overlapped bool
	// seen is nil unless every opening of a watched file was seen.
	seen   *usage.Observer
	onOpen func(output string)
	// unbuilt holds the target of each watched file that may be out of date, or "" for the build tool's own rules.
	unbuilt map[string]string
	// usedStandIn means that the results are worthless, and err may only say that the run was ended.
	usedStandIn bool
	err         error
}

// RunTests notes what is opened, and how each test ends.
func (a *attempt) RunTests(ctx context.Context, run build.TestRun) (err error) {
	started, ended, running := run.Started, run.Ended, map[*build.Test]bool{}
	run.Started = func(test *build.Test) {
		running[test] = true
		a.overlapped = a.overlapped || len(running) > 1
		started(test)
	}
	run.Ended = func(end build.TestResult) {
		delete(running, end.Test)
		passed, again := a.passed[end.Test]
		a.passed[end.Test] = end.Verdict == build.Passed && (passed || !again)
		a.leftOut = a.leftOut || end.Verdict == build.NotRun
		ended(end)
	}
	a.seen.During(func() { err = a.Tester.RunTests(ctx, run) }, a.onOpen)
	return err
}

// KeepEvidence has the runner record what the tests open, as it does anyway after a full build.
func (r *Runner) KeepEvidence() { r.built.keepsEvidence = true }

// withFreshHelpers calls run, which runs the selection that it is given from the start. It first builds what
// the tests name. If they open another output that was not brought up to date, it builds that and calls run again.
func (r *Runner) withFreshHelpers(
	ctx context.Context, chosen Selection, run func(context.Context, Selection) error,
) error {
	started, err := r.buildNamed(ctx, build.AllFixtures.With(chosen.All, chosen.Tests))
	if started && err == nil {
		chosen, err = r.listAgain(ctx, chosen)
	}
	if err != nil {
		return err
	}
	for {
		a := r.attempt(ctx, chosen, run)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		again, err := r.refreshHelpers(ctx, chosen, a)
		if again || err != nil {
			if chosen.HasFixtures() && len(a.passed) > 0 {
				ended := map[*build.Test]bool{}
				for _, test := range slices.Concat(chosen.Tests, slices.Collect(maps.Keys(a.passed))) {
					ended[test] = true
				}
				r.cleanUpFixtures(ctx, chosen, ended, job.Log(ctx))
			}
			if err == nil {
				chosen, err = r.listAgain(ctx, chosen)
			}
			if err != nil {
				return err
			}
			if len(a.passed) > 0 || a.usedStandIn {
				r.lease.Warn("the tests ran again, since a first run may have used a program that was not up to date; " +
					"what that run left behind can make a test fail")
			}
			continue
		}
		if r.built.all || r.built.keepsEvidence {
			r.storeEvidence(chosen, a)
		}
		return a.err
	}
}

// attempt runs the tests once. It does not if they would have to be watched, and cannot be.
func (r *Runner) attempt(ctx context.Context, chosen Selection, run func(context.Context, Selection) error) *attempt {
	b, tree := &r.built, r.lease.Tree.Info()
	a := &attempt{Tester: r.tester, passed: map[*build.Test]bool{}, unbuilt: map[string]string{}}
	guarded, root := b.partly && !b.all, ""
	if b.all || b.keepsEvidence || b.broken != nil {
		root = r.lease.FS.Root()
	}
	tests := build.AllFixtures.With(chosen.All, chosen.Tests)
	var outputs, missing []string
	if guarded {
		for _, name := range []string{"build.ninja", "Makefile"} {
			file := filepath.Join(tree.Dir, name)
			outputs, a.unbuilt[file] = append(outputs, file), ""
		}
	}
	for name, part := range r.parts() {
		if !hasUsableFile(part) {
			continue
		}
		outputs = append(outputs, part.Artifacts...)
		if !guarded && !b.all || b.names[name] {
			continue
		}
		for _, file := range part.Artifacts {
			a.unbuilt[file] = name
		}
		// The test runner would ask a stand-in for its tests, if they are listed whenever it starts.
		if guarded && part.Default && isMissing(part) && !part.ListsAtStart && canStandIn(part, tree) {
			missing = append(missing, part.Artifacts[0])
		}
	}
	if len(missing) > 0 && len(r.mayUseFiles(tests)) > 0 {
		remove, err := r.placeStandIns(ctx, missing)
		if err != nil {
			return a
		}
		defer remove()
	}

	var seen *usage.Observer
	if r.parts() != nil && (guarded || root != "") {
		seen = usage.Observe(tree, outputs, tests, root)
	}
	if seen == nil {
		if !guarded {
			a.err = r.runUnwatched(ctx, chosen, run)
			clear(a.unbuilt)
		}
		return a
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.seen, a.onOpen = seen, func(output string) {
		if !a.usedStandIn && slices.Contains(missing, output) {
			a.usedStandIn = true
			time.AfterFunc(standInGrace, cancel)
		}
	}
	r.tester = a
	defer func() {
		if r.tester = a.Tester; !seen.Close(!a.overlapped) {
			a.seen = nil
		}
	}()
	a.err = run(ctx, chosen)
	return a
}

// runUnwatched follows a full build with one of the other targets that someone has built, and runs the tests.
func (r *Runner) runUnwatched(ctx context.Context, chosen Selection, run func(context.Context, Selection) error) error {
	if others := r.unbuiltParts(); r.built.all && len(others) > 0 {
		err := r.buildIfPossible(ctx, others)
		if err == nil {
			chosen, err = r.listAgain(ctx, chosen)
		}
		if err != nil {
			return err
		}
	}
	return run(ctx, chosen)
}

// refreshHelpers builds the outputs that an attempt opened, and reports whether the tests have to run again.
func (r *Runner) refreshHelpers(ctx context.Context, chosen Selection, a *attempt) (again bool, err error) {
	if len(a.unbuilt) == 0 {
		return false, nil
	}
	if a.seen == nil && !r.built.all {
		return true, r.Build(ctx)
	}
	before, targets := usage.Files{}, []string{}
	for file, name := range a.unbuilt {
		// If the watch has lost events, any file that is there may have been opened.
		if stamp := usage.StampOf(file); a.seen == nil && stamp != (usage.Stamp{}) || a.seen != nil && a.seen.Opened(file) {
			before[file], targets = stamp, append(targets, name)
		}
	}
	if slices.Contains(targets, "") {
		// A test that builds may use anything, and may have taken a stand-in for the real file.
		return true, r.Build(ctx)
	}
	if a.seen == nil {
		err = r.buildIfPossible(ctx, targets)
	} else if len(targets) > 0 {
		r.rememberHelpers(a)
		err = r.Build(ctx, targets...)
	}
	if err != nil {
		return false, err
	}
	for file, stamp := range before {
		again = again || usage.StampOf(file) != stamp
	}
	if again || a.usedStandIn {
		return true, nil
	}
	return false, r.checkBroken(a)
}

func (r *Runner) rememberHelpers(a *attempt) {
	helpers := usage.Helpers{}
	for test := range a.passed {
		if len(test.Command) == 0 {
			continue
		}
		for file, name := range a.unbuilt {
			if _, opened := (*a.seen.FilesOf(test))[file]; opened {
				helpers[test.Name] = append(helpers[test.Name], name)
			}
		}
	}
	usage.AddHelpers(r.lease.Tree.Info(), helpers)
}

// checkBroken returns the failure of a target that writes unknown files, unless no verdict can rest on those:
// each test cannot open files at all, or passed and opened nothing but programs and libraries.
func (r *Runner) checkBroken(a *attempt) error {
	if r.built.broken == nil {
		return nil
	}
	targets, _ := r.lease.Tree.Targets()
	programs, outputs := usage.NewPrograms(targets), map[string]bool{}
	for _, target := range targets {
		for _, file := range target.Artifacts {
			outputs[file] = true
		}
	}
	for test, passed := range a.passed {
		reach := programs.Reach(test)
		if test.Disabled || reach == usage.SelfContained {
			continue
		}
		if !passed || len(test.Command) == 0 {
			return r.built.broken
		}
		for file := range *a.seen.FilesOf(test) {
			if !outputs[file] {
				return r.built.broken
			}
		}
	}
	return nil
}

// listAgain returns a selection in the terms of a new list of tests, which a build may have renumbered.
func (r *Runner) listAgain(ctx context.Context, old Selection) (Selection, error) {
	if !r.built.takeListChanged() && !r.built.all {
		return old, nil
	}
	all, err := r.List(ctx)
	if err != nil {
		return old, err
	}
	identity := func(test *build.Test) string {
		return strings.Join(append([]string{test.Name, test.Dir}, test.Command...), "\x00")
	}
	listed := map[string][]*build.Test{}
	for _, test := range all {
		listed[identity(test)] = append(listed[identity(test)], test)
	}
	chosen := old
	chosen.All, chosen.Tests, chosen.Cases = all, nil, map[*build.Test]Cases{}
	for _, test := range old.Tests {
		same := listed[identity(test)]
		if len(same) == 0 {
			return old, fault.New(errcode.NoTestsRan, "a build changed the test %.200q", test.Name).WithHint("call again")
		}
		chosen.Tests, listed[identity(test)] = append(chosen.Tests, same[0]), same[1:]
		if cases, ok := old.Cases[test]; ok {
			chosen.Cases[same[0]] = cases
		}
	}
	return chosen, nil
}

// storeEvidence records what the tests opened. Only a whole test that passed has shown all that it uses.
func (r *Runner) storeEvidence(chosen Selection, a *attempt) {
	if a.seen == nil || a.err != nil {
		return
	}
	ran := map[*build.Test]*usage.Files{}
	for test, passed := range a.passed {
		if _, partly := chosen.Cases[test]; !passed {
			ran[test] = nil
		} else if !partly && !a.leftOut && len(test.Command) > 0 {
			ran[test] = a.seen.FilesOf(test)
		}
	}
	usage.Update(r.lease.Tree.Info(), chosen.All, ran)
}
