package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A buildSystem is what the trial has to know of one, besides what the project tools do for all.
type buildSystem struct {
	// options make it compile with -O0 -g.
	options []string
	// inPlace leaves the build folder to the server, which may build among the sources.
	inPlace bool
	// configure sets a tree up without building. If it is nil, project__build is given the options.
	configure func(*run, context.Context) error
	// test runs the system's own test command, so that the verdicts are not the server's.
	// It runs the named test, or else the project's selection.
	test func(r *run, ctx context.Context, name string) (verdicts, error)
	// bare is for the copies in which no server has a part.
	bare bareCommands
}

// verdicts holds the names of tests.
type verdicts struct {
	passed, failed, skipped []string
	// whole means that one name stands for all the tests.
	whole bool
}

func cmakeSystem() *buildSystem {
	return &buildSystem{
		options:   []string{"CMAKE_C_FLAGS_DEBUG=-O0 -g", "CMAKE_CXX_FLAGS_DEBUG=-O0 -g"},
		configure: (*run).configureCMake, test: (*run).runCTest, bare: cmakeCommands,
	}
}

func mesonSystem() *buildSystem {
	return &buildSystem{options: []string{"buildtype=debug"}, test: (*run).runMesonTest, bare: mesonCommands}
}

// mesonBesideCMake sets the tree up by hand, since without one the server would choose CMake.
func mesonBesideCMake() *buildSystem {
	system := mesonSystem()
	system.configure = func(r *run, ctx context.Context) error {
		command := []string{"meson", "setup", "--wrap-mode=nodownload", treeName}
		for name, value := range r.buildOptions() {
			command = append(command, "-D"+name+"="+value)
		}
		return execute(ctx, r.workspace(), command...)
	}
	return system
}

func makeSystem() *buildSystem {
	return &buildSystem{
		options: []string{"CFLAGS=-O0 -g", "CXXFLAGS=-O0 -g"}, inPlace: true, test: (*run).runMake, bare: makeCommands,
	}
}

// systemOf returns the system of a folder's project, or nil.
func systemOf(folder string) *buildSystem {
	has := func(name string) bool { return exists(filepath.Join(folder, name)) }
	switch {
	case has("CMakeLists.txt"):
		return cmakeSystem()
	case has("meson.build"):
		return mesonSystem()
	case slices.ContainsFunc([]string{"Makefile", "makefile", "GNUmakefile", "configure", "configure.ac"}, has):
		return makeSystem()
	}
	return nil
}

// checkTests holds project__test to the system's own test command.
func (r *run) checkTests(ctx context.Context) error {
	if r.project.testFile != "" {
		r.printf("the project's own tests are not run")
		return nil
	}
	own, err := r.system().test(r, ctx, "")
	if err != nil || len(own.passed)+len(own.failed) == 0 {
		return err
	}
	args := r.treeArguments()
	if len(r.project.tests) > 0 && !own.whole {
		args["test_names"] = slices.Concat(own.passed, own.failed, own.skipped)
	}
	a, err := r.client.job(ctx, "project__test", args)
	if err != nil {
		return err
	}
	r.printf("project__test: %d passed, %d failed, %d skipped", a.Summary.Passed, a.Summary.Failed, a.Summary.Skipped)
	if (a.Status == "passed") != (len(own.failed) == 0) || !own.whole && a.Summary.Failed != len(own.failed) {
		return fmt.Errorf("project__test has the failures %v, and the system's own command has %q", a.Failures, own.failed)
	}
	return nil
}

func (r *run) configureCMake(ctx context.Context) error {
	a, err := r.client.job(ctx, "cmake__configure", arguments{
		"binary_dir": treeName, "generator": "Ninja", "configuration": "Debug", "cache_variables": r.buildOptions(),
	})
	if err == nil && a.Status != "passed" {
		err = fmt.Errorf("it does not configure:\n%s", strings.Join(errorsIn(a.Diagnostics), "\n"))
	}
	return err
}

var testOutput = regexp.MustCompile(`(?s)<system-out>.*?</system-out>`)

// runCTest tries a test that fails twice.
func (r *run) runCTest(ctx context.Context, name string) (v verdicts, err error) {
	report, dir, selection := r.path("tests.xml"), r.tree(), r.project.tests
	if name != "" {
		selection = []string{"-R", "^" + regexp.QuoteMeta(name) + "$"}
	}
	if err := os.RemoveAll(report); err != nil {
		return v, err
	}
	if r.project.testFile != "" {
		dir = r.dir
		text := strings.ReplaceAll(r.project.testFile, "${tree}", r.tree())
		if err := os.WriteFile(r.path("CTestTestfile.cmake"), []byte(text), 0o644); err != nil {
			return v, err
		}
	}
	ctestErr := execute(ctx, dir, slices.Concat(
		[]string{"ctest", "--timeout", "300", "--repeat", "until-pass:2", "--output-junit", report}, selection)...)
	var suite struct {
		Cases []struct {
			Name   string `xml:"name,attr"`
			Status string `xml:"status,attr"`
		} `xml:"testcase"`
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return v, ctestErr // which is nil if the project has no tests
	}
	// A test's output may hold bytes that XML forbids.
	text = testOutput.ReplaceAll(text, nil)
	if err := xml.Unmarshal(text, &suite); err != nil {
		return v, fmt.Errorf("%s: %w", report, err)
	}
	for _, c := range suite.Cases {
		v.add(c.Name, c.Status == "run", c.Status == "fail")
	}
	return v, nil
}

func (v *verdicts) add(name string, passed, failed bool) {
	switch {
	case passed:
		v.passed = append(v.passed, name)
	case failed:
		v.failed = append(v.failed, name)
	default:
		v.skipped = append(v.skipped, name)
	}
}

func (r *run) runMesonTest(ctx context.Context, name string) (v verdicts, err error) {
	report, selection := filepath.Join(r.tree(), "meson-logs", "trial.json"), r.project.tests
	if name != "" {
		selection = []string{name}
	}
	// A test setup adds its name to that of the log.
	pattern := strings.TrimSuffix(report, ".json") + "*.json"
	old, _ := filepath.Glob(pattern)
	for _, file := range old {
		os.Remove(file)
	}
	mesonErr := execute(ctx, r.tree(), slices.Concat([]string{"meson", "test", "--logbase", "trial"}, selection)...)
	logs, _ := filepath.Glob(pattern)
	if len(logs) == 0 {
		return v, mesonErr
	}
	text, err := os.ReadFile(logs[0])
	for log := json.NewDecoder(bytes.NewReader(text)); err == nil && log.More(); {
		var test struct{ Name, Result string }
		err = log.Decode(&test)
		if _, short, inSuite := strings.Cut(test.Name, " / "); inSuite {
			test.Name = short
		}
		v.add(test.Name, test.Result == "OK" || test.Result == "EXPECTEDFAIL", test.Result != "SKIP")
	}
	return v, err
}

// runMake goes by the exit code of `make check`, or of the project's own arguments.
func (r *run) runMake(ctx context.Context, _ string) (verdicts, error) {
	command := []string{"make", "check"}
	if len(r.project.tests) > 0 {
		command = append(command[:1], r.project.tests...)
	}
	v, failure := verdicts{whole: true}, execute(ctx, r.tree(), command...)
	v.add(strings.Join(command, " "), failure == nil, failure != nil)
	return v, ctx.Err()
}
