package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const (
	nodeFolder = "testdata/node"
	// foundryFolder pins forge, and solc-js as its compiler.
	foundryFolder = "testdata/foundry/tools"
)

func (c checkout) setUp() error {
	if err := c.installPrograms(); err != nil {
		return err
	}
	if err := c.installNode(); err != nil {
		return err
	}
	return errors.Join(c.installNodePackages(nodeFolder), c.installNodePackages(foundryFolder))
}

// installPrograms gets all that the tests need, but for Node's packages.
func (c checkout) installPrograms() error {
	if err := c.install(c.testNeeds()); err != nil {
		return err
	}
	c.installGDB()
	c.installCMake()
	return nil
}

// installGDB gets a GDB that is new enough from conda-forge, where it can.
// Debian 12 has none.
func (c checkout) installGDB() {
	home, err := os.UserHomeDir()
	if err != nil || runtime.GOOS != "linux" || c.found(toolchain.GDB, "")() {
		return
	}
	if onPath("micromamba")() {
		fmt.Println("==> installing GDB")
		if c.run("micromamba", "create", "-y", "-q", "-p", filepath.Join(home, ".local/opt/gdb"), "--override-channels", "-c", "conda-forge", "gdb>=14") == nil {
			return
		}
	}
	fmt.Println("==> the tests of GDB will fail until GDB 14 or later is on PATH or in ~/.local/opt/gdb")
}

// installCMake gets a CMake that can build C++ modules, which Debian 12's cannot.
// Only the tests of modules use it.
func (c checkout) installCMake() {
	const oldest = "3.28"
	home, _ := os.UserHomeDir()
	prefix := filepath.Join(home, ".local/opt/cmake")
	if hostfs.Exists(filepath.Join(prefix, "bin", "cmake")) || c.found(toolchain.CMake, oldest)() {
		return
	}
	if home != "" && onPath("micromamba")() {
		fmt.Println("==> installing CMake", oldest, "or later")
		if c.run("micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "cmake>="+oldest) == nil {
			return
		}
	}
	fmt.Println("==> the tests of C++ modules will fail until CMake", oldest, "or later is on PATH or in ~/.local/opt/cmake")
}

// install gets what is missing with apt. Without apt, its error has the line to run.
func (c checkout) install(needs []need) error {
	if needs = missing(needs); len(needs) == 0 {
		return nil
	}
	if !hostfs.Exists("/etc/debian_version") || !onPath("apt-get")() {
		return errors.New(manualAdvice(needs, func(installer string) bool { return onPath(installer)() }))
	}
	fmt.Println("==> installing", names(needs))
	if os.Geteuid() != 0 && !onPath("sudo")() {
		return fmt.Errorf("there is no sudo; as root, run:\n  apt-get install %s", strings.Join(aptPackages(needs, oldestLLVM), " "))
	}
	// One unreachable source need not stop the install, which reports its own failure.
	if err := c.apt("update"); err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
	}
	llvm, err := c.aptLLVM()
	if err != nil && slices.ContainsFunc(needs, func(n need) bool { return strings.Contains(n.apt, "{llvm}") }) {
		return err
	}
	if err := c.apt(append([]string{"install", "-y", "--no-install-recommends"}, aptPackages(needs, llvm)...)...); err != nil {
		return err
	}
	if needs = missing(needs); len(needs) > 0 {
		return fmt.Errorf("this system's packages do not provide %s; install that from its makers and put it on PATH", names(needs))
	}
	return nil
}

func (c checkout) apt(args ...string) error {
	command := append([]string{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=300"}, args...)
	if os.Geteuid() != 0 {
		command = append([]string{"sudo"}, command...)
	}
	return c.run(command[0], command[1:]...)
}

// aptLLVM chooses the LLVM version: one that is partly installed, else the
// oldest on offer that will do.
func (c checkout) aptLLVM() (int, error) {
	if version := installedLLVM("clang"); version > 0 {
		return version, nil
	}
	offered, err := c.output("apt-cache", "search", "--names-only", "^clangd-[0-9]+$")
	if err != nil {
		return 0, err
	}
	return oldestSuitable(offered)
}

func oldestSuitable(offered string) (int, error) {
	var versions []int
	for line := range strings.Lines(offered) {
		var version int
		if fmt.Sscanf(line, "clangd-%d", &version); version >= oldestLLVM {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return 0, fmt.Errorf("apt offers no LLVM %d or later; add LLVM's own apt repository and run this again", oldestLLVM)
	}
	return slices.Min(versions), nil
}

func aptPackages(needs []need, llvm int) []string {
	return packages(needs, func(n need) string { return strings.ReplaceAll(n.apt, "{llvm}", strconv.Itoa(llvm)) })
}

func manualAdvice(needs []need, has func(installer string) bool) string {
	advice := "missing: " + names(needs)
	for _, installer := range []struct {
		name, command string
		packageOf     func(need) string
	}{
		{"dnf", "sudo dnf install", func(n need) string { return n.dnf }},
		{"pacman", "sudo pacman -S", func(n need) string { return n.pacman }},
		{"brew", "brew install", func(n need) string { return n.brew }},
	} {
		if has(installer.name) {
			return advice + "\nrun this, then try again:\n  " + installer.command + " " + strings.Join(packages(needs, installer.packageOf), " ")
		}
	}
	return advice + "\ninstall them and try again; on Debian the line would be:\n  apt-get install " + strings.Join(aptPackages(needs, oldestLLVM), " ")
}

func missing(needs []need) []need {
	return slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return n.present() })
}

func names(needs []need) string {
	return strings.Join(packages(needs, func(n need) string { return n.name }), ", ")
}

// packages lists each need's package, once.
func packages(needs []need, packageOf func(need) string) (list []string) {
	for _, n := range needs {
		for name := range strings.FieldsSeq(packageOf(n)) {
			if !slices.Contains(list, name) {
				list = append(list, name)
			}
		}
	}
	return list
}

// installNodePackages runs npm unless the installed packages are the lock's.
func (c checkout) installNodePackages(folder string) error {
	c = c.in(c.path(folder))
	lock, err := os.ReadFile(c.path("package-lock.json"))
	if err != nil {
		return err
	}
	record := c.path("node_modules/.installed-lock.json")
	if installed, _ := os.ReadFile(record); bytes.Equal(installed, lock) {
		return nil
	}
	fmt.Println("==> installing the packages of", folder)
	if err := c.run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		return err
	}
	return os.WriteFile(record, lock, 0o644)
}
