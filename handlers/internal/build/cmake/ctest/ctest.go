// Package ctest lists and runs the tests of a build tree.
//
// CTest's own selection and reports mislead: names are regular expressions, a
// run of nothing passes, and its result files cut output and hide causes. So
// tests are chosen by the caller and handed over by number, and the results are read
// from CTest's verbose output as it is printed. Only exit codes come from a file.
package ctest

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Tree is a configured build tree, and the means to run CTest in it.
type Tree struct {
	Runner *proc.Runner
	// Program and Dir are absolute.
	Program, Dir  string
	Configuration string
	// Root is the tree's absolute folder, and Stage one below it, with slashes, that Run may fill.
	Root, Stage string
	// Env is added to the runner's environment.
	Env []string
	// Subfolders have the tests of a project that does not enable testing at its top.
	// For all but Peek, Dir is then a folder that holds their Index.
	Subfolders []string
}

// FileName is the script that lists a folder's tests.
const FileName = "CTestTestfile.cmake"

// Index returns a script that leads CTest to the tests of absolute folders.
func Index(folders []string) (script []byte) {
	for _, dir := range folders {
		script = append(script, "subdirs("+quote(filepath.ToSlash(dir))+")\n"...)
	}
	return script
}

func (t Tree) command(timeout time.Duration, args ...string) proc.Command {
	if t.Configuration != "" {
		args = append([]string{"-C", t.Configuration}, args...)
	}
	// An inherited value of any of these would change what is printed.
	env := append(t.Env[:len(t.Env):len(t.Env)], "CTEST_OUTPUT_ON_FAILURE=0", "CTEST_PROGRESS_OUTPUT=0",
		"CLICOLOR_FORCE=0")
	return proc.Command{Path: t.Program, Args: args, Dir: t.Dir, Env: env, Timeout: timeout}
}

// show runs a form of CTest that only lists tests.
func (t Tree) show(ctx context.Context, stdout io.Writer, args ...string) error {
	var complaints lastLines
	stderr := proc.NewLineWriter(limit.LogLine, func(line []byte) { complaints.add(string(line)) })
	command := t.command(limit.TestListingTime, args...)
	command.Stdout, command.Stderr = stdout, stderr
	if t.caseFilter() != "" {
		command.Env = append(command.Env, caseFilter+"=*")
	}
	result, err := t.Runner.Run(ctx, command)
	stderr.Close()
	switch {
	case err != nil:
		return err
	case result.TimedOut:
		return fault.New(errcode.Timeout, "ctest did not list the tests within %v", limit.TestListingTime)
	case result.ExitCode != 0 || result.Signal != "":
		return fault.New(errcode.ToolFailed, "ctest could not list the tests:\n%s", complaints).
			WithHint("a test executable may fail when it is asked for its tests")
	}
	return nil
}

// lastLines keeps the end of what CTest said for itself.
type lastLines []string

func (l *lastLines) add(line string) {
	const kept = 20
	if line = strings.TrimSpace(line); line != "" {
		*l = append((*l)[max(0, len(*l)-kept+1):], line)
	}
}

func (l lastLines) String() string { return strings.Join(l, "\n") }
