package search

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/gitignore"
)

// choice is the files that a query covers.
type choice struct {
	start string   // the rel of the query's path
	paths []string // in the order of the results
	// named means that start is a file, and the only one.
	named bool
	// passedOver counts the files that the walk saw and the query left out.
	passedOver int
	gaps       []gap
	// gitFailure is why git could not be asked what it ignores.
	gitFailure error
}

// gap is something that a query covers, and that could not be searched.
type gap struct{ path, reason string }

// choose fills in c, and calls found with each of its paths at once.
func (s *Searcher) choose(ctx context.Context, q api.SearchQuery, c *choice, found func(rel string)) (err error) {
	if c.start, err = s.FS.Resolve(q.Path); err != nil {
		return err
	}
	f, err := newFilter(q, c.start)
	if err != nil {
		return err
	}
	if info, err := os.Stat(s.FS.Abs(c.start)); err == nil && !info.IsDir() {
		c.named, c.paths = true, []string{c.start}
		file, _, err := s.FS.OpenFile(c.start)
		if err == nil {
			file.Close()
			found(c.start)
		}
		return err
	}
	ignores := ignoreFiles{s.FS, map[string]*gitignore.Rules{}, map[string]bool{}}
	options := workfs.WalkOptions{Ignored: q.IncludeIgnored, Unreadable: func(rel string) {
		c.gaps = append(c.gaps, gap{rel, cannotRead})
	}}
	options.GitFailed = func(err error) { c.gitFailure = err }
	err = s.FS.Walk(ctx, c.start, options, func(e workfs.Entry) error {
		switch skip := f.excludes(e) || !q.IncludeIgnored && ignores.hide(e); {
		case e.IsDir() && skip:
			return fs.SkipDir
		case !e.Type().IsRegular():
		case skip || !f.includes(e):
			c.passedOver++
		case !q.FilesOnly && secretfile.Named(e.Path) && s.FS.IsSecret(e.Path):
			c.gaps = append(c.gaps, gap{e.Path, workfs.ErrSecret.Error()})
		case q.MaxFileSizeBytes > 0 && sizeOf(e) > int64(q.MaxFileSizeBytes):
			c.gaps = append(c.gaps, gap{e.Path, "over max_file_size_bytes"})
		default:
			c.paths = append(c.paths, e.Path)
			found(e.Path)
		}
		return nil
	})
	return err
}

func sizeOf(e workfs.Entry) int64 {
	if info, err := e.Info(); err == nil {
		return info.Size()
	}
	return 0
}

// filter is a query's globs. One in glob that starts with "!" excludes.
type filter struct {
	include, exclude []Glob
	hidden           bool
}

func newFilter(q api.SearchQuery, folder string) (filter, error) {
	f := filter{hidden: q.IncludeHidden}
	for i, pattern := range slices.Concat(q.Glob, q.Exclude) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		glob, err := NewGlob(pattern, folder)
		switch {
		case err != nil:
			return f, err
		case pattern == "":
		case negated || i >= len(q.Glob):
			f.exclude = append(f.exclude, glob)
		default:
			f.include = append(f.include, glob)
		}
	}
	return f, nil
}

func (f filter) includes(e workfs.Entry) bool { return f.include == nil || anyMatches(f.include, e) }

func (f filter) excludes(e workfs.Entry) bool {
	return !f.hidden && strings.HasPrefix(e.Name(), ".") || anyMatches(f.exclude, e)
}

func anyMatches(globs []Glob, e workfs.Entry) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Matches(e.Path) })
}

// ignoreFiles reads the files that hide things from search tools but not from git.
type ignoreFiles struct {
	files    *workfs.FS
	byFolder map[string]*gitignore.Rules
	// entered has the folders that the files name, and that are walked for what git tracks in them.
	entered map[string]bool
}

// hide is false of whatever git tracks.
func (g ignoreFiles) hide(e workfs.Entry) bool {
	folder, _ := path.Split(e.Path)
	if !g.entered[folder] && !g.in(folder, e.IsBeside).Ignores(e.Path, e.IsDir()) {
		return false
	}
	if e.IsDir() {
		g.entered[e.Path+"/"] = true
	}
	return !g.files.Tracks(e.Path)
}

// in returns the rules for a folder, which is "" or ends in a slash. It looks
// only for the files that the folder may have.
func (g ignoreFiles) in(folder string, mayHave func(name string) bool) *gitignore.Rules {
	rules, known := g.byFolder[folder]
	if known {
		return rules
	}
	if folder != "" && folder != "/" {
		parent, _ := path.Split(strings.TrimSuffix(folder, "/"))
		rules = g.in(parent, func(string) bool { return true })
	}
	for _, name := range []string{".ignore", ".rgignore"} {
		if !mayHave(name) {
			continue
		}
		if file := gitignore.ReadFile(g.files.Abs(folder + name)); file != nil {
			rules = rules.With(folder, file)
		}
	}
	g.byFolder[folder] = rules
	return rules
}
