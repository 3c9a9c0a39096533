package verify

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// checkBuild builds the default targets and the tests' programs. It fails on
// any error, and on a warning about a changed line, whichever build printed that.
func (r *run) checkBuild(ctx context.Context) (outcome, error) {
	tree, err := r.takeTree(ctx)
	if err == nil {
		err = tree.buildAll(ctx)
	}
	if errors := r.noteBuildErrors(err); errors > 0 {
		r.addWarnings()
		return failed("%s", bound.Count(errors, "error")), nil
	}
	if err != nil {
		return outcome{}, err
	}
	if !tree.Tree.Info().Variant && !tree.results[0].Worked {
		return notRun("there is no --build-command"), nil
	}
	r.warn(tree.Warnings()...)
	if warnings := r.addWarnings(); warnings > 0 {
		return failed("it builds, with %s on changed lines", bound.Count(warnings, "warning")), nil
	}
	if slices.ContainsFunc(tree.results, func(b *build.Result) bool { return b.Warnings >= limit.VerifiedWarnings }) {
		return outcome{}, fault.New(errcode.InputTooLarge,
			"it builds, but with over %d warnings, so those on changed lines are unknown", limit.VerifiedWarnings).
			WithHint("turn off the most common warning")
	}
	return passed(""), nil
}

// warnOfUncompiled names the changed files that no compiler read, since a passed build says nothing of them.
// It comes after the tests, which a Makefile may compile only as it runs them.
func (r *run) warnOfUncompiled(ctx context.Context) {
	if r.tree == nil || !r.tree.built {
		return
	}
	info, unread := r.tree.Tree.Info(), map[string]bool{}
	tracer, traces := r.tree.Tree.(build.Tracer)
	for _, name := range r.change.code() {
		// Without a record of included files, only a new source is likely to have been forgotten.
		if traces || cxxfile.IsSource(name) && r.change.touched[name] == gitcmd.Added {
			unread[r.Builds.FS.Abs(name)] = true
		}
	}
	if len(unread) == 0 {
		return
	}
	known, realPath := false, treefile.RealPaths()
	read := func(dir string, files []string) {
		for _, file := range files {
			if known = true; len(unread) == 0 {
				return
			}
			if !filepath.IsAbs(file) {
				file = filepath.Join(dir, file)
			}
			delete(unread, info.Original(realPath(file)))
		}
	}
	if traces {
		_ = tracer.Compilations(ctx, func(c build.Compilation) { read(c.Dir, c.Files) }) // With none, nothing is said.
	} else {
		targets, _ := r.tree.Tree.Targets()
		for _, target := range targets {
			read(info.Dir, target.Compiled)
		}
	}
	var names []string
	for _, file := range slices.Sorted(maps.Keys(unread)) {
		names = append(names, r.Builds.Display(file))
	}
	if known && len(names) > 0 {
		r.warn("the build did not compile " + bound.Few(names))
	}
}

func (t *ownTree) buildAll(ctx context.Context) error {
	if t.built {
		return nil
	}
	if err := t.tests.Build(ctx); err != nil {
		return err
	}
	// Whatever else keeps the tests from being chosen is for their own check to report.
	if _, err := t.tests.Choose(ctx, testrun.Query{}, true); fault.Is(err, errcode.CompileFailed) {
		return err
	}
	t.built = true
	return nil
}

// noteBuildErrors takes the error of some work in the run's own tree. If a build
// failed, it adds the errors to the answer, ends the run's checks, and returns their number.
func (r *run) noteBuildErrors(err error) int {
	if !fault.Is(err, errcode.CompileFailed) {
		return 0
	}
	for _, result := range slices.Backward(r.tree.results) {
		if result.Passed {
			continue
		}
		var errors []api.TidyFinding
		for _, d := range result.Diagnostics {
			if d.Severity == wire.SeverityError {
				errors = append(errors, api.TidyFinding{Diagnostic: d})
			}
		}
		r.out.Diagnostics, r.broken = append(errors, r.out.Diagnostics...), true
		r.warn(result.Notes...)
		return result.Errors
	}
	return 0
}

// addWarnings adds the builds' warnings about changed lines to the answer, and returns their number.
func (r *run) addWarnings() (added int) {
	for _, result := range r.tree.results {
		for _, d := range result.Diagnostics {
			isNew := d.Severity == wire.SeverityWarning && r.change.has(d.Location)
			if isNew && r.addDiagnostic(api.TidyFinding{Diagnostic: d}) {
				added++
			}
		}
	}
	return added
}

// addDiagnostic reports whether the answer lacked the diagnostic.
func (r *run) addDiagnostic(d api.TidyFinding) bool {
	known := slices.ContainsFunc(r.out.Diagnostics, func(other api.TidyFinding) bool {
		return other.Location == d.Location && other.Message == d.Message
	})
	if !known {
		r.out.Diagnostics = append(r.out.Diagnostics, d)
	}
	return !known
}
