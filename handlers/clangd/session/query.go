package session

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Query is one use of the session. It is valid only inside Session.Run, and is
// not safe for concurrent use.
type Query struct {
	session   *Session
	deadline  time.Time
	read      map[string]*Document // by absolute path; nil when unreadable
	navigator *nav.Navigator
	// current is the document that was opened last, which requests are about.
	current *Document

	// These are what a query that has to wait for the index waits on.
	index *index.Index
	news  <-chan struct{}
}

// Coverage says whether the index held all that the query asked of it, and what else an answer is to be read with.
func (q *Query) Coverage() api.ClangdCoverage {
	var gap string
	if q.navigator != nil {
		gap = q.navigator.Gap()
	}
	return api.ClangdCoverage{Complete: gap == "", Note: strings.Trim(gap+"; "+q.session.database.stale, "; ")}
}

// FileCoverage is Coverage for an answer that comes from the parse of one document.
func (q *Query) FileCoverage(doc *Document) api.ClangdCoverage {
	coverage := q.Coverage()
	if doc.Doubt() != "" {
		coverage.Complete = false
		if q.session.database.dir != "" || coverage.Note == "" {
			coverage.Note = strings.Trim(doc.Doubt()+"; "+coverage.Note, "; ")
		}
	}
	return coverage
}

// RequireComplete gives index_incomplete unless the index held all that the query asked of it.
func (q *Query) RequireComplete() error {
	if coverage := q.Coverage(); !coverage.Complete {
		return fault.New(errcode.IndexIncomplete, "%s", coverage.Note)
	}
	return nil
}

// HasTime reports whether some of the client's wait is left.
func (q *Query) HasTime() bool { return time.Now().Before(q.deadline) }

// File reads a C or C++ file that a client named.
func (q *Query) File(path string) (*Document, error) {
	s := q.session
	file, err := s.opts.FS.Read(path)
	if err != nil {
		return nil, err
	}
	abs, project := s.catalog.Canonical(s.opts.FS.Abs(file.Path)), s.catalog.Project
	if !cxxfile.IsCode(abs) && len(project.Readers(abs)) == 0 && !q.isIncluded(abs) {
		return nil, fault.New(errcode.InvalidArguments, "%s is not a C or C++ file", file.Path).
			WithHint("name a source file or a header")
	}
	q.read[abs] = &Document{File: file, URI: lsp.FileURI(abs), abs: abs}
	return q.read[abs], nil
}

// isIncluded reports whether a source that the build leaves out includes a file.
func (q *Query) isIncluded(abs string) bool {
	c := q.session.catalog
	return c.Load(context.Background()) == nil && c.Has(abs)
}

// Open has clangd parse a file that a client named. Only so many documents stay
// open, so use one before opening many others.
func (q *Query) Open(ctx context.Context, path string) (*Document, error) {
	doc, err := q.File(path)
	if err != nil {
		return nil, err
	}
	return doc, q.Parse(ctx, doc)
}

// OpenAt has clangd parse the file of a place, which may be external, in a pass that compiles the place.
func (q *Query) OpenAt(ctx context.Context, at nav.Place) (*Document, error) {
	doc := q.Read(at.Path)
	if doc == nil {
		return nil, fault.New(errcode.FileNotFound, "%s cannot be read", q.name(at.Path))
	}
	if err := q.choosePass(ctx, doc, at.Offset); err != nil {
		return nil, err
	}
	return doc, q.Parse(ctx, doc)
}

// Parse has clangd parse a document as the build reads it.
func (q *Query) Parse(ctx context.Context, doc *Document) error {
	_, err := q.Published(ctx, doc)
	return err
}

// ParseVariant parses another text in place of that of a document which has been parsed. It returns what requests are then about.
func (q *Query) ParseVariant(ctx context.Context, doc *Document, text string) (*Document, error) {
	variant := doc.withText(text)
	return variant, q.Parse(ctx, variant)
}

// ParseAlone is Parse with nothing put around the text, for what only lays the text out.
func (q *Query) ParseAlone(ctx context.Context, doc *Document) error {
	if err := q.chooseCommand(ctx, doc); err != nil {
		return err
	}
	doc.command.Lead, doc.command.Tail = "", ""
	return q.Parse(ctx, doc)
}

// chooseCommand gives a document the command of the compilation that reads it best.
func (q *Query) chooseCommand(ctx context.Context, doc *Document) error {
	if doc.unit != nil {
		return nil
	}
	c := q.session.catalog
	readers := c.Project.Readers(doc.abs)
	if len(readers) == 0 && !cxxfile.IsSource(doc.abs) {
		// A source that the build leaves out may include it.
		if err := c.Load(ctx); err != nil {
			return err
		}
		readers = c.Readers(doc.abs)
	}
	if len(readers) == 0 {
		readers = []*compdb.Unit{c.Project.Guess(doc.abs)}
	}
	doc.project, doc.unit = c.Project, readers[0]
	doc.command = q.session.commandOf(doc.abs, doc.unit)
	doc.inputs() // from now on the project follows them
	return nil
}

func (s *Session) commandOf(path string, u *compdb.Unit) compdb.Command {
	return s.passCommandOf(path, u, compdb.Pass{})
}

func (s *Session) passCommandOf(path string, u *compdb.Unit, pass compdb.Pass) compdb.Command {
	command := s.catalog.Project.PassCommand(path, u, pass)
	if s.database.dir == "" && s.database.given {
		command.Doubt = "" // the project has stated its flags
	}
	return command
}

// Published parses a document, and returns its diagnostics as clangd gave them.
func (q *Query) Published(ctx context.Context, doc *Document) ([]lsp.Diagnostic, error) {
	s := q.session
	if err := q.chooseCommand(ctx, doc); err != nil {
		return nil, err
	}
	if err := s.startParser(ctx, doc.abs); err != nil {
		return nil, err
	}
	q.current = doc
	found, err := s.parser.AwaitDiagnostics(ctx, doc.abs, s.parser.send(doc).version)
	if err != nil || doc.command.Lead+doc.command.Tail == "" {
		return found, err
	}
	var shifted, own []lsp.Diagnostic
	err = doc.shift(found, &shifted, -doc.leadLines())
	for _, d := range shifted {
		if doc.Holds(d.Range.Start) {
			own = append(own, d)
		}
	}
	return own, err
}

// Close makes the next use of a document parse it afresh.
func (q *Query) Close(doc *Document) {
	if p := q.session.parser; p != nil {
		p.close(doc.abs)
	}
}

// Read returns a file without parsing it, or nil.
func (q *Query) Read(abs string) *Document {
	doc, known := q.read[abs]
	if known {
		return doc
	}
	fs := q.session.opts.FS
	if rel, inside := fs.Rel(abs); inside {
		if file, err := fs.Read(rel); err == nil {
			doc = &Document{File: file, URI: lsp.FileURI(abs), abs: abs}
		}
	} else if (cxxfile.IsCode(abs) || strings.Contains(filepath.ToSlash(abs), "/include/")) && !fs.Denies(abs) {
		// Only code is quoted from outside, since a project can #include any file.
		if raw, err := readRegular(abs); err == nil {
			if text, err := textpos.Decode(raw); err == nil {
				file := &workfs.File{Document: text, Path: place.ShortPath(abs), SHA256: workfs.Hash(raw)}
				doc = &Document{File: file, URI: lsp.FileURI(abs), abs: abs, External: true}
			}
		}
	}
	q.read[abs] = doc
	return doc
}

func (q *Query) name(abs string) string {
	if rel, inside := q.session.opts.FS.Rel(abs); inside {
		return rel
	}
	return place.ShortPath(abs)
}

// Hidden reports whether the operator keeps a file from being read.
func (q *Query) Hidden(abs string) bool {
	fs := q.session.opts.FS
	rel, inside := fs.Rel(abs)
	return inside && fs.Hides(rel) || fs.Denies(abs)
}

// Location returns a place with its source line. One in a file that may not be read has no text.
func (q *Query) Location(at nav.Place) wire.Location {
	if doc := q.Read(at.Path); doc != nil {
		line, column := doc.Position(min(at.Offset, len(doc.Text)), textpos.CodePoints)
		return wire.Location{Path: doc.Path, Line: line, Column: column, Text: place.Excerpt(doc.Line(line)), External: doc.External}
	}
	_, inside := q.session.opts.FS.Rel(at.Path)
	location := wire.Location{Path: q.name(at.Path), External: !inside}
	if text, err := q.session.catalog.Text(at.Path); err == nil {
		location.Line, location.Column = text.Doc.Position(min(at.Offset, len(text.Text)), textpos.CodePoints)
	}
	return location
}

// PlaceOf converts a position that clangd gave.
func (q *Query) PlaceOf(uri lsp.URI, p lsp.Position) nav.Place {
	at := nav.Place{Path: q.session.catalog.Project.Original(uri.Path())}
	if doc := q.Read(at.Path); doc != nil {
		if !doc.Holds(p) {
			if around, ok := q.placeAround(doc, p); ok {
				return around
			}
		}
		at.Offset = doc.OffsetOf(p)
	} else if text, err := q.session.catalog.Text(at.Path); err == nil {
		at.Offset, _ = text.Doc.Offset(p.Line+1, p.Character+1, textpos.UTF16)
	}
	return at
}

// Locate is Location for a position that clangd gave.
func (q *Query) Locate(uri lsp.URI, p lsp.Position) wire.Location {
	return q.Location(q.PlaceOf(uri, p))
}

// Call makes a request about the document that was opened last. A method that
// this clangd lacks gives unsupported, a file that it could not parse gives
// tool_failed, and any other refusal is an *lsp.Error.
func (q *Query) Call(ctx context.Context, method string, params, result any) error {
	err := q.call(ctx, method, params, result)
	refusal, refused := errors.AsType[*lsp.Error](err)
	switch {
	case refused && refusal.Code == lsp.MethodNotFound:
		return fault.New(errcode.Unsupported, "clangd %s does not support %s", q.session.parser.Version, method)
	case refused && strings.Contains(refusal.Message, "invalid AST"):
		return errUnparsed
	}
	return err
}

var errUnparsed = fault.New(errcode.ToolFailed, "clangd could not parse the file with its compiler flags").
	WithHint("remove the flag that clang rejects with CompileFlags: {Remove: [...]} in a .clangd file")

func (q *Query) call(ctx context.Context, method string, params, result any) error {
	doc, clangd := q.current, q.session.parser
	if doc.leadLines() == 0 {
		return clangd.Call(ctx, method, params, result)
	}
	var sent, answer json.RawMessage
	if err := doc.shift(params, &sent, doc.leadLines()); err != nil {
		return err
	}
	if err := clangd.Call(ctx, method, sent, &answer); err != nil || result == nil {
		return err
	}
	return doc.shift(answer, result, -doc.leadLines())
}

// Execute runs one of clangd's commands, and returns the edits that it asked
// for. Nothing is written.
func (q *Query) Execute(ctx context.Context, command any) (edits []lsp.WorkspaceEdit, err error) {
	q.session.parser.TakeEdits() // those of a cancelled call
	if err := q.Call(ctx, "workspace/executeCommand", command, nil); err != nil {
		return nil, err
	}
	err = q.current.shift(q.session.parser.TakeEdits(), &edits, -q.current.leadLines())
	return edits, err
}
