package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const mingw = "x86_64-w64-mingw32-gcc"

// wineSuites need no C++ toolchain for Windows. They run in a network namespace that has only loopback, so the row
// needs user namespaces. PowerShell is a stand-in that starts one program.
//
// Within these packages, the following are left out:
//   - the tests that docs/versions.md names, and the lines of scenarios that are marked [!wine], since Wine 8 makes no
//     links and has no CMake, LLVM or sh;
//   - lines marked [unix], and test files for Unix or Linux, which use sh, signals, links or a file's mode.
//
// The scenarios of git, git-write, hooks and secrets are left out because they make their files with sh. The other
// packages need a toolchain, a real PowerShell or Node.js, or are the same code on every system.
var wineSuites = []suite{
	{pkg: "./runtime/workfs/... ./runtime/hostfs ./runtime/watch ./runtime/proc ./runtime/job " +
		"./handlers/workspace/... ./handlers/files ./handlers/exec"},
	{
		pkg: "./handlers/core ./handlers/activity ./handlers/projectcontext ./handlers/todo " +
			"./handlers/workspaces ./cmd/forgemcp",
		pattern: "^TestScenarios$|^TestCommandLine$",
	},
}

// wineRow runs the server and the tests as built for Windows.
func wineRow() matrixRow { return matrixRow{name: "wine", run: runUnderWine} }

// Go's runtime needs ProcessPrng, which Wine 8 lacks.
const processPrng = `#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return SystemFunction036(p, (ULONG)n); }
`

// Wine 8 refuses the newer way to delete a file with an error that Go does not expect.
// This file has Go use the older way, as it does by itself on FAT.
const deleteFallback = `package hostfs

import _ "unsafe"

//go:linkname deleteFallback internal/syscall/windows.TestDeleteatFallback
var deleteFallback bool

func init() { deleteFallback = true }
`

// wineSession holds the namespace, Wine's server and the bridge, which is $1, until its input closes.
// So they end even if this program is killed. Wine's services must not inherit the output, or it would stay open.
const wineSession = `set -e
trap '' INT
ip link set lo up
trap 'kill $bridge; wineserver -k; wineserver -w' EXIT
"$1" "$WINEPREFIX/drive_c" >/dev/null & bridge=$!
wineserver -p >/dev/null 2>&1
wineboot >/dev/null 2>&1
echo ready
cat >/dev/null
`

func runUnderWine(c checkout, prefix, subtests string, report *testReport) error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return errors.New("this row needs Linux on amd64")
	}
	err := c.install([]need{
		{name: "Wine", present: onPath("wineboot"), apt: "wine wine64", dnf: "wine", pacman: "wine"},
		{"MinGW", onPath(mingw), "gcc-mingw-w64-x86-64-win32", "mingw64-gcc", "mingw-w64-gcc", ""},
		{name: "ip", present: onPath("ip"), apt: "iproute2", dnf: "iproute", pacman: "iproute2"},
	})
	if err != nil {
		return err
	}
	c = c.with("WINEPREFIX="+prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=;winedbg.exe=d",
		`WINEPATH=C:\tools`, "LC_ALL=C.UTF-8", "FORGEMCP_TEST_WINE=1", `FORGEMCP_TEST_BINARY=C:\forgemcp.exe`,
		// Programs are slow to start under Wine, and some properties start several in each case.
		"RAPID_CHECKS=10", "RAPID_NOFAILFILE=true")
	namespace, stop, err := c.startWine()
	if err != nil {
		return err
	}
	defer stop()
	c = c.with("GOOS=windows", "CGO_ENABLED=0")
	flags, err := c.wineBuildFlags()
	if err != nil {
		return err
	}
	if err := c.fillDrive(filepath.Join(prefix, "drive_c"), flags); err != nil {
		return err
	}
	wine := "nsenter --user --preserve-credentials --net --target " + strconv.Itoa(namespace) + " wine"
	return c.runSuites(wineSuites, subtests, report, append(flags, "-exec", wine)...)
}

// startWine returns the id of a process in a network namespace that has only loopback, where Wine is ready.
func (c checkout) startWine() (pid int, stop func(), err error) {
	bridge, err := c.build("./cmd/dev/winebridge")
	if err != nil {
		return 0, nil, err
	}
	c.ctx = context.WithoutCancel(c.ctx)
	session := c.command("unshare", "--map-root-user", "--net", "sh", "-c", wineSession, "sh", bridge)
	input, _ := session.StdinPipe()
	output, _ := session.StdoutPipe()
	if err := session.Start(); err != nil {
		return 0, nil, err
	}
	stop = func() {
		input.Close()
		session.Wait()
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		stop()
		return 0, nil, fmt.Errorf("starting Wine in a network namespace: %v", session.ProcessState)
	}
	return session.Process.Pid, stop, nil
}

// wineBuildFlags add deleteFallback to a package that the server and all tests of files import.
func (c checkout) wineBuildFlags() ([]string, error) {
	source, overlay := filepath.Join(c.scratch, "wine.go"), filepath.Join(c.scratch, "overlay.json")
	mapping, _ := json.Marshal(map[string]any{"Replace": map[string]string{c.path("runtime/hostfs/wine.go"): source}})
	return []string{"-overlay", overlay, "-ldflags=-checklinkname=0 -s -w"},
		errors.Join(os.WriteFile(source, []byte(deleteFallback), 0o644), os.WriteFile(overlay, mapping, 0o644))
}

// fillDrive puts the server, the bridge's stand-ins and the missing DLL on drive C.
func (c checkout) fillDrive(drive string, flags []string) error {
	dll := filepath.Join(drive, "windows", "system32", "bcryptprimitives.dll")
	compile := c.command(mingw, "-shared", "-o", dll, "-xc", "-", "-ladvapi32")
	compile.Stdin = strings.NewReader(processPrng)
	if err := named(compile, compile.Run()); err != nil {
		return err
	}
	build := append([]string{"build", "-o", drive + "/"}, flags...)
	if err := c.run("go", append(build, "./cmd/forgemcp", "./cmd/dev/winebridge")...); err != nil {
		return err
	}
	tools := filepath.Join(drive, "tools")
	err := errors.Join(os.RemoveAll(tools), os.Mkdir(tools, 0o755))
	for _, name := range []string{"git", "rg", "make", "gcc", "powershell"} {
		err = errors.Join(err, os.Link(filepath.Join(drive, "winebridge.exe"), filepath.Join(tools, name+".exe")))
	}
	return err
}
