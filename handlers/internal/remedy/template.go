package remedy

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// moveToTemplates puts an error in a file that configuring wrote, such as config.h, at the line of its template.
// An edit of the written file would be lost.
func (s *search) moveToTemplates(diagnostics []wire.Diagnostic) {
	for i := range diagnostics {
		d := &diagnostics[i]
		if d.Severity != wire.SeverityError || d.Kind != "compile" {
			continue
		}
		for j, note := range d.Notes {
			d.Notes[j].Location, _ = s.inTemplate(note.Location)
		}
		if at, moved := s.inTemplate(d.Location); moved {
			d.Notes = append(d.Notes, wire.Note{Message: "generated from that line", Location: d.Location})
			d.Location = at
		}
	}
}

// inTemplate returns the place that a place was made from, or else the place itself.
func (s *search) inTemplate(at wire.Location) (_ wire.Location, moved bool) {
	file := s.FS.Abs(at.Path)
	if at.Line == 0 || at.External || !within(file, s.Dir) && !slices.Contains(s.Inputs, file+".in") &&
		s.System != "make" {
		return at, false
	}
	written := lines(s.read(file))
	isNamed := func(template string) bool { return isTemplateOf(template, filepath.Base(file)) }
	named := matching(s.Inputs, isNamed)
	if len(named) == 0 {
		named = matching(s.files(), isNamed)
	}
	var others []string
	if s.Dir != s.Source && within(file, s.Dir) {
		others = matching(s.Inputs, func(input string) bool { return !within(input, s.Dir) })
	}
	for _, template := range append(named, others...) {
		if s.ctx.Err() != nil || at.Line > len(written) {
			break
		}
		// A value of several lines shifts those after it, so a template with the right name need only fit
		// up to the error.
		pattern, last := lines(s.read(template)), len(written)
		if isNamed(template) {
			last = at.Line
		}
		for banner := range 2 { // A configure script writes a line of its own first.
			if line := at.Line - banner; line > 0 && last-banner <= len(pattern) && (isNamed(template) ||
				len(pattern) == len(written)-banner) &&
				slices.EqualFunc(pattern[:last-banner], written[banner:last], couldGive) {
				from := s.locator.At(template, line, 0)
				if pattern[line-1] == written[at.Line-1] {
					from.Column = at.Column
				}
				return from, true
			}
		}
	}
	return at, false
}

func lines(text []byte) []string {
	return strings.Split(strings.TrimRight(strings.ReplaceAll(string(text), "\r", ""), "\n"), "\n")
}

// isTemplateOf reports whether a file is named like the template of another: config.h.in, config.h.cmake
// or config.in.h.
func isTemplateOf(file, base string) bool {
	name, extension := filepath.Base(file), filepath.Ext(base)
	suffix, ok := strings.CutPrefix(name, base+".")
	return ok && slices.Contains([]string{"in", "cmake", "cmake.in", "cmakein", "meson", "template"}, suffix) ||
		name == strings.TrimSuffix(base, extension)+".in"+extension
}

var (
	placeholder = lazy.Regexp(`@\w+@|\$\{\w+\}`)
	switchLine  = lazy.Regexp(`^\s*#\s*(?:cmakedefine(?:01)?|mesondefine|undef)\s+(\w+)`)
)

// couldGive reports whether configuring could turn a line of a template into the written one.
func couldGive(pattern, written string) bool {
	if match := switchLine.Get().FindStringSubmatch(pattern); match != nil {
		return strings.Contains(written, match[1])
	}
	parts := placeholder.Get().Split(pattern, -1)

	if len(parts) <= 1 {
		return pattern == written
	}
	rest, ok := strings.CutPrefix(written, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !ok {
			break
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
