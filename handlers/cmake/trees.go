package cmake

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/cmake/cache"
	"forgemcp.example/forgemcp/handlers/cmake/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
)

// ListBuildTrees serves cmake__list_build_trees.
func (h *Handler) ListBuildTrees(ctx context.Context, _ api.CMakeListBuildTreesInput) (out api.CMakeListBuildTreesOutput, err error) {
	current, err := h.locate(selection{})
	if err != nil {
		current = &tree{source: h.opts.FS.Root()}
	}
	dirs, complete := h.findTrees(current)
	out.Complete = complete && len(dirs) <= limit.BuildTrees
	for _, dir := range dirs[:min(len(dirs), limit.BuildTrees)] {
		if err := ctx.Err(); err != nil {
			return out, err
		}
		entry := h.describeTree(dir)
		entry.Current = dir == current.relDir
		out.BuildTrees = append(out.BuildTrees, entry)
	}
	return out, nil
}

func (h *Handler) describeTree(dir string) api.BuildTree {
	entry := api.BuildTree{BinaryDir: dir}
	t, err := h.locate(selection{BinaryDir: dir})
	if err == nil {
		entry.Generator, entry.Compiler, entry.Configuration = t.generator(), t.compiler(), t.configuration
		entry.Preset, entry.Configured = t.presetName(), t.configured()
		entry.CompileCommands = treefile.Exists(filepath.Join(t.dir, compdb.FileName))
		if sameFile(t.cache["CMAKE_HOME_DIRECTORY"], t.source) {
			entry.SourceDir = t.relSource
		}
		err = cmp.Or(h.checkNotForeign(t), h.checkTree(t))
	}
	if err != nil {
		entry.Reason = h.opts.FS.Scrub(fault.From(err).Message)
		return entry
	}
	entry.Compatible = true
	if entry.Configured {
		entry.Stale = h.readStaleness(t)
	}
	return entry
}

// offerOtherTrees adds the trees that exist to the error about one that does not.
func (h *Handler) offerOtherTrees(t *tree, err error) error {
	if t.cache != nil {
		return err
	}
	dirs, _ := h.findTrees(t)
	if len(dirs) == 0 {
		return err
	}
	return fault.From(err).WithHint("call cmake__configure or cmake__build first, or pass an existing tree as binary_dir: %s", some(dirs))
}

// findTrees returns the sorted folders that hold a cache, among those that the
// server or a preset names and those where people and IDEs put build trees.
func (h *Handler) findTrees(current *tree) (dirs []string, complete bool) {
	add := func(dir string) bool {
		rel, err := h.opts.FS.Resolve(dir)
		isTree := err == nil && treefile.Exists(filepath.Join(h.opts.FS.Abs(rel), cache.FileName))
		if isTree {
			dirs = append(dirs, rel)
		}
		return isTree
	}
	known := []string{".", current.relDir, h.opts.BuildDir}
	h.mu.Lock()
	for key := range h.outcomes {
		known = append(known, key.dir)
	}
	h.mu.Unlock()
	if set, err := h.loadPresets(current.source); err == nil {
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
		entries, _ := os.ReadDir(h.opts.FS.Abs(dir))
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
	slices.Sort(dirs)
	return slices.Compact(dirs), budget >= 0
}
