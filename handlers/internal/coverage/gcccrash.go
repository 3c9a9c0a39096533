package coverage

import (
	"context"
	"debug/elf"
	_ "embed"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/proc"
)

//go:embed preload/oncrash.c
var onCrashSource []byte

// preloadForCrashes builds, in the folder dir, a library that has GCC's programs write their counts
// when they crash. It returns the variables that load it, or nil if that is not possible here.
func preloadForCrashes(ctx context.Context, lease *build.Lease, dir string) []string {
	source, library := filepath.Join(dir, "oncrash.c"), filepath.Join(dir, "oncrash.so")
	if runtime.GOOS != "linux" || strings.ContainsAny(dir, " :") || os.WriteFile(source, onCrashSource, 0o600) != nil {
		return nil
	}
	err := run(ctx, lease, io.Discard, compilerOf(lease.Tree).Path, "-x", "c", "-shared", "-fPIC", source, "-o", library)
	if err != nil || machineOf(library) != machineOf("/bin/sh") {
		return nil
	}
	inherited := slices.Concat(lease.Runner.Env(), lease.Tree.Info().Env)
	return []string{
		"LD_PRELOAD=" + strings.TrimSpace(proc.Getenv(inherited, "LD_PRELOAD")+" "+library),
		"FORGEMCP_COVERAGE_TREE=" + lease.Tree.Info().Dir,
		"FORGEMCP_COVERAGE_SAVED=" + filepath.Join(dir, savedFile),
		// AddressSanitizer would refuse to come second.
		"ASAN_OPTIONS=verify_asan_link_order=0:" + proc.Getenv(inherited, "ASAN_OPTIONS"),
	}
}

// savedFile gets a byte from each process that crashed and wrote its counts. A static program does not.
const savedFile = "saved"

func crashesSaved(dir string) int {
	marks, _ := os.ReadFile(filepath.Join(dir, savedFile)) // It is not there until the first one.
	return len(marks)
}

func machineOf(path string) elf.Machine {
	file, err := elf.Open(path)
	if err != nil {
		return elf.EM_NONE
	}
	defer file.Close()
	return file.Machine
}
