package cmake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/cmake/fileapi"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Configure serves cmake__configure.
func (h *Handler) Configure(ctx context.Context, in api.CMakeConfigureInput) (out api.CMakeConfigureOutput, err error) {
	sel := selection{SourceDir: in.SourceDir, BinaryDir: in.BinaryDir, Preset: in.Preset, Kit: in.Kit, Configuration: in.Configuration}
	if sel.BinaryDir != "" && sel.Preset == "" && sel.Kit == "" {
		// Building in another compiler's tree is fine, but configuring it would
		// pass that compiler off as the selected one.
		h.mu.Lock()
		sel.Kit = h.standingChoice().Kit
		h.mu.Unlock()
	}
	t, release, err := h.takeTree(ctx, sel)
	if err != nil {
		return out, err
	}
	defer release()
	if err := h.reload(t); err != nil {
		return out, err
	}
	r, err := h.configure(ctx, t, configureRequest{
		generator: in.Generator, variables: in.CacheVariables, explicit: true, reapplyPreset: in.Preset != "",
	})
	if err != nil {
		return out, err
	}
	out = api.CMakeConfigureOutput{
		Status: r.status(), Diagnostics: r.Diagnostics, SourceDir: t.relSource, BinaryDir: t.relDir,
		Preset: t.presetName(), Kit: t.kitID, Warnings: slices.Concat(t.doubts, r.warnings),
	}
	if r.passed {
		out.Generator, out.Compiler, out.Configuration = t.generator(), t.compiler(), t.configuration
		out.CompilationDatabase = h.describeDatabase(t)
	}
	return out, nil
}

// reload reads a tree again once the caller has its turn, and checks that it may be used.
func (h *Handler) reload(t *tree) error {
	if err := t.load(); err != nil {
		return err
	}
	return cmp.Or(h.checkNotForeign(t), h.checkTree(t))
}

// configureIfNeeded returns a nil run if the tree was up to date. The caller
// holds the tree's turn.
func (h *Handler) configureIfNeeded(ctx context.Context, t *tree) (*run, error) {
	if err := h.reload(t); err != nil {
		return nil, err
	}
	// A wrong configuration is refused before anything is written, if that is certain.
	if t.configured() && !t.multiConfig && t.cache["CMAKE_BUILD_TYPE"] == t.configuration && !t.presetPending() {
		if err := t.checkConfiguration(); err != nil {
			return nil, err
		}
	}
	lacksDatabase, err := h.mustTurnOnDatabase(t, t.generator(), nil)
	if err != nil {
		return nil, err
	}
	if !t.configured() || lacksDatabase || h.staleness(t) != "" {
		return h.configure(ctx, t, configureRequest{})
	}
	launcher, err := h.planLauncher(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.warn(launcher.warning); len(launcher.args) > 0 {
		return h.configure(ctx, t, configureRequest{})
	}
	return nil, h.checkReady(t)
}

// checkReady refuses a configured tree that is not what the call or the operator asked for.
func (h *Handler) checkReady(t *tree) error {
	if err := t.checkConfiguration(); err != nil {
		return err
	}
	return h.requireDatabase(t)
}

// configure runs CMake on a loaded tree, and loads it again.
func (h *Handler) configure(ctx context.Context, t *tree, req configureRequest) (*run, error) {
	program, err := h.cmakeFor(ctx, t)
	if err != nil {
		return nil, err
	}
	if _, err := h.launcher(ctx); err != nil {
		return nil, err
	}
	p, err := h.plan(ctx, t, req)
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
	r, err := h.runCMake(ctx, t, program, p)
	if err == nil && r.passed {
		r, err = h.applyLauncher(ctx, t, program, p, r)
	}
	r.dropOwnWarning()
	// A failed tree becomes current too, so the next call goes on with it. One
	// that CMake never began on was a mistake in the call.
	if t.cache != nil {
		h.makeCurrent(t)
		h.remember(t, stepConfigure, r.outcome())
	}
	if wasNew {
		r.warnings = h.unusedPresets(t)
	}
	if err != nil || !r.passed {
		return r, err
	}

	model, err := t.model()
	if err != nil {
		return nil, err
	}
	inputs, err := t.survey(started.ModTime())
	if err != nil {
		return nil, damagedReply(t)
	}
	err = t.saveRecord(record{
		Preset: t.presetName(), Kit: t.kitID, Settings: t.settings(),
		Reply: t.reply.Name, Configuration: model.Configuration, Inputs: inputs.hash,
		// A project that rewrites one of its inputs on every run would never settle.
		Raced: inputs.changed != "" && inputs.changed != t.cacheFile() && !before.Raced,
	})
	if err != nil {
		return nil, err
	}
	t.configuration = t.chooseConfiguration()
	r.warnings = slices.Concat(p.warnings, t.overruledKit(), r.warnings)
	return r, h.checkReady(t)
}

// cmakeFor returns the CMake that made the tree, so that an IDE's tree does not
// change versions. That gives way to --cmake, and to discovery if it is too
// old, gone or in the workspace.
func (h *Handler) cmakeFor(ctx context.Context, t *tree) (string, error) {
	found, err := h.opts.Tools.Find(ctx, toolchain.CMake)
	own := toolchain.Program{
		Path:    t.cache["CMAKE_COMMAND"],
		Version: t.cache["CMAKE_CACHE_MAJOR_VERSION"] + "." + t.cache["CMAKE_CACHE_MINOR_VERSION"],
	}
	if err != nil || found.Source == toolchain.Explicit || !filepath.IsAbs(own.Path) || !own.AtLeast(minimumVersion) {
		return found.Path, err
	}
	target, err := filepath.EvalSymlinks(own.Path)
	if _, inside := h.opts.FS.Rel(target); err != nil || inside {
		return found.Path, nil
	}
	return own.Path, nil
}

// begin asks for the File API's replies, and marks the tree as not configured
// until CMake succeeds, whatever ends the run or the server.
func (t *tree) begin() error {
	for _, query := range fileapi.Queries() {
		if err := t.store(query, nil); err != nil {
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

// runCMake carries out a plan. Only a run without a build type shows whether
// the project sets its own, so a new tree may take a second one to become Debug.
func (h *Handler) runCMake(ctx context.Context, t *tree, program string, p *plan) (*run, error) {
	once := func(args []string) (*run, error) {
		r, err := h.execute(ctx, t, configuring, proc.Command{Path: program, Args: args, Env: t.configureEnv(), Timeout: h.opts.ConfigureTimeout})
		if loadErr := t.load(); err == nil {
			err = loadErr
		}
		// CMake ends well even if it could not write its files. The reply is the last of them.
		if err == nil && r.passed && (t.reply == nil || t.reply.Name == t.record.Reply) {
			r.passed, err = false, fault.New(errcode.IOError, "CMake could not write all of its files in %s", t.relDir)
		}
		return r, err
	}
	first, err := once(p.args)
	if err != nil || !p.typeOpen || t.multiConfig || t.cache["CMAKE_BUILD_TYPE"] != "" {
		return first, err
	}
	if first.passed {
		if model, err := t.model(); err != nil || model.Configuration != "" {
			return first, err
		}
	} else if !slices.ContainsFunc(first.Diagnostics, func(d wire.Diagnostic) bool { return aboutBuildType().MatchString(d.Message + d.Text) }) {
		return first, nil
	}
	if err := t.beginAgain(); err != nil {
		return first, err
	}
	second, err := once(append(p.args, "-DCMAKE_BUILD_TYPE:STRING=Debug"))
	if first.passed && second.passed {
		return first, err // some warnings are printed only once
	}
	return second, err
}

// dropOwnWarning removes the complaint, from a project without a compiler,
// about the variable that the server added.
func (r *run) dropOwnWarning() {
	before := len(r.Diagnostics)
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d wire.Diagnostic) bool {
		return strings.HasSuffix(d.Message, "were not used by the project: "+exportVariable)
	})
	r.Warnings -= before - len(r.Diagnostics)
}

// beginAgain keeps the reply of a first pass from counting as success.
func (t *tree) beginAgain() error {
	r := t.record
	if t.reply != nil {
		r.Reply = t.reply.Name
	}
	return t.saveRecord(r)
}

// overruledKit warns of a freshly configured tree that has not the kit's compiler.
func (t *tree) overruledKit() []string {
	if t.kit == nil || t.checkKit(t.kit) == nil || t.kit.Origin == toolchain.Environment {
		return nil
	}
	return []string{fmt.Sprintf("the project chose %s over kit %s", t.compiler(), t.kit.ID)}
}

// unusedPresets warns of a default tree in a project that may need a preset.
func (h *Handler) unusedPresets(t *tree) []string {
	if t.origin != "default" && t.origin != "last_used" || t.configurePreset != nil {
		return nil
	}
	set, err := h.loadPresets(t.source)
	if err != nil || len(set.Names()) == 0 {
		return nil
	}
	names := set.Names()
	return []string{"no preset was used; the project has presets such as " + strings.Join(names[:min(len(names), 3)], ", ")}
}
