package gnumake

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Tree implements [build.Tree], [build.Tester] and [build.Varier].
type Tree struct {
	system  *System
	folders build.Folders
	// source has the sources that are compiled, and work is where Make runs. They
	// are the folders' Source and Dir, except in a variant that builds in a copy.
	source, work string
	// configures means that a configure script writes the Makefile.
	configures bool
	purpose    build.Purpose
	// base and variant are set in a variant.
	base    *Tree
	variant build.Variant

	// buildEnv is the Env of the request that is being built.
	buildEnv []string

	// These are read on first use, and again after Prepare.
	log   *record.Log
	rules *rules
	// rulesAsked means that this call has had the rules from Make itself.
	rulesAsked bool
	tests      map[*build.Test]*listedTest
}

// Info implements [build.Tree].
func (t *Tree) Info() build.Info {
	return build.Info{
		System: t.system.About(), Folders: t.folders, StateDir: build.SharedStateDir,
		Exists: has(t.folders.Dir, build.SharedStateDir), Variant: t.base != nil, DescribedByBuild: true,
		Copy: t.copyTop(), CopyOf: t.system.FS.Root(),
	}
}

func (t *Tree) stateDir() string             { return filepath.Join(t.folders.Dir, build.SharedStateDir) }
func (t *Tree) stateFile(name string) string { return filepath.Join(t.stateDir(), name) }

func (t *Tree) shims() record.Shims {
	return record.Shims{Dir: t.stateDir(), CompileFlags: t.variant.CompileFlags, LinkFlags: t.variant.LinkFlags}
}

func (t *Tree) steps() *record.Log {
	if t.log == nil {
		t.log = record.Open(t.work, t.shims())
	}
	return t.log
}

// isReady reports whether there is a Makefile to run.
func (t *Tree) isReady() bool {
	return makefileIn(t.work) != "" && !hostfs.IsFile(t.stateFile(unfinishedStamp)) &&
		(!t.configures || has(t.work, "config.status", "config.log", "configure.log") ||
			hostfs.IsFile(t.stateFile(configuredStamp)))
}

// State implements [build.Tree].
func (t *Tree) State() build.State {
	state := build.State{Configured: t.isReady()}
	if t.configures {
		state.Settings = []string{"with configure"}
	}
	return state
}

// CheckConfigured implements [build.Tree].
func (t *Tree) CheckConfigured() error {
	if !t.isReady() {
		return fault.New(errcode.NotConfigured, "%s has no Makefile yet", t.folders.RelDir).
			WithHint("call project__build")
	}
	return nil
}

// Database implements [build.Tree]. Until a build has been watched, one that the user has made will do.
func (t *Tree) Database() (build.Database, error) {
	if !treefile.Exists(t.stateFile(compdb.FileName)) {
		dir := compdb.Search(t.system.FS.Root())
		return build.Database{Dir: dir, Foreign: dir != ""}, nil
	}
	database := build.Database{Dir: t.stateDir()}
	if r := t.storedRules(); r != nil && r.isOutdated() {
		database.Stale = "a Makefile has changed, so compiler flags may be out of date: call project__build"
	}
	return database, nil
}

// nameOf returns a file's name as a target.
func (t *Tree) nameOf(file string) string {
	if rel, err := filepath.Rel(t.work, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}

// Targets implements [build.Tree]. They are the programs and libraries that builds have made so far.
func (t *Tree) Targets() (targets []build.Target, _ error) {
	for _, step := range t.steps().Sorted() {
		if step.Kind != record.Object {
			targets = append(targets, t.targetOf(step))
		}
	}
	return targets, nil
}

func (t *Tree) targetOf(step *record.Step) build.Target {
	target := build.Target{Name: t.nameOf(step.Output), Artifacts: []string{step.Output}}
	switch step.Kind {
	case record.Shared:
		target.Kind = build.SharedLibrary
	case record.Program:
		target.Kind = build.Executable
		if wrapper := libtool.Wrapper(step.Output); wrapper != step.Output {
			target.Name, target.Artifacts = t.nameOf(wrapper), append(target.Artifacts, wrapper)
			_, target.Env = libtool.Unwrap(wrapper, t.system.Runner.Env())
		}
	}
	for _, compilation := range t.compilations(step) {
		target.Compiled = append(target.Compiled, compilation.Sources...)
	}
	target.Sources = target.Compiled
	return target
}

// compilations returns the steps that compiled a target's own sources.
func (t *Tree) compilations(step *record.Step) (steps []*record.Step) {
	if len(step.Sources) > 0 {
		steps = append(steps, step)
	}
	for _, input := range step.Inputs {
		if maker := t.steps().Steps[input]; maker != nil && maker.Kind == record.Object {
			steps = append(steps, maker)
		}
	}
	return steps
}

// made returns the target of a name. That is its path from the tree, or its base name if no other has that.
func (t *Tree) made(name string) (build.Target, bool) {
	targets, _ := t.Targets()
	if i := slices.IndexFunc(targets, func(target build.Target) bool { return target.Name == name }); i >= 0 {
		return targets[i], true
	}
	targets = slices.DeleteFunc(targets, func(target build.Target) bool {
		return !strings.HasSuffix(target.Name, "/"+name)
	})
	if len(targets) != 1 {
		return build.Target{}, false
	}
	return targets[0], true
}

// chores are the GNU conventions' targets, which many Makefiles do not mark as phony.
var chores = strings.Fields("all check test clean distclean mostlyclean maintainer-clean install uninstall dist")

// Target implements [build.Tree].
func (t *Tree) Target(name string) (build.Target, error) {
	if target, found := t.made(name); found {
		return target, nil
	}
	if r := t.storedRules(); slices.Contains(chores, name) || r != nil && r.top().Rules[name].Phony {
		return build.Target{Name: name}, nil
	}
	// The compiler may have been out of the shims' reach.
	if file := filepath.Join(t.work, name); t.steps().Unseen[file] != 0 && hostfs.IsFile(file) {
		return build.Target{Name: name, Kind: build.Executable, Artifacts: []string{file}}, nil
	}
	return build.Target{}, t.noSuchTarget(name)
}

func (t *Tree) noSuchTarget(name string) error {
	var names []string
	targets, _ := t.Targets()
	for _, target := range targets {
		names = append(names, target.Name)
	}
	if r := t.storedRules(); r != nil && !r.top().Automake {
		for name := range r.top().Rules {
			if filepath.Ext(name) == "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return fault.New(errcode.InvalidArguments, "the Makefile has no target %.200q", name).
		WithHint("%s", build.Suggest(name, slices.Compact(names), ""))
}
