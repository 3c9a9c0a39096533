package session

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A problem is a diagnostic at the line that has to change.
type problem struct {
	wire.Diagnostic
	// files holds the absolute paths of its place, and of the lines that asked for the template that
	// it is in. It is empty for one in the text that was put around a file.
	files []string
	// displaced is set for a warning in a header that clangd published at one of its notes, without its own place.
	displaced bool
	// inTail is set for an error that follows a fragment.
	inTail bool
}

func (p problem) lacksPlace() bool { return p.displaced || len(p.files) == 0 }

// place converts what clangd published for a main file.
// origin gives the file and line for a line of the text that it was sent.
func (r *reading) place(d lsp.Diagnostic, main string, origin func(line int) (string, int)) problem {
	locate := func(path string, at lsp.Position) (string, wire.Location) {
		if path == main {
			if path, at.Line = origin(at.Line); path == "" {
				return "", wire.Location{Path: r.doc.Path}
			}
		}
		path = r.original(path)
		return path, r.Locate(lsp.FileURI(path), at)
	}
	message, moved := cutContext(d.Message)
	first := min(len(message), 1)
	p := problem{Diagnostic: wire.Diagnostic{
		Severity: severities[min(max(d.Severity, 1), len(severities))-1], Kind: "compile", Code: codeOf(d),
		Message: r.tidy(strings.ToUpper(message[:first])+message[first:], limit.DiagnosticMessage),
	}}
	if d.Source != "clang" && d.Source != "" {
		p.Kind = "lint"
	}
	path, published := locate(main, d.Range.Start)
	p.Location = published
	var notes []wire.Note
	for i, related := range d.Related {
		file, at := locate(related.Location.URI.Path(), related.Location.Range.Start)
		instantiates := strings.Contains(related.Message, "requested here") ||
			strings.Contains(related.Message, "required here")
		if file != "" && (instantiates || moved && i == 0) {
			p.files = append(p.files, file)
		}
		if related.Location.URI.Path() == main && related.Location.Range == d.Range {
			p.displaced = p.displaced || !moved && strings.HasSuffix(related.Message, " here")
		}
		if file != "" {
			notes = append(notes, wire.Note{Message: r.tidy(related.Message, limit.DiagnosticNote), Location: at})
		}
	}
	if path != "" {
		p.files = append(p.files, path)
	}
	// clangd moves an error in a header to the main file, and its first note is the real place.
	if moved && len(notes) > 0 {
		if !slices.ContainsFunc(notes, func(n wire.Note) bool { return n.Location == published }) && path != "" {
			notes = append(notes, wire.Note{Message: "included from here", Location: published})
		}
		// In a library, the line to change is the nearest one of the workspace.
		own := 0
		if notes[0].External && (len(p.files) == 0 || !r.isOwn(p.files[0])) {
			own = max(slices.IndexFunc(notes, func(n wire.Note) bool { return !n.External }), 0)
		}
		p.Location = notes[own].Location
		notes = slices.Concat(notes[:min(own, 1)], notes[own+1:])
	}
	p.Notes = notes[:min(len(notes), limit.DiagnosticNotes)]
	return p
}

// original returns the real path of a file that clangd named, which may be a copy in a header's context.
func (r *reading) original(path string) string {
	c := r.session.catalog
	return c.Canonical(c.Project.Original(path))
}

// isOwn reports whether the compilation reads a file that is no library's, in the workspace or not.
func (r *reading) isOwn(path string) bool {
	return slices.Contains(r.session.catalog.Inputs(r.unit), path)
}

func codeOf(d lsp.Diagnostic) string { return strings.Trim(string(d.Code), `"`) }

// cutContext removes the words with which clangd marks an error that it has moved out of a header.
func cutContext(message string) (rest string, moved bool) {
	context, rest, _ := strings.Cut(message, ": ")
	if strings.EqualFold(context, "in included file") || strings.EqualFold(context, "in template") {
		return rest, true
	}
	return message, false
}

// incidental matches what differs between two parses of one problem: a suggestion, or the place of an unnamed type.
var incidental = lazy.Regexp(`(?s)\n.*|; did you mean.*| \(fix(?:es)? available\)| at [^()]*:\d+:\d+`)

// gist returns the part of a message by which a problem is recognised.
func gist(message string) string {
	message = incidental.Get().ReplaceAllString(message, "")
	first := min(len(message), 1)
	return strings.ToLower(message[:first]) + message[first:min(len(message), limit.DiagnosticNote)]
}

// tidy removes the workspace prefix from a message, and bounds it.
func (q *Query) tidy(message string, most int) string {
	return bound.Start(q.session.opts.FS.Scrub(message), most)
}
