package session

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Report is what clangd finds in one file.
type Report struct {
	// Parsed is false if clangd could not parse the file. Code then has an error that says so.
	Parsed bool
	// Code holds the problems in the code, errors first.
	Code []wire.Diagnostic
	// Flags holds complaints about compiler options, such as those that only GCC knows.
	Flags []wire.Diagnostic
}

// Diagnose returns the problems in a document, as it and its headers are now.
func (q *Query) Diagnose(ctx context.Context, doc *Document) (Report, error) {
	published, err := q.Published(ctx, doc)
	if err != nil {
		return Report{}, err
	}
	// A file that was never parsed has no diagnostics either.
	o := q.session.parser.open[doc.abs]
	if !o.hasAST {
		_, err := q.details(ctx, 0)
		if o.hasAST = err == nil; err != nil && !fault.Is(err, errcode.ToolFailed) {
			return Report{}, err
		}
	}
	report := Report{Parsed: o.hasAST}
	for _, d := range published {
		if converted := q.convert(doc, d); converted.Kind == "flags" {
			report.Flags = append(report.Flags, converted)
		} else {
			report.Code = append(report.Code, converted)
		}
	}
	if !report.Parsed {
		report.Code = append(report.Code, wire.Diagnostic{
			Severity: wire.SeverityError, Kind: "flags", Location: wire.Location{Path: doc.Path},
			Message: "not checked: clangd could not parse the file with its compiler flags; CompileFlags: {Remove: [...]} in a .clangd file drops one",
		})
	}
	isError := func(d wire.Diagnostic) bool { return d.Severity == wire.SeverityError }
	if !slices.ContainsFunc(report.Code, isError) && cxxfile.IsSource(doc.abs) && q.includesOwnHeader(doc) {
		if o.inBodies == nil {
			found, err := q.errorsInBodies(ctx, doc)
			if err != nil {
				return Report{}, err
			}
			o.inBodies = &found
		}
		report.Code = append(report.Code, *o.inBodies...)
	}
	slices.SortStableFunc(report.Code, func(a, b wire.Diagnostic) int {
		return slices.Index(severities[:], a.Severity) - slices.Index(severities[:], b.Severity)
	})
	return report, nil
}

var severities = [...]wire.Severity{wire.SeverityError, wire.SeverityWarning, wire.SeverityInformation, wire.SeverityHint}

func (q *Query) convert(doc *Document, d lsp.Diagnostic) wire.Diagnostic {
	out := wire.Diagnostic{
		Severity: severities[min(max(d.Severity, 1), len(severities))-1], Kind: "compile",
		Message: q.tidy(d.Message, limit.DiagnosticMessage), Code: strings.Trim(string(d.Code), `"`),
		Location: q.Locate(doc.URI, d.Range.Start),
	}
	if strings.HasPrefix(out.Code, "drv_") || out.Code == "-Wunknown-warning-option" && d.Range == (lsp.Range{}) {
		out.Kind, out.Severity, out.Location = "flags", wire.SeverityWarning, wire.Location{Path: doc.Path}
		return out
	}
	if d.Source != "clang" && d.Source != "" {
		out.Kind = "lint"
	}
	for _, related := range d.Related {
		note := q.note(related.Message, related.Location)
		// An error in one of the project's headers belongs at its own line.
		if message, inHeader := strings.CutPrefix(out.Message, "In included file: "); inHeader && !note.External && strings.EqualFold(note.Message, "error occurred here") {
			out.Message, note.Message = message, "included from here; the header may have more errors"
			out.Location, note.Location = note.Location, out.Location
		}
		if len(out.Notes) < limit.DiagnosticNotes {
			out.Notes = append(out.Notes, note)
		}
	}
	return out
}

func (q *Query) note(message string, at lsp.Location) wire.Note {
	return wire.Note{Message: q.tidy(message, limit.DiagnosticNote), Location: q.Locate(at.URI, at.Range.Start)}
}

// tidy removes the workspace prefix from a message, and bounds it.
func (q *Query) tidy(message string, most int) string {
	return bound.Start(q.session.opts.FS.Scrub(message), most)
}
