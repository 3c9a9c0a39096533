package cmake

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A configureRequest is what a caller wants changed. The zero value brings a
// tree up to date, and changes no setting of an existing one.
type configureRequest struct {
	generator string
	// variables are keyed by NAME or NAME:TYPE.
	variables map[string]string
	// explicit is set for cmake__configure, which may change the build type.
	explicit bool
	// reapplyPreset applies the preset even if it has not changed, which undoes
	// later changes to its variables.
	reapplyPreset bool
}

// A plan is a run of CMake that the guards have passed.
type plan struct {
	args []string
	// typeOpen means that nothing has chosen a new tree's build type, so it
	// becomes Debug unless the project chooses one.
	typeOpen bool
	warnings []string
}

// folders returns the arguments that name the source and build folders.
func (p *plan) folders() []string { return slices.Clone(p.args[:4]) }

var variableKey = lazy.Regexp(`^([\w./+-]+)(:(BOOL|STRING|PATH|FILEPATH|INTERNAL))?$`)

// plan applies the rules of precedence, and refuses what would harm the tree.
func (t *Tree) plan(ctx context.Context, req configureRequest) (*plan, error) {
	if err := t.checkProject(); err != nil {
		return nil, err
	}
	if t.isNew() && t.undecided != nil && !setsToolchainFile(req.variables) {
		return nil, t.undecided
	}
	t.warn(t.presetNote)
	if t.cache == nil && t.variant == nil { // A variant's folder is known to be the server's.
		if t.origin == "default" && t.relDir != "build" {
			t.warn("build holds other files, so the tree is " + t.relDir)
		}
		if err := t.system.CheckNewFolder(t.Info().Folders); err != nil {
			return nil, err
		}
	}
	// A tree that was made through a link is rebuilt whole if the spelling changes.
	p := &plan{args: []string{
		"-S", cmp.Or(t.cache["CMAKE_HOME_DIRECTORY"], t.source),
		"-B", cmp.Or(t.cache["CMAKE_CACHEFILE_DIR"], t.dir),
	}}
	variables := map[string]string{} // all that the run sets, by name
	define := func(key, value string) {
		name, _, _ := strings.Cut(key, ":")
		variables[name] = value
		p.args = append(p.args, "-D"+key+"="+value)
	}

	if preset := t.configurePreset; preset != nil && !t.isElsewhere() && (req.reapplyPreset || t.presetPending()) {
		p.args = append(p.args, "--preset="+preset.Name)
		for name, value := range preset.CacheVariables {
			variables[name] = string(value)
		}
		if preset.ToolchainFile != "" {
			variables["CMAKE_TOOLCHAIN_FILE"] = preset.ToolchainFile
		}
		if err := t.checkPresetCompilers(variables); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(req.variables)) {
		if err := checkVariable(key, req.variables[key]); err != nil {
			return nil, err
		}
		define(key, req.variables[key])
	}
	respelled, err := t.protectCache(variables)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(respelled)) {
		define(name+":FILEPATH", respelled[name])
	}

	generator, err := t.chooseGenerator(ctx, req, p)
	if err != nil {
		return nil, err
	}
	if err := t.chooseAutomaticKit(ctx, generator, variables); err != nil {
		return nil, err
	}
	t.defineCrossTarget(variables, define)
	if err := t.findDeveloperEnv(ctx, variables); err != nil {
		return nil, err
	}
	generator = t.fitGeneratorToKit(p, generator, variables)
	if _, set := variables["CMAKE_MAKE_PROGRAM"]; !set && t.cache == nil && isNinja(generator) &&
		t.configurePreset == nil {
		ninja, err := t.system.Tools.Find(ctx, toolchain.Ninja)
		if err != nil {
			return nil, err
		}
		define("CMAKE_MAKE_PROGRAM:FILEPATH", ninja.Path)
	}

	_, typeSet := variables["CMAKE_BUILD_TYPE"]
	typeFree := t.isNew() && !typeSet && t.cache["CMAKE_BUILD_TYPE"] == ""
	switch {
	case isMultiConfig(generator):
	case t.askedConfiguration != "" && (req.explicit || t.isNew()):
		define("CMAKE_BUILD_TYPE:STRING", t.askedConfiguration)
	case typeFree && t.defaultConfiguration != "":
		define("CMAKE_BUILD_TYPE:STRING", t.defaultConfiguration)
	default:
		p.typeOpen = typeFree
	}

	export, err := t.mustTurnOnDatabase(generator, variables)
	if err != nil {
		return nil, err
	}
	if export {
		define(exportVariable+":BOOL", "ON")
	}
	return p, nil
}

func setsToolchainFile(variables map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(variables)),
		func(key string) bool { return strings.HasPrefix(key+":", "CMAKE_TOOLCHAIN_FILE:") })
}

func checkVariable(key, value string) error {
	m := variableKey.Get().FindStringSubmatch(key)
	switch {
	case m == nil:
		return fault.New(errcode.InvalidArguments, "%.100q is not the name of a cache variable", key).
			WithHint(`write {"NAME": "value"} or {"NAME:BOOL": "ON"}`)
	case strings.ContainsAny(value, "\x00\r\n"):
		return fault.New(errcode.InvalidArguments,
			"the value of %s has a line break or a NUL, which a cache cannot hold", m[1]).
			WithHint("separate the items of a list with semicolons")
	case slices.Contains([]string{"CMAKE_GENERATOR", "CMAKE_HOME_DIRECTORY", "CMAKE_CACHEFILE_DIR"}, m[1]):
		return fault.New(errcode.InvalidArguments, "%s cannot be set as a cache variable", m[1]).
			WithHint("use generator, source_dir or binary_dir")
	}
	return nil
}

// chooseGenerator takes the call's, the operator's, the tree's, the preset's,
// the environment's, or Ninja, and adds it to the plan. It returns "" to leave
// the choice to CMake.
func (t *Tree) chooseGenerator(ctx context.Context, req configureRequest, p *plan) (string, error) {
	have, asked := t.Generator(), cmp.Or(req.generator, t.system.opts.Generator)
	if strings.HasPrefix(asked, "-") || strings.ContainsRune(asked, 0) {
		return "", fault.New(errcode.InvalidArguments, "%.100q is not the name of a generator", asked).
			WithHint(`use a name such as "Ninja" or "Unix Makefiles"`)
	}
	var ofPreset string
	if t.configurePreset != nil {
		ofPreset = t.configurePreset.Generator
	}
	if have != "" {
		if req.explicit && asked != "" && asked != have {
			return "", t.conflict("uses the generator %q, not %q", have, asked)
		}
		if ofPreset != "" && ofPreset != have {
			p.args = append(p.args, "-G", have)
			p.warnings = append(p.warnings,
				fmt.Sprintf("%s keeps its generator %q; the preset's is %q", t.relDir, have, ofPreset))
		}
		return have, nil
	}
	chosen := cmp.Or(asked, ofPreset, t.getenv("CMAKE_GENERATOR"))
	if chosen == "" && t.configurePreset == nil {
		if _, err := t.system.Tools.Find(ctx, toolchain.Ninja); err == nil {
			chosen = "Ninja"
		}
	}
	if chosen != "" {
		p.args = append(p.args, "-G", chosen)
	}
	return chosen, ctx.Err()
}

const exportVariable = "CMAKE_EXPORT_COMPILE_COMMANDS"

// mustTurnOnDatabase applies the compile-commands policy to a run that sets
// the given variables.
func (t *Tree) mustTurnOnDatabase(generator string, variables map[string]string) (bool, error) {
	required := t.system.CompileCommands == "required"
	value, set := variables[exportVariable]
	switch {
	case t.system.CompileCommands == "off":
		return false, nil
	case generator != "" && !writesDatabase(generator):
		if required {
			return false, fault.New(errcode.CompileCommandsRequired, "the generator %q writes no compilation database",
				generator)
		}
		return false, nil
	case set && required && !cache.IsTrue(value):
		return false, fault.New(errcode.CompileCommandsRequired, "%s is set to %q", exportVariable, value)
	case set:
		return false, nil
	}
	// CMake's own default is the empty string, so anything else was a choice.
	cached := t.cache[exportVariable]
	return cached == "" || required && !cache.IsTrue(cached), nil
}

func writesDatabase(generator string) bool { return isNinja(generator) || isMake(generator) }
