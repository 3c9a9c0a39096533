package compdb

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A prefix reproduces what a unit has read when it comes to a header.
//
// Each file of the include chain is cut off at its #include, and the cut files are
// forced in, outermost first. Brackets that are open at a cut cannot span files, so
// they are closed there and opened again in the lead.
type prefix struct {
	*preprocessor
	headers    []string
	lead, tail string
	// inside is set once the chain is in the middle of a declaration.
	inside bool
	// replaced holds the text that Clang is shown in place of a file's own.
	replaced map[string]string
	err      error
}

// originalNote names the file, beside a cut copy, that holds the path of the original.
const originalNote = ".original"

var errChanged = errors.New("a file changed while it was read")

func (r *preprocessor) prefix() *prefix {
	x := &prefix{preprocessor: r, replaced: map[string]string{}}
	// The header is the main file now, and must not be read a second time.
	for _, f := range r.includers {
		if text, ok := x.textOf(f); ok {
			x.replaced[f.path] = x.copyOf(f, text, len(text), false)
		}
	}
	for _, s := range r.found.chain {
		if text, ok := x.textOf(s.frame); ok {
			x.add(s, text)
		}
	}
	return x
}

// textOf fails if the file has changed since it was scanned.
func (x *prefix) textOf(f *frame) (string, bool) {
	now := snapshot{path: f.file.path}
	text := withoutMark(now.read())
	if now.hash != f.file.hash {
		x.err = errChanged
	}
	return text, now.hash == f.file.hash
}

func (x *prefix) add(s step, text string) {
	chosen := s.chosenBranches()
	d := s.outline.directives[s.directive]
	if x.inside {
		x.lead += x.excerpt(s, text, chosen, 0, d.start)
		x.tail = x.excerpt(s, text, chosen, d.end, len(text)) + x.tail
		return
	}
	e := s.enclose(text, chosen, x.found.macros)
	closers := strings.Repeat("}\n", len(e.namespaces))
	end := "\n" + strings.Repeat("#endif\n", s.outline.openAt(e.start)) + closers
	switch {
	case isPrecompiledStub(s.path):
		x.force(x.cutCopy(s, withoutSystemPragma(x.copyOf(s.frame, text, e.start, true)+end)))
	case e.codeBefore && !e.codeAfter && !e.inside && s.file != x.target:
		// No declaration is lost, so the file can keep its name.
		x.replaced[s.path] = x.copyOf(s.frame, text, e.start, false) + end
		x.force(s.path)
	default:
		// Under its own name, clangd would take the cut file for all that the file declares.
		if s.outline.once {
			x.replaced[s.path] = ""
		} else if s.outline.guard != "" || s.frame == x.found.chain[0].frame {
			delete(x.replaced, s.path)
		}
		if e.codeBefore || s.directive > 0 {
			x.force(x.cutCopy(s, x.copyOf(s.frame, text, e.start, true)+end))
		}
	}
	for _, opener := range e.namespaces {
		x.lead += opener + "\n"
	}
	x.tail = closers + x.tail
	if x.inside = e.inside; x.inside {
		x.lead += x.excerpt(s, text, chosen, e.start, d.start)
		x.tail = x.excerpt(s, text, chosen, d.end, e.end) + x.tail
	}
}

// force adds a header, inside the namespaces that are open.
func (x *prefix) force(header string) {
	if x.lead != "" {
		text := x.lead + includeLine(header) + x.tail
		header = x.write(digest(text), "namespace.h", text)
	}
	x.headers = append(x.headers, header)
}

// cutCopy keeps the original's name, which is part of the identity of its static symbols.
func (x *prefix) cutCopy(s step, text string) string {
	folder := digest(s.path, text)
	x.write(folder, originalNote, s.file.path)
	return x.write(folder, filepath.Base(s.path), text)
}

func (x *prefix) write(folder, name, text string) string {
	path, err := x.writeScratch(folder, name, text)
	x.err = cmp.Or(x.err, err)
	return path
}

// rewritten returns the text of a directive for a copy of its file. Includes of the target are blanked,
// or lead to a copy if they come before the wanted one. If the copy is in another folder, others get their full path.
func (x *prefix) rewritten(f *frame, text string, i int, moved bool) string {
	d, at := f.outline.directives[i], f.headers[i]
	line := text[d.start:d.end]
	switch {
	case slices.Contains(x.earlier, f.children[i]):
		earlier := f.children[i]
		whole, ok := x.textOf(earlier)
		if !ok {
			return line
		}
		path := x.cutCopy(step{frame: earlier}, x.copyOf(earlier, whole, len(whole), true))
		return `#include "` + filepath.ToSlash(path) + `"` + strings.Repeat("\n", strings.Count(line, "\n"))
	case x.isTarget(at):
		blank := []byte(line)
		for i, c := range blank {
			if c != '\n' {
				blank[i] = ' '
			}
		}
		return string(blank)
	case moved && at.path != "" && (d.name == "include_next" || !strings.HasPrefix(d.operand, "<")) &&
		(!at.system || f.system):
		keyword := "#include"
		if d.name == "import" {
			keyword = "#import"
		}
		return keyword + ` "` + filepath.ToSlash(at.path) + `"` + strings.Repeat("\n", strings.Count(line, "\n"))
	}
	return line
}

// copyOf returns a file's text up to an offset. Its code keeps its lines and columns.
func (x *prefix) copyOf(f *frame, text string, end int, moved bool) string {
	var out strings.Builder
	from := 0
	for i, d := range f.outline.directives {
		if d.end > end {
			break
		}
		out.WriteString(text[from:d.start] + x.rewritten(f, text, i, moved))
		from = d.end
	}
	return out.String() + text[from:end]
}

// excerpt returns whole lines with the chosen branches between two offsets, without their conditions.
func (x *prefix) excerpt(s step, text string, chosen []bool, from, end int) string {
	var out strings.Builder
	counts := true
	for i, d := range s.outline.directives {
		if d.start < from {
			continue
		} else if d.end > end {
			break
		}
		if counts {
			out.WriteString(text[from:d.start])
			if !d.opens() && !d.continues() && d.name != "endif" && d.operand != "once" {
				out.WriteString(x.rewritten(s.frame, text, i, true))
			}
		}
		from, counts = d.end, chosen[i]
	}
	if counts {
		out.WriteString(text[from:end])
	}
	return out.String() + "\n"
}

// substitutes writes the replaced files, and maps each path to an original to its substitute.
func (x *prefix) substitutes() map[string]string {
	if len(x.replaced) == 0 {
		return nil
	}
	files := map[string]string{}
	for path, text := range x.replaced {
		files[path] = x.write(digest(path, text), filepath.Base(path), text)
	}
	for alias, path := range x.aliases {
		if files[path] != "" {
			files[alias] = files[path]
		}
	}
	return files
}

// Overlay returns the text of a file system overlay, which makes Clang read each
// path of the map from the file that it maps to.
func Overlay(substitutes map[string]string) string {
	var roots []map[string]string
	for _, path := range slices.Sorted(maps.Keys(substitutes)) {
		roots = append(roots, map[string]string{"type": "file", "name": path, "external-contents": substitutes[path]})
	}
	text, _ := json.Marshal(map[string]any{"version": 0, "use-external-names": false, "roots": roots})
	return string(text)
}

// Original returns the file that a path stands for. Commands refer to copies, in the
// scratch folder, of the start of an includer, and Clang's tools then report places in
// those. Their lines and columns are the original's. Any other path is returned as it is.
func (p *Project) Original(path string) string {
	if p.opts.Scratch == "" || !within(p.scratchRoot(), path) {
		return path
	}
	return cmp.Or((&snapshot{path: filepath.Join(filepath.Dir(path), originalNote)}).read(), path)
}
