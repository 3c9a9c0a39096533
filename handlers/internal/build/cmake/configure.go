package cmake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Configure runs CMake, even if the tree is up to date. The generator and the
// variables may be empty. The caller holds the tree's lock.
func (t *Tree) Configure(
	ctx context.Context, generator string, variables map[string]string, reapplyPreset bool,
) (*build.Result, error) {
	if err := t.reload(); err != nil {
		return nil, err
	}
	return t.configure(ctx, configureRequest{
		generator: generator, variables: variables, explicit: true, reapplyPreset: reapplyPreset,
	})
}

// reload reads a tree again once the caller has the lock, and checks that it may be used.
func (t *Tree) reload() error {
	if err := t.load(); err != nil {
		return err
	}
	return cmp.Or(t.checkNotForeign(), t.checkTree())
}

// Prepare implements [build.Tree].
func (t *Tree) Prepare(ctx context.Context, need build.Need) (*build.Result, error) {
	req := configureRequest{variables: need.Options}
	if t.variant != nil {
		if err := t.followBase(ctx); err != nil {
			return nil, err
		}
		req = *t.variant.settings
	}
	if err := t.reload(); err != nil {
		return nil, err
	}
	need.Targets = t.orPresetTargets(need.Targets)
	needed, err := t.needsConfigure(ctx, need)
	if err != nil {
		return nil, err
	}
	if !needed {
		return nil, cmp.Or(t.checkReady(), t.checkTargets(need.Targets))
	}
	adopted := t.configured() && t.record.Version == 0
	r, err := t.configure(ctx, req)
	if err != nil || !r.Passed {
		return r, err
	}
	if adopted {
		r.Notes = append(r.Notes,
			"warnings in what was compiled outside this server are not known; the target clean brings them back")
	}
	return r, t.checkTargets(need.Targets)
}

// needsConfigure reports whether CMake has to run before a freshly loaded tree meets a need.
func (t *Tree) needsConfigure(ctx context.Context, need build.Need) (bool, error) {
	// A wrong configuration is refused before anything is written, if that is certain.
	if t.configured() && !t.multiConfig && t.cache["CMAKE_BUILD_TYPE"] == t.configuration && !t.presetPending() {
		if err := t.checkConfiguration(); err != nil {
			return false, err
		}
	}
	lacksDatabase, err := t.mustTurnOnDatabase(t.Generator(), nil)
	if err != nil {
		return false, err
	}
	if !t.configured() || lacksDatabase || !t.hasVariables(need.Options) || t.inputStaleness() != "" ||
		t.dataChanged() {
		return true, nil
	}
	launcher, err := t.planLauncher(ctx)
	if err != nil {
		return false, err
	}
	t.warn(launcher.warning)
	if len(launcher.args) > 0 {
		return true, nil
	}
	// The build tool checks the globs itself, but too late for a target that comes from one.
	return (need.UpToDate || t.checkTargets(need.Targets) != nil) && t.globStaleness() != "", nil
}

// hasVariables reports whether the cache holds these values, which are keyed by NAME or NAME:TYPE.
func (t *Tree) hasVariables(variables map[string]string) bool {
	for key, want := range variables {
		name, _, _ := strings.Cut(key, ":")
		if have, set := t.cache[name]; !set || have != want {
			return false
		}
	}
	return true
}

// checkReady refuses a configured tree that is not what the call or the operator asked for.
func (t *Tree) checkReady() error {
	if err := t.checkConfiguration(); err != nil {
		return err
	}
	return t.requireDatabase()
}

// configure runs CMake on a loaded tree, and loads it again. The result is nil if CMake was not started.
func (t *Tree) configure(ctx context.Context, req configureRequest) (*build.Result, error) {
	program, err := t.cmakeFor(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := t.system.launcher(ctx); err != nil {
		return nil, err
	}
	p, err := t.plan(ctx, req)
	if err != nil {
		return nil, err
	}
	before, wasNew := t.record, t.isNew()
	if err := t.begin(); err != nil {
		return nil, err
	}
	started, err := os.Stat(filepath.Join(t.dir, recordFile)) // the file system's clock is the one that counts
	if err != nil {
		return nil, err
	}
	t.removeTestFiles()
	p.args = append(p.args, t.traceData(ctx)...)
	r, err := t.runCMake(ctx, program, p)
	if err == nil && r.Passed {
		r, err = t.applyLauncher(ctx, program, p, r)
	}
	dropOwnWarning(r)
	if wasNew {
		r.Notes = t.unusedPresets()
	}
	if err != nil || !r.Passed {
		return r, err
	}

	model, err := t.model()
	if err != nil {
		return r, err
	}
	inputs, err := t.survey(started.ModTime())
	if err != nil {
		return r, t.damagedReply()
	}
	err = t.saveRecord(record{
		Preset: t.presetName(), Kit: t.kitID, Settings: t.settings(),
		Reply: t.reply.Name, Configuration: model.Configuration, Inputs: inputs.hash,
		// A project that rewrites one of its inputs on every run would never settle.
		Raced: inputs.changed != "" && inputs.changed != t.cacheFile() && !before.Raced,
	})
	if err = cmp.Or(err, t.recordData()); err != nil {
		return r, err
	}
	t.configuration = t.chooseConfiguration()
	r.Notes = slices.Concat(p.warnings, t.overruledKit(), r.Notes)
	return r, t.checkReady()
}

// cmakeFor returns the CMake that made the tree, so that an IDE's tree does not
// change versions. That gives way to --cmake, and to discovery if it is too
// old, gone or in the workspace.
func (t *Tree) cmakeFor(ctx context.Context) (string, error) {
	found, err := t.system.Tools.Find(ctx, toolchain.CMake)
	own := toolchain.Program{
		Path:    t.cache["CMAKE_COMMAND"],
		Version: t.cache["CMAKE_CACHE_MAJOR_VERSION"] + "." + t.cache["CMAKE_CACHE_MINOR_VERSION"],
	}
	if err != nil || found.Source == toolchain.Explicit || !filepath.IsAbs(own.Path) || !own.AtLeast(MinimumVersion) {
		return found.Path, err
	}
	target, err := filepath.EvalSymlinks(own.Path)
	if _, inside := t.system.FS.Rel(target); err != nil || inside {
		return found.Path, nil
	}
	return own.Path, nil
}

// begin asks for the File API's replies, and marks the tree as not configured
// until CMake succeeds, whatever ends the run or the server.
func (t *Tree) begin() error {
	for _, query := range fileapi.Queries() {
		if err := treefile.Store(t.dir, query, nil); err != nil {
			return err
		}
	}
	r := record{Preset: t.presetName(), Kit: t.kitID, Settings: t.record.Settings, Unfinished: true, New: t.isNew()}
	if t.presetPending() {
		r.Settings = ""
	}
	if t.reply != nil {
		r.Reply = t.reply.Name
	}
	return t.saveRecord(r)
}

var aboutBuildType = lazy.Regexp(`(?i)build[ _]type`)

func isAboutBuildType(d wire.Diagnostic) bool {
	return aboutBuildType.Get().MatchString(d.Message + d.Text)
}

// runCMake carries out a plan. Only a run without a build type shows whether
// the project sets its own, so a new tree may take a second one to become Debug.
func (t *Tree) runCMake(ctx context.Context, program string, p *plan) (*build.Result, error) {
	once := func(args []string) (*build.Result, error) {
		// A preset's relative paths start in the source folder.
		command := proc.Command{Path: program, Args: args, Dir: t.source, Env: t.configureEnv()}
		r, err := t.execute(ctx, build.Configuring, command)
		if loadErr := t.load(); err == nil {
			err = loadErr
		}
		// CMake ends well even if it could not write its files. The reply is the last of them.
		if err == nil && r.Passed && (t.reply == nil || t.reply.Name == t.record.Reply) {
			r.Passed, err = false, fault.New(errcode.IOError, "CMake could not write all of its files in %s", t.relDir)
		}
		return r, err
	}
	first, err := once(p.args)
	if err != nil || !p.typeOpen || t.multiConfig || t.cache["CMAKE_BUILD_TYPE"] != "" {
		return first, err
	}
	if first.Passed {
		if model, err := t.model(); err != nil || model.Configuration != "" {
			return first, err
		}
	} else if !slices.ContainsFunc(first.Diagnostics, isAboutBuildType) {
		return first, nil
	}
	if err := t.beginAgain(); err != nil {
		return first, err
	}
	second, err := once(append(p.args, "-DCMAKE_BUILD_TYPE:STRING=Debug"))
	if first.Passed && second.Passed {
		return first, err // some warnings are printed only once
	}
	return second, err
}

// dropOwnWarning removes the complaint, from a project without a compiler,
// about the variable that the server added.
func dropOwnWarning(r *build.Result) {
	before := len(r.Diagnostics)
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d wire.Diagnostic) bool {
		return strings.HasSuffix(d.Message, "were not used by the project: "+exportVariable)
	})
	r.Warnings -= before - len(r.Diagnostics)
}

// beginAgain keeps the reply of a first pass from counting as success.
func (t *Tree) beginAgain() error {
	r := t.record
	if t.reply != nil {
		r.Reply = t.reply.Name
	}
	return t.saveRecord(r)
}

// overruledKit warns of a freshly configured tree that has not the kit's compiler.
func (t *Tree) overruledKit() []string {
	if t.kit == nil || t.checkKit(t.kit) == nil || t.kit.Origin == toolchain.Environment {
		return nil
	}
	return []string{fmt.Sprintf("the project chose %s over kit %s", t.Compiler().String(), t.kit.ID)}
}

// unusedPresets warns of a new tree in a project that may need a preset.
func (t *Tree) unusedPresets() []string {
	if t.configurePreset != nil || t.kitAsked || t.variant != nil {
		return nil
	}
	set, err := t.system.loadPresets(t.source)
	if err != nil || len(set.Names()) == 0 {
		return nil
	}
	names := set.Names()
	return []string{"no preset was used; the project has presets such as " +
		strings.Join(names[:min(len(names), 3)], ", ")}
}
