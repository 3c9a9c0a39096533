package cmake

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// builtInTarget matches the targets that generators add, which the File API leaves out.
var builtInTarget = lazy.Regexp(`^(\w[\w .+/-]*/)?(all|test|codegen|install(/local|/strip)?)$|^(clean|package|package_source|rebuild_cache|ALL_BUILD|INSTALL)$`)

// hasBuiltIn looks into a Makefile, where a folder named test would do for the target.
func (t *Tree) hasBuiltIn(name string) bool {
	if !builtInTarget.Get().MatchString(name) {
		return false
	}
	if !isMake(t.Generator()) {
		return true
	}
	makefile, _ := treefile.Read(filepath.Join(t.dir, "Makefile"))
	return bytes.Contains(makefile, []byte("\n"+name+":"))
}

// checkTargets refuses unknown names before the build tool sees them: Make
// takes the name of any file, or NAME=value, for a job well done.
func (t *Tree) checkTargets(names []string) error {
	if len(names) == 0 {
		return nil
	}
	model, err := t.model()
	if err != nil {
		return err
	}
	for _, name := range names {
		if !model.Has(name) && !t.hasBuiltIn(name) {
			return t.noSuchTarget(name, model)
		}
	}
	return nil
}

func (t *Tree) noSuchTarget(name string, model *fileapi.Model) error {
	return fault.New(errcode.InvalidArguments, "%s has no target %.200q", t.relDir, name).
		WithHint("%s", build.Suggest(name, model.Names, "cmake__list_targets lists them all"))
}

// Build implements [build.Tree].
func (t *Tree) Build(ctx context.Context, req build.Request) (*build.Result, error) {
	req.Targets = t.orPresetTargets(req.Targets)
	// In one run with other targets, clean would race them.
	others := slices.DeleteFunc(slices.Clone(req.Targets), func(name string) bool { return name == "clean" })
	presetCleans := t.purpose == build.ForBuilding && t.buildPreset != nil && t.buildPreset.CleanFirst
	if presetCleans || req.Everything || len(others) > 0 && len(others) < len(req.Targets) {
		if r, err := t.runBuildTool(ctx, build.Request{Targets: []string{"clean"}}); err != nil || !r.Passed {
			return r, err
		}
		req.Targets = others
	}
	return t.runBuildTool(ctx, req)
}

// RebuildCaveat implements [build.Rebuilder], for the generators whose steps are not known.
func (t *Tree) RebuildCaveat() string { return "" }

// orPresetTargets returns the targets of a call that only builds, if it names a build preset and no targets.
func (t *Tree) orPresetTargets(targets []string) []string {
	if len(targets) == 0 && t.purpose == build.ForBuilding && t.buildPreset != nil {
		return t.buildPreset.Targets
	}
	return targets
}

func (t *Tree) runBuildTool(ctx context.Context, req build.Request) (*build.Result, error) {
	command, err := t.buildCommand(ctx, req)
	if err != nil {
		return nil, err
	}
	r, err := t.execute(ctx, build.Building, command)
	// Even an interrupted build has compiled files that will not warn again.
	r.AddEarlierWarnings(t.Info(), t.covers(req.Targets))
	if err != nil {
		return nil, err
	}
	// The build tool runs CMake itself when a glob has changed.
	return r, t.load()
}

func (t *Tree) execute(ctx context.Context, step build.Step, c proc.Command) (*build.Result, error) {
	c.Env = slices.Concat(c.Env, t.ownPDBServer())
	return t.system.Execute(ctx, t.Info(), step, c)
}

// covers returns whether building the targets brings another up to date, or nil
// for a default build.
func (t *Tree) covers(targets []string) func(string) bool {
	if len(targets) == 0 || slices.Contains(targets, "all") {
		return nil
	}
	var covered map[string]bool
	return func(name string) bool {
		if covered == nil {
			covered = map[string]bool{}
			if model, err := t.model(); err == nil {
				for _, built := range targets {
					target, _ := model.Target(built)
					for _, name := range append(target.Dependencies, built) {
						covered[name] = true
					}
				}
			}
		}
		return covered[name]
	}
}
