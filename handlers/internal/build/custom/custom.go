// Package custom is the driver for any other build system. It runs the
// operator's own commands, and knows of the project only what they print.
package custom

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Options are lines for the system's shell, which runs them in the source folder. One may be empty.
type Options struct{ BuildCommand, TestCommand string }

// System implements [build.System].
type System struct {
	*build.Host
	opts Options
}

// New returns the driver. It reads and starts nothing.
func New(host *build.Host, opts Options) *System { return &System{host, opts} }

// About implements [build.System].
func (s *System) About() build.About {
	return build.About{
		Name: "custom", Title: "custom", BuildTool: "project__build",
		ListTargets: "with --build-command, a target is the path of a program that the command makes",
		ListTests:   "--test-command runs all the tests at once; leave out test_names and filter",
	}
}

// Claim implements [build.System]. The driver is registered only if the operator gave a command.
func (s *System) Claim(sel build.Selection, _ build.Folders) build.Claim {
	if sel.Preset+sel.Kit != "" {
		return build.NoClaim
	}
	return build.Named
}

// IsProjectFile implements [build.System].
func (s *System) IsProjectFile(string) bool { return false }

// Open implements [build.System].
func (s *System) Open(_ context.Context, sel, current build.Selection) (build.Tree, error) {
	return s.Locate(sel, current)
}

// Locate implements [build.System].
func (s *System) Locate(sel, _ build.Selection) (build.Tree, error) {
	folders, err := s.Folders(build.Selection{SourceDir: sel.SourceDir})
	if err != nil {
		return nil, err
	}
	if sel.BinaryDir+sel.Configuration != "" {
		if named, _ := s.FS.Resolve(sel.BinaryDir); sel.Configuration != "" || named != folders.RelSource {
			return nil, fixedCommand("binary_dir or configuration")
		}
	}
	folders.Dir, folders.RelDir = folders.Source, folders.RelSource
	info := build.Info{
		System: s.About(), Folders: folders, StateDir: build.SharedStateDir, Exists: true, DescribedByBuild: true,
	}
	return &tree{system: s, info: info, purpose: sel.Purpose}, nil
}

func fixedCommand(what string) error {
	return fault.New(errcode.Unsupported, "the project is built by the operator's command, which takes no %s", what).
		WithHint("leave that out, or have the operator change --build-command")
}

// A tree is the source folder, since only the commands know where they write.
type tree struct {
	system  *System
	info    build.Info
	purpose build.Purpose
}

func (t *tree) Info() build.Info       { return t.info }
func (t *tree) State() build.State     { return build.State{Configured: true} }
func (t *tree) CheckConfigured() error { return nil }

// Database offers the one that the operator's build has written, if any.
func (t *tree) Database() (build.Database, error) {
	dir := compdb.Search(t.system.FS.Root())
	if named, err := t.system.Folders(build.Selection{}); err == nil && t.system.BuildDir != "" &&
		treefile.Exists(filepath.Join(named.Dir, compdb.FileName)) {
		dir = named.Dir
	}
	// Without a database, a build may write one.
	return build.Database{Dir: dir, Foreign: dir != "" || t.system.opts.BuildCommand == ""}, nil
}

func (t *tree) Prepare(_ context.Context, need build.Need) (*build.Result, error) {
	if len(need.Options) > 0 {
		return nil, fixedCommand("options")
	}
	return nil, build.HideFromGit(filepath.Join(t.info.Dir, t.info.StateDir))
}

// Build builds everything, whichever targets are asked for.
func (t *tree) Build(ctx context.Context, req build.Request) (*build.Result, error) {
	line := t.system.opts.BuildCommand
	switch {
	case line == "" && t.purpose == build.ForTesting:
		// A test command that stands alone does its own building, as Bazel's does.
		return &build.Result{Passed: true}, nil
	case line == "":
		return nil, missingCommand("--build-command")
	}
	c, err := t.system.Runner.InShell(proc.Command{Dir: t.info.Source}, "auto", line)
	if err != nil {
		return nil, err
	}
	if req.Everything {
		c.Env = append(c.Env, "GNUMAKEFLAGS=--always-make")
	}
	// Compilers print paths from the build folder, if the operator has named one.
	where := t.info
	if named, err := t.system.Folders(build.Selection{}); err == nil && t.system.BuildDir != "" {
		where.Dir = named.Dir
	}
	r, err := t.system.Execute(ctx, where, build.Building, c)
	if err != nil {
		return nil, err
	}
	// A silent command may have done anything.
	r.Worked = true
	// A script or a pipe may lose the compiler's exit code.
	r.Passed = r.Passed && !slices.ContainsFunc(r.Diagnostics, func(d wire.Diagnostic) bool {
		return d.Severity == wire.SeverityError && (d.Kind == "compile" || d.Kind == "link")
	})
	for _, name := range req.Targets {
		if _, err := t.Target(name); err != nil && r.Passed {
			return nil, err
		}
	}
	return r, nil
}

func missingCommand(flag string) error {
	return fault.New(errcode.Unsupported, "the server was started with one of the project's commands, but no %s", flag).
		WithHint("the operator can add %s", flag)
}

func (t *tree) Options() ([]build.Option, error) { return nil, nil }
func (t *tree) Targets() ([]build.Target, error) { return nil, nil }

// Target takes a name for the path of a program.
func (t *tree) Target(name string) (build.Target, error) {
	rel, err := t.system.FS.Resolve(name)
	if err != nil {
		return build.Target{}, err
	}
	file := t.system.FS.Abs(rel)
	if !hostfs.IsFile(file) || t.system.opts.BuildCommand == "" {
		return build.Target{}, fault.New(errcode.InvalidArguments, "no build has made a file %.200q", name).
			WithHint("%s", t.info.System.ListTargets)
	}
	return build.Target{Name: name, Kind: build.Executable, Artifacts: []string{file}}, nil
}

// Tests implements [build.Tester].
func (t *tree) Tests(context.Context, []string) ([]*build.Test, error) {
	line := t.system.opts.TestCommand
	if line == "" {
		return nil, missingCommand("--test-command")
	}
	c, err := t.system.Runner.InShell(proc.Command{}, "auto", line)
	return []*build.Test{{
		Number: 1, Name: "test-command", Suite: true, Command: append([]string{c.Path}, c.Args...), RawArgs: c.RawArgs,
		Dir: t.info.Source,
	}}, err
}

// TestTargets implements [build.Tester].
func (t *tree) TestTargets(context.Context, []*build.Test) (map[string]string, error) {
	return nil, nil
}

// RunTests implements [build.Tester].
func (t *tree) RunTests(ctx context.Context, run build.TestRun) error {
	return t.system.RunCommands(ctx, t.info, run, build.ByExitCode)
}

// Programs implements [build.Demander] for the commands that plainly start with a program's name.
func (s *System) Programs(build.Folders) (programs []string) {
	for _, line := range []string{s.opts.BuildCommand, s.opts.TestCommand} {
		// A path may lead to what the build makes, and any punctuation to the shell's own commands.
		if words := strings.Fields(line); len(words) > 0 && !strings.ContainsAny(line, ";&|(") &&
			!strings.ContainsAny(words[0], `/\=$%"'`) &&
			!slices.Contains([]string{".", "exec", "exit", "call"}, words[0]) {
			programs = append(programs, words[0])
		}
	}
	return slices.Compact(programs)
}
