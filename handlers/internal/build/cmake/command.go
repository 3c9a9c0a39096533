package cmake

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/proc"
)

// buildCommand builds in parallel. Ninja and Make are run directly, which saves
// starting CMake, and go on after an error so that one call finds them all.
func (t *Tree) buildCommand(ctx context.Context, req build.Request) (c proc.Command, err error) {
	c = proc.Command{Path: t.onPath(t.cache["CMAKE_MAKE_PROGRAM"]), Env: slices.Concat(t.buildEnv(), req.Env)}
	if !treefile.Exists(c.Path) {
		c.Path = "" // CMake says what is wrong
	}
	preset := cmp.Or(t.buildPreset, &presets.Build{})
	const level = "CMAKE_BUILD_PARALLEL_LEVEL"
	fromEnv, _ := strconv.Atoi(cmp.Or(proc.Getenv(c.Env, level), t.getenv(level)))
	jobs := cmp.Or(req.Jobs, max(preset.Jobs, 0), t.system.Jobs, max(fromEnv, 0))
	if jobs == 0 {
		jobs = t.launcherJobs(ctx)
	}
	if req.BypassCache {
		c.Env = append(c.Env, "CCACHE_RECACHE=1")
	}
	jobsOrAll := strconv.Itoa(cmp.Or(jobs, runtime.NumCPU()))

	switch generator := t.Generator(); {
	case c.Path != "" && isNinja(generator):
		c.Args = []string{"-k", "0"}
		if t.multiConfig {
			c.Args = append(c.Args, "-f", "build-"+t.configuration+".ninja")
		}
		if jobs > 0 {
			c.Args = append(c.Args, "-j", strconv.Itoa(jobs))
		}
		if preset.Verbose {
			c.Args = append(c.Args, "-v")
		}
		c.Args = slices.Concat(c.Args, preset.NativeToolOptions, []string{"--"}, req.Targets)

	case c.Path != "" && slices.Contains([]string{"Unix Makefiles", "MinGW Makefiles", "MSYS Makefiles"}, generator):
		// This keeps parallel jobs' messages apart. A Make too old for the
		// option does not read the variable either.
		c.Env = append(c.Env, "GNUMAKEFLAGS=--output-sync=target")
		if preset.Verbose {
			c.Env = append(c.Env, "VERBOSE=1")
		}
		c.Args = slices.Concat([]string{"-f", "Makefile", "-k", "-j", jobsOrAll}, preset.NativeToolOptions,
			[]string{"--"}, req.Targets)

	default:
		c.Args = []string{"--build", t.dir, "--parallel", jobsOrAll}
		if t.multiConfig {
			c.Args = append(c.Args, "--config", t.configuration)
		}
		if preset.Verbose {
			c.Args = append(c.Args, "--verbose")
		}
		if len(req.Targets) > 0 {
			c.Args = slices.Concat(c.Args, []string{"--target"}, nativeTargets(generator, req.Targets))
		}
		c.Args = slices.Concat(c.Args, []string{"--"}, preset.NativeToolOptions)
		c.Path, err = t.cmakeFor(ctx)
	}
	return c, err
}
