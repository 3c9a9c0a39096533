package toolchain

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Cross describes a compiler whose programs are for another processor or system.
type Cross struct {
	// Triple is such as "aarch64-linux-gnu", and Processor is its first part.
	Triple, Processor string
	// System is as CMake names it, such as "Linux", or "Generic" for bare metal.
	System string
	// Sysroot holds the target's libraries. It is empty if the compiler has none.
	Sysroot string
	// OwnSysroot means that the compiler itself takes that folder for the root, as it does with --sysroot.
	OwnSysroot bool
	// IncludeDirs are where the compiler looks for system headers.
	IncludeDirs []string
	// Emulator is the command that runs the target's programs here, or nil.
	Emulator []string
}

// StandardHeaders names the languages, "c" and "c++", whose standard library's headers are installed.
func (c *Cross) StandardHeaders() []string {
	languages := []string{}
	for _, pair := range [][2]string{{"c", "stdio.h"}, {"c++", "vector"}} {
		if slices.ContainsFunc(c.IncludeDirs, func(dir string) bool { return hostfs.IsFile(filepath.Join(dir, pair[1])) }) {
			languages = append(languages, pair[0])
		}
	}
	return languages
}

var prefixedGCC = lazy.Regexp(`^(\w[\w.-]*)-gcc(?:\.exe)?$`)

// crossKits lists the GCC drivers that are named for another target, as arm-none-eabi-gcc is.
func (f *Finder) crossKits(ctx context.Context) (kits []Kit) {
	seen := map[string]bool{}
	for _, source := range []Source{OnPath, Conventional} {
		for _, folder := range f.folders(ctx, source) {
			real := resolve(folder)
			if seen[real] {
				continue
			}
			seen[real] = true
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				if path := filepath.Join(folder, entry.Name()); prefixedGCC.Get().MatchString(entry.Name()) {
					kits = append(kits, Kit{Origin: source, C: path, CXX: siblingOf(path, 0)})
				}
			}
		}
	}
	var probes sync.WaitGroup
	for i := range kits {
		probes.Go(func() {
			if kit := &kits[i]; isCrossTarget(f.identify(ctx, kit.C).target, runtime.GOOS, runtime.GOARCH) {
				f.verify(ctx, kit)
				kit.Cross = f.describeCross(ctx, *kit)
			}
		})
	}
	probes.Wait()
	return slices.DeleteFunc(kits, func(k Kit) bool { return k.Cross == nil })
}

// systemOf returns CMake's name for the system of a target triple.
func systemOf(triple string) string {
	for _, pair := range [][2]string{
		{"linux", "Linux"}, {"mingw", "Windows"}, {"windows", "Windows"}, {"cygwin", "Windows"}, {"msys", "Windows"},
		{"darwin", "Darwin"}, {"freebsd", "FreeBSD"},
	} {
		if strings.Contains(triple, "-"+pair[0]) {
			return pair[1]
		}
	}
	return "Generic"
}

func isCrossTarget(triple, goos, goarch string) bool {
	processor, _, _ := strings.Cut(triple, "-")
	native := qemuName(processor) == qemuName(goarch) && strings.EqualFold(systemOf(triple), goos)
	return triple != "" && !native
}

// qemuName spells a processor, from a triple or from GOARCH, as QEMU's programs do.
func qemuName(processor string) string {
	switch {
	case archName(processor) == "x86":
		return "i386"
	case archName(processor) == "x64":
		return "x86_64"
	case archName(processor) == "arm64":
		return "aarch64"
	case strings.HasPrefix(processor, "armv"):
		return "arm"
	case processor == "loong64":
		return "loongarch64"
	}
	return strings.Replace(processor, "powerpc", "ppc", 1)
}

func (f *Finder) describeCross(ctx context.Context, kit Kit) *Cross {
	cross := &Cross{Triple: kit.target, System: systemOf(kit.target)}
	cross.Processor, _, _ = strings.Cut(kit.target, "-")
	compiler, language := cmp.Or(kit.CXX, kit.C), "-xc"
	if kit.CXX != "" {
		language += "++"
	}
	ask := func(args ...string) answer {
		said, _ := f.ask(ctx, proc.Command{Path: compiler, Args: args, Trusted: true}, compiler)
		return said
	}
	printedPath := func(flag string) string {
		if path := strings.TrimSpace(string(ask(flag).stdout)); filepath.IsAbs(path) {
			return resolve(path)
		}
		return ""
	}
	// Debian's compilers have no sysroot of their own, and keep the libraries in /usr/TRIPLE/lib.
	cross.Sysroot = printedPath("-print-sysroot")
	if cross.OwnSysroot = cross.Sysroot != "" && cross.Sysroot != "/"; !cross.OwnSysroot {
		cross.Sysroot = ""
		if libc := printedPath("-print-file-name=libc.a"); filepath.Base(filepath.Dir(libc)) == "lib" {
			cross.Sysroot = filepath.Dir(filepath.Dir(libc))
		}
	}
	_, listing, _ := strings.Cut(string(ask(language, "-E", "-v", os.DevNull).stderr), "#include <...> search starts here:")
	listing, _, _ = strings.Cut(listing, "End of search list.")
	for line := range strings.Lines(listing) {
		// Debian's also look in the host's folder, last of all.
		if dir := strings.TrimSpace(line); dir != "" && dir != "/usr/include" {
			cross.IncludeDirs = append(cross.IncludeDirs, dir)
		}
	}
	if cross.System != "Linux" || runtime.GOOS != "linux" {
		return cross
	}
	name := "qemu-" + qemuName(cross.Processor)
	for c := range f.candidates(ctx, []string{name, name + "-static"}) {
		if !f.inWorkspace(c.path) {
			cross.Emulator = []string{c.path, "-L", cmp.Or(cross.Sysroot, "/")}
			break
		}
	}
	return cross
}
