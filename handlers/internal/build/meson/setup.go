package meson

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Prepare implements [build.Tree].
func (t *Tree) Prepare(ctx context.Context, need build.Need) (r *build.Result, err error) {
	if t.variant != nil {
		r, err = t.prepareVariant(ctx)
	} else {
		r, err = t.prepare(ctx, settings{options: need.Options})
	}
	if err == nil && (r == nil || r.Passed) {
		_, err = t.ninjaTargets(need.Targets)
	}
	return r, err
}

// prepare runs Meson unless the tree is up to date and has the options.
func (t *Tree) prepare(ctx context.Context, s settings) (r *build.Result, err error) {
	t.load()
	if err := cmp.Or(t.checkOwner(), t.checkConfiguration(s.options)); err != nil {
		return nil, err
	}
	if s.options, err = t.changes(s.options); err != nil {
		return nil, err
	}
	isNew := !hasSettings(t.Dir)
	if isNew {
		var earlier map[string]string
		_ = treefile.ReadJSON(filepath.Join(t.Dir, machineFilesRecord), &earlier) // Most trees have none.
		for name, file := range earlier {
			s.options[name] = cmp.Or(s.options[name], file)
		}
	}
	if t.model != nil && len(s.options) == 0 && t.staleness() == "" {
		return nil, nil
	}
	if r, err := t.changeKnownOptions(ctx, s.options); err != nil || r != nil && !r.Passed {
		return r, err
	}
	command, err := t.setUpCommand(ctx, s)
	if err != nil {
		return nil, err
	}
	r, err = t.system.Execute(ctx, t.Info(), build.Configuring, command)
	t.load()
	if !r.Passed {
		t.adviseOnFailure(r, s.options)
		return r, cmp.Or(err, t.keepMachineFiles(s.options))
	}
	// The options that this run made known may not have taken effect in it.
	maps.DeleteFunc(s.options, func(name, _ string) bool { return isNew || t.option(name).Name == "" })
	if len(s.options) > 0 {
		again, err := t.prepare(ctx, s)
		return cmp.Or(again, r), err
	}
	return r, t.requireModel()
}

// changeKnownOptions sets those of the options that the tree already has, and removes them from the map.
// It takes `meson configure`, since in Meson 1.0 `setup --reconfigure` silently ignores the built-in ones.
func (t *Tree) changeKnownOptions(ctx context.Context, options map[string]string) (*build.Result, error) {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if t.option(name).Name != "" {
			args = append(args, "-D"+name+"="+options[name])
			delete(options, name)
		}
	}
	if len(args) == 0 {
		return nil, nil
	}
	c, err := t.command(ctx, toolchain.Meson)
	if err != nil {
		return nil, err
	}
	c.Args = slices.Concat(c.Args, []string{"configure"}, args, []string{t.Dir})
	defer t.load()
	return t.system.Execute(ctx, t.Info(), build.Configuring, c)
}

// noCloning keeps Meson from cloning a subproject that is a git submodule, which it does even in the mode nodownload.
const noCloning = "GIT_ALLOW_PROTOCOL=none"

func (t *Tree) setUpCommand(ctx context.Context, s settings) (proc.Command, error) {
	c, err := t.command(ctx, toolchain.Meson)
	if err != nil {
		return c, err
	}
	ninja, err := t.command(ctx, toolchain.Ninja)
	c.Dir, c.Env, c.Args = t.Source, append(slices.Clone(s.env), "NINJA="+ninja.Path), append(c.Args, "setup")
	options := map[string]string{}
	if hasSettings(t.Dir) {
		c.Args = append(c.Args, "--reconfigure")
	} else {
		options["wrap_mode"] = "nodownload"
		if configuration := cmp.Or(t.configuration, t.system.Configuration); configuration != "" {
			options["buildtype"] = buildType(configuration)
		}
	}
	maps.Copy(options, s.options)
	if cmp.Or(options["wrap_mode"], t.option("wrap_mode").text()) == "nodownload" {
		c.Env = append(c.Env, noCloning)
	}
	addMachineFile := func(name, file string) {
		c.Args = append(c.Args, "--"+strings.ReplaceAll(name, "_", "-")+"="+file)
	}
	for name, files := range s.machineFiles {
		for _, file := range files {
			addMachineFile(name, file)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if isMachineFile(name) {
			addMachineFile(name, t.fromSource(options[name]))
		} else {
			c.Args = append(c.Args, "-D"+name+"="+options[name])
		}
	}
	c.Args = append(c.Args, t.Dir, t.Source)
	return c, err
}

func (t *Tree) fromSource(path string) string { return hostfs.Abs(t.Source, path) }

// machineFilesRecord holds the machine files of a first set-up that failed. Meson forgets
// them, and the next call would then build a cross project with the host's compiler.
const machineFilesRecord = stateDir + "/machine-files.json"

func (t *Tree) keepMachineFiles(options map[string]string) error {
	files := maps.Clone(options)
	maps.DeleteFunc(files, func(name, _ string) bool { return !isMachineFile(name) })
	if !t.exists || len(files) == 0 {
		return nil
	}
	return treefile.StoreJSON(t.Dir, machineFilesRecord, files)
}

// adviseOnFailure adds what a caller has to know to go on after a failed set-up.
func (t *Tree) adviseOnFailure(r *build.Result, options map[string]string) {
	if lost := slices.DeleteFunc(slices.Sorted(maps.Keys(options)), isMachineFile); len(lost) > 0 && t.variant == nil {
		r.Notes = append(r.Notes, "a failed set-up does not keep its new options: "+bound.Few(lost))
	}
	log := t.log()
	if strings.Contains(log, "downloading is disabled") || strings.Contains(log, "submodule failed to init") {
		r.Notes = append(r.Notes,
			`a subproject is missing and was not downloaded; to allow that, pass options {"wrap_mode":"default"}`)
	}
}

// command returns Meson or Ninja: the tree's own while that exists, or else the installed one.
func (t *Tree) command(ctx context.Context, id toolchain.ID) (proc.Command, error) {
	if t.model != nil {
		own := t.model.ninja
		if id == toolchain.Meson {
			own = t.model.meson
		}
		if len(own) > 0 && treefile.Exists(own[0]) {
			return proc.Command{Path: own[0], Args: slices.Clone(own[1:]), Dir: t.Dir}, nil
		}
	}
	program, err := t.system.Tools.Find(ctx, id)
	return proc.Command{Path: program.Path, Dir: t.Dir}, err
}

// Build implements [build.Tree].
func (t *Tree) Build(ctx context.Context, req build.Request) (*build.Result, error) {
	// In one run with other targets, clean would race them.
	others := slices.DeleteFunc(slices.Clone(req.Targets), func(name string) bool { return name == "clean" })
	if len(others) > 0 && len(others) < len(req.Targets) {
		if r, err := t.Build(ctx, build.Request{Targets: []string{"clean"}}); err != nil || !r.Passed {
			return r, err
		}
		req.Targets = others
	}
	goals, err := t.ninjaTargets(req.Targets)
	if err != nil {
		return nil, err
	}
	c, err := t.command(ctx, toolchain.Ninja)
	if err != nil {
		return nil, err
	}
	// Ninja goes on after an error, so that one call finds them all.
	c.Args = append(c.Args, "-k", "0")
	if jobs := cmp.Or(req.Jobs, t.system.Jobs); jobs > 0 {
		c.Args = append(c.Args, "-j", strconv.Itoa(jobs))
	}
	c.Args = slices.Concat(c.Args, []string{"--"}, goals)
	if slices.Contains(goals, "reconfigure") && t.option("wrap_mode").text() == "nodownload" {
		c.Env = append(c.Env, noCloning)
	}
	c.Env = append(c.Env, req.Env...)
	if req.BypassCache {
		c.Env = append(c.Env, "CCACHE_RECACHE=1")
	}
	r, err := t.system.Execute(ctx, t.Info(), build.Building, c)
	// Even an interrupted build has compiled files that will not warn again.
	r.AddEarlierWarnings(t.Info(), t.covers(req.Targets))
	if err != nil {
		return nil, err
	}
	if r.Worked {
		t.load() // Ninja may have run Meson.
	}
	return r, t.requireModel()
}
