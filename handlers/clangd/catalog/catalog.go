// Package catalog knows a project's files without parsing them: which there
// are, which compilations read each, and which can spell a name. That decides
// what a question has to parse.
package catalog

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Catalog is not safe for concurrent use. Its paths are absolute, with links to
// folders resolved, as clangd spells them.
type Catalog struct {
	FS      *workfs.FS
	Project *compdb.Project
	// Settings is the text of clangd's configuration files, which can change any command.
	Settings string
	// Generation counts the changes that the catalog has heard of.
	Generation int

	summaries map[string]*summary
	stamps    map[string]stamp
	folders   map[string]string // with their links resolved
	texts     map[string]*Text
	tokens    int // in texts

	numbering sync.Mutex
	numbers   map[string]uint32 // for each word that was ever seen

	// These are made on demand, and dropped by a change that affects them.
	listing *listing
	graph   *graph
	macros  *macroTable
}

// A listing is the workspace's files that git does not ignore.
type listing struct {
	code []string
	// others are not C or C++, but can name its symbols.
	others []string
	// unreadable are folders.
	unreadable []string
	// ignoreState is from just before the walk.
	ignoreState string
}

// New returns a catalog. It reads nothing.
func New(fs *workfs.FS) *Catalog {
	return &Catalog{
		FS: fs, summaries: map[string]*summary{}, stamps: map[string]stamp{}, folders: map[string]string{},
		texts: map[string]*Text{}, numbers: map[string]uint32{},
	}
}

// SetProject takes a new compilation database.
func (c *Catalog) SetProject(project *compdb.Project) {
	c.Project, c.graph, c.macros = project, nil, nil
	clear(c.stamps)
	c.Generation++
}

// Update hears of files that were written, added or removed.
func (c *Catalog) Update(paths []string) {
	for _, path := range paths {
		old := c.summaries[path]
		_, stamped := c.stamps[path]
		if old == nil && !stamped && !cxxfile.IsCode(path) && !CanNameSymbols(path) && filepath.Base(path) != ".gitignore" &&
			(c.graph == nil || c.graph.readers[path] == nil) {
			continue
		}
		c.Generation++
		delete(c.summaries, path)
		delete(c.stamps, path)
		delete(c.texts, path)
		c.macros = nil
		if old == nil || old.err != nil || !hostfs.IsFile(path) {
			c.listing, c.graph = nil, nil
		} else if c.summary(path).includes != old.includes {
			c.graph = nil
		}
	}
}

// CheckIgnored lists the files again if git may now ignore others, as after git add -f.
func (c *Catalog) CheckIgnored(ctx context.Context) {
	old := c.listing
	if old == nil || old.ignoreState == c.FS.IgnoreState(ctx) {
		return
	}
	c.listing = nil
	if c.list(ctx) != nil || !slices.Equal(old.code, c.listing.code) || !slices.Equal(old.others, c.listing.others) {
		c.graph, c.macros = nil, nil
		c.Generation++
	}
}

// Canonical resolves the links to folders in a path.
func (c *Catalog) Canonical(path string) string {
	dir := filepath.Dir(path)
	resolved, known := c.folders[dir]
	if !known {
		var err error
		if resolved, err = filepath.EvalSymlinks(dir); err != nil {
			return path
		}
		c.folders[dir] = resolved
	}
	if resolved == dir {
		return path
	}
	return filepath.Join(resolved, filepath.Base(path))
}

// Text returns a file's text and tokens.
func (c *Catalog) Text(path string) (*Text, error) {
	if text := c.texts[path]; text != nil {
		return text, nil
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	if c.tokens += len(text.Tokens); c.tokens > limit.ClangdTokens {
		c.texts, c.tokens = map[string]*Text{}, len(text.Tokens)
	}
	c.texts[path] = text
	return text, nil
}

// Load lists the files and follows their includes, which the methods that
// concern the whole project need. It costs nothing when no file has changed.
func (c *Catalog) Load(ctx context.Context) error {
	if c.listing == nil {
		if err := c.list(ctx); err != nil {
			return err
		}
	}
	if c.graph == nil {
		return c.followIncludes(ctx)
	}
	return nil
}

func (c *Catalog) list(ctx context.Context) error {
	l := &listing{ignoreState: c.FS.IgnoreState(ctx)}
	options := workfs.WalkOptions{Unreadable: func(rel string) { l.unreadable = append(l.unreadable, c.FS.Abs(rel)) }}
	err := c.FS.Walk(ctx, ".", options, func(e workfs.Entry) error {
		switch path := c.FS.Abs(e.Path); {
		case e.IsDir() && buildtree.IsBookkeeping(e.Name()):
			return fs.SkipDir
		case e.IsDir() && e.Path != "." && strings.HasPrefix(e.Name(), "."):
			// Tools keep copies of sources there, as quilt does in .pc. What the build reads of it still counts.
			return fs.SkipDir
		case !e.Type().IsRegular():
		case CanNameSymbols(path):
			l.others = append(l.others, path)
		case cxxfile.IsCode(path):
			l.code = append(l.code, path)
		}
		return nil
	})
	if err == nil {
		c.listing = l
	}
	return err
}

// Files returns the project's C and C++ files, sorted: the workspace's, and
// whatever a compilation reads that is no library's.
func (c *Catalog) Files() []string { return c.graph.files }

// OthersContaining returns the files in other languages that can name a symbol, and have a word that contains a name.
func (c *Catalog) OthersContaining(name string) []string {
	others := slices.DeleteFunc(slices.Clone(c.listing.others), func(path string) bool { return c.graph.readers[path] != nil })
	c.summarizeAll(others)
	var numbers []uint32
	for word, number := range c.numbers {
		if strings.Contains(word, name) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.DeleteFunc(others, func(path string) bool { return !intersect(numbers, c.summaries[path].words) })
}

// Unreadable returns the files and folders that may hold code but cannot be read, with the cause.
func (c *Catalog) Unreadable() map[string]error {
	failed := maps.Clone(c.macroTable().unreadable)
	for _, dir := range c.listing.unreadable {
		failed[dir] = fs.ErrPermission
	}
	return failed
}

// IsGenerated reports whether a file lies in a build tree.
func (c *Catalog) IsGenerated(path string) bool {
	rel, inside := c.FS.Rel(path)
	return inside && c.FS.InBuildTree(rel)
}

// CanNameSymbols reports whether a file that is not C or C++ can refer to a
// symbol: assembly, a linker's script or list of exports, a form, a binding,
// a build script with linker options, or what a generator makes code of.
func CanNameSymbols(path string) bool {
	if cxxfile.HasExtension(path, ".in", ".cmakein") {
		inner := path[:len(path)-len(filepath.Ext(path))]
		return cxxfile.IsCode(inner) || CanNameSymbols(inner)
	}
	return IsBuildScript(path) || cxxfile.HasExtension(path,
		".s", ".sx", ".asm", ".nasm", ".ld", ".lds", ".icf", ".sct", ".map", ".ver", ".version", ".sym", ".syms",
		".exp", ".exports", ".def", ".ui", ".qml", ".y", ".yy", ".l", ".ll", ".re", ".rl", ".gperf", ".i", ".pyx", ".pxd")
}

// IsBuildScript reports whether a file is a build system's.
func IsBuildScript(path string) bool {
	names := []string{"CMakeLists.txt", "Makefile", "makefile", "GNUmakefile", "Makefile.am", "Makefile.in", "meson.build"}
	return slices.Contains(names, filepath.Base(path)) || cxxfile.HasExtension(path, ".cmake", ".mk")
}
