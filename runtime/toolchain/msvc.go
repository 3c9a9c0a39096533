package toolchain

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain/visualstudio"
)

// studioKits has a kit for each instance's cl, then for each clang-cl, which
// uses the headers and libraries of the first instance.
func (f *Finder) studioKits(ctx context.Context) (kits []Kit) {
	toolsets := f.toolsets(ctx, "")
	if len(toolsets) == 0 {
		return nil
	}
	for _, t := range toolsets {
		kit := f.studioKit(ctx, t)
		// Given no arguments cl prints its banner, in the installed language.
		said, _ := f.ask(ctx, proc.Command{Path: clOf(t), Env: kit.Env, Trusted: true}, clOf(t))
		if version := dotted.Get().FindString(said.banner()); version != "" {
			kit.Family, kit.Version, kit.series, kit.C, kit.CXX = FamilyMSVC, version, t.Instance.Year(), clOf(t), clOf(t)
			kits = append(kits, kit)
		}
	}
	for c := range f.candidates(ctx, []string{"clang-cl"}) {
		if kit, ok := f.clangCLKit(ctx, f.studioKit(ctx, toolsets[0]), c); ok {
			kits = append(kits, kit)
		}
	}
	return kits
}

// studioKit is what cl and clang-cl share.
func (f *Finder) studioKit(ctx context.Context, t visualstudio.Toolset) Kit {
	kit := Kit{
		Origin: VisualStudio, DriverMode: "cl", ABI: "msvc", DebugFormat: "pdb", HostArch: t.Host, TargetArch: t.Target,
		Env: f.developerEnvironment(ctx, t), target: t.ClangTarget(), toolset: t,
	}
	if t.IsSetUpBy(f.options.Env) {
		kit.Origin = DeveloperPrompt
	}
	if generator := t.Instance.Generator(); generator != "" && hasMSBuild(t.Instance) {
		kit.Generators = []string{generator}
	}
	if kit.Env == nil {
		kit.Reasons = []string{"no_developer_environment"}
	} else if !visualstudio.HasSDK(kit.Env) {
		kit.Reasons = []string{"no_windows_sdk"}
	}
	return kit
}

func hasMSBuild(i visualstudio.Instance) bool {
	return isExecutable(filepath.Join(i.MSBuildFolder(), executableName("MSBuild")))
}

func (f *Finder) clangCLKit(ctx context.Context, kit Kit, c candidate) (Kit, bool) {
	id := f.identify(ctx, c.path)
	kit.Family, kit.flavour, kit.Version, kit.C, kit.CXX = id.family, "clang-cl", id.version, c.path, c.path
	if !slices.Contains(kit.toolset.Instance.ProgramFolders(kit.HostArch), filepath.Dir(c.path)) {
		kit.Origin, kit.Generators = c.source, nil // MSBuild would use Visual Studio's own
	}
	// Unlike cl, one program compiles for every target.
	if id.target != kit.target {
		for _, name := range []string{"CFLAGS", "CXXFLAGS"} {
			kit.Env = append(kit.Env, strings.TrimSpace(name+"=--target="+kit.target+" "+f.getenv(name)))
		}
	}
	return kit, id.family == FamilyClang
}

// GeneratorArguments are what CMake needs, besides -G, to make a new tree that
// uses the kit. Only Visual Studio's generators need any.
func (k Kit) GeneratorArguments(generator string) []string {
	if k.DriverMode != "cl" {
		return nil
	}
	return k.toolset.GeneratorArguments(generator, visualstudio.Driver(k.CXX))
}
