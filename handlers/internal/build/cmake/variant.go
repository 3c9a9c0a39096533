package cmake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
)

const includeVariable = "CMAKE_PROJECT_INCLUDE"

// A variant is what a tree with more flags remembers of where it comes from.
type variant struct {
	build.Variant
	base *Tree
	// settings set the tree up like base. They are nil until it is first prepared.
	settings *configureRequest
	// copy is the absolute folder of the copy of the workspace that the tree builds from, if it has one.
	copy string
}

// variantScript names the file that adds a variant's flags.
func variantScript(v build.Variant) string { return path.Join(stateDir, v.Purpose+".cmake") }

// Variant implements [build.Varier].
func (t *Tree) Variant(v build.Variant) (build.Tree, error) {
	if treefile.Exists(filepath.Join(t.dir, variantScript(v))) {
		return nil, fault.New(errcode.InvalidArguments, "%s is itself a %s' tree", t.relDir, v.Purpose).
			WithHint("pass the ordinary tree, whose settings are to be copied, as binary_dir")
	}
	if v.BaseNamed && t.cache == nil && t.configurePreset == nil && t.kit == nil {
		err := fault.New(errcode.NotConfigured, "%s is not a build tree, so it has no settings to copy", t.relDir)
		return nil, t.offerOtherTrees(err, nil)
	}
	if err := cmp.Or(t.checkProject(), t.checkTree(), t.undecided); err != nil {
		return nil, err
	}
	twin := *t
	twin.variant, twin.origin = &variant{Variant: v, base: t}, v.Purpose
	twin.defaultConfiguration = cmp.Or(t.configuration, t.defaultConfiguration)
	if v.Elsewhere != nil {
		twin.moveTo(v.Elsewhere)
	}
	if err := twin.open(v.Dir(t.relDir), false); err != nil {
		return nil, err
	}
	if v.Elsewhere == nil && t.needsCopy() {
		twin.useCopy()
	}
	return &twin, nil
}

// moveTo gives a new twin other sources. It keeps its preset as the user's files define it, since those
// sources may define it in another way, or not at all. Only the current ones get the other presets too.
func (t *Tree) moveTo(sources *build.Elsewhere) {
	t.system, t.source = New(sources.Host, t.system.opts), sources.Host.FS.Abs(t.relSource)
	if twin, _ := sources.Current(); twin == "" {
		t.buildPreset, t.testPreset = nil, nil
	}
	if t.configurePreset != nil {
		t.configurePreset = new(*t.configurePreset)
		t.configurePreset.Environment = sources.MoveAll(t.configurePreset.Environment)
	}
	if t.buildPreset != nil {
		t.buildPreset = new(*t.buildPreset)
		t.buildPreset.Environment = sources.MoveAll(t.buildPreset.Environment)
	}
	if t.testPreset != nil {
		p := new(*t.testPreset)
		p.Environment = sources.MoveAll(p.Environment)
		p.Execution.TestPassthroughArguments = sources.MoveAll(p.Execution.TestPassthroughArguments)
		t.testPreset = p
	}
}

func (t *Tree) isElsewhere() bool { return t.variant != nil && t.variant.Elsewhere != nil }

// pendingVariables returns what the tree's preset has yet to set.
func (t *Tree) pendingVariables() map[string]string {
	variables := map[string]string{}
	if !t.presetPending() {
		return variables
	}
	for name, value := range t.configurePreset.CacheVariables {
		variables[name] = string(value)
	}
	if file := t.configurePreset.ToolchainFile; file != "" && t.cache["CMAKE_TOOLCHAIN_FILE"] == "" {
		variables["CMAKE_TOOLCHAIN_FILE"] = file
	}
	delete(variables, includeVariable)
	return variables
}

// followBase copies the settings of a variant's base, which it only reads, once
// in a call. When they have changed it empties the variant's folder, since a
// cache cannot forget a variable or change its compiler.
func (t *Tree) followBase(ctx context.Context) error {
	v := t.variant
	if v.settings != nil {
		return nil
	}
	variables, ownInclude, err := v.base.settingsFor(t)
	if err != nil {
		return err
	}
	if t.isElsewhere() {
		maps.Copy(variables, v.base.pendingVariables())
		for key, value := range variables {
			// The user's tree may spell the source folder through a link.
			if home := v.base.cache["CMAKE_HOME_DIRECTORY"]; home != "" {
				value = moveBelow(value, home, filepath.ToSlash(v.base.source))
			}
			variables[key] = v.Elsewhere.Move(value)
		}
		ownInclude = v.Elsewhere.Move(ownInclude)
	}
	for key := range v.Options {
		name, _, _ := strings.Cut(key, ":")
		maps.DeleteFunc(variables, func(other, _ string) bool { return strings.HasPrefix(other+":", name+":") })
	}
	maps.Copy(variables, v.Options)
	script := variantScript(v.Variant)
	variables[includeVariable+":FILEPATH"] = filepath.ToSlash(filepath.Join(t.dir, script))
	identity := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q",
		variables, v.base.Generator(), v.base.settings(), v.base.kitID, t.source, t.dir))
	v.settings = &configureRequest{generator: v.base.Generator(), variables: variables}
	if err := t.startOverUnless(script, flagsScript(v.Variant, ownInclude, identity[:8])); err != nil {
		return err
	}
	if v.Timed {
		if err := treefile.Store(t.dir, noteScript, noteText); err != nil {
			return err
		}
	}
	if v.copy == "" {
		return nil
	}
	return t.updateCopy(ctx)
}

// startOverUnless leaves a tree whose script is the given one alone, and replaces any other of the server's.
func (t *Tree) startOverUnless(name, script string) error {
	old, err := treefile.Read(filepath.Join(t.dir, name))
	if err := build.UseOwnFolder(t.Info().Folders, script, err == nil); err != nil {
		return err
	}
	if string(old) == script && treefile.Exists(filepath.Join(t.dir, name)) {
		return nil
	}
	return treefile.Store(t.dir, name, []byte(script))
}

// flagsScript is the script that runs after each project(). Unlike
// CMAKE_CXX_FLAGS, directory options add to the flags of the project, its
// preset and its toolchain, and survive a project that overwrites those.
// Those that must override a target's own also go into the rule that compiles.
func flagsScript(v build.Variant, ownInclude string, identity []byte) string {
	options := slices.Clone(v.CompileFlags)
	// Clang before version 15 refuses an option for LLVM that comes twice.
	if i := slices.Index(options, "-mllvm"); i >= 0 {
		options = slices.Delete(options, i, i+2)
	}
	compile := strings.ReplaceAll(strings.Join(options, ";"), ",", "$<COMMA>")
	last := slices.DeleteFunc(slices.Clone(v.CompileFlags), func(flag string) bool { return strings.HasPrefix(flag, "-f") })
	script := fmt.Sprintf(`# Written by ForgeMCP, format %d, for the settings %x.
set(_forgemcp_includes [====[%s]====])
foreach(_forgemcp_include IN LISTS _forgemcp_includes)
  include("${_forgemcp_include}")
endforeach()
`, formatVersion, identity, ownInclude)
	if len(v.CompileFlags)+len(v.LinkFlags) > 0 {
		script += fmt.Sprintf(`if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:%s>")
  add_link_options(%s)
endif()
`, compile, strings.Join(v.LinkFlags, " "))
	}
	if len(last) > 0 {
		script += fmt.Sprintf(`foreach(_forgemcp_rule CMAKE_C_COMPILE_OBJECT CMAKE_CXX_COMPILE_OBJECT)
  if(DEFINED ${_forgemcp_rule})
    string(REPLACE "<FLAGS> %[1]s" "<FLAGS>" ${_forgemcp_rule} "${${_forgemcp_rule}}")
    string(REPLACE "<FLAGS>" "<FLAGS> %[1]s" ${_forgemcp_rule} "${${_forgemcp_rule}}")
  endif()
endforeach()
`, strings.Join(last, " "))
	}
	if slices.ContainsFunc(v.LinkFlags, func(flag string) bool { return strings.HasPrefix(flag, "-fsanitize=") }) {
		script += sanitizerLinking + sanitizerRTTI
	}
	if v.Timed {
		script += timingRules
	}
	return script
}

// settingsFor returns the cache variables, keyed by NAME:TYPE, that set another
// tree up like t. The project's own CMAKE_PROJECT_INCLUDE is returned apart.
func (t *Tree) settingsFor(other *Tree) (variables map[string]string, include string, err error) {
	// What the preset has yet to apply to t is newer than t's cache.
	pending := map[string]bool{}
	if t.presetPending() {
		for name := range t.configurePreset.CacheVariables {
			pending[name] = true
		}
		include = string(t.configurePreset.CacheVariables[includeVariable])
	}
	variables = map[string]string{}
	if t.cache == nil {
		return variables, include, nil
	}
	data, err := treefile.Read(t.cacheFile())
	for _, e := range cache.Entries(data) {
		key := strings.TrimSuffix(e.Name+":"+e.Type, ":UNINITIALIZED")
		if e.Type == "INTERNAL" || e.Name == exportVariable || pending[e.Name] || checkVariable(key, e.Value) != nil {
			continue
		}
		switch {
		case e.Name == includeVariable:
			include = e.Value
		case namesInput(e) || sameFile(t.dir, t.source):
			variables[key] = e.Value
		default:
			variables[key] = moveBelow(e.Value, cmp.Or(t.cache["CMAKE_CACHEFILE_DIR"], t.dir), filepath.ToSlash(other.dir))
			if top := other.copyTop(); top != "" && variables[key] == e.Value {
				variables[key] = moveBelow(e.Value, t.system.FS.Root(), top)
			}
		}
	}
	return variables, include, err
}

// namesInput reports whether a path in an entry is only read, as are the files
// that a package manager puts in a build tree. Any other may be written to.
func namesInput(e cache.Entry) bool {
	return e.Type == "FILEPATH" || strings.HasPrefix(e.Name, "FETCHCONTENT_SOURCE_DIR_") ||
		slices.Contains([]string{"CMAKE_TOOLCHAIN_FILE", "CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH",
			"CMAKE_PROJECT_TOP_LEVEL_INCLUDES"}, e.Name)
}

// moveBelow changes the items of a CMake list that lie in one folder to lie in another.
func moveBelow(list, from, to string) string {
	items := strings.Split(list, ";")
	for i, item := range items {
		if rest, ok := strings.CutPrefix(item, from); ok && (rest == "" || rest[0] == '/') {
			items[i] = to + rest
		}
	}
	return strings.Join(items, ";")
}
