// Package hotspots is the workflow of profile__run. It builds a program with optimisation,
// runs it under a profiler, ranks what it finds, and compares its time with a revision's.
package hotspots

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A call is one request, and what is settled for both sides of its comparison.
type call struct {
	api.ProfileRunInput
	builds *build.Workspace
	env    []string
	// flags are added to the project's. There are none for a program that is run as it is.
	flags []string
	// commit is the hash of Since.
	commit string
	// scratch is a folder that lasts as long as the call.
	scratch  string
	profiler profiler
	out      api.ProfileRunOutput
}

// Find answers a call of profile__run.
func Find(ctx context.Context, builds *build.Workspace, in api.ProfileRunInput) (out api.ProfileRunOutput, err error) {
	c := &call{ProfileRunInput: in, builds: builds}
	if err := c.check(ctx); err != nil {
		return out, err
	}
	if c.scratch, err = os.MkdirTemp("", "forgemcp-profile-"); err != nil {
		return out, err
	}
	defer os.RemoveAll(c.scratch)
	now, err := c.prepare(ctx)
	if err != nil {
		return out, err
	}
	defer now.release()
	m, err := c.measure(ctx, now)
	if err != nil {
		return out, err
	}
	c.report(now, m)
	c.save(ctx, m)
	if c.commit != "" && c.out.Status == wire.StatusPassed {
		if err := c.compare(ctx, now, m); err != nil {
			cause := fault.From(err)
			c.out.Status = wire.StatusFailed
			c.out.Message = builds.FS.Scrub("the working files were profiled, but not compared: " + cause.Message)
		}
	}
	return c.out, ctx.Err()
}

// check refuses what cannot work, before anything is built.
func (c *call) check(ctx context.Context) (err error) {
	if len(slices.DeleteFunc([]string{c.Target, c.Program, c.Test}, func(s string) bool { return s == "" })) != 1 {
		return fault.New(errcode.InvalidArguments, "give exactly one of target, program and test").
			WithHint("target and test are names in the build system, and program is a path in the workspace")
	}
	if c.Runs != 0 && c.Since == "" {
		return fault.New(errcode.InvalidArguments, "runs is for a comparison").
			WithHint("pass a revision as since, or leave runs out")
	}
	if c.env, err = workflow.Environment(c.Environment, c.Args); err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return fault.New(errcode.Unsupported, "profiling takes perf or callgrind, which need Linux").
			WithHint("run the server in a Linux container, or under WSL")
	}
	if c.Since != "" {
		if c.commit, err = c.builds.Git.Commit(ctx, c.Since); err != nil {
			return err
		}
	}
	return c.chooseProfiler(ctx)
}

// name is what the call asked to profile.
func (c *call) name() string { return cmp.Or(c.Test, c.Program, c.Target) }

func (c *call) warn(words ...string) {
	if warning := strings.Join(words, " "); !slices.Contains(c.out.Warnings, warning) {
		c.out.Warnings = append(c.out.Warnings, warning)
	}
}
