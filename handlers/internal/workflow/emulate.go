package workflow

import (
	"context"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Emulated puts the current tree's emulator before a command whose program is for another machine.
// Any other command is returned as it is.
func Emulated(ctx context.Context, builds *build.Workspace, c proc.Command) (proc.Command, error) {
	if emulator.ForeignMachine(c.Path) == "" {
		return c, nil
	}
	target := TargetThatMakes(ctx, builds, c.Path)
	lease, err := builds.Take(ctx, build.Selection{Purpose: build.ForBuilding})
	if err != nil {
		return c, ctx.Err() // A program needs no project.
	}
	defer lease.Release()
	return emulate(ctx, lease.Tree, target, c)
}

// emulate is Emulated for a tree that is locked. Without an emulator the program is left to the
// system, which may have one registered.
func emulate(ctx context.Context, tree build.Tree, target string, c proc.Command) (proc.Command, error) {
	if emulator.ForeignMachine(c.Path) == "" {
		return c, nil
	}
	words, err := build.EmulatorOf(ctx, tree, target)
	if err != nil || len(words) == 0 {
		return c, err
	}
	path, found := proc.LookPath(words[0], tree.Info().Dir, c.Env)
	if !found {
		return c, fault.New(errcode.ToolUnavailable, "the tree's emulator, %s, was not found", filepath.Base(words[0])).
			WithHint("install it; QEMU's are in the package qemu-user")
	}
	c.Path, c.Args = path, slices.Concat(words[1:], []string{c.Path}, c.Args)
	return c, nil
}

// NeedsEmulator returns the error for a program that is for another machine, or nil if it is not.
func NeedsEmulator(program string) error {
	machine := emulator.ForeignMachine(program)
	if machine == "" {
		return nil
	}
	return fault.New(errcode.Unsupported, "%s is built for %s, and the build tree names no emulator",
		filepath.Base(program), machine).
		WithHint("set CMAKE_CROSSCOMPILING_EMULATOR or Meson's exe_wrapper; for a board, " +
			"the operator can name a GDB server with --debug-server")
}

// rerunGuest has a program under an emulator crash or hang again in the debugger. A dump would show the emulator.
func (w *watchedRun) rerunGuest(
	ctx context.Context, ending proc.Result, out *api.ProjectRunOutput,
) (api.DebugStop, error) {
	if !w.guest.QEMU || ending.TimedOut && ending.Duration > limit.StackRerun {
		return api.DebugStop{}, testrun.NotSampled(w.guest)
	}
	c, timeout := w.command, ending.Duration
	if c.Stdin = inputOf(w.input); !ending.TimedOut {
		timeout = 2*timeout + limit.ExplainTimeout
	}
	out.Warnings = append(out.Warnings, "the program was run a second time, for its stack")
	return testrun.Rerun(ctx, w.debugger, c, ending.TimedOut, timeout)
}

// withoutLeakCheck turns LeakSanitizer off for a tree whose programs run under qemu-user, where it fails each of them.
func withoutLeakCheck(ctx context.Context, lease *build.Lease, sanitizers, env []string) ([]string, error) {
	if !slices.Contains(sanitizers, "address") && !slices.Contains(sanitizers, "leak") {
		return env, nil
	}
	if command, err := build.EmulatorOf(ctx, lease.Tree, ""); err != nil || !emulator.Runs(command) {
		return env, err
	}
	if !slices.Contains(sanitizers, "address") {
		return nil, fault.New(errcode.Unsupported, "LeakSanitizer does not work under qemu-user").
			WithHint("look for leaks in a tree for this machine")
	}
	lease.Warn("leaks were not checked, since LeakSanitizer does not work under qemu-user")
	for _, name := range []string{"ASAN_OPTIONS", "LSAN_OPTIONS"} {
		env = append(env, name+"="+proc.Getenv(env, name)+":detect_leaks=0")
	}
	return env, nil
}
