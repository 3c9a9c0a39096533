package toolchain

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain/visualstudio"
)

// The compiler families.
const (
	FamilyGCC   = "gcc"
	FamilyClang = "clang"
	FamilyMSVC  = "msvc"
)

// Kit is a C and a C++ compiler that belong together. Only C, CXX, Env and Cross may
// hold host paths; the rest can be shown to a client.
type Kit struct {
	// ID is such as "kit-gcc-12". It is the same at every start, and is safe as
	// a folder's name.
	ID      string
	Family  string
	Version string
	Origin  Source
	// DriverMode is the style of the compiler's options: "gnu" or "cl".
	DriverMode string
	// ABI is such as "gnu", "musl", "mingw", "msvc" or "darwin".
	ABI string
	// HostArch and TargetArch are such as "x64", "x86" or "arm64".
	HostArch, TargetArch string
	// DebugFormat is "dwarf", which lldb-dap and GDB read, or "pdb".
	DebugFormat string
	// Generators are the CMake generators whose build tool is installed, the
	// preferred one first.
	Generators []string
	// Reasons say what the kit lacks: "no_c_compiler", "no_cxx_compiler",
	// "no_build_tool", "no_developer_environment" or "no_windows_sdk".
	Reasons []string

	// C and CXX are absolute, or "" when the kit lacks that compiler.
	C, CXX string
	// Env is what CMake and the build need beyond the runner's environment.
	Env []string
	// Cross is nil unless the kit builds for another machine. Such a kit is used only when it is named.
	Cross *Cross

	// target is the compiler's target triple.
	target string
	// withArguments marks a kit whose CC or CXX is more than a program's name.
	withArguments bool
	// flavour, such as "clang-cl", and series, such as "2022", stand in the ID
	// for the family and the major version.
	flavour, series string
	// toolset is set when DriverMode is "cl".
	toolset visualstudio.Toolset
}

// Ready reports whether the kit can build C and C++.
func (k Kit) Ready() bool { return len(k.Reasons) == 0 }

// A kitSource lists the kits of one kind of installation, best first, without
// their IDs, and with only the Generators and Reasons peculiar to it.
type kitSource func(context.Context) []Kit

func (f *Finder) kitSources() []kitSource {
	return []kitSource{f.environmentKits, f.studioKits, f.xcodeKits, f.installedKits, f.crossKits}
}

// Kits lists the kits installed now, in the automatic choice's order of preference:
// that of CC and CXX, then the system's usual family. Cross kits come last.
func (f *Finder) Kits(ctx context.Context) []Kit {
	var ninja, makefiles []string
	if f.Examine(ctx, Ninja).Reason == "" {
		ninja = []string{"Ninja", "Ninja Multi-Config"}
	}
	if tool := f.Examine(ctx, Make); strings.Contains(tool.Path, "mingw32-make") {
		makefiles = []string{"MinGW Makefiles"}
	} else if tool.Reason == "" {
		makefiles = []string{"Unix Makefiles"}
	}

	var kits []Kit
	for _, source := range f.kitSources() {
		for _, kit := range source(ctx) {
			if kit.DriverMode == "cl" {
				kit.Generators = slices.Concat(ninja, kit.Generators)
			} else {
				kit.Generators = slices.Concat(ninja, makefiles, kit.Generators)
			}
			kit.Reasons = append(kit.lacks(), kit.Reasons...)
			if i := slices.IndexFunc(kits, kit.sameCompiler); i < 0 {
				kits = append(kits, kit)
			} else if kits[i].Origin != Environment && len(kit.Reasons) < len(kits[i].Reasons) {
				kits[i] = kit
			}
		}
	}
	for i := range kits {
		kits[i].ID = kits[i].newID(kits[:i])
	}
	if ctx.Err() == nil {
		f.mu.Lock()
		f.kits = slices.Clone(kits)
		f.mu.Unlock()
	}
	return kits
}

// CachedKits returns what Kits last returned. It starts nothing.
func (f *Finder) CachedKits() []Kit {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.kits)
}

// Kit returns the kit with the id.
func (f *Finder) Kit(ctx context.Context, id string) (Kit, error) {
	var ids []string
	for _, kit := range f.Kits(ctx) {
		if kit.ID == id {
			return kit, nil
		}
		ids = append(ids, kit.ID)
	}
	if ctx.Err() != nil {
		return Kit{}, ctx.Err()
	}
	if len(ids) == 0 {
		return Kit{}, noCompiler("C or C++", GXX)
	}
	return Kit{}, fault.New(errcode.InvalidArguments, "no kit is called %q", id).WithHint("the kits are %s", strings.Join(ids, ", "))
}

// AutoKit chooses a kit when nobody has: the first that --toolchain allows,
// complete ones first. Without that flag CC and CXX decide, and one that names
// no usable compiler is an error.
func (f *Finder) AutoKit(ctx context.Context) (Kit, error) {
	kits := slices.DeleteFunc(f.Kits(ctx), func(k Kit) bool { return k.Cross != nil })
	if ctx.Err() != nil {
		return Kit{}, ctx.Err()
	}
	family, wanted, install := "", "C or C++", GXX
	switch f.options.Toolchain {
	case "gcc":
		family, wanted = FamilyGCC, "GCC"
	case "llvm", "clang":
		family, wanted, install = FamilyClang, "Clang", ClangXX
	case "msvc":
		family = FamilyMSVC
	default:
		driver := visualstudio.Driver(cmp.Or(f.getenv("CXX"), f.getenv("CC")))
		if i := slices.IndexFunc(kits, func(k Kit) bool { return k.DriverMode == "cl" && visualstudio.Driver(k.CXX) == driver }); i >= 0 {
			return kits[i], nil
		}
		if _, err := f.environmentKit(ctx); err != nil {
			return Kit{}, err
		}
		// Another compiler would not be what the flags for Visual Studio ask for.
		if cmp.Or(f.options.VisualStudio, visualstudio.Arch(f.options.HostArch), visualstudio.Arch(f.options.TargetArch)) != "" && f.HasVisualStudio(ctx) {
			family = FamilyMSVC
		}
	}
	kits = slices.DeleteFunc(kits, func(k Kit) bool { return family != "" && k.Family != family })
	if len(kits) == 0 && family == FamilyMSVC {
		return Kit{}, f.noToolset(ctx)
	} else if len(kits) == 0 {
		return Kit{}, noCompiler(wanted, install)
	}
	complete := func(k Kit) bool { return k.Origin == Environment || k.C != "" && k.CXX != "" }
	return kits[max(0, slices.IndexFunc(kits, complete))], nil
}

func noCompiler(kind string, install ID) error {
	hint := installHint(install, NotFound)
	switch {
	case kind == "GCC":
	case runtime.GOOS == "darwin":
		hint = "install Apple's Command Line Tools: xcode-select --install"
	case runtime.GOOS == "windows" && install == GXX:
		hint = installVisualStudio
	}
	return fault.New(errcode.ToolUnavailable, "no %s compiler was found", kind).WithHint("%s", hint)
}

func (k Kit) lacks() (reasons []string) {
	if k.C == "" {
		reasons = append(reasons, "no_c_compiler")
	}
	if k.CXX == "" {
		reasons = append(reasons, "no_cxx_compiler")
	}
	if len(k.Generators) == 0 {
		reasons = append(reasons, "no_build_tool")
	}
	return reasons
}

// sameCompiler is true of gcc, gcc-12 and ccache's link to either.
func (k Kit) sameCompiler(other Kit) bool {
	return k.Family == other.Family && k.flavour == other.flavour && k.Version == other.Version &&
		k.target == other.target && k.withArguments == other.withArguments && (k.Cross == nil) == (other.Cross == nil)
}

// newID returns the shortest name that no earlier kit has. The major version
// alone keeps a build tree's name through an update of the compiler.
func (k Kit) newID(earlier []Kit) string {
	major, _, _ := strings.Cut(k.Version, ".")
	prefix := "kit-" + cmp.Or(k.flavour, k.Family) + "-"
	if k.withArguments {
		return prefix + major + "-env"
	}
	short := prefix + cmp.Or(k.series, major)
	if k.Cross != nil {
		short += "-" + k.target
	} else if k.TargetArch != archName(runtime.GOARCH) {
		short += "-" + k.TargetArch
	}
	for _, id := range []string{short, prefix + k.Version} {
		if !slices.ContainsFunc(earlier, func(e Kit) bool { return e.ID == id }) {
			return id
		}
	}
	return prefix + k.Version + "-" + k.target
}
