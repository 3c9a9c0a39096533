package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// checkout is the repository, during one command. It starts programs with
// os/exec, not runtime/proc, because sudo needs the user's terminal.
type checkout struct {
	ctx  context.Context
	root string
	// scratch is removed when the command ends.
	scratch string
	env     []string
}

func (c checkout) path(name string) string { return filepath.Join(c.root, filepath.FromSlash(name)) }

// with returns a checkout whose programs also get the variables.
func (c checkout) with(env ...string) checkout {
	c.env = slices.Concat(c.env, env)
	return c
}

// in returns a checkout whose programs run in dir.
func (c checkout) in(dir string) checkout {
	c.root = dir
	return c
}

func (c checkout) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.ctx, name, args...)
	cmd.Dir = c.root
	cmd.Env = append(cmd.Environ(), c.env...)
	cmd.Stderr = os.Stderr
	return cmd
}

// run shows a program's output as it comes.
func (c checkout) run(name string, args ...string) error {
	cmd := c.command(name, args...)
	cmd.Stdout = os.Stdout
	return named(cmd, cmd.Run())
}

func (c checkout) output(name string, args ...string) (string, error) {
	cmd := c.command(name, args...)
	out, err := cmd.Output()
	return string(out), named(cmd, err)
}

func named(cmd *exec.Cmd, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(cmd.Args, " "), err)
	}
	return nil
}

// build compiles a main package into the scratch folder and returns its path.
func (c checkout) build(pkg string, flags ...string) (string, error) {
	binary := filepath.Join(c.scratch, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	return binary, c.run("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{pkg})...)
}

// buildInstalled builds a program and writes it anew, as unpacking a release does. Linux caches the
// linker's own file in pages of up to 2 MiB, and counts each whole in the memory of a process that touches it.
func (c checkout) buildInstalled(pkg string) (string, error) {
	binary, err := c.build(pkg)
	if err != nil {
		return "", err
	}
	return binary, errors.Join(c.run("cp", binary, binary+".new"), os.Rename(binary+".new", binary))
}

// example returns a fresh copy of the example project.
func (c checkout) example() (string, error) {
	dir, err := os.MkdirTemp(c.scratch, "project-")
	if err != nil {
		return "", err
	}
	source := c.path("examples/cpp-acceptance-project")
	return dir, copyTree(source, dir, "build", "out", ".cache")
}

// server is the command that starts binary on a workspace, clear of the user's
// own settings and stored data.
func (c checkout) server(binary, workspace string, flags ...string) *exec.Cmd {
	cmd := c.command(binary, append([]string{"--workspace", workspace, "--log-level", "WARNING"}, flags...)...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "FORGEMCP_") })
	cmd.Env = append(cmd.Env,
		"FORGEMCP_CONFIG_DIR="+filepath.Join(c.scratch, "config"), "FORGEMCP_STATE_DIR="+filepath.Join(c.scratch, "state"))
	return cmd
}

// commitAll makes the folder a repository, with its files in the first commit.
func (c checkout) commitAll() error {
	settings := []string{"-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgSign=false"}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "start", "--no-verify"}} {
		if _, err := c.output("git", slices.Concat(settings, args)...); err != nil {
			return err
		}
	}
	return nil
}
