package cmake

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var configurationName = lazy.Regexp(`^\w[\w.+-]{0,99}$`)

// Resolve chooses a call's tree. It writes nothing and runs none of the
// project's code, though it may probe the compilers.
func (s *System) Resolve(ctx context.Context, sel, current build.Selection) (*Tree, error) {
	if sel.Kit != "" {
		if sel.Preset != "" {
			return nil, fault.New(errcode.InvalidArguments, "preset and kit conflict: a preset chooses its own compiler").
				WithHint("pass only one of them")
		}
		kit, err := s.findKit(ctx, sel.Kit)
		if err != nil {
			return nil, err
		}
		sel.Kit = kit.ID
	}
	s.settleOperatorKit(ctx)
	t, err := s.locate(sel, current)
	if err != nil {
		return nil, err
	}
	if t.kitID != "" {
		// A tree outlives the id of a compiler that was upgraded.
		if t.kit, err = s.findKit(ctx, t.kitID); err != nil && t.kitAsked {
			return nil, err
		}
	}
	return t, t.findDeveloperEnv(ctx, nil)
}

// locate is Resolve without the look-up of the kit, so it starts no program.
func (s *System) locate(sel, current build.Selection) (*Tree, error) {
	if sel.Configuration != "" && !configurationName.Get().MatchString(sel.Configuration) {
		return nil, fault.New(errcode.InvalidArguments, "%.100q is not the name of a configuration", sel.Configuration).
			WithHint("use a name such as Debug or Release")
	}
	standing := s.standingChoice()
	t := &Tree{
		system: s, purpose: sel.Purpose, askedConfiguration: sel.Configuration, defaultConfiguration: s.Configuration,
	}
	if err := t.setSource(sel.SourceDir, current); err != nil {
		return nil, err
	}
	useCurrent := current.BinaryDir != "" && sel.BinaryDir == "" && sel.Preset == "" &&
		(sel.Kit == "" || sel.Kit == current.Kit) && (sel.SourceDir == "" || t.relSource == current.SourceDir)

	var err error
	switch {
	case useCurrent:
		t.origin = "last_used"
		t.relSource, t.source = current.SourceDir, s.FS.Abs(current.SourceDir)
		t.defaultConfiguration = cmp.Or(current.Configuration, t.defaultConfiguration)
		err = t.openNamed(sel, current.BinaryDir, current)
	case sel.BinaryDir != "":
		t.origin = "argument"
		err = t.openNamed(sel, sel.BinaryDir, standing)
	default:
		err = t.openImplied(sel, standing)
	}
	if err != nil {
		return nil, err
	}
	if t.origin == "default" && t.isUnclaimed() {
		err = t.chooseAutomatically()
	} else if t.isUnclaimed() {
		t.choosePreset(true)
	}
	if err == nil && t.origin == "default" && t.cache == nil {
		err = t.moveToFreeFolder()
	}
	if err != nil {
		return nil, err
	}
	t.configuration = t.chooseConfiguration()
	return t, nil
}

// standingChoice is the preset or the kit of calls that name neither.
func (s *System) standingChoice() build.Selection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kit != "" {
		return build.Selection{Kit: s.kit}
	}
	return build.Selection{Preset: s.opts.Preset, Kit: cmp.Or(s.operatorKit, s.opts.Kit)}
}

// setSource takes the call's source folder, else the operator's. If that one
// holds no project, the current tree's will do.
func (t *Tree) setSource(asked string, current build.Selection) (err error) {
	if t.relSource, err = t.system.FS.Resolve(cmp.Or(asked, t.system.SourceDir)); err != nil {
		return err
	}
	if asked == "" && current.SourceDir != "" && !isProject(t.system.FS.Abs(t.relSource)) {
		t.relSource = current.SourceDir
	}
	t.source = t.system.FS.Abs(t.relSource)
	return nil
}

// openNamed opens a tree whose folder is known. Unless the call says otherwise
// it keeps the preset or kit that it was configured with; a new one takes forNew's.
func (t *Tree) openNamed(sel build.Selection, dir string, forNew build.Selection) error {
	if err := t.open(dir, sel.SourceDir == ""); err != nil {
		return err
	}
	switch {
	case sel.Preset != "" || sel.Kit != "":
		return t.choose(sel, true)
	case t.cache == nil:
		return t.choose(forNew, false)
	}
	return t.recall()
}

// openImplied opens the tree that the preset, the kit and the operator's
// options lead to.
func (t *Tree) openImplied(sel, standing build.Selection) error {
	choice := sel
	if sel.Preset == "" && sel.Kit == "" {
		choice = standing
	}
	if err := t.choose(choice, sel.Preset != ""); err != nil {
		return err
	}
	var dir string
	switch presetHasDir := t.configurePreset != nil && t.configurePreset.BinaryDir != ""; {
	case presetHasDir && (sel.Preset != "" || t.system.BuildDir == ""):
		dir, t.origin = t.configurePreset.BinaryDir, "preset"
	case t.system.BuildDir != "":
		dir, t.origin = t.system.BuildDir, "option"
	case t.kitID != "":
		dir, t.origin = kitDir(t.kitID), "kit"
	default:
		dir, t.origin = "build", "default"
	}
	err := t.open(dir, sel.SourceDir == "" && t.system.SourceDir == "" && t.configurePreset == nil)
	if t.origin == "preset" {
		err = t.presetDirError(err)
	}
	if err != nil || choice.Preset != "" || choice.Kit != "" {
		return err
	}
	return t.recall()
}

// open sets and loads the tree's folder. With adoptSource, an existing tree's
// own source folder replaces the default one.
func (t *Tree) open(dir string, adoptSource bool) (err error) {
	if t.relDir, err = t.resolveDir(dir); err != nil {
		return err
	}
	t.dir = t.system.FS.Abs(t.relDir)
	if err := t.load(); err != nil {
		return err
	}
	if home := t.cache["CMAKE_HOME_DIRECTORY"]; adoptSource && home != "" {
		if rel, err := t.system.FS.Resolve(home); err == nil {
			t.relSource, t.source = rel, t.system.FS.Abs(rel)
		}
	}
	return nil
}

// resolveDir applies the path policy to a build folder. That of a preset may also be a new one beside the workspace.
func (t *Tree) resolveDir(dir string) (string, error) {
	files := t.system.FS
	rel, err := files.ResolveTree(dir)
	if !fault.Is(err, errcode.PathOutsideWorkspace) {
		return rel, err
	}
	abs := files.Abs(dir)
	if set, _ := t.system.loadPresets(t.source); set != nil && slices.ContainsFunc(set.Configure,
		func(p *presets.Configure) bool {
			return p.Usable() && p.BinaryDir != "" && filepath.Clean(p.BinaryDir) == abs
		}) {
		if name, allowed := files.NewTreeBeside(abs); allowed {
			return name, nil
		}
	}
	return "", fault.From(err).WithHint("a tree outside must be one that was configured for this workspace, " +
		"a preset's new folder beside it, or the operator's --build-dir")
}

// presetDirError says of a folder which is out of reach that it is the preset's.
func (t *Tree) presetDirError(err error) error {
	if !fault.Is(err, errcode.PathOutsideWorkspace) {
		return err
	}
	return fault.New(errcode.PathOutsideWorkspace,
		"the binaryDir of preset %q is outside the workspace, and neither its tree nor a new folder beside it",
		t.presetName()).WithHint("pass a binary_dir along with the preset, or have the operator name it in --build-dir")
}

// choose gives the tree the preset or the kit that was asked for. Build and
// test presets apply only to the call that names them.
func (t *Tree) choose(choice build.Selection, byCall bool) error {
	if choice.Preset == "" {
		t.kitID, t.kitAsked = choice.Kit, choice.Kit != ""
		return nil
	}
	set, err := t.system.loadPresets(t.source)
	if err != nil {
		return err
	}
	found, decisive := set.Choose(choice.Preset, presetKind(choice.Purpose))
	if decisive == nil || !decisive.Usable() {
		return unusablePreset(choice.Preset, decisive, set)
	}
	t.configurePreset = found.Configure
	if !byCall {
		return nil
	}
	t.buildPreset, t.testPreset = found.Build, found.Test
	var ofBuild, ofTest string
	if found.Build != nil {
		ofBuild = found.Build.Configuration
	}
	if found.Test != nil {
		ofTest = found.Test.Configuration
	}
	if choice.Purpose == build.ForTesting {
		ofBuild = cmp.Or(ofTest, ofBuild)
	}
	t.defaultConfiguration = cmp.Or(ofBuild, ofTest, t.defaultConfiguration)
	return nil
}

// presetKind returns the kind of preset to take when several kinds share a name.
func presetKind(purpose build.Purpose) presets.Kind {
	switch purpose {
	case build.ForBuilding:
		return presets.KindBuild
	case build.ForTesting:
		return presets.KindTest
	}
	return presets.KindConfigure
}

// recall gives the tree the preset or the kit that this server configured it
// with. A preset that has since been removed is forgotten.
func (t *Tree) recall() error {
	t.kitID = t.record.Kit
	if t.record.Preset == "" {
		return nil
	}
	set, err := t.system.loadPresets(t.source)
	if err != nil {
		return err
	}
	if found, _ := set.Choose(t.record.Preset, presets.KindConfigure); found.Configure != nil &&
		found.Configure.Usable() {
		t.configurePreset = found.Configure
	}
	return nil
}

func isProject(dir string) bool { return treefile.Exists(filepath.Join(dir, "CMakeLists.txt")) }

// sameFile reports whether two paths name one file or folder.
func sameFile(a, b string) bool {
	if filepath.Clean(a) == filepath.Clean(b) {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
