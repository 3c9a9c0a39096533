package session

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func (q *Query) includesOwnHeader(source *Document) bool {
	return len(q.session.catalog.Inputs(source.unit)) > 1
}

// errorsInBodies returns the first error that a compiler would find in the
// function bodies of a source's headers.
//
// clangd skips those bodies for the #include lines that open a file. So it is
// given a file that does not exist, which includes the source after a first
// token. It has the source's command.
func (q *Query) errorsInBodies(ctx context.Context, source *Document) ([]wire.Diagnostic, error) {
	name := filepath.Base(source.abs)
	text := ";\n#include \"" + filepath.ToSlash(source.abs) + "\"\n"
	abs := filepath.Join(filepath.Dir(source.abs), ".forgemcp", name)
	probe := &Document{File: &workfs.File{Document: textpos.FromString(text)}, URI: lsp.FileURI(abs), abs: abs}
	probe.project, probe.unit, probe.command = source.project, source.unit, source.command
	defer q.Close(probe)
	published, err := q.Published(ctx, probe)
	var found []wire.Diagnostic
	for _, d := range published {
		message, included := strings.CutPrefix(d.Message, "In included file: ")
		if code := strings.Trim(string(d.Code), `"`); included && !strings.HasPrefix(code, "-W") {
			if diagnostic, ok := q.inBody(source, wire.Diagnostic{Message: message, Code: code}, d); ok {
				found = append(found, diagnostic)
			}
		}
	}
	return found, err
}

// inBody places an error at its line in a workspace header, or for one in a
// library at the workspace's line that instantiated it.
func (q *Query) inBody(source *Document, out wire.Diagnostic, d lsp.Diagnostic) (_ wire.Diagnostic, ok bool) {
	var notes []wire.Note
	for _, related := range d.Related {
		notes = append(notes, q.note(related.Message, related.Location))
	}
	// The source's own lines were checked already; what is new there comes of being included.
	if len(notes) == 0 || !notes[0].External && notes[0].Path == source.Path {
		return out, false
	}
	out.Severity, out.Kind, out.Message = wire.SeverityError, "compile", q.tidy(out.Message, limit.DiagnosticMessage)
	inWorkspace := slices.DeleteFunc(slices.Clone(notes), func(n wire.Note) bool { return n.External })
	if notes[0].External {
		out.Notes = notes[:1]
	}
	out.Location = wire.Location{Path: source.Path}
	if len(inWorkspace) > 0 {
		out.Location, out.Notes = inWorkspace[0].Location, slices.Concat(out.Notes, inWorkspace[1:])
	}
	out.Notes = out.Notes[:min(len(out.Notes), limit.DiagnosticNotes)]
	return out, true
}
