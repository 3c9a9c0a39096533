package custom

import (
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/handlers/internal/freshness/rules"
)

// Steps implements [build.Auditor] for a command that runs Ninja, or CMake's Makefiles, in the build folder.
func (t *tree) Steps() freshness.Reader {
	folders, err := t.system.Folders(build.Selection{})
	if err != nil {
		return nil
	}
	for _, dir := range []string{folders.Dir, t.info.Source} {
		if treefile.Exists(filepath.Join(dir, "build.ninja")) {
			return rules.Ninja(dir, "build.ninja")
		} else if treefile.Exists(filepath.Join(dir, "CMakeFiles", "Makefile.cmake")) {
			return rules.CMakeMakefiles(dir)
		}
	}
	return nil
}

// RebuildCaveat implements [build.Rebuilder].
func (t *tree) RebuildCaveat() string {
	return "Make was told to build everything, but another tool that goes by times needs a clean build"
}
