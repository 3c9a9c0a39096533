package compdb

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A Pass is one of the times that a unit reads a file. C has no templates, so a file is often included
// once for each type, with other macros, and may do that to itself. The zero value is the first pass.
type Pass struct {
	// HasCode is false if #if leaves only directives.
	HasCode bool
	// skip counts the inclusions of the file that come before.
	skip int
	// off holds the first and last line of each stretch that #if switches off.
	off [][2]int
}

// Distance is how many lines lie between a line and the last one before it that the pass reads. It is 0 for a line that is read.
func (p Pass) Distance(line int) int {
	for _, lines := range p.off {
		if lines[0] <= line && line <= lines[1] {
			return line - lines[0] + 1
		}
	}
	return 0
}

// Passes returns a unit's first pass over a file, and the later ones that have code.
func (p *Project) Passes(file string, u *Unit) []Pass {
	p.mu.Lock()
	defer p.mu.Unlock()
	target, once := p.disk.file(p.disk.target(file)), []Pass{{HasCode: true}}
	o := target.scanned()
	namesItself := func(d directive) bool {
		return strings.Contains(d.operand, filepath.Base(file)) || d.isInclude() && strings.HasPrefix(d.operand, "__")
	}
	if o.once || o.guard != "" || target.path == p.disk.target(u.File) && !slices.ContainsFunc(o.directives, namesItself) {
		return once
	}
	entered := p.preprocess(u, target, false).entered
	now := snapshot{path: target.path}
	text := withoutMark(now.read())
	if len(entered) < 2 || entered[0] == nil || now.hash != target.hash {
		return once
	}
	code := followedByCode(text)
	// lines holds the line of each directive, and one past the file's last.
	lines, line, from := []int{}, 1, 0
	for _, d := range o.directives {
		line, from = line+strings.Count(text[from:d.start], "\n"), d.start
		lines = append(lines, line)
	}
	lines = append(lines, line+strings.Count(text[from:], "\n")+1)
	var passes []Pass
	for skip, f := range entered {
		if f == nil {
			continue
		}
		pass := Pass{skip: skip, HasCode: code[-1]}
		for i, live := range f.live {
			switch {
			case live != no:
				pass.HasCode = pass.HasCode || code[i]
			case i > 0 && f.live[i-1] == no:
				pass.off[len(pass.off)-1][1] = lines[i+1] - 1
			default:
				pass.off = append(pass.off, [2]int{lines[i] + 1, lines[i+1] - 1})
			}
		}
		if skip == 0 || pass.HasCode {
			passes = append(passes, pass)
		}
	}
	return passes
}

// followedByCode returns the indexes of the directives that code follows. The start of the text is -1.
func followedByCode(text string) map[int]bool {
	code, directive := map[int]bool{}, -1
	for t := range cxxlex.Tokens(text) {
		if t.Index == 0 {
			directive++
		} else if t.Index < 0 {
			code[directive] = true
		}
	}
	return code
}
