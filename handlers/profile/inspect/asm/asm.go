// Package asm reads the assembly that GCC and Clang write with -S -g, for any processor, and keeps
// what a person reads of it: the instructions, the labels and constants that they use, and their lines.
package asm

import (
	"path"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Place is a line of a source file. Path is as the compiler spelled it. Line is zero for code that belongs to none.
type Place struct {
	Path string
	Line int
}

// A Line is an instruction or a label.
type Line struct {
	Text  string
	Label bool
	At    Place
}

// A Function is the code that follows a symbol.
type Function struct {
	Symbol string
	// Start is the first place that it has.
	Start        Place
	Lines        []Line
	Instructions int
}

// A File is the assembly of one source.
type File struct {
	Functions []*Function
	// Aliases has the symbol for which another stands, as one variant of a constructor may.
	Aliases map[string]string
	// constants holds the data directives that follow each local label.
	constants map[string][]string
}

var (
	quoted = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)
	data   = lazy.Regexp(`^\.(string|asci[iz]|byte|[248]byte|short|value|h?word|long|int|quad|[xd]word|zero|space)\s`)
)

// Parse reads any text, and leaves out what it does not understand.
func Parse(text string) *File {
	p := parser{File: &File{}, paths: map[string]string{}}
	p.Aliases, p.constants = map[string]string{}, map[string][]string{}
	for line := range strings.Lines(text) {
		p.read(line)
	}
	p.end()
	return p.File
}

type parser struct {
	*File
	// paths are keyed by their number.
	paths map[string]string
	// open is the function that is being read, or nil.
	open *Function
	at   Place
	// labels are the local ones since the last instruction, and hasData says that data has followed them.
	labels  []string
	hasData bool
	// inDebug is set in the sections of debug information, which are most of a file.
	inDebug bool
}

func (p *parser) read(raw string) {
	line := strings.TrimSpace(raw)
	if line == "" || strings.ContainsRune("#@;", rune(line[0])) || strings.HasPrefix(line, "//") {
		return
	}
	if label, ok := strings.CutSuffix(line, ":"); ok && !strings.ContainsAny(label, " \t") {
		p.readLabel(strings.Trim(label, `"`))
	} else if line[0] == '.' && !strings.HasPrefix(line, ".inst") {
		p.readDirective(line)
	} else if p.open != nil {
		for _, label := range p.labels {
			if !p.hasData {
				p.open.Lines = append(p.open.Lines, Line{Text: label, Label: true})
			}
		}
		p.labels, p.hasData = nil, false
		p.open.Lines = append(p.open.Lines, Line{Text: strings.Replace(line, "\t", " ", 1), At: p.at})
		p.open.Instructions++
	}
}

func (p *parser) readLabel(label string) {
	switch {
	case p.inDebug || label == "":
	case label[0] == '.' || label[0] == '$' || '0' <= label[0] && label[0] <= '9' || strings.HasSuffix(label, "$local"):
		if p.hasData {
			p.labels, p.hasData = nil, false
		}
		p.labels = append(p.labels, label)
	case p.open != nil && p.open.Instructions > 0 && strings.HasPrefix(label, p.open.Symbol+".cold"):
		p.open.Lines = append(p.open.Lines, Line{Text: label, Label: true})
	default:
		p.end()
		p.open = &Function{Symbol: label}
	}
}

func (p *parser) readDirective(line string) {
	name, operands := line, ""
	if i := strings.IndexAny(line, " \t"); i > 0 {
		name, operands = line[:i], strings.TrimSpace(line[i:])
	}
	switch name {
	case ".section", ".text", ".data", ".bss":
		p.inDebug = strings.HasPrefix(operands, ".debug")
	case ".file":
		number, _, _ := strings.Cut(operands, " ")
		var file string
		for _, part := range quoted.Get().FindAllString(operands, 2) { // The folder may come first.
			if part, _ = strconv.Unquote(part); path.IsAbs(part) || strings.Index(part, ":") == 1 {
				file = part
			} else {
				file = path.Join(file, part)
			}
		}
		p.paths[number] = file
	case ".loc":
		if fields := strings.Fields(operands); len(fields) >= 2 {
			p.at.Path = p.paths[fields[0]]
			p.at.Line, _ = strconv.Atoi(fields[1])
			if p.open != nil && p.open.Start.Line == 0 {
				p.open.Start = p.at
			}
		}
	case ".set", ".thumb_set":
		alias, symbol, _ := strings.Cut(operands, ",")
		p.Aliases[alias] = strings.TrimSpace(symbol)
	case ".size":
		if p.open != nil && strings.HasPrefix(operands, p.open.Symbol+",") {
			p.end()
		}
	default:
		if !p.inDebug && len(p.labels) > 0 && data.Get().MatchString(line) {
			// Earlier labels only mark where the code ends.
			label := p.labels[len(p.labels)-1]
			p.constants[label], p.hasData = append(p.constants[label], name+" "+operands), true
		}
	}
}

func (p *parser) end() {
	if p.open != nil && p.open.Instructions > 0 {
		p.Functions = append(p.Functions, p.open)
	}
	p.open, p.labels, p.hasData, p.at = nil, nil, false, Place{}
}
