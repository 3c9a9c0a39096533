// Package rename works out a rename, and what could be wrong with it.
//
// clangd renames what its index knows, and is silent about the rest. So its
// edits are checked against the text: every other spelling of the old name has
// to be explained, as another symbol or as a use to add, or it is a doubt.
package rename

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Plan is a rename that is not yet made. Its lists are in file order.
type Plan struct {
	// Files holds the certain uses.
	Files []File
	// Doubts may be uses too, and are not among the edits.
	Doubts []wire.Note
	// Clashes are where the new name already means something.
	Clashes []wire.Note
}

// File is one file's part of a plan.
type File struct {
	Doc   *session.Document
	Edits []textpos.Edit
}

// A spot is where a word starts. A query has one Document for each file.
type spot struct {
	doc    *session.Document
	offset int
}

func (s spot) word() string { return cxxlex.WordAt(s.doc.Text, s.offset) }

func (s spot) place() session.Place {
	return session.Place{Doc: s.doc, Position: s.doc.PositionOf(s.offset)}
}

func (s spot) compare(other spot) int {
	return cmp.Or(strings.Compare(s.doc.Path, other.doc.Path), s.offset-other.offset)
}

type planner struct {
	fs               *workfs.FS
	q                *session.Query
	oldName, newName string
	symbol           lsp.SymbolDetails

	certain map[spot]bool
	doubts  map[spot]string // with the reason
	parsed  map[*session.Document]bool
}

// Make plans the rename of the symbol at a place. The index must be complete.
func Make(ctx context.Context, fs *workfs.FS, q *session.Query, place session.Place, oldName, newName string) (plan Plan, err error) {
	p := &planner{
		fs: fs, q: q, oldName: oldName, newName: newName,
		certain: map[spot]bool{}, doubts: map[spot]string{}, parsed: map[*session.Document]bool{},
	}
	details, err := q.Details(ctx, place)
	if err != nil {
		return plan, err
	}
	p.symbol = named(details, oldName)
	if err := p.takeEdits(ctx, place); err != nil {
		return plan, err
	}
	if err := p.audit(ctx, place); err != nil {
		return plan, err
	}
	p.setAsideUnwritable()
	for _, s := range slices.SortedFunc(maps.Keys(p.certain), spot.compare) {
		if len(plan.Files) == 0 || plan.Files[len(plan.Files)-1].Doc != s.doc {
			plan.Files = append(plan.Files, File{Doc: s.doc})
		}
		file := &plan.Files[len(plan.Files)-1]
		file.Edits = append(file.Edits, textpos.Edit{Start: s.offset, End: s.offset + len(oldName), New: newName})
	}
	for _, s := range slices.SortedFunc(maps.Keys(p.doubts), spot.compare) {
		plan.Doubts = append(plan.Doubts, p.note(s, p.doubts[s]))
	}
	plan.Clashes, err = p.clashes(ctx, plan.Files)
	return plan, err
}

// takeEdits keeps those of clangd's edits that do replace the old name. The
// audit finds the spelling that a misplaced one was meant for.
func (p *planner) takeEdits(ctx context.Context, place session.Place) error {
	params := place.Params()
	params["newName"] = p.newName
	var edit lsp.WorkspaceEdit
	if err := p.q.Call(ctx, "textDocument/rename", params, &edit); err != nil {
		return err
	}
	for uri, edits := range edit.Changes {
		for _, e := range edits {
			s, err := p.spotAt(lsp.Location{URI: uri, Range: e.Range})
			if err != nil {
				return err
			}
			if s.word() == p.oldName && s.doc.OffsetOf(e.Range.End) == s.offset+len(p.oldName) {
				p.certain[s] = true
			}
		}
	}
	return nil
}

func (p *planner) setAsideUnwritable() {
	writable := map[*session.Document]bool{}
	for s := range p.certain {
		if _, known := writable[s.doc]; !known {
			_, err := p.fs.ResolveWritable(s.doc.Path)
			writable[s.doc] = err == nil && !s.doc.External
		}
		if !writable[s.doc] {
			delete(p.certain, s)
			p.doubts[s] = "in a build tree, outside the workspace, or not writable"
		}
	}
}

func (p *planner) spotAt(l lsp.Location) (spot, error) {
	doc := p.q.Read(l.URI)
	if doc == nil {
		return spot{}, fault.New(errcode.RenameUnsafe, "%s uses the symbol, and cannot be read", p.q.Locate(l.URI, l.Range.Start).Path).
			WithHint("nothing was written; clangd__references lists the places to edit by hand")
	}
	return spot{doc, doc.OffsetOf(l.Range.Start)}, nil
}

func (p *planner) note(s spot, message string) wire.Note {
	return wire.Note{Message: message, Location: p.q.Locate(s.doc.URI, s.place().Position)}
}

// references returns the declarations and uses of the symbol at an open place.
func (p *planner) references(ctx context.Context, place session.Place) (found []lsp.Location, err error) {
	params := place.Params()
	params["context"] = lsp.Object{"includeDeclaration": true}
	err = p.q.Call(ctx, "textDocument/references", params, &found)
	return found, err
}

// identify returns the symbol that the word at a spot names, which has no USR if
// clangd cannot tell or the file may not be parsed.
func (p *planner) identify(ctx context.Context, s spot) (lsp.SymbolDetails, error) {
	if !p.mayParse(s.doc) {
		return lsp.SymbolDetails{}, nil
	}
	if !p.parsed[s.doc] {
		progress.Report(ctx, "checking other uses of the name", len(p.parsed), 0)
	}
	p.parsed[s.doc] = true
	if _, err := p.q.OpenURI(ctx, s.doc.URI); err != nil {
		return lsp.SymbolDetails{}, err
	}
	details, err := p.q.Details(ctx, s.place())
	if fault.Is(err, errcode.ToolFailed) {
		return lsp.SymbolDetails{}, nil
	}
	return named(details, s.word()), err
}

const notExamined = "not examined in time, since many files have the name; raise wait_seconds"

func (p *planner) mayParse(doc *session.Document) bool {
	return p.parsed[doc] || len(p.parsed) < limit.RenameParses || p.q.HasTime()
}

// named picks the symbol with a name: clangd also answers with what is around a place.
func named(details []lsp.SymbolDetails, name string) lsp.SymbolDetails {
	for _, d := range details {
		if cxxlex.WordAt(strings.TrimPrefix(d.Name, "~"), 0) == name {
			return d
		}
	}
	return lsp.SymbolDetails{}
}
