package workflow

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
)

// StaleWarnings has a warning if a target makes the absolute program, and the workspace has newer or other code.
func StaleWarnings(ctx context.Context, builds *build.Workspace, program string) (warnings []string) {
	target := TargetThatMakes(ctx, builds, program)
	if target == "" {
		return nil
	}
	warning := fmt.Sprintf("the program is older than some of the code; pass target %q to build it first", target)
	if hasOutdatedObject(ctx, builds, target) {
		return []string{warning}
	}
	root, built := builds.FS.Root(), treefile.ModTime(program)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || buildtree.IsOutput(path)):
			return filepath.SkipDir
		case cxxfile.IsCode(path) && treefile.ModTime(path).After(built):
			warnings = []string{warning}
			return filepath.SkipAll
		}
		return ctx.Err()
	})
	return warnings
}

// hasOutdatedObject reports whether an object of a target, or of one that it needs, no longer matches its inputs.
func hasOutdatedObject(ctx context.Context, builds *build.Workspace, name string) (found bool) {
	tree, err := builds.Open(ctx, build.Selection{Purpose: build.ForBuilding})
	tracer, traces := tree.(build.Tracer)
	if err != nil || !traces {
		return false
	}
	target, err := tree.Target(name)
	audited := build.Audited(tree)
	if err != nil || audited.Read == nil {
		return false
	}
	if outdated := freshness.Inspect(audited); len(outdated) > 0 {
		_ = tracer.Compilations(ctx, func(c build.Compilation) { // What cannot be read is no reason to warn.
			found = found || outdated[c.Object] && (c.Target == name || slices.Contains(target.Dependencies, c.Target))
		})
	}
	return found
}
