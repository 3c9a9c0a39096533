package workflow

import (
	"context"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Emulated puts the current tree's emulator before a command whose program is for another machine.
// Any other command is returned as it is.
func Emulated(ctx context.Context, builds *build.Workspace, c proc.Command) (proc.Command, error) {
	if emulator.ForeignMachine(c.Path) == "" {
		return c, nil
	}
	target := targetThatMakes(ctx, builds, c.Path)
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
