package cmake

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// The checks in this file run before CMake does. Given another compiler, CMake
// deletes the cache; given another toolchain file, it silently keeps the old one.

func (t *Tree) conflict(format string, args ...any) *fault.Error {
	return fault.New(errcode.BuildTreeConflict, "%s %s", t.relDir, fmt.Sprintf(format, args...)).
		WithHint("nothing was changed; pass another binary_dir")
}

func (t *Tree) checkProject() error {
	if !isProject(t.source) {
		return fault.New(errcode.NoCMakeProject, "there is no CMakeLists.txt in %q", t.relSource)
	}
	return nil
}

// checkTree refuses an existing tree that is not this project's, or not the kit's.
func (t *Tree) checkTree() error {
	if err := t.checkNotSubfolder(); err != nil {
		return err
	}
	if home := t.cache["CMAKE_CACHEFILE_DIR"]; home != "" && !sameFile(home, t.dir) {
		return t.conflict("was copied or moved here, and would build in its old place")
	}
	if home := t.cache["CMAKE_HOME_DIRECTORY"]; home != "" && !sameFile(home, t.source) {
		if rel, err := t.system.FS.Resolve(home); err == nil {
			return t.conflict("belongs to the source folder %q, not %q", rel, t.relSource)
		}
		return t.conflict("belongs to a source folder outside the workspace")
	}
	if t.kitAsked && t.kit != nil && t.kitID != t.record.Kit {
		return t.checkKit(t.kit)
	}
	return nil
}

func (t *Tree) checkKit(kit *toolchain.Kit) error {
	have, want := t.cache.Compiler(t.dir, "CXX").Path, kit.CXX
	if have == "" {
		have, want = t.cache.Compiler(t.dir, "C").Path, kit.C
	}
	if have == "" || sameCompiler(have, want) {
		return nil
	}
	return t.conflict("uses %s, not kit %s", t.Compiler().String(), kit.ID).
		WithHint("nothing was changed; pass another binary_dir, such as %s", kitDir(kit.ID))
}

// checkConfiguration refuses to pass one configuration off as another.
func (t *Tree) checkConfiguration() error {
	switch asked := t.askedConfiguration; {
	case asked == "" || strings.EqualFold(asked, t.configuration):
		return nil
	case t.multiConfig:
		return fault.New(errcode.InvalidArguments, "%s has no configuration %q", t.relDir, asked).
			WithHint("it has %s", strings.Join(t.Configurations(), ", "))
	default:
		return t.conflict("has the build type %q, not %q", t.configuration, asked).
			WithHint("pass another binary_dir to keep both, or change this tree with cmake__configure and configuration")
	}
}

var compilerVariable = lazy.Regexp(`^CMAKE_(\w+)_COMPILER$`)

// protectCache refuses variables that would reset or contradict an existing
// cache. CMake also resets it for the same compiler under another name, so
// the result holds the names to use instead.
func (t *Tree) protectCache(variables map[string]string) (respelled map[string]string, err error) {
	respelled = map[string]string{}
	variables = maps.Clone(variables)
	for _, language := range []string{"C", "CXX"} {
		// Someone may have edited the cache and not yet run CMake.
		name := "CMAKE_" + language + "_COMPILER"
		if _, set := variables[name]; !set && t.cache[name] != "" &&
			t.cache[name] != t.cache.Compiler(t.dir, language).Path {
			variables[name] = t.cache[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if m := compilerVariable.Get().FindStringSubmatch(name); m != nil {
			have := t.cache.Compiler(t.dir, m[1]).Path
			if have == "" {
				continue
			}
			program, arguments, hasArguments := strings.Cut(value, ";")
			if !sameCompiler(have, t.onPath(program)) {
				return nil, t.conflict("uses %s, and setting %s to %q would make CMake delete its cache",
					filepath.Base(have), name, filepath.Base(program))
			}
			if respelled[name] = have; hasArguments {
				respelled[name] += ";" + arguments
			}
		}
	}
	for _, name := range []string{"CMAKE_GENERATOR_PLATFORM", "CMAKE_GENERATOR_TOOLSET"} {
		if value, set := variables[name]; set && t.cache != nil && value != t.cache[name] {
			return nil, t.conflict("has another %s", name)
		}
	}
	identified := t.Compiler().String() != ""
	if file, set := variables["CMAKE_TOOLCHAIN_FILE"]; set && identified && !t.usesToolchainFile(file) {
		return nil, t.conflict("was set up with another toolchain file, or none, and CMake cannot change that")
	}
	return respelled, nil
}

func (t *Tree) usesToolchainFile(file string) bool {
	have := t.cache["CMAKE_TOOLCHAIN_FILE"]
	return file == have || have != "" && (sameFile(filepath.Join(t.source, file), have) ||
		sameFile(filepath.Join(t.dir, file), have) || filepath.IsAbs(file) && sameFile(file, have))
}

// checkPresetCompilers refuses a preset that names another compiler in CC or
// CXX, which CMake would ignore in an existing tree.
func (t *Tree) checkPresetCompilers(variables map[string]string) error {
	if variables["CMAKE_TOOLCHAIN_FILE"] != "" {
		return nil
	}
	for _, pair := range [][2]string{{"CXX", "CXX"}, {"CC", "C"}} {
		command, language := proc.Getenv(t.configurePreset.Environment, pair[0]), pair[1]
		have := t.cache.Compiler(t.dir, language).Path
		if command == "" || have == "" || variables["CMAKE_"+language+"_COMPILER"] != "" {
			continue
		}
		program, _, _ := strings.Cut(command, " ")
		if !sameCompiler(have, command) && !sameCompiler(have, t.onPath(program)) {
			return t.conflict("uses %s, but preset %q sets %s to %q", filepath.Base(have), t.presetName(), pair[0],
				filepath.Base(program))
		}
	}
	return nil
}

// sameCompiler sees through links, but not those to a wrapper such as ccache,
// which goes by the name that it is called by.
func sameCompiler(a, b string) bool {
	if b == "" || !sameFile(a, b) {
		return false
	}
	target, _ := filepath.EvalSymlinks(a)
	wrapper := slices.Contains([]string{"ccache", "sccache", "distcc", "icecc"}, filepath.Base(target))
	return !wrapper || filepath.Base(a) == filepath.Base(b)
}

// onPath returns the file that CMake would take a program's name for, or "".
func (t *Tree) onPath(program string) string {
	if filepath.IsAbs(program) {
		return program
	}
	if runtime.GOOS == "windows" && filepath.Ext(program) != ".exe" {
		program += ".exe"
	}
	for _, dir := range filepath.SplitList(t.getenv("PATH")) {
		if path := filepath.Join(dir, program); filepath.IsAbs(path) && treefile.Exists(path) {
			return path
		}
	}
	return ""
}

// getenv returns a variable as CMake will see it.
func (t *Tree) getenv(name string) string {
	return cmp.Or(proc.Getenv(t.configureEnv(), name), proc.Getenv(t.system.Runner.Env(), name))
}
