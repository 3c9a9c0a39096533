package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/cmd/dev/trial/plant"
)

// bareCommands are a build system's own, as a person would type them at the top of the sources.
type bareCommands struct {
	// setUp returns the commands that make a tree.
	setUp func(source string, options []string) [][]string
	// optionsToMake means that the options go to each command, unless the project has a configure script.
	optionsToMake      bool
	clean, build, test []string
}

func defines(options []string) (words []string) {
	for _, option := range options {
		words = append(words, "-D"+option)
	}
	return words
}

var cmakeCommands = bareCommands{
	setUp: func(_ string, options []string) [][]string {
		return [][]string{append([]string{"cmake", "-B", treeName, "-GNinja", "-DCMAKE_BUILD_TYPE=Debug"},
			defines(options)...)}
	},
	clean: []string{"ninja", "-C", treeName, "-t", "clean"},
	build: []string{"ninja", "-C", treeName},
	test:  []string{"ctest", "--test-dir", treeName, "--verbose"},
}

var mesonCommands = bareCommands{
	setUp: func(_ string, options []string) [][]string {
		return [][]string{append([]string{"meson", "setup", "--wrap-mode=nodownload", treeName}, defines(options)...)}
	},
	clean: cmakeCommands.clean,
	build: cmakeCommands.build,
	test:  []string{"meson", "test", "-C", treeName, "--verbose"},
}

var makeCommands = bareCommands{
	setUp: func(source string, options []string) [][]string {
		if !exists(filepath.Join(source, "configure.ac")) {
			return nil
		}
		return [][]string{{"autoreconf", "--install"}, append([]string{"./configure"}, options...)}
	},
	optionsToMake: true,
	clean:         []string{"make", "clean"},
	build:         []string{"make", "-j2"},
	test:          []string{"make", "check", "VERBOSE=1"},
}

// A twin is a copy of a project that no server sees.
type twin struct {
	bareCommands
	source string
	env    []string
	// passing is its run with no fault, and took is how long the tests of that run took.
	passing plant.Run
	took    time.Duration
}

// newTwin copies the project, sets it up with a compiler flag, if there is one, and runs its tests.
func (r *run) newTwin(ctx context.Context, original, name, flag string) (*twin, error) {
	t := &twin{bareCommands: r.system().bare, source: r.path(filepath.Join(plantedName, name))}
	if err := errors.Join(os.RemoveAll(t.source), execute(ctx, "", "cp", "-a", original, t.source)); err != nil {
		return nil, err
	}
	compilers := []string{"CC=gcc " + flag, "CXX=g++ " + flag}
	if r.compilers != nil {
		compilers = []string{r.compilers[0] + " " + flag, r.compilers[1] + " " + flag}
	}
	// Without its direct mode ccache goes by the preprocessed text alone, so a clean build stays one, and is quick.
	t.env = slices.Concat(os.Environ(), compilers, []string{
		"PATH=/usr/lib/ccache:" + os.Getenv("PATH"), "CCACHE_NODIRECT=1",
		"CCACHE_DIR=" + r.path(filepath.Join(plantedName, "ccache")),
	})
	var options []string
	for name, value := range r.buildOptions() {
		options = append(options, name+"="+value)
	}
	slices.Sort(options)
	setUp := t.setUp(t.source, options)
	if t.optionsToMake && setUp == nil {
		t.build, t.test = slices.Concat(t.build, options, compilers), slices.Concat(t.test, options, compilers)
	}
	for _, command := range setUp {
		if output, err := t.execute(ctx, command); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", command[0], err, output)
		}
	}
	var err error
	if t.passing, err = t.run(ctx, time.Hour); err != nil || !t.passing.Passed {
		return t, err
	}
	// The first run may also have built the tests.
	began := time.Now()
	_, err = t.execute(ctx, t.test)
	t.took = time.Since(began)
	return t, err
}

func (t *twin) execute(ctx context.Context, words []string) (string, error) {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = t.source, t.env, time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var errDoesNotBuild = errors.New("it does not build")

// run builds from nothing, and runs the tests within a time limit.
func (t *twin) run(ctx context.Context, limit time.Duration) (plant.Run, error) {
	if output, err := t.execute(ctx, t.clean); err != nil {
		return plant.Run{}, fmt.Errorf("clean: %w\n%s", err, output)
	}
	if output, err := t.execute(ctx, t.build); err != nil {
		return plant.Run{}, fmt.Errorf("%w\n%s", errDoesNotBuild, output)
	}
	output, err := t.execute(ctx, slices.Concat([]string{"timeout", "-k1", fmt.Sprint(limit.Seconds())}, t.test))
	const timedOut = 124
	var exit *exec.ExitError
	return plant.Run{
		Passed: err == nil, TimedOut: errors.As(err, &exit) && exit.ExitCode() == timedOut, Output: output,
	}, ctx.Err()
}
