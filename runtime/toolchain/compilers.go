package toolchain

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// driverNames pairs a C compiler's name with its C++ sibling's. "clang++" holds
// "g++" and "gcc" holds "cc", so the order matters.
func driverNames() [][2]string {
	return [][2]string{{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}}
}

// installedKits pairs the GCC and Clang drivers on PATH and in the usual places.
func (f *Finder) installedKits(ctx context.Context) []Kit {
	families := [][2]ID{{GCC, GXX}, {Clang, ClangXX}}
	if runtime.GOOS != "linux" {
		slices.Reverse(families)
	}
	var drivers []candidate
	for _, family := range families {
		drivers = slices.AppendSeq(drivers, f.candidates(ctx, []string{string(family[0]), string(family[1])}))
	}
	var kits []Kit
	for _, c := range drivers {
		kit := Kit{Origin: c.source}
		if strings.Contains(filepath.Base(c.path), "++") {
			kit.C, kit.CXX = siblingOf(c.path, 1), c.path
		} else {
			kit.C, kit.CXX = c.path, siblingOf(c.path, 0)
		}
		if !slices.ContainsFunc(kits, func(k Kit) bool { return k.C == kit.C && k.CXX == kit.CXX }) {
			kits = append(kits, kit)
		}
	}
	var probes sync.WaitGroup
	for i := range kits {
		probes.Go(func() { f.verify(ctx, &kits[i]) })
	}
	probes.Wait()
	return slices.DeleteFunc(kits, func(k Kit) bool { return k.Family == "" })
}

// verify describes a kit, and drops a compiler that does not run or match.
func (f *Finder) verify(ctx context.Context, kit *Kit) {
	c, cxx := f.identify(ctx, kit.C), f.identify(ctx, kit.CXX)
	if c.family == "" || cxx.family != "" && c != cxx {
		kit.C = ""
	}
	if cxx.family == "" {
		kit.CXX = ""
	}
	kit.describe(cmp.Or(cxx, c))
}

// siblingOf gives the path that the other language's driver would have. The
// language of path is 0 for C and 1 for C++.
func siblingOf(path string, language int) string {
	for _, names := range driverNames() {
		if sibling := renamed(path, names[language], names[1-language]); sibling != "" {
			return sibling
		}
	}
	return ""
}

func (f *Finder) environmentKits(ctx context.Context) []Kit {
	if kit, err := f.environmentKit(ctx); err == nil && kit.Family != "" {
		return []Kit{kit}
	}
	return nil
}

// environmentKit is the kit that CC and CXX name, or the zero Kit when neither
// is set. One that is set alone is paired with its sibling.
func (f *Finder) environmentKit(ctx context.Context) (Kit, error) {
	var (
		kit        = Kit{Origin: Environment}
		paths      [2]string
		identities [2]identity
	)
	for language, variable := range []string{"CC", "CXX"} {
		value := strings.TrimSpace(f.getenv(variable))
		if value == "" {
			continue
		}
		words := strings.Fields(value)
		if isExecutable(value) {
			words = []string{value} // A path with spaces.
		}
		kit.withArguments = kit.withArguments || len(words) > 1
		if len(words) > 1 && slices.Contains([]string{"ccache", "sccache", "distcc", "icecc"}, filepath.Base(words[0])) {
			words = words[1:]
		}
		paths[language] = f.named(ctx, words[0], Environment).path
		if identities[language] = f.identify(ctx, paths[language]); identities[language].family == "" {
			return Kit{}, fault.New(errcode.ToolUnavailable, "%s does not name a GCC or Clang that runs and is outside the workspace", variable).
				WithHint("correct or unset %s in the server's environment, or choose a kit or a preset", variable)
		}
		kit.Env = append(kit.Env, variable+"="+value)
	}
	for language, variable := range []string{"CC", "CXX"} {
		if other := 1 - language; paths[language] == "" && paths[other] != "" {
			if sibling := siblingOf(paths[other], other); f.identify(ctx, sibling) == identities[other] {
				paths[language] = sibling
				kit.Env = append(kit.Env, variable+"="+sibling)
			}
		}
	}
	kit.C, kit.CXX = paths[0], paths[1]
	kit.describe(cmp.Or(identities[1], identities[0]))
	return kit, nil
}

// identity is what a compiler says it is. Its name proves nothing: on macOS, gcc
// is Clang.
type identity struct {
	family, version, target string
	// apple marks Apple Clang, whose versions are not LLVM's.
	apple bool
}

// identify returns the zero identity for anything but a working GCC or Clang.
func (f *Finder) identify(ctx context.Context, path string) identity {
	banner, _ := f.banner(ctx, path, "-v")
	return parseIdentity(banner)
}

var (
	compilerLine = lazy.Regexp(`(?m)^(?:[\w ]+ )?(gcc|clang) version (\d+(?:\.\d+)*)`)
	targetLine   = lazy.Regexp(`(?m)^Target: ([\w.-]+)`)
)

func parseIdentity(banner string) identity {
	compiler, target := compilerLine.Get().FindStringSubmatch(banner), targetLine.Get().FindStringSubmatch(banner)
	if compiler == nil || target == nil {
		return identity{}
	}
	return identity{compiler[1], compiler[2], target[1], strings.HasPrefix(compiler[0], "Apple ")}
}

func (k *Kit) describe(id identity) {
	k.Family, k.Version, k.target = id.family, id.version, id.target
	if id.apple {
		k.flavour = "appleclang"
	}
	machine, _, _ := strings.Cut(id.target, "-")
	k.HostArch, k.TargetArch = archName(runtime.GOARCH), archName(machine)
	k.DriverMode, k.ABI, k.DebugFormat = "gnu", "gnu", "dwarf"
	for _, abi := range []string{"musl", "mingw", "msvc", "darwin", "android", "eabi"} {
		if strings.Contains(id.target, abi) {
			k.ABI = abi
			break
		}
	}
	if k.ABI == "msvc" {
		k.DebugFormat = "pdb"
	}
}

// archName spells a machine as --host-arch and --target-arch do.
func archName(machine string) string {
	switch machine {
	case "amd64", "x86_64":
		return "x64"
	case "386", "i386", "i586", "i686":
		return "x86"
	case "aarch64":
		return "arm64"
	}
	return machine
}
