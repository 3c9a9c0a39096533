package session

import (
	"cmp"
	"context"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Includers returns the other sources that read some files of the workspace, which may have been
// deleted. Those that a change most likely breaks come first. unreadable names the ones that may not be read.
func (q *Query) Includers(ctx context.Context, paths []string) (subjects []Subject, unreadable []string, err error) {
	c := q.session.catalog
	var included []string
	var units []*compdb.Unit
	edited := map[string]bool{}
	for _, path := range paths {
		abs := c.Canonical(q.session.opts.FS.Abs(path))
		readers := c.Project.Readers(abs)
		if len(readers) == 0 && cxxfile.IsCode(abs) && !cxxfile.IsSource(abs) {
			if err := c.Load(ctx); err != nil {
				return nil, nil, err
			}
			readers = c.Readers(abs)
			if !hostfs.Exists(abs) {
				readers = q.unitsOf(c.Includers([]string{abs}))
			}
		}
		if edited[abs] = true; slices.ContainsFunc(readers, func(u *compdb.Unit) bool { return u.File != abs }) {
			included, units = append(included, abs), append(units, readers...)
		}
	}
	index, seen := map[string]int{}, map[string]bool{}
	for _, u := range units {
		way := u.File + u.FlagsID()
		if edited[u.File] || seen[way] {
			continue
		}
		seen[way] = true
		if i, known := index[u.File]; known {
			subjects[i].units = append(subjects[i].units, u)
		} else if doc := q.Read(u.File); doc != nil {
			index[u.File], subjects = len(subjects), append(subjects, Subject{doc, []*compdb.Unit{u}})
		} else {
			unreadable = append(unreadable, q.name(u.File))
		}
	}
	if len(subjects) > 1 {
		if err := c.Load(ctx); err != nil {
			return nil, nil, err
		}
		use := q.useOf(included)
		slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(use[b.Doc.abs], use[a.Doc.abs]) })
	}
	return subjects, unreadable, nil
}

// unitsOf returns the compilations whose main files are among some files.
func (q *Query) unitsOf(paths []string) (units []*compdb.Unit) {
	for _, path := range paths {
		for _, u := range q.session.catalog.Readers(path) {
			if slices.Contains(paths, u.File) {
				units = append(units, u)
			}
		}
	}
	return units
}

// useOf scores how much each file uses some headers. Every word
// that it shares with them counts, the more the fewer files have it.
func (q *Query) useOf(headers []string) map[string]float64 {
	c := q.session.catalog
	use, seen := map[string]float64{}, map[string]bool{}
	for _, header := range headers {
		text, err := c.Text(header)
		if err != nil {
			continue
		}
		for _, token := range text.Tokens {
			if seen[token.Text] || !cxxlex.IsIdentifier(token.Text) {
				continue
			}
			seen[token.Text] = true
			files := c.Spelling(token.Text)
			for _, path := range files {
				use[path] += 1 / float64(len(files))
			}
		}
	}
	return use
}
