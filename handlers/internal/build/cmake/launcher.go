package cmake

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// launcherFile holds the launcher that the server last gave a tree. Any other
// value in the cache is the project's or the user's.
const launcherFile = stateDir + "/launcher"

// A launcherPlan brings a configured tree in line with --compiler-launcher.
type launcherPlan struct {
	program string // "" without the flag
	// args are for CMake, and empty if there is nothing to change.
	args []string
	// warning says why the flag may have no effect.
	warning string
}

var (
	setsLaunchRule = lazy.Regexp(`(?m)^[^#\n]*\bRULE_LAUNCH_COMPILE\b`)
	setsLauncher   = lazy.Regexp(`(?im)^[^#\n]*(\bset\s*\(\s*CMAKE_|\b)(C|CXX)_COMPILER_LAUNCHER\b`)
)

// launcher returns the program that --compiler-launcher names, or "" without the flag.
func (s *System) launcher(ctx context.Context) (string, error) {
	if !s.Tools.Named(toolchain.CompilerLauncher) {
		return "", nil
	}
	found, err := s.Tools.Find(ctx, toolchain.CompilerLauncher)
	return filepath.ToSlash(found.Path), err
}

// planLauncher goes by a tree that CMake has already configured, since only
// that shows whether the project has a launcher of its own.
func (t *Tree) planLauncher(ctx context.Context) (p launcherPlan, err error) {
	stored, _ := treefile.Read(filepath.Join(t.dir, launcherFile))
	ours := string(stored)
	if p.program, err = t.system.launcher(ctx); err != nil {
		return p, err
	}
	if p.program != "" {
		rule, variable := t.inputsWithLaunchers()
		switch {
		case !isNinja(t.Generator()) && !isMake(t.Generator()):
			p.program, p.warning = "", "--compiler-launcher is not used: only Ninja and Makefile generators take one"
		case rule != "":
			// CMake would run one launcher through the other.
			p.program, p.warning = "", "--compiler-launcher is not used: "+t.system.Display(rule)+" sets RULE_LAUNCH_COMPILE"
		case variable != "":
			p.warning = t.system.Display(variable) +
				" may set its own compiler launcher, which then wins over --compiler-launcher"
		}
	}
	if p.program == "" && ours == "" {
		return p, nil
	}
	for _, language := range []string{"C", "CXX"} {
		name := "CMAKE_" + language + "_COMPILER_LAUNCHER"
		switch have, set := t.cache[name]; {
		case have == p.program || t.cache.Compiler(t.dir, language).Path == "":
		case set && (ours == "" || have != ours):
			if p.program != "" {
				p.warning = "--compiler-launcher is not used: " + t.relDir + " keeps its own " + name
			}
		case p.program == "":
			p.args = append(p.args, "-U"+name)
		case set || ours != p.program || t.cache["CMAKE_C_COMPILER_LAUNCHER"] == ours ||
			t.cache["CMAKE_CXX_COMPILER_LAUNCHER"] == ours:
			p.args = append(p.args, "-D"+name+":STRING="+p.program)
		default:
			p.warning = "--compiler-launcher is not used: " + name + " was removed from the cache of " + t.relDir
		}
	}
	return p, nil
}

// inputsWithLaunchers returns a CMake file of the project that sets a launch
// rule, and one that sets a launcher.
func (t *Tree) inputsWithLaunchers() (rule, variable string) {
	if t.reply == nil {
		return "", ""
	}
	inputs, _ := t.reply.Inputs()
	for _, input := range inputs {
		data, _ := treefile.Read(input)
		switch text := string(data); {
		case !strings.Contains(text, "LAUNCH"):
		case setsLaunchRule.Get().MatchString(text):
			return input, ""
		case setsLauncher.Get().MatchString(text):
			variable = input
		}
	}
	return "", variable
}

// applyLauncher runs CMake once more, after a good run, if the launcher has to change.
func (t *Tree) applyLauncher(ctx context.Context, program string, p *plan, first *build.Result) (*build.Result, error) {
	launcher, err := t.planLauncher(ctx)
	t.warn(launcher.warning)
	if err != nil || len(launcher.args) == 0 {
		return first, err
	}
	if err := t.beginAgain(); err != nil {
		return first, err
	}
	second, err := t.runCMake(ctx, program, &plan{args: append(p.folders(), launcher.args...)})
	// Even a failed run writes the cache.
	if storeErr := treefile.Store(t.dir, launcherFile, []byte(launcher.program)); err == nil {
		err = storeErr
	}
	if second.Passed {
		return first, err // some warnings are printed only once
	}
	return second, err
}

// launcherJobs returns how many jobs distcc's hosts take, or 0 for any other launcher.
func (t *Tree) launcherJobs(ctx context.Context) int {
	program, err := t.system.launcher(ctx)
	inUse := t.cache["CMAKE_C_COMPILER_LAUNCHER"] == program || t.cache["CMAKE_CXX_COMPILER_LAUNCHER"] == program
	if err != nil || !inUse || strings.TrimSuffix(filepath.Base(program), ".exe") != "distcc" {
		return 0
	}
	answer, _, _, _ := t.system.Runner.Output(ctx,
		proc.Command{Path: program, Args: []string{"-j"}, Env: t.buildEnv(), Timeout: limit.LauncherJobsTime})
	jobs, _ := strconv.Atoi(strings.TrimSpace(string(answer)))
	return max(jobs, 0)
}
