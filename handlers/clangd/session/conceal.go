package session

import (
	"slices"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/conceal"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/redact"
)

// Concealed returns the files that a parsed document's compilation reads and that tools may not.
func (q *Query) Concealed(doc *Document) []string { return q.concealedIn(doc.inputs()) }

// Mask returns what keeps those files' text out of answers about the document. It is nil if there are none.
func (q *Query) Mask(doc *Document) *conceal.Mask { return q.maskOf(doc.inputs()) }

func (q *Query) concealedIn(inputs []compdb.Input) (paths []string) {
	for _, input := range inputs {
		if q.session.opts.FS.Conceals(input.Path) {
			paths = append(paths, input.Path)
		}
	}
	return paths
}

func (q *Query) maskOf(inputs []compdb.Input) *conceal.Mask {
	paths := q.concealedIn(inputs)
	if len(paths) == 0 {
		return nil
	}
	var concealed, readable, libraries []string
	for _, input := range inputs {
		raw, _ := readRegular(input.Path) // what cannot be read here, clangd cannot quote
		switch {
		case slices.Contains(paths, input.Path):
			concealed = append(concealed, string(raw))
		case input.Library:
			libraries = append(libraries, string(raw))
		default:
			readable = append(readable, string(raw))
		}
	}
	return conceal.New(concealed, readable, libraries)
}

// maskSymbols takes the text of concealed files out of an outline's types and template arguments.
func maskSymbols(mask *conceal.Mask, symbols []lsp.DocumentSymbol) {
	for i := range symbols {
		s := &symbols[i]
		s.Name, s.Detail = mask.Literals(s.Name), mask.Type(s.Detail)
		maskSymbols(mask, s.Children)
	}
}

// withhold takes the text of concealed files out of one compilation's diagnostics. Their places stay.
func (q *Query) withhold(found []wire.Diagnostic, unit *compdb.Unit) {
	if len(found) == 0 {
		return
	}
	inputs := q.session.catalog.Project.Inputs(unit)
	paths, mask := q.concealedIn(inputs), q.maskOf(inputs)
	clean := func(message string, at wire.Location) string {
		if slices.ContainsFunc(paths, func(abs string) bool { return q.name(abs) == at.Path }) ||
			at.Path != "" && !at.External && q.session.opts.FS.Conceals(at.Path) {
			return redact.Withheld
		}
		return mask.Message(message)
	}
	for i := range found {
		d := &found[i]
		d.Message, d.Notes = clean(d.Message, d.Location), slices.Clone(d.Notes)
		for j, note := range d.Notes {
			d.Notes[j].Message = clean(note.Message, note.Location)
		}
	}
}
