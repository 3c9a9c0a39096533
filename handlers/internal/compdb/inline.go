package compdb

import (
	"fmt"
	"slices"
	"strings"
)

// An Inlined is a unit as one text, with the project's headers in the place of their
// #include lines. clangd reports everything in a main file, but little in a header.
//
// It is not exactly what the compiler reads: __FILE__ differs, and so do the warnings
// about unused declarations. Use it to place a problem, not to decide if there is one.
type Inlined struct {
	Text  string
	parts []inlinedPart
}

// An inlinedPart is a run of lines from one file, or of added lines if path is empty.
type inlinedPart struct {
	path string
	// start is its first line in the whole text, and line is that in the file.
	start, line int
}

// Origin returns the file and line that a line of the text came from. Lines count
// from 0, and keep their columns. The path is empty for a line that was added.
func (in *Inlined) Origin(line int) (path string, original int) {
	after, _ := slices.BinarySearchFunc(in.parts, line+1, func(p inlinedPart, line int) int { return p.start - line })
	if after == 0 {
		return "", 0
	}
	part := in.parts[after-1]
	return part.path, part.line + line - part.start
}

// maxInlined bounds the text. Further headers are included as usual.
const maxInlined = 32 << 20

// Inline returns a unit's text, its forced includes first.
func (p *Project) Inline(u *Unit) *Inlined {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := inliner{Project: p}
	for _, f := range p.preprocess(u, nil, false).roots {
		w.file(f)
	}
	return &Inlined{Text: w.text.String(), parts: w.parts}
}

type inliner struct {
	*Project
	text  strings.Builder
	lines int
	parts []inlinedPart
}

// add appends whole lines.
func (w *inliner) add(path string, line int, text string) {
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		text = " " + rest // as wide as the mark, in UTF-16
	}
	w.parts = append(w.parts, inlinedPart{path, w.lines, line})
	w.text.WriteString(text + "\n")
	w.lines += strings.Count(text, "\n") + 1
}

// once puts an include guard around a file that has #pragma once, which does nothing in a main file.
func (w *inliner) once(f *file, write func()) {
	if f.outline == nil || !f.outline.once {
		write()
		return
	}
	w.add("", 0, fmt.Sprintf("#ifndef FORGEMCP_ONCE_%[1]s\n#define FORGEMCP_ONCE_%[1]s", digest(f.path)))
	write()
	w.add("", 0, "#endif")
}

func (w *inliner) include(path string) {
	w.once(w.disk.file(w.disk.target(path)), func() { w.add("", 0, includeLine(path)) })
}

func (w *inliner) file(f *frame) {
	now := snapshot{path: f.file.path}
	text := now.read()
	// A library stays a system header, which gives no warnings.
	if now.hash != f.file.hash || w.text.Len() > maxInlined || f.system && !within(w.opts.Root, f.path) {
		w.include(f.path)
		return
	}
	w.once(f.file, func() {
		from, line := 0, 0
		for i, d := range f.outline.directives {
			at := f.headers[i]
			if at.path == "" || w.isInstalled(at.path) {
				continue
			}
			w.add(f.file.path, line, text[from:d.start])
			if child := f.children[i]; child != nil {
				w.file(child)
			} else {
				w.include(at.path)
			}
			from, line = d.end, line+strings.Count(text[from:d.end], "\n")
		}
		w.add(f.file.path, line, text[from:])
	})
}

// An Include is the place of an #include. Lines count from 1.
type Include struct {
	Path string
	Line int
}

// IncludeChain returns the lines by which a unit first comes to a file, the innermost first.
func (p *Project) IncludeChain(file string, u *Unit) (chain []Include) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := p.preprocess(u, p.disk.file(p.disk.target(file)), false).found
	if found == nil {
		return nil
	}
	for _, s := range slices.Backward(found.chain) {
		text := (&snapshot{path: s.file.path}).read()
		before := text[:min(len(text), s.outline.directives[s.directive].start)]
		chain = append(chain, Include{s.file.path, strings.Count(before, "\n") + 1})
	}
	return chain
}
