package coverage

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/proc"
)

//go:embed preload/oncrash.c
var onCrashSource []byte

// savedFile gets a byte from each process that crashed and wrote its counts. A static program does not.
const savedFile = "saved"

// preloadForCrashes returns the variables that have GCC's programs write their counts when they crash
// or call _exit, or nil if that is not possible here. scratch is a folder that lasts while the tests run.
func preloadForCrashes(ctx context.Context, lease *build.Lease, scratch string) []string {
	tree := lease.Tree.Info()
	name := fmt.Sprintf("oncrash-%.4x.so", sha256.Sum256(onCrashSource))
	// LD_PRELOAD cannot hold a path with a space or a colon, which the tree's may have.
	library, link := filepath.Join(tree.Dir, tree.StateDir, name), filepath.Join(scratch, name)
	if runtime.GOOS != "linux" || strings.ContainsAny(scratch, " :") {
		return nil
	}
	if !treefile.Exists(library) && !buildPreload(ctx, lease, scratch, name) {
		return nil
	}
	if err := os.Symlink(library, link); err != nil && !os.IsExist(err) {
		return nil
	}
	inherited := slices.Concat(lease.Runner.Env(), tree.Env)
	return []string{
		"LD_PRELOAD=" + strings.TrimSpace(proc.Getenv(inherited, "LD_PRELOAD")+" "+link),
		"FORGEMCP_COVERAGE_TREE=" + tree.Dir, "FORGEMCP_COVERAGE_SAVED=" + filepath.Join(scratch, savedFile),
		// AddressSanitizer would refuse to come second.
		"ASAN_OPTIONS=verify_asan_link_order=0:" + proc.Getenv(inherited, "ASAN_OPTIONS"),
	}
}

// buildPreload stores the library in the tree, if both this machine's programs and the project's can load it.
func buildPreload(ctx context.Context, lease *build.Lease, scratch, name string) bool {
	tree, compiler := lease.Tree.Info(), compilerOf(lease.Tree).Path
	if compiler == "" {
		compiler, _ = proc.LookPath("cc", tree.Dir, lease.Runner.Env())
	}
	source, library := filepath.Join(scratch, "oncrash.c"), filepath.Join(scratch, "oncrash.so")
	if os.WriteFile(source, onCrashSource, 0o600) != nil ||
		run(ctx, lease, io.Discard, compiler, "-x", "c", "-shared", "-fPIC", source, "-o", library) != nil {
		return false
	}
	_, complaint, result, err := lease.Runner.Output(ctx, proc.Command{
		Path: "/bin/sh", Args: []string{"-c", ":"}, Env: []string{"LD_PRELOAD=" + library}, Trusted: true,
	})
	if err != nil || !result.OK() || len(complaint) > 0 {
		return false
	}
	// The project's own flags may choose another machine, as -m32 does.
	project := elf.EM_NONE
	walkFiles(tree, func(path string, _ fs.DirEntry) {
		if stem, isNotes := strings.CutSuffix(path, ".gcno"); isNotes && project == elf.EM_NONE {
			project = machineOf(stem + ".o")
		}
	})
	content, err := os.ReadFile(library)
	return err == nil && (project == elf.EM_NONE || project == machineOf(library)) &&
		treefile.Store(tree.Dir, tree.StateDir+"/"+name, content) == nil
}

func crashesSaved(scratch string) int {
	marks, _ := os.ReadFile(filepath.Join(scratch, savedFile)) // It is not there until the first one.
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
