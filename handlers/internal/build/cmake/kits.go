package cmake

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// kitTrees holds a build tree for each kit, so no cache ever changes compilers.
const kitTrees = "build/forgemcp"

func kitDir(id string) string { return path.Join(kitTrees, id) }

// Kits describes the installed compilers.
func (s *System) Kits(ctx context.Context) (kits []api.Kit) {
	s.settleOperatorKit(ctx)
	for _, kit := range s.Tools.Kits(ctx) {
		kits = append(kits, s.describeKit(kit))
	}
	return kits
}

// SelectKit makes a kit that of calls which name none, and counts the selections.
// The name "auto" undoes that, and gives a nil kit.
func (s *System) SelectKit(ctx context.Context, name string) (selected *api.Kit, count int, err error) {
	kit := &toolchain.Kit{}
	if name != "auto" {
		if kit, err = s.findKit(ctx, name); err != nil {
			return nil, 0, err
		}
	}
	s.mu.Lock()
	s.kit = kit.ID
	s.kitCount++
	count = s.kitCount
	s.mu.Unlock()
	if kit.ID != "" {
		selected = new(s.describeKit(*kit))
	}
	return selected, count, nil
}

// StandingKit returns the id of the kit that was selected, or else the operator's, or "".
func (s *System) StandingKit() string { return s.standingChoice().Kit }

func (s *System) describeKit(kit toolchain.Kit) api.Kit {
	entry := api.Kit{
		ID: kit.ID, CompilerFamily: kit.Family, CompilerVersion: kit.Version, TargetArch: kit.TargetArch,
		Generators: kit.Generators, DebugFormat: kit.DebugFormat, Ready: kit.Ready(), Reasons: kit.Reasons,
		BinaryDir: kitDir(kit.ID), Selected: kit.ID == s.StandingKit(),
	}
	if cross := kit.Cross; cross != nil {
		entry.CrossTarget, entry.StandardHeaders = cross.Triple, cross.StandardHeaders()
		if cross.Emulator != nil {
			entry.Emulator = filepath.Base(cross.Emulator[0])
		}
	}
	if s.BuildDir != "" {
		entry.BinaryDir, _ = s.FS.ResolveTree(s.BuildDir)
	}
	return entry
}

// findKit takes an id, or a family for the first kit of it. It looks at the
// host only if no known kit matches.
func (s *System) findKit(ctx context.Context, name string) (*toolchain.Kit, error) {
	matches := func(kit toolchain.Kit) bool { return kit.ID == name || kit.Family == name && kit.Cross == nil }
	kits := s.Tools.CachedKits()
	if !slices.ContainsFunc(kits, matches) {
		kits = s.Tools.Kits(ctx)
	}
	if i := slices.IndexFunc(kits, matches); i >= 0 {
		return &kits[i], nil
	}
	kit, err := s.Tools.Kit(ctx, name)
	if err != nil {
		return nil, err
	}
	return &kit, nil
}

// settleOperatorKit turns a family in --cmake-kit into an id, which names the
// kit's tree. A wrong name is reported by the calls that would use it.
func (s *System) settleOperatorKit(ctx context.Context) {
	if s.opts.Kit == "" {
		return
	}
	if kit, err := s.findKit(ctx, s.opts.Kit); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.operatorKit = kit.ID
	}
}

func (s *System) namesToolchain() bool { return s.opts.Toolchain != "" && s.opts.Toolchain != "auto" }

// chooseAutomaticKit gives a tree without a compiler a kit, if the operator
// named a toolchain, CMake would find none, or Visual Studio is installed, which
// CMake prefers only with its own generator. Otherwise the tree gets the
// compiler that it would get in a terminal.
func (t *Tree) chooseAutomaticKit(ctx context.Context, generator string, variables map[string]string) error {
	if t.kit != nil || t.Compiler().String() != "" || isVisualStudio(generator) && t.configurePreset != nil {
		return nil
	}
	for _, name := range []string{"CMAKE_TOOLCHAIN_FILE", "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"} {
		if variables[name] != "" {
			return nil
		}
	}
	named := t.system.namesToolchain()
	installed := func(name string) bool { return t.onPath(name) != "" }
	inEnvironment := func(name string) bool { return t.getenv(name) != "" }
	studio := !isMake(generator) && t.system.Tools.HasVisualStudio(ctx)
	if !named && (!studio && slices.ContainsFunc([]string{"c++", "g++", "clang++", "cl"}, installed) ||
		slices.ContainsFunc([]string{"CC", "CXX", "CMAKE_TOOLCHAIN_FILE"}, inEnvironment)) {
		return nil
	}
	kit, err := t.system.Tools.AutoKit(ctx)
	if err == nil {
		t.kit, t.kitID = &kit, kit.ID
	} else if named || studio {
		return err
	}
	return ctx.Err() // a project may need no compiler
}
