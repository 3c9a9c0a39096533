package cmake

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// This file chooses for a call when neither it nor the operator has named a preset or a kit.

// isUnclaimed reports whether nobody has yet decided how the tree is to be set up.
func (t *Tree) isUnclaimed() bool {
	if !t.isNew() || t.configurePreset != nil || t.kitID != "" || !isProject(t.source) {
		return false
	}
	_, _, foreign := t.foreignTree()
	return !foreign
}

// chooseAutomatically moves from the default folder, which is unclaimed, to the
// project's own tree or else to that of its preset. With neither it stays.
func (t *Tree) chooseAutomatically() error {
	trees := t.existingTrees()
	trees = prefer(trees, (*Tree).configured)
	wanted := prefer(trees, func(other *Tree) bool { return strings.EqualFold(other.configuration, t.wantedType()) })
	if len(wanted) == 1 {
		t.origin = "found"
		if err := t.open(wanted[0].relDir, false); err != nil {
			return err
		}
		return t.recall()
	}
	t.choosePreset(t.system.namesToolchain())
	switch p := t.configurePreset; {
	case p != nil && p.BinaryDir != "":
		t.origin = "preset"
		return t.openOfPreset()
	case p == nil && t.undecided == nil && len(trees) > 0 && !slices.ContainsFunc(trees, (*Tree).lacksToolchainFile):
		var dirs []string
		for _, other := range trees {
			dirs = append(dirs, other.relDir)
		}
		t.undecided = fault.New(errcode.InvalidArguments, "the project has several trees, each with a toolchain file").
			WithHint("pass one as binary_dir, and later calls keep to it: %s", bound.Few(dirs))
	}
	return nil
}

// moveToFreeFolder leaves the default folder, which has no cache, if it holds files of the user's.
func (t *Tree) moveToFreeFolder() error {
	if _, _, foreign := t.foreignTree(); foreign || !isProject(t.source) {
		return nil
	}
	dir := t.system.FreeFolder("build-cmake", func(dir string) bool {
		return treefile.Exists(filepath.Join(dir, cache.FileName))
	})
	if err := t.open(dir, false); err != nil || t.cache == nil || t.configurePreset != nil {
		return err
	}
	return t.recall()
}

// openOfPreset opens the folder of a preset that was chosen automatically. If that
// cannot be used, the tree stays where it is, and is not configured there unasked.
func (t *Tree) openOfPreset() error {
	if _, err := t.resolveDir(t.configurePreset.BinaryDir); err != nil {
		t.undecided, t.origin, t.configurePreset = t.presetDirError(err), "default", nil
		return nil
	}
	return t.open(t.configurePreset.BinaryDir, false)
}

func (t *Tree) lacksToolchainFile() bool { return t.cache["CMAKE_TOOLCHAIN_FILE"] == "" }

// namedType is the build type that the call or the operator named, if either did.
func (t *Tree) namedType() string { return cmp.Or(t.askedConfiguration, t.defaultConfiguration) }

func (t *Tree) wantedType() string { return cmp.Or(t.namedType(), "Debug") }

// existingTrees returns the trees of t's sources that could serve the call, but for those of kits and variants.
func (t *Tree) existingTrees() (trees []*Tree) {
	dirs, _ := t.system.findTrees(t, nil)
	for _, dir := range dirs {
		other := *t
		if strings.HasPrefix(dir, kitTrees+"/") || other.open(dir, false) != nil || other.isNew() ||
			other.isVariantFolder() || cmp.Or(other.checkNotForeign(), other.checkTree()) != nil {
			continue
		}
		if t.namedType() == "" || strings.EqualFold(t.namedType(), other.configuration) {
			trees = append(trees, &other)
		}
	}
	return trees
}

// isVariantFolder looks for the script of any variant.
func (t *Tree) isVariantFolder() bool {
	entries, _ := os.ReadDir(filepath.Join(t.dir, stateDir))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".cmake" })
}

// choosePreset gives an unclaimed tree the project's only preset, or its plain one of the wanted build
// type. If there is no telling, it sets undecided. Where someone has named the folder or the
// compiler, onlyIfNeeded is set, and a preset is used only if all of them are for another machine.
func (t *Tree) choosePreset(onlyIfNeeded bool) {
	const withoutPreset = `to build with none, pass a binary_dir such as "build"`
	set, err := t.system.loadPresets(t.source)
	if err != nil {
		if !onlyIfNeeded {
			t.undecided = fault.From(err).WithHint("mend the presets; " + withoutPreset)
		}
		return
	}
	usable := slices.DeleteFunc(slices.Clone(set.Configure), func(p *presets.Configure) bool { return !p.Usable() })
	forHost := func(p *presets.Configure) bool { return !t.crossCompiles(p) }
	allCross := !slices.ContainsFunc(usable, forHost)
	fitting := slices.DeleteFunc(slices.Clone(usable), func(p *presets.Configure) bool {
		return t.namedType() != "" && !fitsType(p, t.namedType())
	})
	if len(usable) == 0 || !allCross && (onlyIfNeeded || len(fitting) == 0) {
		return
	}
	if p := plainPreset(prefer(fitting, forHost), t.wantedType()); p != nil {
		t.configurePreset = p
		t.presetNote = fmt.Sprintf("used preset %q, the project's only one", p.Name)
		if others := presetNames(usable, p); len(others) > 0 {
			t.presetNote = fmt.Sprintf("used preset %q; the others are %s", p.Name, bound.Few(others))
		}
		return
	}
	hint := "pass one as preset, and later calls keep to it"
	if !allCross {
		hint += "; " + withoutPreset
	}
	t.undecided = fault.New(errcode.InvalidArguments, "no one preset is the plain %s build: the project has %s",
		t.wantedType(), bound.Few(presetNames(usable, nil))).WithHint("%s", hint)
}

var specialPurpose = lazy.Regexp(
	`(?i)sanitiz|coverage|tidy|fuzz|valgrind|cppcheck|analy[sz]|(^|[^a-z])([atml]san|ubsan|cov|lint|ci|docs?)($|[^a-z])`)

// plainPreset returns the only preset, or else the one for everyday work in a build type, or nil.
func plainPreset(candidates []*presets.Configure, buildType string) *presets.Configure {
	if len(candidates) == 1 {
		return candidates[0]
	}
	buildType = strings.ToLower(buildType)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(p *presets.Configure) bool {
		return specialPurpose.Get().MatchString(p.Name) || !fitsType(p, buildType)
	})
	candidates = prefer(candidates, func(p *presets.Configure) bool {
		return buildTypeOf(p) != "" || strings.Contains(strings.ToLower(p.Name), buildType)
	})
	// A name such as debug-static marks a variation of debug.
	candidates = prefer(candidates, func(p *presets.Configure) bool {
		return !slices.ContainsFunc(candidates, func(base *presets.Configure) bool {
			return strings.HasPrefix(p.Name, base.Name+"-") || strings.HasPrefix(p.Name, base.Name+"_")
		})
	})
	for _, name := range []string{buildType, "default", "dev"} {
		candidates = prefer(candidates, func(p *presets.Configure) bool { return strings.EqualFold(p.Name, name) })
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return nil
}

func buildTypeOf(p *presets.Configure) string { return string(p.CacheVariables["CMAKE_BUILD_TYPE"]) }

// fitsType reports whether a preset has a build type, or leaves it open.
func fitsType(p *presets.Configure, buildType string) bool {
	return buildTypeOf(p) == "" || strings.EqualFold(buildTypeOf(p), buildType)
}

func presetNames(all []*presets.Configure, except *presets.Configure) (names []string) {
	for _, p := range all {
		if p != except {
			names = append(names, p.Name)
		}
	}
	return names
}

var setsSystemName = lazy.Regexp(`(?im)^\s*set\s*\(\s*CMAKE_SYSTEM_NAME\s`)

// crossCompiles reports whether a preset or its toolchain file names the target
// system, which is how CMake tells a cross build.
func (t *Tree) crossCompiles(p *presets.Configure) bool {
	if p.CacheVariables["CMAKE_SYSTEM_NAME"] != "" || cache.IsTrue(string(p.CacheVariables["CMAKE_CROSSCOMPILING"])) {
		return true
	}
	file := cmp.Or(p.ToolchainFile, string(p.CacheVariables["CMAKE_TOOLCHAIN_FILE"]))
	if file == "" {
		return false
	}
	return slices.ContainsFunc([]string{cmp.Or(p.BinaryDir, t.dir), t.source}, func(base string) bool {
		path := hostfs.Abs(base, file)
		if t.system.FS.Denies(path) {
			return false
		}
		script, _ := treefile.Read(path)
		return setsSystemName.Get().Match(script)
	})
}

// prefer returns the items that are good, or all of them if none is.
func prefer[T any](items []T, good func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !good(item) }); len(kept) > 0 {
		return kept
	}
	return items
}
