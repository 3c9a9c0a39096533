package buildout

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	numberedCandidate = lazy.Regexp(`^candidate \d+: `)
	candidateCount    = lazy.Regexp(`^there (is|are) (at least )?\d+ candidates?$`)
)

// A bullet is one of the nested notes that GCC 16 prints. Its place, if it has one, is on the next line.
type bullet struct {
	depth int
	text  string
}

// nestedState follows the tree of notes below one message.
type nestedState struct {
	waiting *bullet
	// candidateDepth is that of the message's own candidates, and zero before the first.
	candidateDepth int
	// Notes deeper than skipBelow are about the candidates of a candidate.
	skipBelow int
}

// readNested reads a nested note or its place, and files it as the flat note of an older GCC.
func (p *Parser) readNested(line string) bool {
	n := &p.compiler.nested
	text := strings.TrimLeft(line, " ")
	depth := len(line) - len(text)
	if depth == 0 || p.open == nil || p.open.kind != kindCompile {
		p.fileBullet(place{})
		return false
	}
	for _, mark := range []string{"• ", "* "} {
		if text, ok := strings.CutPrefix(text, mark); ok {
			p.fileBullet(place{})
			n.waiting = &bullet{depth, strings.TrimSpace(text)}
			return true
		}
	}
	if origin, ok := strings.CutSuffix(strings.TrimRight(text, " "), ":"); ok && n.waiting != nil &&
		!strings.HasPrefix(origin, "from ") {
		if at, ok := p.parsePlace(origin); ok {
			p.fileBullet(at)
			return true
		}
	}
	p.fileBullet(place{})
	return false
}

func (p *Parser) fileBullet(at place) {
	c := &p.compiler
	b, n := c.nested.waiting, &c.nested
	if n.waiting = nil; b == nil || p.open == nil {
		return
	}
	c.includes, c.awaitingCaret = nil, false
	if n.skipBelow > 0 && b.depth > n.skipBelow {
		return
	}
	n.skipBelow = 0
	inCandidate := n.candidateDepth > 0 && b.depth > n.candidateDepth
	switch reason, isError := strings.CutPrefix(b.text, "error: "); {
	case isError:
		// A library's candidates are seldom shown, but this may be all that names the mistake.
		if !p.open.at.own() && len(p.open.notes) == 0 {
			p.open.notes = []remark{{text: reason}}
		}
		p.note(remark{at, " " + reason})
	case inCandidate && (candidateCount.Get().MatchString(b.text) || numberedCandidate.Get().MatchString(b.text)):
		n.skipBelow = b.depth
	case printed.HasAnyPrefix(b.text, "required from ", "required by ", "required for ", "recursively ", "in requirements",
		"set "),
		strings.Contains(b.text, ": In "):
	case inCandidate:
		p.note(remark{at, " " + b.text})
	default:
		if strings.HasPrefix(b.text, "candidate") {
			n.candidateDepth = b.depth
		}
		p.note(remark{at, b.text})
	}
}
