package hotspots

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A subject is a program that is ready to run. Its tree stays locked until it is released,
// so that nothing replaces the program, and no other call's profile disturbs its timing.
type subject struct {
	command proc.Command
	sources *sources
	// ownVerdict means that the project does not judge the test by its exit code alone.
	ownVerdict bool
	release    func()
}

// prepare builds what the call names, from the working files.
func (c *call) prepare(ctx context.Context) (*subject, error) {
	if c.Program != "" {
		rel, err := c.builds.FS.Resolve(c.Program)
		if err != nil {
			return nil, err
		}
		if c.Target = workflow.TargetThatMakes(ctx, c.builds, c.builds.FS.Abs(rel)); c.Target == "" {
			return c.asItIs(rel)
		}
	}
	base, err := c.builds.Open(ctx, c.selection())
	if err != nil {
		return nil, err
	}
	if _, ok := base.(build.Varier); !ok {
		return nil, build.Unsupported(base, "build in a tree of its own").
			WithHint("build with -O2 -g yourself, and pass the file as program")
	}
	// Valgrind 3.19 cannot read Clang's DWARF 5. With -Werror, an optimiser's warning would stop the build.
	c.flags = []string{"-g", "-gdwarf-4", "-w"}
	if !optimises(base) {
		// A function that ends in a jump to a library would be missing from the stack.
		c.flags = append([]string{"-O2", "-fno-optimize-sibling-calls"}, c.flags...)
	}
	return c.build(ctx, c.builds)
}

func (c *call) selection() build.Selection {
	sel := build.Selection{Purpose: build.ForBuilding}
	if c.Test != "" {
		sel.Purpose = build.ForTesting
	}
	if c.flags != nil {
		sel.Variant = &build.Variant{Purpose: "optimised", CompileFlags: c.flags}
	}
	return sel
}

// optimises reports whether a tree is known to have a level of optimisation of its own, which is then kept.
func optimises(tree build.Tree) bool {
	switch strings.ToLower(tree.Info().Configuration) {
	case "release", "relwithdebinfo", "minsizerel", "debugoptimized", "minsize":
		return true
	}
	targets, _ := tree.Targets() // A tree that was never set up has none.
	known := false
	for _, target := range targets {
		groups, _ := tree.(build.Varier).CompileFlags(target.Name)
		for _, flags := range groups {
			level := "-O0"
			for _, flag := range flags {
				if strings.HasPrefix(flag, "-O") {
					level = flag
				}
			}
			if known = level != "-O0" && level != "-Og"; !known {
				return false
			}
		}
	}
	return known
}

func (c *call) asItIs(rel string) (*subject, error) {
	files := c.builds.FS
	file, info, err := files.OpenFile(rel)
	if err != nil {
		return nil, err
	}
	file.Close()
	if c.Since != "" {
		return nil, fault.New(errcode.Unsupported,
			"no target of the current tree is known to make %s, so it cannot be built at a revision", rel).
			WithHint("pass its target instead, or leave since out")
	}
	if info.Mode()&0o111 == 0 {
		return nil, fault.New(errcode.InvalidArguments, "%s is not executable", rel).
			WithHint("pass the program that is built from it, or its target")
	}
	c.warn("nothing was built, since no target of the current tree is known to make", rel+";",
		"it may be out of date, or not optimised")
	s := &subject{sources: newSources(files, build.Info{}), release: func() {}}
	s.command = proc.Command{Path: files.Abs(rel), Dir: files.Root(), Env: c.builds.Runner.Env(), ReplaceEnv: true}
	return s, c.finishCommand(s)
}

// build builds the target or the test in the optimised tree of the workspace, or of a checkout.
func (c *call) build(ctx context.Context, builds *build.Workspace) (*subject, error) {
	lease, err := builds.Take(ctx, c.selection())
	if err != nil {
		return nil, err
	}
	s, test := &subject{release: lease.Release}, workflow.BuiltTest{}
	if c.Test == "" {
		s.command, err = workflow.BuildProgram(ctx, lease, c.Target)
		s.command.Dir = c.builds.FS.Root() // A revision reads the same input.
	} else if test, err = workflow.BuildTest(ctx, lease, c.Test); err == nil {
		s.command, s.ownVerdict = test.Command, test.Test.OwnVerdict
	}
	if err == nil {
		err = c.finishCommand(s)
	}
	if err != nil {
		lease.Release()
		return nil, err
	}
	for _, warning := range lease.Warnings() {
		c.warn(warning)
	}
	if s.sources = newSources(builds.FS, lease.Tree.Info()); test.SetUp != nil {
		s.release, err = withFixtures(ctx, lease, test.SetUp)
	}
	return s, err
}

// withFixtures runs a test's fixtures, which lock the tree themselves. After an error, the lease is released.
func withFixtures(ctx context.Context, lease *build.Lease, setUp workflow.SetUp) (release func(), err error) {
	lease.Release()
	cleanUp, err := setUp(ctx)
	if err != nil {
		return nil, err
	}
	again, err := lease.Workspace().Lock(ctx, lease.Tree)
	if err != nil {
		cleanUp()
		return nil, err
	}
	return func() {
		again.Release()
		cleanUp()
	}, nil
}

// finishCommand adds the call's settings, and takes away wrappers, which would be profiled too.
func (c *call) finishCommand(s *subject) error {
	command := testrun.Unwrap(s.command)
	command.Args = slices.Concat(command.Args, c.Args)
	command.Env = slices.Concat(command.Env, c.env)
	command.Timeout = cmp.Or(workflow.Seconds(c.TimeoutSeconds), c.builds.TestTimeout)
	if _, emulated := emulator.Find(command); emulated || emulator.ForeignMachine(command.Path) != "" {
		return fault.New(errcode.Unsupported,
			"%s is built for another machine, and a profile would show only the emulator", filepath.Base(c.name())).
			WithHint("profile a build for this machine")
	}
	s.command = command
	return nil
}
