package session

import (
	"encoding/json"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Document is a file as one query read it. Path is relative to the workspace,
// or shortened if the file is External.
type Document struct {
	*workfs.File
	URI      lsp.URI
	External bool
	abs      string

	// These say how it is parsed, once it has been opened.
	project *compdb.Project
	unit    *compdb.Unit
	command compdb.Command
	// passes is nil until they are asked for. pass is the one that command is for.
	passes []compdb.Pass
	pass   int
}

// ID is the textDocument parameter of a request.
func (d *Document) ID() lsp.Object { return lsp.Object{"uri": d.URI} }

// At returns the parameters of a request at an offset. The caller may add to them.
func (d *Document) At(offset int) lsp.Object {
	return lsp.Object{"textDocument": d.ID(), "position": d.PositionOf(offset)}
}

// Place returns the place of an offset.
func (d *Document) Place(offset int) nav.Place { return nav.Place{Path: d.abs, Offset: offset} }

// Doubt says why the way that the document is parsed cannot be trusted, if it cannot.
func (d *Document) Doubt() string { return d.command.Doubt }

func (d *Document) inputs() []compdb.Input { return d.project.Inputs(d.unit) }

// withText returns a copy that is parsed in the same way, but has another text.
func (d *Document) withText(text string) *Document {
	other := *d
	other.File = &workfs.File{Document: textpos.FromString(d.mark() + text), Path: d.Path}
	if decoded, err := textpos.Decode(other.Raw); err == nil {
		other.Document = decoded
	}
	return &other
}

// sent is the text that clangd is given.
func (d *Document) sent() string {
	if d.command.Lead+d.command.Tail == "" {
		return d.mark() + d.Text
	}
	return d.command.Lead + strings.Repeat(" ", textpos.UTF16.Count(d.mark())) + d.Text + "\n" + d.command.Tail
}

// mark is what clangd counts before the first character. It reads an included
// file's byte order mark from disk, so an open document is sent with it too.
func (d *Document) mark() string {
	if d.HasBOM() && d.Encoding == textpos.UTF8 {
		return textpos.BOM
	}
	return ""
}

// OffsetOf returns the offset in Text of a position, or the nearest one.
func (d *Document) OffsetOf(p lsp.Position) int {
	if p.Line == 0 {
		p.Character = max(p.Character-textpos.UTF16.Count(d.mark()), 0)
	}
	offset, _ := d.Offset(p.Line+1, p.Character+1, textpos.UTF16)
	return offset
}

// PositionOf is the inverse of OffsetOf.
func (d *Document) PositionOf(offset int) lsp.Position {
	line, column := d.Position(offset, textpos.UTF16)
	if line == 1 {
		column += textpos.UTF16.Count(d.mark())
	}
	return lsp.Position{Line: line - 1, Character: column - 1}
}

// Holds reports whether a position is in the file's own text, and not in what was put around it.
func (d *Document) Holds(p lsp.Position) bool {
	return p.Line >= 0 && (d.command.Tail == "" || p.Line <= strings.Count(d.Text, "\n"))
}

// leadLines is how many lines clangd sees before the file's first.
func (d *Document) leadLines() int { return strings.Count(d.command.Lead, "\n") }

// shift copies a message, and moves the positions that it has in the document by some lines.
func (d *Document) shift(from, to any, lines int) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	d.shiftValue(value, lines)
	if data, err = json.Marshal(value); err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (d *Document) shiftValue(value any, lines int) {
	isOther := func(text string) bool { return strings.HasPrefix(text, "file:") && lsp.URI(text).Path() != d.abs }
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			d.shiftValue(item, lines)
		}
	case map[string]any:
		if uri, _ := v["uri"].(string); isOther(uri) {
			return
		}
		if line, ok := v["line"].(float64); ok {
			v["line"] = line + float64(lines)
		}
		for key, item := range v {
			if !isOther(key) {
				d.shiftValue(item, lines)
			}
		}
	}
}
