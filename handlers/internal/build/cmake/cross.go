package cmake

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

const emulatorVariable = "CMAKE_CROSSCOMPILING_EMULATOR"

// defineCrossTarget tells a new tree what its cross kit builds for, unless a toolchain file is there to do so.
// variables are those that the run already sets, which stand.
func (t *Tree) defineCrossTarget(variables map[string]string, define func(key, value string)) {
	if t.kit == nil || t.kit.Cross == nil || !t.isNew() ||
		cmp.Or(variables["CMAKE_TOOLCHAIN_FILE"], t.getenv("CMAKE_TOOLCHAIN_FILE")) != "" {
		return
	}
	cross := t.kit.Cross
	settings := map[string]string{
		"CMAKE_SYSTEM_NAME": cross.System, "CMAKE_SYSTEM_PROCESSOR": cross.Processor,
		emulatorVariable: strings.Join(cross.Emulator, ";"),
	}
	if cross.OwnSysroot {
		// The find commands then look there first, except for the programs that the build runs.
		settings["CMAKE_SYSROOT"] = filepath.ToSlash(cross.Sysroot)
		settings["CMAKE_FIND_ROOT_PATH_MODE_PROGRAM"] = "NEVER"
	}
	if cross.System == "Generic" {
		// A program for bare metal links only with the project's start-up code and linker script.
		settings["CMAKE_TRY_COMPILE_TARGET_TYPE"] = "STATIC_LIBRARY"
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if _, set := variables[name]; !set && settings[name] != "" {
			define(name+":STRING", settings[name])
		}
	}
}

// Emulator implements [build.Emulated]. CMake describes a target's emulator only from version 3.29, so with an older
// one it is taken from a test that runs the target, the cache, the toolchain file, or a test of another target.
func (t *Tree) Emulator(ctx context.Context, target string) ([]string, error) {
	if !t.isCrossCompiling() {
		return nil, nil
	}
	model, err := t.model()
	if err != nil {
		return nil, err
	}
	if launcher := model.Emulator(target); len(launcher) > 0 {
		return launcher, nil
	}
	artifacts, _ := model.Artifacts()
	tests, _ := t.Tests(ctx, nil) // The other sources remain if the tests cannot be listed.
	var ofAnother []string
	for _, test := range tests {
		if len(test.Command) == 0 {
			continue
		}
		guest, found := emulator.Find(proc.Command{Path: test.Command[0], Args: test.Command[1:], Dir: test.Dir})
		// Any other command might only be reading the program.
		if at := slices.Index(test.Command, guest.Program); found && guest.QEMU && at > 0 {
			if sameFile(guest.Program, artifacts[target]) {
				return test.Command[:at:at], nil
			}
			ofAnother = test.Command[:at:at]
		}
	}
	list := t.cache[emulatorVariable]
	if t.cache["CMAKE_TOOLCHAIN_FILE"] != "" {
		if list, err = t.toolchainEmulator(ctx); err != nil {
			return nil, err
		}
	}
	if list == "" {
		return ofAnother, nil
	}
	return strings.Split(list, ";"), nil
}

func (t *Tree) isCrossCompiling() bool {
	version := t.cache["CMAKE_CACHE_MAJOR_VERSION"] + "." + t.cache["CMAKE_CACHE_MINOR_VERSION"] + "." +
		t.cache["CMAKE_CACHE_PATCH_VERSION"]
	folders, _ := os.ReadDir(filepath.Join(t.dir, "CMakeFiles"))
	return slices.ContainsFunc(folders, func(folder os.DirEntry) bool {
		if !strings.HasPrefix(folder.Name(), version) { // A version may have a suffix.
			return false
		}
		text, _ := treefile.Read(filepath.Join(t.dir, "CMakeFiles", folder.Name(), "CMakeSystem.cmake"))
		return strings.Contains(string(text), `set(CMAKE_CROSSCOMPILING "TRUE")`)
	})
}

// toolchainEmulator has CMake read the toolchain file as a script, with the cache's variables.
func (t *Tree) toolchainEmulator(ctx context.Context) (string, error) {
	const script, marker = stateDir + "/emulator.cmake", "forgemcp-emulator="
	var text strings.Builder
	variables := map[string]string{"CMAKE_SOURCE_DIR": t.source, "CMAKE_BINARY_DIR": t.dir}
	maps.Copy(variables, t.cache)
	// CMake looks for a relative file in the build folder first.
	file := hostfs.Abs(t.dir, t.cache["CMAKE_TOOLCHAIN_FILE"])
	if !hostfs.IsFile(file) {
		file = hostfs.Abs(t.source, t.cache["CMAKE_TOOLCHAIN_FILE"])
	}
	variables["CMAKE_TOOLCHAIN_FILE"] = filepath.ToSlash(file)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&text, "set([==[%s]==] [==[%s]==] CACHE STRING \"\")\n", name, variables[name])
	}
	text.WriteString(`set(CMAKE_SOURCE_DIR "$CACHE{CMAKE_SOURCE_DIR}")
set(CMAKE_CURRENT_SOURCE_DIR "${CMAKE_SOURCE_DIR}")
# These commands are not allowed in a script, and have no bearing on the emulator.
foreach(name add_compile_options add_link_options add_definitions add_compile_definitions
    include_directories link_directories link_libraries)
  function(${name})
  endfunction()
endforeach()
include("${CMAKE_TOOLCHAIN_FILE}")
message("` + marker + "${" + emulatorVariable + `}")` + "\n")
	cmake, err := t.cmakeFor(ctx)
	if err = cmp.Or(err, treefile.Store(t.dir, script, []byte(text.String()))); err != nil {
		return "", err
	}
	_, printed, _, err := t.system.Runner.Output(ctx, proc.Command{
		Path: cmake, Args: []string{"-P", script}, Dir: t.dir, Env: t.configureEnv(), Timeout: t.system.ConfigureTimeout,
	})
	_, list, found := strings.Cut(string(printed), marker)
	if !found {
		return t.cache[emulatorVariable], err
	}
	return strings.TrimSpace(list), err
}
