package headercost

import (
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// markText is in the message that GCC prints when its parser gets to a mark.
const markText = "forgemcp-mark"

// preprocessed is the output of GCC's preprocessor for one source.
type preprocessed struct {
	unit Unit
	// sizes has the bytes of each inclusion's own text.
	sizes []int
	// marked is the text with a mark wherever the file changes between two declarations, and at both ends.
	marked strings.Builder
	// stretches has the pieces between each mark and the next.
	stretches [][]piece
}

// A piece is a run of text from one inclusion.
type piece struct{ inclusion, size int }

// readPreprocessed follows the line markers, such as `# 1 "box.h" 1`, where a 1 enters a file and a 2 returns to one.
func readPreprocessed(text, source string, resolve func(string) string) *preprocessed {
	p := &preprocessed{unit: Unit{{Path: source, Parent: -1}}, sizes: []int{0}}
	// All of it counts as a system header, in which GCC is most lenient.
	p.marked.WriteString("# 1 \"unit\" 3\n")
	var scope declarationScope
	current, copied, fileChanged := 0, 0, true
	for t := range cxxlex.Tokens(text) {
		switch {
		case t.Index == 0:
			line, _, _ := strings.Cut(text[t.Offset:], "\n")
			name, flag, isMarker := parseLineMarker(line)
			if !isMarker {
				continue
			}
			p.marked.WriteString(text[copied:t.Offset])
			copied = t.Offset + len(line)
			if flag == '1' {
				p.unit, p.sizes = append(p.unit, Inclusion{Path: resolve(name), Parent: current}), append(p.sizes, 0)
				current, fileChanged = len(p.unit)-1, true
			} else if flag == '2' {
				current, fileChanged = max(p.unit[current].Parent, 0), true
			}
		case t.Index < 0:
			if fileChanged && scope.endsBefore(t.Text) || len(p.stretches) == 0 {
				p.marked.WriteString(text[copied:t.Offset])
				p.mark()
				copied, fileChanged, p.stretches = t.Offset, false, append(p.stretches, nil)
			}
			scope.read(t.Text)
			p.count(current, len(t.Text)+1)
		}
	}
	p.marked.WriteString(text[copied:])
	p.mark()
	return p
}

func (p *preprocessed) mark() { p.marked.WriteString("\n#pragma message \"" + markText + "\"\n") }

func (p *preprocessed) count(inclusion, size int) {
	stretch := &p.stretches[len(p.stretches)-1]
	if len(*stretch) == 0 || (*stretch)[len(*stretch)-1].inclusion != inclusion {
		*stretch = append(*stretch, piece{inclusion: inclusion})
	}
	(*stretch)[len(*stretch)-1].size += size
	p.sizes[inclusion] += size
}

// parseLineMarker returns the first flag, or 0 if there is none.
func parseLineMarker(line string) (name string, flag byte, ok bool) {
	number, rest, found := strings.Cut(strings.TrimPrefix(line, "# "), " ")
	end := strings.LastIndexByte(rest, '"')
	if _, err := strconv.Atoi(number); err != nil || !found || end < 1 {
		return "", 0, false
	}
	name, err := strconv.Unquote(rest[:end+1])
	if err != nil {
		name = rest[1:end]
	}
	if flags := strings.TrimSpace(rest[end+1:]); flags != "" {
		flag = flags[0]
	}
	return name, flag, true
}

// selfTimes shares the time between each two marks among the files there, by their sizes.
// It returns nil unless there is a time for every mark.
func (p *preprocessed) selfTimes(marks []time.Duration) []time.Duration {
	if len(marks) != len(p.stretches)+1 {
		return nil
	}
	times := make([]time.Duration, len(p.unit))
	for i, stretch := range p.stretches {
		size := 0
		for _, piece := range stretch {
			size += piece.size
		}
		for _, piece := range stretch {
			times[piece.inclusion] += share(marks[i+1]-marks[i], piece.size, size)
		}
	}
	return times
}

func share(whole time.Duration, part, of int) time.Duration {
	return time.Duration(float64(whole) * float64(part) / float64(max(of, 1)))
}

// A declarationScope follows the tokens, to tell where a pragma may stand.
type declarationScope struct {
	// depth counts the open brackets other than the braces of a namespace or of extern "C".
	depth int
	// inDeclaration means that one has begun, and opensScope that its next brace would be such a one.
	inDeclaration, opensScope bool
	// mayGoOn means that the declaration has a word such as struct, or a =, and no parameters after that.
	mayGoOn bool
	last    string
}

// endsBefore reports whether the last declaration is certain to have ended before a token.
func (d *declarationScope) endsBefore(token string) bool {
	if d.depth > 0 || d.inDeclaration {
		return false
	}
	// After a body, the declaration of a class or a variable goes on. A function's has ended.
	return d.last != "}" || !d.mayGoOn && token != "catch" && token != "," && token != "{" && token != ";"
}

func (d *declarationScope) read(token string) {
	d.inDeclaration = true
	switch token {
	case "struct", "class", "union", "enum", "=":
		d.mayGoOn = d.mayGoOn || d.depth == 0
	case "namespace":
		d.opensScope = d.depth == 0
	case "{":
		if d.depth == 0 && (d.opensScope || strings.HasPrefix(d.last, `"`)) {
			d.inDeclaration, d.opensScope, d.mayGoOn = false, false, false
		} else {
			d.mayGoOn = d.mayGoOn && (d.depth > 0 || d.last != ")")
			d.depth++
		}
	case "(", "[":
		d.depth++
	case ")", "]":
		d.depth = max(d.depth-1, 0)
	case "}":
		d.depth, d.inDeclaration = max(d.depth-1, 0), false
	case ";":
		d.inDeclaration, d.opensScope, d.mayGoOn = false, false, d.mayGoOn && d.depth > 0
	}
	d.last = token
}
