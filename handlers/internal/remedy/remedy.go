// Package remedy says what would mend a build that failed for lack of a symbol, a header, a library or a package.
//
// It works from plain data, so it serves every build system. Its evidence is the symbol tables of the objects that
// were built (symtab.go), the text of the workspace's sources (text.go), and the command that failed (link.go). A hint
// says no more than that evidence shows, and where there is none there is no hint. The only program that it starts is
// a link that overflowed a memory region (overflow.go). definition.go lends its search to the profile toolset.
//
// The search leaves out hidden folders and what git ignores, unless a target compiles the file or a header is found
// nowhere else. A package's search path is given as the cache and the environment have it, though the project's own
// files may add to it.
package remedy

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A Project is what is known of a build tree. Its paths are absolute. Only FS, Source and Dir are needed.
type Project struct {
	FS *workfs.FS
	// System is the driver's name, such as "cmake".
	System      string
	Source, Dir string
	// Env is the build's whole environment.
	Env []string
	// Database is the folder of compile_commands.json.
	Database, Configuration string
	// Inputs are the files that configuring read.
	Inputs  []string
	Targets []Target
	// AllTargets means that Targets also has those that have yet to be built.
	AllTargets bool
	// Runner repeats a link. It may be nil.
	Runner *proc.Runner
}

// A Target is a program, a library, or something else that the tree builds.
type Target struct {
	Name string
	// A Program is not linked to. Shared marks a shared library.
	Program, Shared              bool
	Artifacts, Sources, Compiled []string
	// Dependencies are names of targets, direct or not.
	Dependencies []string
}

// Explain puts a hint first among the notes of each error for which it finds one, and moves an error in a configured
// file to that file's template. Of the errors that have one remedy, only the first gets the hint, which
// counts the rest.
func Explain(ctx context.Context, project Project, report *buildout.Report) {
	explainOverflows(ctx, project, report)
	ctx, cancel := context.WithTimeout(ctx, limit.RemedySearch)
	defer cancel()
	s := &search{Project: project, ctx: ctx, locator: place.NewLocator(project.FS)}
	missing := report.Missing[:min(len(report.Missing), limit.RemedyErrors)]
	s.findSymbols(missing)

	type given struct {
		hint
		to     *wire.Diagnostic
		others int
	}
	var hints []given
	for _, m := range missing {
		d := &report.Diagnostics[m.Index]
		h := s.hintFor(m, d)
		if h.text == "" {
			continue
		}
		if i := slices.IndexFunc(hints, func(g given) bool { return h.shared && g.text == h.text }); i >= 0 {
			hints[i].others++
		} else {
			hints = append(hints, given{hint: h, to: d})
		}
	}
	for _, g := range hints {
		if g.others > 0 {
			g.text += fmt.Sprintf(" (likewise for %d more of these errors)", g.others)
		}
		s.give(g.hint, g.to)
	}
	s.moveToTemplates(report.Diagnostics[:min(len(report.Diagnostics), limit.RemedyErrors)])
}

// A hint is what to do, and the place that shows why. The zero hint is none.
type hint struct {
	text string
	path string
	line int
	// shared means that the same step mends every error with this text, wherever its place.
	shared bool
}

// give puts a hint first among an error's notes.
func (s *search) give(h hint, to *wire.Diagnostic) {
	note := wire.Note{Message: buildout.HintPrefix + buildout.Readable(h.text, s.FS.Scrub, limit.DiagnosticMessage)}
	if h.path != "" {
		note.Location = s.locator.At(h.path, h.line, 0)
	}
	to.Notes = slices.Insert(to.Notes, 0, note)
}

func (s *search) hintFor(m buildout.Missing, d *wire.Diagnostic) hint {
	switch m.Kind {
	case buildout.MissingSymbol:
		if m.Source == "" {
			if m.Source = s.sourceOf(m.Object); m.Source != "" && d.Path == "" {
				d.Location = s.locator.At(m.Source, 0, 0)
			}
		}
		return s.symbolHint(m)
	case buildout.MissingHeader:
		return s.headerHint(m)
	case buildout.MissingLibrary:
		return s.libraryHint(m)
	case buildout.MissingRoom:
		return hint{} // explainOverflows has given it.
	}
	return s.packageHint(m, d)
}

// A search holds what has been read for one failed build. Each part is read when it is first needed.
type search struct {
	Project
	ctx     context.Context
	locator *place.Locator

	ownFiles, otherFiles []string
	database             *compdb.Project
	units                []*compdb.Unit
	unitsBySource        map[string][]*compdb.Unit
	// By unqualified name, the symbols that objects define and the declarations in the sources.
	compiled map[string][]definition
	written  map[string][]declaration
	// readSources are those that have an up-to-date object whose symbols were read.
	readSources map[string]bool
}

// files returns the workspace's files, but not those that git ignores, nor those of hidden folders and build trees.
func (s *search) files() []string {
	if s.ownFiles == nil {
		s.ownFiles = s.walk(workfs.WalkOptions{})
	}
	return s.ownFiles
}

// allFiles also has the ignored files and those of this build tree, but not those of its siblings.
func (s *search) allFiles() []string {
	if s.otherFiles == nil {
		s.otherFiles = s.walk(workfs.WalkOptions{Ignored: true})
	}
	return s.otherFiles
}

func (s *search) walk(options workfs.WalkOptions) []string {
	files := []string{}
	// A walk that is cut short leaves fewer hints, and no wrong ones.
	_ = s.FS.Walk(s.ctx, ".", options, func(e workfs.Entry) error {
		path := s.FS.Abs(e.Path)
		dir := filepath.Dir(path)
		switch {
		case options.Ignored && (e.IsBeside("CMakeCache.txt") || e.IsBeside("meson-info")) &&
			!within(dir, s.Dir) && !within(s.Source, dir):
			if e.IsDir() {
				return fs.SkipDir
			}
		case e.IsDir() && e.IsBeside(buildtree.CopyMarker) && dir != s.Dir:
			return fs.SkipDir // Another tree's copy of the sources may hold files that are gone.
		case !e.IsDir():
			files = append(files, path)
		case e.Name() == "CMakeFiles", strings.HasPrefix(e.Name(), ".") && !options.Ignored, e.Name() == ".pc":
			// Hidden folders hold tools' copies of the sources, as quilt's .pc does.
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// compilations returns the units of the tree's database.
func (s *search) compilations() []*compdb.Unit {
	if s.units == nil && s.Database != "" {
		s.units = []*compdb.Unit{}
		options := compdb.Options{Root: s.FS.Root(), Dir: s.Database, Configuration: s.Configuration}
		if database, err := compdb.Open(s.ctx, options); err == nil {
			s.database, s.units = database, append(s.units, database.Units()...)
		}
	}
	return s.units
}

// compiling returns the targets that compile a source, libraries first. If the name of its object shows which of
// them made it, that is the only one.
func (s *search) compiling(source, object string) (targets []*Target) {
	object = "/" + filepath.ToSlash(object)
	for i := range s.Targets {
		t := &s.Targets[i]
		if !slices.Contains(t.Compiled, source) {
			continue
		}
		if strings.Contains(object, "/"+t.Name+".dir/") ||
			len(t.Artifacts) > 0 && strings.Contains(object, "/"+filepath.Base(t.Artifacts[0])+".p/") {
			return []*Target{t}
		}
		if t.Program {
			targets = append(targets, t)
		} else {
			targets = slices.Insert(targets, 0, t)
		}
	}
	return targets
}

// sourceOf returns the source of "a.o" or "libcore.a(a.o)", if only one fits.
func (s *search) sourceOf(object string) (source string) {
	if _, member, ok := strings.Cut(object, "("); ok {
		object = strings.TrimSuffix(member, ")")
	}
	for _, u := range s.compilations() {
		if object != "" && endsWith(u.Object(), filepath.Clean(object)) {
			if source != "" && source != u.File {
				return ""
			}
			source = u.File
		}
	}
	return source
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}

// endsWith reports whether the last parts of path are those of rel.
func endsWith(path, rel string) bool {
	return strings.HasSuffix("/"+filepath.ToSlash(path), "/"+filepath.ToSlash(rel))
}

// commonPrefix returns how many bytes two texts share at their start.
func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// best returns the first item with the highest score. The list must not be empty.
func best[T any](items []T, score func(T) int) T {
	return slices.MaxFunc(items, func(a, b T) int { return score(a) - score(b) })
}

// matching returns the items for which keep holds.
func matching[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
