package workflow

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// StaleWarnings has a warning if a target makes the absolute program, and the workspace has newer code.
func StaleWarnings(ctx context.Context, builds *build.Workspace, program string) (warnings []string) {
	target := targetThatMakes(ctx, builds, program)
	if target == "" {
		return nil
	}
	root, built := builds.FS.Root(), treefile.ModTime(program)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || buildtree.IsOutput(path)):
			return filepath.SkipDir
		case cxxfile.IsCode(path) && treefile.ModTime(path).After(built):
			warnings = []string{fmt.Sprintf(
				"the program is older than some of the code; pass target %q to build it first", target)}
			return filepath.SkipAll
		}
		return ctx.Err()
	})
	return warnings
}
