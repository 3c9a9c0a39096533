package cmake

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Trees describes the build trees that exist, and reports whether the search was complete.
// used are the folders of those in which the server has run something.
func (s *System) Trees(
	ctx context.Context, current build.Selection, used []string,
) (trees []api.BuildTree, complete bool, err error) {
	inUse, err := s.locate(build.Selection{}, current)
	if err != nil {
		inUse = &Tree{system: s, source: s.FS.Root()}
	}
	dirs, complete := s.findTrees(inUse, used)
	for _, dir := range dirs[:min(len(dirs), limit.BuildTrees)] {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		entry := s.describeTree(dir, current)
		entry.Current = dir == inUse.relDir
		trees = append(trees, entry)
	}
	return trees, complete && len(dirs) <= limit.BuildTrees, nil
}

// Profile describes the tree's settings, and returns what keeps it from being used.
func (t *Tree) Profile() (profile *api.CMakeProfile, problems []error) {
	profile = &api.CMakeProfile{
		SourceDir: t.relSource, BinaryDir: t.relDir, BinaryDirSource: t.origin,
		Preset: t.presetName(), Kit: t.kitID, Generator: t.Generator(), Compiler: t.Compiler().String(),
		Configuration: t.configuration, Configured: t.configured(),
	}
	if err := t.checkProject(); err != nil {
		problems = append(problems, err)
	}
	if _, _, foreign := t.foreignTree(); !foreign && t.cache == nil {
		return profile, problems
	}
	if err := t.requireConfigured(); err != nil {
		return profile, append(problems, err)
	}
	profile.Stale = t.Staleness()
	return profile, problems
}

// RequireConfigured refuses a tree that cannot be read as it is, and names the others if it does not exist.
func (t *Tree) RequireConfigured(used []string) error {
	if err := t.requireConfigured(); err != nil {
		return t.offerOtherTrees(err, used)
	}
	return nil
}

func (s *System) describeTree(dir string, current build.Selection) api.BuildTree {
	entry := api.BuildTree{BinaryDir: dir}
	t, err := s.locate(build.Selection{BinaryDir: dir}, current)
	if err == nil {
		entry.Generator, entry.Compiler, entry.Configuration = t.Generator(), t.Compiler().String(), t.configuration
		entry.Preset, entry.Configured = t.presetName(), t.configured()
		entry.CompileCommands = treefile.Exists(filepath.Join(t.dir, compdb.FileName))
		if sameFile(t.cache["CMAKE_HOME_DIRECTORY"], t.source) {
			entry.SourceDir = t.relSource
		}
		err = cmp.Or(t.checkNotForeign(), t.checkTree())
	}
	if err != nil {
		entry.Reason = s.FS.Scrub(fault.From(err).Message)
		return entry
	}
	entry.Compatible = true
	if entry.Configured {
		entry.Stale = t.Staleness()
	}
	return entry
}

// offerOtherTrees adds the trees that exist to the error about one that does not.
func (t *Tree) offerOtherTrees(err error, used []string) error {
	if t.cache != nil {
		return err
	}
	dirs, _ := t.system.findTrees(t, used)
	if len(dirs) == 0 {
		return err
	}
	return fault.From(err).WithHint("call cmake__configure or cmake__build first, or pass an existing tree as binary_dir: %s", bound.Few(dirs))
}

// findTrees returns the sorted folders that hold a cache, among those that the
// server or a preset names and those where people and IDEs put build trees.
func (s *System) findTrees(current *Tree, used []string) (dirs []string, complete bool) {
	add := func(dir string) bool {
		rel, err := s.FS.ResolveTree(dir)
		isTree := err == nil && treefile.Exists(filepath.Join(s.FS.Abs(rel), cache.FileName))
		if isTree && !strings.HasPrefix(path.Base(rel), ".forgemcp-") {
			dirs = append(dirs, rel)
		}
		return isTree
	}
	known := append([]string{".", current.relDir, s.BuildDir}, used...)
	if set, err := s.loadPresets(current.source); err == nil {
		for _, p := range set.Configure {
			if p.Usable() {
				known = append(known, p.BinaryDir)
			}
		}
	}
	for _, dir := range known {
		add(dir)
	}

	budget := limit.BuildTreeScan
	var scan func(dir string, depth int)
	scan = func(dir string, depth int) {
		entries, _ := os.ReadDir(s.FS.Abs(dir))
		for _, entry := range entries {
			name := entry.Name()
			if entry.Type().IsRegular() || buildtree.IsBookkeeping(name) || name == "_deps" {
				continue
			}
			if budget--; budget < 0 {
				return
			}
			switch child := path.Join(dir, name); {
			case !entry.IsDir():
				add(child)
			case add(child):
				// What lies deeper is the tree's own, but for the trees of presets and kits.
				if depth == 0 {
					scan(child, 2)
					scan(path.Join(child, path.Base(kitTrees)), 2)
				}
			case depth == 1 || depth == 0 && buildtree.IsUsualName(name):
				scan(child, depth+1)
			}
		}
	}
	scan(".", 0)
	if current.relSource != "." && current.relSource != "" {
		scan(current.relSource, 0)
	}
	for _, dir := range s.TreesBeside() {
		add(dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), budget >= 0
}
