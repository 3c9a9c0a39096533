package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const oldestLLVM = 19

// need is something that must be installed.
type need struct {
	name    string
	present func() bool
	// Its packages for each installer, with spaces between them. In apt's, "{llvm}" is the LLVM version.
	apt, dnf, pacman, brew string
}

// buildNeeds is enough to build the example.
func (c checkout) buildNeeds() []need {
	return []need{
		{"CMake 3.23 or later", c.found(toolchain.CMake, ""), "cmake", "cmake", "cmake", "cmake"},
		{"Ninja", c.found(toolchain.Ninja, ""), "ninja-build", "ninja-build", "ninja", "ninja"},
		{"g++", c.found(toolchain.GXX, ""), "g++", "gcc-c++", "gcc", "gcc"},
	}
}

// demoNeeds adds either debugger.
func (c checkout) demoNeeds() []need {
	hasDebugger := func() bool { return c.found(toolchain.LLDBDAP, "")() || c.found(toolchain.GDB, "")() }
	return append(c.buildNeeds(), need{"lldb-dap", hasDebugger, "lldb-{llvm}", "lldb", "lldb", "llvm"},
		need{"git", c.found(toolchain.Git, ""), "git", "git", "git", "git"})
}

// testNeeds is all that the tests use. A test fails without its tool, never skips.
func (c checkout) testNeeds() []need {
	return append(c.buildNeeds(), []need{
		{"Make", c.found(toolchain.Make, ""), "make", "make", "make", "make"},
		{"Meson", c.found(toolchain.Meson, ""), "meson", "meson", "meson", "meson"},
		{"Autoconf", onPath("autoreconf"), "autoconf", "autoconf", "autoconf", "autoconf"},
		{"Automake", onPath("automake"), "automake", "automake", "automake", "automake"},
		{"Libtool", onPath("libtoolize"), "libtool", "libtool", "libtool", "libtool"},
		{"git", c.found(toolchain.Git, ""), "git", "git", "git", "git"},
		{"ripgrep", c.found(toolchain.Ripgrep, ""), "ripgrep", "ripgrep", "ripgrep", "ripgrep"},
		{"ccache", onPath("ccache"), "ccache", "ccache", "ccache", "ccache"},
		{"script", onPath("script"), "bsdutils", "util-linux-script", "util-linux", "util-linux"},
		{"distcc", onPath("distccd"), "distcc", "distcc-server", "distcc", "distcc"},
		{"Clang", c.llvm(toolchain.ClangXX), "clang-{llvm}", "clang", "clang", "llvm"},
		{"clangd", c.llvm(toolchain.Clangd), "clangd-{llvm}", "clang-tools-extra", "clang", "llvm"},
		{"clang-format", c.llvm(toolchain.ClangFormat), "clang-format-{llvm}", "clang-tools-extra", "clang", "llvm"},
		{"clang-tidy", c.llvm(toolchain.ClangTidy), "clang-tidy-{llvm}", "clang-tools-extra", "clang", "llvm"},
		{"lldb-dap", c.llvm(toolchain.LLDBDAP), "lldb-{llvm}", "lldb", "lldb", "llvm"},
		{"llvm-symbolizer", c.llvm(toolchain.LLVMSymbolizer), "llvm-{llvm}", "llvm", "llvm", "llvm"},
		{"Clang's sanitizer libraries", c.hasSanitizers, "libclang-rt-{llvm}-dev", "compiler-rt", "compiler-rt", "llvm"},
		{"GoogleTest", header("gtest/gtest.h"), "libgtest-dev", "gtest-devel", "gtest", "googletest"},
		{"GoogleMock", header("gmock/gmock.h"), "libgmock-dev", "gmock-devel", "gtest", "googletest"},
		{"Catch2", header("catch2"), "catch2", "catch-devel", "catch2", "catch2"},
		{"doctest", header("doctest/doctest.h"), "doctest-dev", "doctest-devel", "doctest", "doctest"},
		{"Boost.Test", header("boost/test/unit_test.hpp"), "libboost-test-dev", "boost-devel", "boost", "boost"},
		{"cmocka", header("cmocka.h"), "libcmocka-dev", "libcmocka-devel", "cmocka", "cmocka"},
		{"Check", header("check.h"), "check", "check-devel", "check", "check"},
		{"CppUTest", header("CppUTest/TestHarness.h"), "libcpputest-dev", "cpputest-devel", "cpputest", "cpputest"},
		{"Google Benchmark", header("benchmark/benchmark.h"),
			"libbenchmark-dev", "google-benchmark-devel", "benchmark", "google-benchmark"},
		{"perf", c.found(toolchain.Perf, ""), "linux-perf", "perf", "perf", ""},
		{"Valgrind", onPath("valgrind"), "valgrind", "valgrind", "valgrind", ""},
		{"pkg-config", onPath("pkg-config"), "pkgconf", "pkgconf-pkg-config", "pkgconf", "pkgconf"},
		{"dpkg-deb", onPath("dpkg-deb"), "dpkg", "dpkg", "dpkg", "dpkg"},
		{"unzip", onPath("unzip"), "unzip", "unzip", "unzip", "unzip"},
		{"clang-cl", llvmExtra("clang-cl"), "clang-tools-{llvm}", "clang", "clang", "llvm"},
		{"clang-scan-deps", llvmExtra("clang-scan-deps"), "clang-tools-{llvm}", "clang-tools-extra", "clang", "llvm"},
		{"arm-none-eabi-g++", onPath("arm-none-eabi-g++"),
			"gcc-arm-none-eabi", "arm-none-eabi-gcc-cs-c++", "arm-none-eabi-gcc", "gcc-arm-embedded"},
		{"newlib's C++ headers", c.hasARMHeaders,
			"libstdc++-arm-none-eabi-dev libnewlib-dev", "arm-none-eabi-newlib", "arm-none-eabi-newlib", "gcc-arm-embedded"},
		{"aarch64-linux-gnu-g++", onPath("aarch64-linux-gnu-g++"),
			"g++-aarch64-linux-gnu", "gcc-c++-aarch64-linux-gnu", "aarch64-linux-gnu-gcc", "aarch64-elf-gcc"},
		{"qemu-user", onPath("qemu-aarch64"), "qemu-user", "qemu-user", "qemu-user", "qemu"},
		{"gdbserver", onPath("gdbserver"), "gdbserver", "gdb-gdbserver", "gdb", "gdb"},
		{"Qt 6", hasQt, "qt6-base-dev", "qt6-qtbase-devel", "qt6-base", "qt"},
		{"Node.js", onPath("node"), "nodejs", "nodejs", "nodejs", "node"},
		{"Chromium", onPath("chromium"), "chromium", "chromium", "chromium", "chromium"},
		{"npm", onPath("npm"), "npm", "npm", "npm", "node"},
	}...)
}

func (c checkout) find(id toolchain.ID) (toolchain.Program, error) {
	finder := toolchain.New(toolchain.Options{Workspace: c.root, Env: os.Environ(), Runner: proc.NewRunner(os.Environ())})
	return finder.Find(c.ctx, id)
}

func (c checkout) found(id toolchain.ID, version string) func() bool {
	return func() bool {
		program, err := c.find(id)
		return err == nil && (version == "" || program.AtLeast(version))
	}
}

// llvm also accepts a new enough version that is installed beside an old default.
func (c checkout) llvm(id toolchain.ID) func() bool {
	return func() bool { return installedLLVM(string(id)) > 0 || c.found(id, strconv.Itoa(oldestLLVM))() }
}

// llvmExtra is llvm for a program that the server itself does not look for.
func llvmExtra(program string) func() bool {
	return func() bool { return installedLLVM(program) > 0 || onPath(program)() }
}

// installedLLVM returns the newest version that will do among Debian's LLVM
// packages with the program, or 0.
func installedLLVM(program string) (newest int) {
	folders, _ := filepath.Glob("/usr/lib/llvm-*")
	for _, folder := range folders {
		version, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(folder), "llvm-"))
		if version >= oldestLLVM && hostfs.Exists(filepath.Join(folder, "bin", program)) {
			newest = max(newest, version)
		}
	}
	return newest
}

func (c checkout) hasSanitizers() bool {
	clang, err := c.find(toolchain.Clang)
	if version := installedLLVM("clang"); version > 0 {
		clang.Path, err = "/usr/lib/llvm-"+strconv.Itoa(version)+"/bin/clang", nil
	}
	if err != nil {
		return false
	}
	resources, _ := c.output(clang.Path, "-print-resource-dir")
	libraries, _ := filepath.Glob(filepath.Join(strings.TrimSpace(resources), "lib", "*", "*clang_rt.asan*"))
	return len(libraries) > 0
}

func (c checkout) hasARMHeaders() bool {
	_, err := c.output("arm-none-eabi-g++", "-x", "c++", "-fsyntax-only", "-include", "cstring", os.DevNull)
	return err == nil
}

func hasQt() bool {
	multiarch, _ := filepath.Glob("/usr/include/*/qt6/QtCore/QObject")
	return len(multiarch) > 0 || header("qt6/QtCore/QObject")() || header("QtCore/QObject")()
}

func header(name string) func() bool {
	return func() bool {
		return hostfs.Exists("/usr/include/"+name) || hostfs.Exists("/usr/local/include/"+name) || hostfs.Exists("/opt/homebrew/include/"+name)
	}
}

func onPath(name string) func() bool {
	return func() bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
}
