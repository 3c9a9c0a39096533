package cmake

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A Tree is a build tree, which need not exist yet, as one call wants to use it.
// It implements [build.Tree] and all of the optional abilities.
type Tree struct {
	system  *System
	purpose build.Purpose

	source, dir       string // absolute
	relSource, relDir string // relative to the workspace
	origin            string // what chose dir

	// Each of these may be nil.
	configurePreset *presets.Configure
	buildPreset     *presets.Build
	testPreset      *presets.Test
	kit             *toolchain.Kit

	// developerEnv is Visual Studio's, for a tree that uses its compilers without a kit.
	developerEnv []string

	kitID string
	// kitAsked tells a kit that was chosen from one that the tree merely remembers.
	kitAsked bool
	// askedConfiguration is the call's. The default gives way to a tree's own.
	askedConfiguration, defaultConfiguration string

	// presetNote names a preset that nobody asked for. undecided is the answer to a call that
	// would set the tree up, when the project has several ways of that and none was chosen.
	presetNote string
	undecided  error

	// variant is nil in an ordinary tree.
	variant *variant
	// warnings say which settings did not take effect in this call.
	warnings []string

	// allTargets are those of the model targetsOf.
	allTargets []fileapi.Target
	targetsOf  *fileapi.Model

	// The rest is what load found on disk.
	cache         cache.Cache    // nil in a new tree
	reply         *fileapi.Reply // nil if there is none
	record        record
	multiConfig   bool
	configuration string
}

var _ interface {
	build.Tree
	build.Tester
	build.TestPredictor
	build.Varier
	build.Tracer
	build.Auditor
	build.Rebuilder
} = (*Tree)(nil)

// Info implements [build.Tree].
func (t *Tree) Info() build.Info {
	info := build.Info{
		System:   t.system.About(),
		Folders:  build.Folders{Source: t.source, Dir: t.dir, RelSource: t.relSource, RelDir: t.relDir},
		StateDir: stateDir, Exists: t.cache != nil, Variant: t.variant != nil, Copy: t.copyTop(),
		CopyOf: t.system.FS.Root(),
		Preset: t.presetName(), Kit: t.kitID, Configuration: t.configuration, MultiConfig: t.multiConfig,
		Env: t.testEnv(), Warnings: t.warnings,
	}
	if t.isElsewhere() {
		info.Copy, info.CopyOf = t.variant.Elsewhere.Current()
	}
	return info
}

// State implements [build.Tree].
func (t *Tree) State() build.State {
	state := build.State{Configured: t.configured(), Settings: []string{t.Generator()}}
	if state.Configured {
		state.Stale = t.inputStaleness()
	}
	return state
}

// load reads the tree's state. Another job or program may change it at any
// time, so whatever runs in the tree loads it again once it has the lock.
func (t *Tree) load() error {
	t.cache, t.reply, t.record = nil, nil, record{}
	data, err := treefile.Read(t.cacheFile())
	if err == nil {
		t.cache = cache.Parse(data)
		t.reply, _ = t.system.replies.Open(t.dir) // the next configure replaces a damaged one
		t.record = readRecord(t.dir)
	} else if !hostfs.IsMissing(err) {
		return err
	}
	t.multiConfig = isMultiConfig(t.Generator())
	t.configuration = t.chooseConfiguration()
	return nil
}

func (t *Tree) chooseConfiguration() string {
	if !t.multiConfig {
		if t.reply != nil && t.record.Reply == t.reply.Name && !t.record.Unfinished {
			return t.record.Configuration
		}
		return t.cache["CMAKE_BUILD_TYPE"]
	}
	all := t.Configurations()
	for _, want := range []string{t.askedConfiguration, t.defaultConfiguration, t.cache["CMAKE_DEFAULT_BUILD_TYPE"],
		"Debug"} {
		if i := slices.IndexFunc(all, func(have string) bool { return strings.EqualFold(have, want) }); i >= 0 {
			return all[i]
		}
	}
	return cmp.Or(all...)
}

// Configurations returns those of a multi-config tree.
func (t *Tree) Configurations() []string {
	if !t.multiConfig {
		return nil
	}
	return strings.FieldsFunc(t.cache["CMAKE_CONFIGURATION_TYPES"], func(r rune) bool { return r == ';' })
}

// configured reports whether the tree has a build system that no failed or
// unfinished configure has come after.
func (t *Tree) configured() bool {
	if t.cache == nil || t.lastConfigureFailed() {
		return false
	}
	switch generator := t.Generator(); {
	case isNinja(generator):
		return treefile.Exists(filepath.Join(t.dir, "build.ninja"))
	case isMake(generator):
		return treefile.Exists(filepath.Join(t.dir, "Makefile"))
	}
	return treefile.Exists(filepath.Join(t.dir, "CMakeFiles", "TargetDirectories.txt"))
}

// lastConfigureFailed reports whether CMake has run since it last wrote a reply,
// which it does at the end of a good run. The record tells of the server's own
// runs, even killed ones, and a stamp that goes with the cache of anyone's.
func (t *Tree) lastConfigureFailed() bool {
	if t.reply == nil {
		return t.record.Unfinished
	}
	if t.record.Unfinished && t.record.Reply == t.reply.Name {
		return true
	}
	stamp, err := os.Stat(filepath.Join(t.dir, "CMakeFiles", "cmake.check_cache"))
	return err == nil && stamp.ModTime().After(t.reply.Written)
}

// isNew reports whether the tree holds no settings of a user's: it does not
// exist, or this server made it and has never got it configured.
func (t *Tree) isNew() bool {
	return t.cache == nil || t.record.New && (t.reply == nil || t.reply.Name == t.record.Reply)
}

// warn adds a warning, unless it is empty or already there.
func (t *Tree) warn(warning string) {
	if warning != "" && !slices.Contains(t.warnings, warning) {
		t.warnings = append(t.warnings, warning)
	}
}

func (t *Tree) cacheFile() string { return filepath.Join(t.dir, cache.FileName) }

// Generator is empty in a new tree.
func (t *Tree) Generator() string { return t.cache["CMAKE_GENERATOR"] }

func (t *Tree) presetName() string {
	if t.configurePreset == nil {
		return ""
	}
	return t.configurePreset.Name
}

// Compiler implements [build.Varier].
func (t *Tree) Compiler() build.Compiler {
	c := t.cache.Compiler(t.dir, "CXX")
	isCXX := c.Path != ""
	if !isCXX {
		c = t.cache.Compiler(t.dir, "C")
	}
	return build.Compiler{Family: c.ID, Version: c.Version, Path: c.Path, CXX: isCXX}
}

// configureEnv is what the kit and the preset add to CMake's environment.
func (t *Tree) configureEnv() []string {
	if t.configurePreset != nil {
		return slices.Concat(t.kitEnv(), t.configurePreset.Environment)
	}
	return t.kitEnv()
}

// kitEnv names the compilers in CC and CXX. Unlike cache variables, these never
// reset a cache, and raise no warning in a project that uses only one language.
func (t *Tree) kitEnv() []string {
	if t.kit == nil {
		return t.developerEnv
	}
	return slices.Concat([]string{"CC=" + t.kit.C, "CXX=" + t.kit.CXX}, t.kit.Env)
}

// buildEnv is what the build tool's environment gains.
func (t *Tree) buildEnv() []string {
	if t.buildPreset != nil {
		return slices.Concat(t.kitEnv(), t.buildPreset.Environment)
	}
	return t.configureEnv()
}

// testEnv is what CTest's environment gains.
func (t *Tree) testEnv() []string {
	if t.testPreset != nil {
		return slices.Concat(t.kitEnv(), t.testPreset.Environment)
	}
	return t.configureEnv()
}

func isNinja(generator string) bool { return strings.HasPrefix(generator, "Ninja") }

func isMake(generator string) bool {
	return strings.Contains(generator, "Makefiles") || strings.Contains(generator, "WMake")
}

func isMultiConfig(generator string) bool {
	return generator == "Ninja Multi-Config" || generator == "Xcode" || isVisualStudio(generator)
}
