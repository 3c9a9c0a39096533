// Package coverage finds which lines a project's tests run. It builds them in
// a tree of its own, and reads the counts with GCC's gcov or Clang's llvm-cov.
package coverage

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

// A Request says which files to measure, and with which tests.
type Request struct {
	// Selection means the user's tree, whose settings are copied.
	build.Selection
	// Paths are files or folders, or empty for the whole workspace. Only their data is read.
	Paths []string
	// Names are those of tests or cases, or empty for all.
	Names []string
	// Affected leaves out the tests that the changes after Since, or the uncommitted ones, cannot reach.
	// If that leaves none, nothing runs and so nothing is covered.
	Affected bool
	Since    string
	// Lcov asks for a report in that format.
	Lcov bool
	// Settings' Debugger is not used, since it would run a test again.
	testrun.Settings
}

// A Result is what the tests ran.
type Result struct {
	// Tests is zero if no test was affected.
	Tests testrun.Report
	// Files are those with code, the least covered first.
	Files []*File
	// NotCompiled takes the place of Files for those of which nothing was compiled, if the request has no paths.
	// They are often examples, or for other systems, and would hide the rest.
	NotCompiled []string
	// Lcov starts at the workspace.
	Lcov     string
	Warnings []string
	// Partial means that some test's counts are missing, so that a line which is called uncovered may have run.
	Partial bool
}

// UncoveredIn returns the given lines that did not run, by path. Lines with only braces or comments do not count.
func (r *Result) UncoveredIn(lines map[string][]Span) (ranges []api.UncoveredRange) {
	for _, f := range r.Files {
		ranges = append(ranges, f.uncoveredIn(lines[f.Path])...)
	}
	slices.SortStableFunc(ranges, func(a, b api.UncoveredRange) int { return strings.Compare(a.Path, b.Path) })
	return ranges
}

// A method is one family of compilers' way to count.
type method interface {
	serves(build.Compiler) bool
	flags(tree build.Info) (compile, link []string)
	// env returns the variables for the tests, once they are built. scratch is a folder for this run.
	env(ctx context.Context, lease *build.Lease, scratch string) []string
	// keptCounts reports whether some number of tests, which all crashed or all timed out, left their counts.
	keptCounts(verdict build.Verdict, tests int, scratch string) bool
	// isCounts recognises the files that programs write.
	isCounts(name string) bool
	// read adds the counts to the scope's files.
	read(context.Context, *build.Lease, *scope) (findings, error)
}

// findings are what a method saw of the tree as it read the counts.
type findings struct {
	// instrumented means that the tree has any code that counts, and counted that any program left counts.
	instrumented, counted bool
	// mute names the programs and libraries that cannot write their counts.
	mute []string
}

// commonFlags override the project's own. An optimiser merges and removes lines, threads lose counts
// unless they are atomic, and -Werror must not stop a build over a warning that only these flags bring out.
var commonFlags = []string{"-O0", "-fprofile-update=prefer-atomic", "-U_FORTIFY_SOURCE", "-w"}

// Measure builds and runs the tests, and reads their counts.
func Measure(ctx context.Context, builds *build.Workspace, req Request) (*Result, error) {
	s, err := newScope(ctx, builds.FS, req.Paths)
	if err != nil {
		return nil, err
	}
	req.Purpose, req.Debugger, req.Variant = build.ForTesting, nil, nil
	base, err := builds.Open(ctx, req.Selection)
	if err != nil {
		return nil, err
	}
	req.Variant = &build.Variant{Purpose: "coverage"}
	isolated, release, err := builds.Isolate(ctx, req.Selection, *req.Variant)
	if err != nil {
		return nil, err
	}
	defer release()
	twin, err := isolated.Open(ctx, req.Selection)
	if err != nil {
		return nil, err
	}
	// The flags depend on the compiler, which only a tree can tell. So the first choice may have to be corrected.
	known := compilerOf(twin)
	if known.Path == "" {
		known = compilerOf(base)
	}
	methods := []method{gcc{}, clang{}}
	if methods[1].serves(known) {
		slices.Reverse(methods)
	}
	var result *Result
	for _, how := range methods {
		compile, link := how.flags(twin.Info())
		req.Variant = &build.Variant{Purpose: "coverage", CompileFlags: append(compile, commonFlags...), LinkFlags: link}
		lease, err := isolated.Take(ctx, req.Selection)
		if err != nil {
			return nil, err
		}
		m := &measurement{Request: req, user: builds, lease: lease, method: how, scope: s}
		result, err = m.run(ctx)
		known = compilerOf(lease.Tree)
		lease.Release()
		if !m.isWrongMethod(err) {
			return result, blameRuntime(err)
		}
		if known.Path != "" && !(gcc{}).serves(known) && !(clang{}).serves(known) {
			break
		}
	}
	return nil, fault.New(errcode.Unsupported, "coverage needs GCC or Clang, and the project's compiler is %s", known).
		WithHint("configure the project with one of those")
}

func compilerOf(tree build.Tree) build.Compiler {
	if varier, ok := tree.(build.Varier); ok {
		return varier.Compiler()
	}
	return build.Compiler{}
}

// blameRuntime rewords a build's failure that is not the project's.
func blameRuntime(err error) error {
	if fault.Is(err, errcode.CompileFailed) && strings.Contains(fault.From(err).Message, "libclang_rt.profile") {
		return fault.New(errcode.ToolUnavailable, "Clang's runtime for coverage, libclang_rt.profile, is not installed").
			WithHint("on Debian, the package is libclang-rt-dev")
	}
	return err
}

// report reads the counts of the tests that have run.
func (m *measurement) report(ctx context.Context) error {
	progress.Report(ctx, "reading coverage", 0, 0)
	out := &m.result
	found, err := m.method.read(ctx, m.lease, m.scope)
	ran := out.Tests.Summary.Passed+out.Tests.Summary.Failed > 0
	switch {
	case err != nil:
		return err
	case ran && !found.instrumented:
		return fault.New(errcode.Unsupported, "the flags for coverage reached none of the project's programs").
			WithHint("it may replace the flags that it is given, or only build other projects")
	case len(found.mute) > 0:
		m.loseCounts("counts are missing from " + bound.Few(found.mute) + ", whose link command lost the flags for coverage")
	case ran && !found.counted && !out.Partial:
		m.loseCounts("no test left any counts: they may run no code that this build compiled")
	}
	var unread []string
	if out.Files, unread = m.scope.finish(); len(unread) > 0 {
		out.Warnings = append(out.Warnings, "not searched for code that was not compiled: "+bound.Few(unread))
	}
	if len(m.Paths) == 0 {
		out.Files = slices.DeleteFunc(out.Files, func(f *File) bool {
			if !f.Compiled() {
				out.NotCompiled = append(out.NotCompiled, f.Path)
			}
			return !f.Compiled()
		})
	}
	if !m.Lcov {
		return nil
	}
	const name = "coverage.info"
	home, err := m.user.StoreReadable(ctx, m.lease.Tree.Info(), func(string) map[string][]byte {
		return map[string][]byte{name: formatLcov(out.Files, m.user.FS.Abs)}
	})
	out.Lcov = path.Join(home.RelDir, name)
	return err
}

// clearCounts removes what earlier runs, the build and the listing of tests have counted.
func (m *measurement) clearCounts() (err error) {
	walkFiles(m.lease.Tree.Info(), func(path string, _ fs.DirEntry) {
		if m.method.isCounts(path) && err == nil {
			err = os.Remove(path)
		}
	})
	return err
}

// walkFiles visits a tree's regular files, but for those with which the build system tries the compiler.
func walkFiles(tree build.Info, visit func(path string, entry fs.DirEntry)) {
	_ = filepath.WalkDir(tree.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains([]string{"meson-private", "CMakeTmp", "CMakeScratch", ".git"}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.Contains(entry.Name(), "conftest."):
			visit(path, entry)
		}
		return nil
	})
}
