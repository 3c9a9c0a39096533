package catalog

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A graph says which compilations read which files.
type graph struct {
	// units holds the build's compilations, and after them one with guessed flags for each source that it leaves out.
	units []*compdb.Unit
	built int
	// readers holds indexes into units, in order.
	readers map[string][]int32
	files   []string
	// flagMacros is filled on demand, by the ID of the flags.
	flagMacros map[string]map[string]string
}

func (c *Catalog) followIncludes(ctx context.Context) error {
	g := &graph{readers: map[string][]int32{}, flagMacros: map[string]map[string]string{}}
	add := func(u *compdb.Unit) {
		n := int32(len(g.units))
		g.units = append(g.units, u)
		for _, input := range c.Project.Inputs(u) {
			if input.Library {
				continue
			}
			if path := input.Path; !slices.Contains(g.readers[path][max(len(g.readers[path])-1, 0):], n) {
				g.readers[path] = append(g.readers[path], n)
			}
		}
	}
	for _, u := range c.Project.Units() {
		if ctx.Err() == nil && hostfs.Exists(u.File) {
			add(u)
		}
	}
	g.built = len(g.units)
	for _, path := range c.listing.code {
		if ctx.Err() == nil && cxxfile.IsSource(path) && !g.isBuilt(path) {
			add(c.Project.Guess(path))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	g.files = slices.AppendSeq(slices.Clone(c.listing.code), maps.Keys(g.readers))
	slices.Sort(g.files)
	g.files = slices.Compact(g.files)
	c.graph, c.macros = g, nil
	return nil
}

func (g *graph) isBuilt(path string) bool {
	readers := g.readers[path]
	return len(readers) > 0 && int(readers[0]) < g.built
}

// IsBuilt reports whether a compilation of the build may read a file.
func (c *Catalog) IsBuilt(path string) bool { return c.graph.isBuilt(path) }

// Has reports whether a file is one of Files.
func (c *Catalog) Has(path string) bool {
	_, found := slices.BinarySearch(c.graph.files, path)
	return found
}

// Readers returns the compilations that may read a file, best first. They have
// guessed flags only if the build has none.
func (c *Catalog) Readers(path string) []*compdb.Unit {
	if c.IsBuilt(path) {
		if readers := c.Project.Readers(path); len(readers) > 0 {
			return readers
		}
	}
	readers := c.unitsAt(c.graph.readers[path])
	if own := slices.IndexFunc(readers, func(u *compdb.Unit) bool { return u.File == path }); own > 0 {
		readers[0], readers[own] = readers[own], readers[0]
	}
	return readers
}

// BuiltReaders returns the build's compilations that may read all the files, in no order.
func (c *Catalog) BuiltReaders(paths ...string) []*compdb.Unit {
	common := slices.Clone(c.graph.readers[paths[0]])
	return c.unitsAt(slices.DeleteFunc(common, func(n int32) bool {
		return int(n) >= c.graph.built || slices.ContainsFunc(paths[1:], func(path string) bool {
			_, reads := slices.BinarySearch(c.graph.readers[path], n)
			return !reads
		})
	}))
}

func (c *Catalog) unitsAt(indexes []int32) (units []*compdb.Unit) {
	for _, n := range indexes {
		units = append(units, c.graph.units[n])
	}
	return units
}

// Inputs returns the files that a compilation may read, apart from those of libraries.
func (c *Catalog) Inputs(u *compdb.Unit) (paths []string) {
	for _, input := range c.Project.Inputs(u) {
		if !input.Library {
			paths = append(paths, input.Path)
		}
	}
	return paths
}

// Reach returns a test of whether a file may be compiled together with one of some others.
func (c *Catalog) Reach(homes ...string) func(path string) bool {
	// A configuration file's include folders are not followed here, and a library's header may be anywhere.
	if strings.Contains(c.Settings, "-I") || strings.Contains(c.Settings, "-i") || len(homes) == 0 ||
		slices.ContainsFunc(homes, func(home string) bool { return !c.Has(home) }) {
		return func(string) bool { return true }
	}
	reads := make([]bool, len(c.graph.units))
	sources := !slices.ContainsFunc(homes, func(home string) bool { return !cxxfile.IsSource(home) })
	for _, home := range slices.Concat(homes, c.macroTable().computed) {
		// A macro may name any header, but hardly a source.
		if !sources || slices.Contains(homes, home) {
			for _, n := range c.graph.readers[home] {
				reads[n] = true
			}
		}
	}
	return func(path string) bool {
		readers := c.graph.readers[path]
		if len(readers) > 0 || slices.Contains(homes, path) {
			return slices.Contains(homes, path) || slices.ContainsFunc(readers, func(n int32) bool { return reads[n] })
		}
		// Nothing here includes this header, so its users decide what comes before it.
		return !sources
	}
}

// Includers returns some files, and those that include a file of the same base name at any depth.
func (c *Catalog) Includers(paths []string) []string {
	names, found := map[string]bool{}, map[string]bool{}
	table := c.macroTable()
	for len(paths) > 0 {
		for _, path := range paths {
			names[filepath.Base(path)], found[path] = true, true
		}
		paths = nil
		for i, s := range table.summaries {
			if !found[c.graph.files[i]] && slices.ContainsFunc(s.included, func(name string) bool { return names[name] }) {
				paths = append(paths, c.graph.files[i])
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(path string) bool { return !c.Has(path) })
}
