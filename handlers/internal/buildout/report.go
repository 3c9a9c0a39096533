package buildout

import (
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
)

// A Report is what a configure or build had to say.
type Report struct {
	// Diagnostics has the errors and then the warnings, each in the order
	// printed, with repeats merged. It is never nil.
	Diagnostics []wire.Diagnostic
	// Errors and Warnings count distinct problems. Past limit.KeptDiagnostics
	// they exceed what Diagnostics holds.
	Errors, Warnings int
	// Tail is the last lines other than progress, for a failure without an error.
	Tail string
	// TailAt is the line of the user's that Tail names, if there is no error.
	TailAt wire.Location
	// Missing is what the errors say was not found.
	Missing []Missing
	// Unmade are the absolute targets of the recipes that Make says have failed.
	Unmade []string

	traces       []trace // the warnings, with the files that they depend on
	mostWarnings int
}

// Finish ends the output and returns the report. Call it once.
func (p *Parser) Finish() Report {
	if p.cmake != nil {
		p.endCMake()
	}
	p.endStep()
	if p.steps.outerFailed != "" && p.found.errors == 0 {
		p.stepFailed(p.steps.outerFailed, "")
	}
	p.placeNested()
	report := Report{Diagnostics: []wire.Diagnostic{}, Errors: p.found.errors, Warnings: p.found.warnings}
	report.mostWarnings = p.opts.MostWarnings
	report.Unmade = p.steps.unmade
	linkFailed := slices.ContainsFunc(p.found.problems, func(found *problem) bool {
		return found.kind == kindLink && found.severity == wire.SeverityError
	})
	lines := unevenLines{}
	var warnings []wire.Diagnostic
	for _, found := range p.found.problems {
		switch {
		case found.severity == wire.SeverityError:
			if m := found.missing; m != nil {
				if m.Index = len(report.Diagnostics); found.step != nil {
					m.Output, m.Command, m.Dir = found.step.output, found.step.command, found.step.dir
				}
				report.Missing = append(report.Missing, *m)
			}
			report.Diagnostics = append(report.Diagnostics, p.render(found, lines))
		case linkFailed && containsAny(found.text, "relocation against", "creating DT_TEXTREL"):
			report.Warnings-- // GNU ld's side effects of an undefined symbol
		default:
			warning := p.render(found, lines)
			warnings = append(warnings, warning)
			report.traces = append(report.traces, p.trace(found, warning))
		}
	}
	report.Diagnostics = append(report.Diagnostics, warnings...)

	tail := p.tail.all()
	if report.Errors == 0 && slices.ContainsFunc(tail, isMakeMessage) {
		if at := p.placeIn(tail, ""); at.file != nil {
			report.TailAt = p.opts.Locator.At(at.file.path, at.line, at.column)
		}
	}
	for i, line := range tail {
		tail[i] = p.tidy(line, limit.DiagnosticNote)
	}
	report.Tail = strings.Join(tail, "\n")
	return report
}

func (p *Parser) render(found *problem, lines unevenLines) wire.Diagnostic {
	inBytes := found.inBytes || p.compiler.inBytes
	locate := func(at place) wire.Location {
		if at.file == nil {
			return wire.Location{}
		}
		if at.column > 1 && p.opts.Locator.Inside(at.file.path) {
			at.column = lines.byteColumn(at, inBytes)
		}
		return p.opts.Locator.At(at.file.path, at.line, at.column)
	}
	d := wire.Diagnostic{
		Severity: found.severity,
		Kind:     found.kind,
		Message:  p.tidy(found.text, limit.DiagnosticMessage),
		Location: locate(found.at),
		Code:     p.tidy(found.code, limit.DiagnosticNote),
		Count:    found.count,
	}
	notes := found.notes
	// An error that is itself inside a library already says what its consequences would.
	if found.consequences > 0 && !found.folded {
		notes = append(notes[:min(len(notes), limit.DiagnosticNotes)], remark{found.plainest.at,
			fmt.Sprintf("%s followed in library code, such as: %s", bound.Count(found.consequences, "error"), found.plainest.text)})
	}
	for _, note := range notes {
		at := locate(note.at)
		if note.text == raisedHere && at.Text == "" {
			at.Text = p.tidy(found.quoted, limit.DiagnosticNote)
		}
		d.Notes = append(d.Notes, wire.Note{Message: p.tidy(note.text, limit.DiagnosticNote), Location: at})
	}
	return d
}

// Summary lists the errors among diagnostics, one to a line and each with its hint, in at most
// maxBytes. It counts those that do not fit, and is empty when there are none.
func Summary(diagnostics []wire.Diagnostic, maxBytes int) string {
	var lines []string
	for _, d := range diagnostics {
		if d.Severity == wire.SeverityError {
			line := prefix(d.Location) + d.Message
			for _, note := range d.Notes {
				if strings.HasPrefix(note.Message, HintPrefix) {
					line += "\n  " + prefix(note.Location) + note.Message
				}
			}
			lines = append(lines, line)
		}
	}
	if all := strings.Join(lines, "\n"); len(all) <= maxBytes {
		return all
	}
	if len(lines) == 0 {
		return ""
	}
	room := maxBytes - len(andMore(len(lines)))
	if len(lines) == 1 || room <= 0 {
		return cutMiddle(lines[0], maxBytes)
	}
	text, shown := cutMiddle(lines[0], room), 1
	for ; shown < len(lines) && len(text)+1+len(lines[shown]) <= room; shown++ {
		text += "\n" + lines[shown]
	}
	return text + andMore(len(lines)-shown)
}

func andMore(n int) string { return "\nand " + bound.Count(n, "more error") }

// prefix returns "path:line:column: ", or as much of it as is known.
func prefix(at wire.Location) string {
	switch {
	case at.Path == "":
		return ""
	case at.Line == 0:
		return at.Path + ": "
	case at.Column == 0:
		return fmt.Sprintf("%s:%d: ", at.Path, at.Line)
	}
	return fmt.Sprintf("%s:%d:%d: ", at.Path, at.Line, at.Column)
}
