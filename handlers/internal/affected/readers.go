package affected

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// readers is what the records of earlier builds say about who reads changed code.
type readers struct {
	// changed holds the targets that read a changed file, and traced holds those
	// files. Both are kept from one look at the records to the next, since a build forgets a deleted header.
	changed, traced map[string]bool
	// outdated holds the targets whose records are missing or out of date.
	outdated map[string]bool
}

// A readFile is a file that some compilation read.
type readFile struct {
	path     string
	modified time.Time
	// changes are the changed files that it stands for: itself, or a deleted
	// one of its name, which may have hidden it.
	changes []string
	// shadowedAt is when a header of the same name was added, which may now be found first.
	shadowedAt time.Time
}

// A fileIndex looks at each file once, however many compilations read it.
type fileIndex struct {
	code   map[string]gitcmd.Touch
	byBase map[string][]string
	seen   map[string]*readFile
}

func (x fileIndex) look(dir, name string) *readFile {
	if !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name // Join would take ".." past a link
	}
	if f := x.seen[name]; f != nil {
		return f
	}
	f := &readFile{path: treefile.RealPath(name), modified: treefile.ModTime(name)}
	if _, changed := x.code[f.path]; changed {
		f.changes = append(f.changes, f.path)
	}
	for _, other := range x.byBase[filepath.Base(name)] {
		if other == f.path {
			continue
		}
		switch touch := x.code[other]; {
		case touch == gitcmd.Added:
			// A file that was moved keeps its time, but its folder does not.
			times := []time.Time{f.shadowedAt, treefile.ModTime(other), treefile.ModTime(filepath.Dir(other))}
			f.shadowedAt = slices.MaxFunc(times, time.Time.Compare)
		case touch == gitcmd.Deleted || other == filepath.Clean(name):
			f.changes = append(f.changes, other)
		}
	}
	x.seen[name] = f
	return f
}

// findReaders brings the search's readers up to date with the tree's records.
func (s *search) findReaders(ctx context.Context, targets []build.Target) error {
	c, r := s.changes, &s.readers
	index := fileIndex{code: c.code, byBase: map[string][]string{}, seen: map[string]*readFile{}}
	for file := range c.code {
		index.byBase[filepath.Base(file)] = append(index.byBase[filepath.Base(file)], file)
	}
	reads := func(target string, files []string) {
		for _, file := range files {
			r.changed[target], r.traced[file] = true, true
		}
	}
	type unit struct{ target, source string }
	recorded, described := map[unit]bool{}, map[string]time.Time{}
	for _, target := range targets {
		described[target.Name] = target.Described
		for _, source := range target.Compiled {
			recorded[unit{target.Name, index.look("", source).path}] = false
		}
		for _, source := range target.Sources {
			file := index.look("", source).path
			if _, changed := c.code[file]; changed {
				// To list a header does not show that its readers are known.
				r.changed[target.Name] = true
				_, compiled := recorded[unit{target.Name, file}]
				r.traced[file] = r.traced[file] || compiled
			}
		}
	}

	r.outdated = map[string]bool{}
	err := s.tracer.Compilations(ctx, func(record build.Compilation) {
		if len(record.Files) == 0 {
			return
		}
		name, compiled := record.Target, treefile.ModTime(record.Object)
		source := unit{name, index.look(record.Dir, record.Files[0]).path}
		if _, current := recorded[source]; !current {
			return
		}
		recorded[source] = true
		// New flags, like an edit, may change what is included.
		stale, shadowed := !s.built[name] && described[name].After(compiled), false
		for i, path := range record.Files {
			f := index.look(record.Dir, path)
			reads(name, f.changes)
			stale = stale || f.modified.IsZero() || f.modified.After(compiled)
			shadowed = shadowed || i > 0 && !s.built[name] && !f.shadowedAt.IsZero() && !f.shadowedAt.Before(compiled)
		}
		if stale || shadowed {
			r.outdated[name] = true
		}
	})
	if err != nil {
		return err
	}
	for source, found := range recorded {
		if !found {
			r.outdated[source.target] = true
		}
	}

	bases := map[string]bool{}
	for base := range index.byBase {
		bases[base] = true
	}
	generated, err := s.tracer.GeneratedFrom(bases)
	for _, name := range generated {
		r.changed[name] = true
	}
	return err
}
