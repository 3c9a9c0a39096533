// Package place turns the paths, lines and columns that programs print into
// the source locations that results show.
package place

import (
	"runtime"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Locator turns the places that programs print into locations. It remembers
// the files that it read, so make one per call. It is safe for concurrent use.
type Locator struct {
	fs *workfs.FS

	mu        sync.Mutex
	rels      map[string]string            // for paths not spelled from the root; "" when outside
	documents map[string]*textpos.Document // nil when unreadable
	held      int                          // bytes in documents
}

// NewLocator returns a Locator that has read nothing yet.
func NewLocator(w *workfs.FS) *Locator {
	return &Locator{fs: w, rels: map[string]string{}, documents: map[string]*textpos.Document{}}
}

// Inside reports whether a path is in the workspace. A relative path starts at the root.
func (l *Locator) Inside(abs string) bool { return abs != "" && l.rel(abs) != "" }

// At returns the location of a line and a column in bytes; either may be 0 for
// unknown. A file outside the workspace is not read, since the path may come
// from anyone: its location has no text, and keeps the column as given.
func (l *Locator) At(abs string, line, byteColumn int) wire.Location {
	if abs == "" {
		return wire.Location{}
	}
	at := wire.Location{Path: l.rel(buildtree.Original(l.fs.Root(), abs))}
	if line > 0 {
		at.Line, at.Column = line, max(byteColumn, 0)
	}
	if at.Path == "" {
		at.Path, at.External = ShortPath(abs), true
		return at
	}
	if at.Line == 0 {
		return at
	}
	if d := l.document(at.Path); d != nil && line <= d.LineCount() {
		at.Text = Excerpt(d.Line(line))
		if at.Column > 0 {
			at.Column = d.FromByteColumn(line, at.Column)
		}
	}
	return at
}

// Document returns the text of a workspace file, or nil if it cannot be read.
func (l *Locator) Document(abs string) *textpos.Document {
	if !l.Inside(abs) {
		return nil
	}
	return l.document(l.rel(abs))
}

// Excerpt is a source line as a location quotes it: trimmed, and cut if long.
func Excerpt(line string) string {
	// The copy keeps a result from holding the whole file.
	return strings.Clone(bound.Start(strings.TrimSpace(line), limit.LocationText))
}

func (l *Locator) rel(abs string) string {
	// On Windows, programs print paths in any letter case.
	if rel, inside := l.fs.Rel(abs); inside && runtime.GOOS != "windows" {
		return rel
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	rel, known := l.rels[abs]
	if !known {
		rel = l.fs.RelOfAlias(abs)
		l.rels[abs] = rel
	}
	return rel
}

func (l *Locator) document(rel string) *textpos.Document {
	l.mu.Lock()
	defer l.mu.Unlock()
	if d, known := l.documents[rel]; known {
		return d
	}
	if l.held > limit.FileSize {
		clear(l.documents)
		l.held = 0
	}
	l.documents[rel] = nil
	if file, err := l.fs.Read(rel); err == nil {
		l.documents[rel] = file.Document
		l.held += len(file.Raw)
	}
	return l.documents[rel]
}

// ShortPath names a file outside the workspace without giving away where it
// is: a header as it would be included, anything else by its last parts.
func ShortPath(abs string) string {
	parts := strings.FieldsFunc(abs, func(r rune) bool { return r == '/' || r == '\\' })
	var clean []string
	for _, part := range parts {
		if part == ".." {
			clean = clean[:max(0, len(clean)-1)]
		} else if part != "." {
			clean = append(clean, part)
		}
	}
	for i := len(clean) - 2; i >= 0; i-- {
		if clean[i] != "include" {
			continue
		}
		header := clean[i+1:]
		if len(header) > 1 && strings.Contains(header[0], "-linux-") {
			header = header[1:]
		}
		if len(header) > 2 && header[0] == "c++" {
			header = header[2:] // the library's version follows
		}
		return strings.Join(header, "/")
	}
	keep := 2
	if len(clean) <= 4 {
		keep = 1 // the folder may be a user's home
	}
	return strings.Join(clean[max(0, len(clean)-keep):], "/")
}

// Display returns an absolute path as results give it.
func Display(files *workfs.FS, abs string) string {
	if name, known := files.Name(abs); known {
		return name
	}
	return ShortPath(abs)
}
