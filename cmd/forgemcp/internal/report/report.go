// Package report prints results for a person, as a compiler would: each cause is a line
// "path:line:column: severity: message" that an editor can follow, and its details are indented below it.
package report

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/gen/wire"
)

// A Printer writes causes to Out.
type Printer struct {
	Out    io.Writer
	Colour bool
	// Root is the workspace, where the paths of results start, and Dir is the reader's working folder, where the
	// printed ones do. Both are absolute, with their links resolved. If they are equal, paths are left as they are.
	Root, Dir string
}

// The terminal's codes for the colours that GCC uses.
const (
	bold    = "1"
	red     = "1;31"
	green   = "1;32"
	magenta = "1;35"
	cyan    = "1;36"
)

const indent = "    "

func (p *Printer) paint(colour, text string) string {
	if !p.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Line prints one cause. Its severity is error, warning or note; any other is shown as a note.
// The place may be empty, and a message's further lines are indented.
func (p *Printer) Line(at wire.Location, severity wire.Severity, message string) {
	label := p.paint(cyan, "note:")
	switch severity {
	case wire.SeverityError:
		label = p.paint(red, "error:")
	case wire.SeverityWarning:
		label = p.paint(magenta, "warning:")
	}
	if at.Path != "" {
		label = p.paint(bold, Harmless(p.place(at))+":") + " " + label
	}
	first, rest, _ := strings.Cut(message, "\n")
	fmt.Fprintln(p.Out, label, Harmless(strings.TrimSuffix(first, "\r")))
	p.Detail(rest)
}

// Note prints a line of context.
func (p *Printer) Note(at wire.Location, message string) {
	p.Line(at, wire.SeverityInformation, message)
}

// Detail prints text indented, as belonging to the cause before it.
func (p *Printer) Detail(text string) { p.lines(indent, text) }

// Text prints what a program printed.
func (p *Printer) Text(text string) { p.lines("", text) }

func (p *Printer) lines(prefix, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(p.Out, strings.TrimRight(prefix+Harmless(strings.TrimRight(line, "\r\n")), " "))
	}
}

// source quotes the line at a place, as GCC does.
func (p *Printer) source(at wire.Location) {
	if at.Text != "" {
		fmt.Fprintf(p.Out, "%5d | %s\n", at.Line, Harmless(at.Text))
	}
}

func (p *Printer) place(at wire.Location) string {
	text := at.Path
	if !at.External {
		text = p.Path(at.Path)
	}
	if at.Line > 0 {
		text += ":" + strconv.Itoa(at.Line)
		if at.Column > 0 {
			text += ":" + strconv.Itoa(at.Column)
		}
	}
	return text
}

// Path returns a workspace's path as the reader can open it: from the working folder, if one of the two folders is
// in the other, and else whole.
func (p *Printer) Path(path string) string {
	if p.Root == p.Dir || filepath.IsAbs(path) {
		return path
	}
	whole := filepath.Join(p.Root, path)
	if rel, err := filepath.Rel(p.Dir, whole); err == nil && (holds(p.Root, p.Dir) || holds(p.Dir, p.Root)) {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(whole)
}

func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Warnings prints remarks that have no place, such as those on the set-up.
func (p *Printer) Warnings(warnings []string) {
	for _, warning := range warnings {
		p.Line(wire.Location{}, wire.SeverityWarning, warning)
	}
}

// Omitted says what a result left out, if anything, and then how to see it.
func (p *Printer) Omitted(cut *wire.Truncation, remedy string) {
	if cut == nil {
		return
	}
	var counts []string
	for _, field := range slices.Sorted(maps.Keys(cut.Omitted)) {
		counts = append(counts, fmt.Sprint(cut.Omitted[field], " of ", field))
	}
	p.Note(wire.Location{}, "left out "+strings.Join(counts, ", ")+"; "+remedy)
}

// Verdict prints a last line such as "build failed: 2 errors, 1 warning". Empty details are skipped.
func (p *Printer) Verdict(work string, status wire.Status, details ...string) {
	colour := green
	if status != wire.StatusPassed {
		colour = red
	}
	line := p.paint(colour, Harmless(work)+" "+string(status))
	if details = slices.DeleteFunc(details, func(d string) bool { return d == "" }); len(details) > 0 {
		line += ": " + Harmless(strings.Join(details, ", "))
	}
	fmt.Fprintln(p.Out, line)
}

// Count returns "1 error" or "2 errors", and "" for none.
func Count(n int, noun string) string {
	switch n {
	case 0:
		return ""
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Harmless spells out the characters with which a line could redraw the
// terminal, or hide or reorder its own text.
func Harmless(line string) string {
	var shown strings.Builder
	for _, r := range line {
		if unicode.IsPrint(r) || r == '\t' {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
