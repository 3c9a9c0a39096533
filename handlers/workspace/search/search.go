// Package search finds text and file names in a workspace. It chooses the files,
// counts their matches in parallel, with ripgrep's help if the regex is slow, and
// then reads the files of one page again. So the total is exact, and no more than
// a page is held.
package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const (
	namedGaps  = 5
	cannotRead = "cannot be read"
)

// Options are what a Searcher works with.
type Options struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	// BuiltInOnly turns ripgrep off.
	BuiltInOnly bool
	// RipgrepNamed makes it an error that ripgrep cannot be used.
	RipgrepNamed bool
}

// Searcher searches one workspace. It is safe for concurrent use.
type Searcher struct{ Options }

// New returns a searcher.
func New(options Options) *Searcher { return &Searcher{options} }

// Search implements workspace__search.
func (s *Searcher) Search(ctx context.Context, in api.WorkspaceSearchInput) (out api.WorkspaceSearchOutput, err error) {
	out.SearchResult, err = s.Find(ctx, in.SearchQuery)
	if next := in.Offset + len(out.Matches); next < out.Total {
		out.Truncated = &wire.Truncation{Omitted: map[string]int{"matches": out.Total - next}, Hint: fmt.Sprintf("call again with offset %d", next)}
	}
	return out, err
}

// Find returns one page of a query, whose defaults must be filled in.
func (s *Searcher) Find(ctx context.Context, q api.SearchQuery) (api.SearchResult, error) {
	p, err := compile(q)
	if err != nil {
		return api.SearchResult{}, err
	}
	r := &run{files: s.FS, isSecret: s.FS.SecretCheck(), query: q, pattern: p}
	if q.FilesOnly {
		err = s.choose(ctx, q, &r.choice, func(string) {})
		r.findNames()
	} else {
		err = s.findText(ctx, r)
	}
	if err != nil {
		return api.SearchResult{}, err
	}
	r.explain()
	return r.result, nil
}

func (s *Searcher) findText(ctx context.Context, r *run) error {
	if s.RipgrepNamed && !s.BuiltInOnly {
		if _, err := s.Tools.Find(ctx, toolchain.Ripgrep); err != nil {
			return err
		}
	}
	chosen := make(chan struct{})
	counter := startCounter(ctx, r, func() map[string]bool {
		if len(r.query.Glob)+len(r.query.Exclude) > 0 {
			<-chosen
			if len(r.paths) <= r.passedOver {
				return nil // ripgrep would read all the files that a narrow glob leaves out.
			}
		}
		if s.BuiltInOnly || r.named {
			return nil
		}
		return s.unmatched(ctx, r.start, r.pattern)
	})
	err := s.choose(ctx, r.query, &r.choice, counter.add)
	close(chosen)
	tallies := counter.finish()
	if err == nil {
		r.fillPage(ctx, tallies)
	}
	return cmp.Or(err, ctx.Err())
}

// run is one search under way.
type run struct {
	files    *workfs.FS
	isSecret func(rel string) bool
	query    api.SearchQuery
	pattern  *pattern
	choice
	result api.SearchResult
}

// onPage reports whether the match with this number, from 0, is to be shown.
func (r *run) onPage(number int) bool {
	return number >= r.query.Offset && len(r.result.Matches) < r.query.MaxResults
}

func (r *run) findNames() {
	for _, rel := range r.paths {
		if r.pattern.regex.MatchString(rel) {
			if r.onPage(r.result.Total) {
				r.result.Matches = append(r.result.Matches, api.SearchMatch{Location: wire.Location{Path: rel}})
			}
			r.result.Total++
		}
	}
}

// fillPage adds up the tallies, and reads again the files that have matches on the page.
func (r *run) fillPage(ctx context.Context, tallies []tally) {
	s := &scanner{pattern: r.pattern}
	defer s.opener.Close()
	for i, t := range tallies {
		if t.matches > 0 && r.onPage(r.result.Total+t.matches-1) {
			// The second reading counts, in case the file has just changed.
			t = r.collect(ctx, s, r.paths[i])
		}
		r.result.Total += t.matches
		r.result.Files += min(t.matches, 1)
		if reason := r.reasonFor(r.paths[i], t.err); reason != "" {
			r.gaps = append(r.gaps, gap{r.paths[i], reason})
		}
	}
}

func (r *run) read(s *scanner, rel string, each func(text []byte) bool) (err error) {
	var file io.ReadCloser
	if r.named {
		file, _, err = r.files.OpenFile(rel)
	} else {
		file, err = s.opener.Open(r.files, rel)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return s.blocks(rel, file, each)
}

func (r *run) count(ctx context.Context, s *scanner, rel string) (t tally) {
	t.err = r.read(s, rel, func(text []byte) bool {
		for range s.matches(ctx, text) {
			if t.matches++; r.query.OnePerFile {
				return false
			}
		}
		return ctx.Err() == nil
	})
	// A key can have any name. Only a file with a match is worth a look for one.
	if t.matches > 0 && !secretfile.IsCode(rel) && r.isSecret(rel) {
		return tally{err: workfs.ErrSecret}
	}
	return t
}

// collect is count, and also adds the file's part of the page to the result.
func (r *run) collect(ctx context.Context, s *scanner, rel string) (t tally) {
	around, first, number := r.query.ContextLines, len(r.result.Matches), 1
	var earlier []string
	t.err = r.read(s, rel, func(text []byte) bool {
		for i := first; i < len(r.result.Matches); i++ {
			m := &r.result.Matches[i]
			m.After = append(m.After, firstLines(text, around-len(m.After))...)
		}
		counted := 0 // number is that of the line at this offset
		for start, line := range s.matches(ctx, text) {
			if r.query.OnePerFile && t.matches > 0 {
				return false
			}
			if r.onPage(r.result.Total + t.matches) {
				number, counted = number+bytes.Count(text[counted:start], []byte{'\n'}), start
				at := r.pattern.find(ctx, line)
				if at == nil {
					return false // The call was cancelled.
				}
				_, rest, _ := bytes.Cut(text[start:], []byte{'\n'})
				r.result.Matches = append(r.result.Matches, api.SearchMatch{
					Location: wire.Location{Path: rel, Line: number, Column: utf8.RuneCount(line[:at[0]]) + 1, Text: quote(line, at[0], at[1])},
					Before:   lastLines(earlier, text[:start], around),
					After:    firstLines(rest, around),
				})
			}
			t.matches++
		}
		number += bytes.Count(text[counted:], []byte{'\n'})
		earlier = lastLines(earlier, text, around)
		return ctx.Err() == nil
	})
	return t
}

// reasonFor says why a file was not searched, or nothing if nobody expects it to be.
func (r *run) reasonFor(rel string, err error) string {
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist), err == errBinary && !r.named && !cxxfile.IsCode(rel):
		return ""
	case err == errBinary:
		return "binary"
	case err == workfs.ErrSecret:
		return err.Error()
	case err == errLongLine:
		return fmt.Sprintf("stopped at a line of over %d MiB", limit.SearchLine>>20)
	}
	return cannotRead
}

// explain says what was not searched, which names are garbled, and the likely reason for an empty result.
func (r *run) explain() {
	var shown []string
	for _, m := range r.result.Matches {
		shown = append(shown, m.Path)
	}
	r.result.UnsearchedCount = len(r.gaps)
	for _, g := range r.gaps[:min(len(r.gaps), namedGaps)] {
		r.result.Unsearched = append(r.result.Unsearched, g.path+": "+g.reason)
		shown = append(shown, g.path)
	}
	r.result.Warning = Warning(shown, r.gitFailure)
	switch q := r.query; {
	case r.result.Total > 0:
	case r.paths == nil && r.passedOver > 0:
		r.result.Note = "no file is left by glob, exclude and the ignore files"
	case q.FilesOnly:
		r.result.Note = "files_only finds query in paths; glob takes wildcards, and one_per_file lists the files that hold a text"
	case q.FixedString && (strings.ContainsAny(q.Query, `|\`) || strings.Contains(q.Query, ".*") || strings.HasPrefix(q.Query, "^")):
		r.result.Note = "query was taken as plain text; for a regex, pass fixed_string: false"
	}
}
