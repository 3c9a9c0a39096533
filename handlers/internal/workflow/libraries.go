package workflow

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// withOwnLibraries returns env with the folders of the tree's shared libraries that a program needs, and has no
// path to. A Makefile often gives none, and an installed library of the same name would then run in their place.
func withOwnLibraries(env []string, tree build.Tree, program string) []string {
	file, err := elf.Open(program)
	if err != nil {
		return env
	}
	defer file.Close()
	// A static program has none of these.
	needed, _ := file.DynString(elf.DT_NEEDED)
	runPath, _ := file.DynString(elf.DT_RUNPATH)
	oldRunPath, _ := file.DynString(elf.DT_RPATH)
	if len(runPath)+len(oldRunPath) > 0 {
		return env
	}
	const variable = "LD_LIBRARY_PATH"
	given := filepath.SplitList(proc.Getenv(env, variable))
	folders := given
	targets, _ := tree.Targets() // The program was found among them.
	for _, target := range targets {
		if target.Kind != build.SharedLibrary || len(target.Artifacts) == 0 {
			continue
		}
		dir := filepath.Dir(target.Artifacts[0])
		holds := func(library string) bool { return hostfs.IsFile(filepath.Join(dir, library)) }
		if slices.ContainsFunc(needed, holds) && !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	if len(folders) == len(given) {
		return env
	}
	return append(env, variable+"="+strings.Join(folders, ":"))
}
