package meson

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Tree is a build folder as one call uses it. It implements [build.Tree] and all the optional abilities.
type Tree struct {
	system *System
	build.Folders
	// configuration is the build type that the call asked for, if any.
	configuration string
	// variant is nil for an ordinary tree.
	variant *variant

	// These are from the last load. The model is nil unless a set-up has succeeded.
	exists  bool
	summary summary
	model   *model

	// rules are those of the tests that were last listed, in their order.
	rules []listedTest
}

// A summary is meson-info.json, which Meson writes last.
type summary struct {
	Directories struct{ Source, Build string }
	// Error means that the last set-up failed. The other files are then those of the one before.
	Error bool
}

func readSummary(dir string) (s summary) {
	_ = treefile.ReadJSON(filepath.Join(dir, "meson-info", "meson-info.json"), &s) // Without it, nothing is known.
	return s
}

func (t *Tree) load() {
	t.exists, t.summary, t.model = isTree(t.Dir), readSummary(t.Dir), t.system.modelOf(t.Dir)
}

// Info implements [build.Tree].
func (t *Tree) Info() build.Info {
	info := build.Info{
		System: t.system.About(), Folders: t.Folders, StateDir: stateDir, Exists: t.exists,
		Variant: t.variant != nil, Configuration: t.option("buildtype").text(),
	}
	if t.variant != nil {
		info.Copy, info.CopyOf = t.variant.Elsewhere.Current()
	}
	return info
}

// State implements [build.Tree].
func (t *Tree) State() build.State {
	if t.model == nil {
		return build.State{}
	}
	return build.State{Configured: !t.summary.Error, Stale: t.staleness(), Settings: []string{"Meson"}}
}

// staleness says why Meson has to run again in a tree that has a model, or else is empty.
func (t *Tree) staleness() string {
	if t.summary.Error {
		return "the last set-up failed"
	}
	arrivals := freshness.NewArrivals(t.Dir)
	for _, input := range t.model.inputs {
		// A file that was moved or restored into its place has an old time.
		swapped := !workfs.Holds(t.Dir, input) && arrivals.After(input, t.model.written)
		if modified := treefile.ModTime(input); swapped || modified.IsZero() || modified.After(t.model.written) {
			return t.system.Display(input) + " has changed since Meson last ran"
		}
	}
	return ""
}

// Database implements [build.Tree].
func (t *Tree) Database() (build.Database, error) {
	if !treefile.Exists(filepath.Join(t.Dir, compdb.FileName)) {
		// The project may have been built in a folder that is not known for its tree.
		if !t.exists && t.system.BuildDir == "" {
			if dir := compdb.Search(t.system.FS.Root()); dir != "" {
				return build.Database{Dir: dir, Foreign: true}, nil
			}
		}
		return build.Database{}, nil // Code can still be read, with guessed flags.
	}
	if t.model == nil || t.checkOwner() != nil {
		return build.Database{Dir: t.Dir, Foreign: true}, nil
	}
	database := build.Database{Dir: t.Dir}
	if why := t.staleness(); why != "" {
		database.Stale = why + ", so compiler flags may be out of date: call project__build"
	}
	return database, nil
}

// CheckConfigured implements [build.Tree].
func (t *Tree) CheckConfigured() error {
	t.load()
	if t.summary.Error {
		return t.notConfigured("failed its last set-up")
	}
	return cmp.Or(t.checkOwner(), t.requireModel(), t.checkConfiguration(nil))
}

func (t *Tree) requireModel() error {
	if t.model == nil {
		return t.notConfigured("has not been set up")
	}
	return nil
}

func (t *Tree) notConfigured(why string) error {
	return fault.New(errcode.NotConfigured, "%s %s", t.RelDir, why).WithHint("project__build sets it up")
}

func (t *Tree) conflict(format string, args ...any) *fault.Error {
	return fault.New(errcode.BuildTreeConflict, "%s %s", t.RelDir, fmt.Sprintf(format, args...)).
		WithHint("nothing was changed; pass another binary_dir")
}

// checkOwner refuses a folder that is not this project's to build in.
func (t *Tree) checkOwner() error {
	at := t.summary.Directories
	switch backend := t.option("backend").text(); {
	case at.Build != "" && !sameFile(at.Build, t.Dir):
		return t.conflict("was copied or moved here, and would build in its old place")
	case at.Source != "" && !sameFile(at.Source, t.Source):
		return t.conflict("belongs to another source folder than %q", t.RelSource)
	case !isProject(t.Source):
		return fault.New(errcode.Unsupported, "there is no meson.build in %q", t.RelSource).
			WithHint("if the project is in another folder, start the server with --source-dir")
	case backend != "" && backend != "ninja":
		return t.conflict("uses the backend %s, and only ninja is supported", backend)
	case t.exists:
		return nil
	}
	if top, other, found := buildtree.Containing(t.system.FS.Root(), t.RelDir, nil); found {
		return t.conflict("is or is inside %s, a build tree of %s", top, other.System)
	}
	return t.system.CheckNewFolder(t.Folders)
}

// buildType returns Meson's name for a configuration, which may be given in CMake's.
func buildType(configuration string) string {
	name := strings.ToLower(configuration)
	return cmp.Or(map[string]string{"relwithdebinfo": "debugoptimized", "minsizerel": "minsize"}[name], name)
}

// checkConfiguration refuses to pass one build type off as another. options are about to be set.
func (t *Tree) checkConfiguration(options map[string]string) error {
	have := cmp.Or(options["buildtype"], t.option("buildtype").text())
	if asked := buildType(t.configuration); asked != "" && have != "" && asked != have {
		return t.conflict("has the build type %q, not %q", have, asked).
			WithHint("pass another binary_dir to keep both, or change this tree with the option buildtype")
	}
	return nil
}
