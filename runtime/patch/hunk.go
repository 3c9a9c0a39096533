package patch

import (
	"cmp"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Hunk is one run of changes with the lines around it.
type Hunk struct {
	// Start is the header's first old line, or -1 if it gives none. In a hunk
	// without old lines it is the line to insert after.
	Start int
	// Counted reports that the header's counts agree with Lines.
	Counted bool
	Lines   []Line
}

// Line is a line of a hunk.
type Line struct {
	Op   byte // ' ', '-' or '+'
	Text string
	// Ending is "\n", "\r\n", or "" before "\ No newline at end of file".
	Ending string
}

func (l Line) changes() bool { return l.Op != ' ' }

// side returns the text of the lines that the file has before ('-') or after ('+').
func (h Hunk) side(op byte) []string {
	var texts []string
	for _, l := range h.Lines {
		if l.Op == ' ' || l.Op == op {
			texts = append(texts, l.Text)
		}
	}
	return texts
}

var hunkHeader = lazy.Regexp(`^@@\s*-(\d{1,9})(?:,(\d{1,9}))?\s+\+\d+(?:,(\d{1,9}))?`)

// parseHunk reads the lines up to the next header. It trusts the counts only
// to tell where trailing prose begins.
func parseHunk(header string, body []string) Hunk {
	h := Hunk{Start: -1}
	oldLeft, newLeft := -1, -1
	if m := hunkHeader.Get().FindStringSubmatch(header); m != nil {
		h.Start, _ = strconv.Atoi(m[1])
		oldLeft, _ = strconv.Atoi(cmp.Or(m[2], "1"))
		newLeft, _ = strconv.Atoi(cmp.Or(m[3], "1"))
	}
	counted := -1 // the number of lines that the counts cover
	sure := 0     // the number of lines that cannot be trailing prose
	inProse := false
	for i, text := range body {
		if strings.HasSuffix(header, "\r") {
			text = strings.TrimSuffix(text, "\r") // the whole patch has CRLF, which says nothing of the file
		}
		if counted == len(h.Lines) && (strings.HasPrefix(text, "```") || text == "-- " && i+1 < len(body) && startsWithDigit(body[i+1])) {
			break // a closing fence, or the signature of git format-patch
		}
		if strings.HasPrefix(text, `\ `) && len(h.Lines) > 0 {
			last := &h.Lines[len(h.Lines)-1]
			last.Text, last.Ending = last.Text+strings.TrimSuffix(last.Ending, "\n"), ""
			continue
		}
		line, marked := parseLine(text)
		h.Lines = append(h.Lines, line)
		inProse = !line.changes() && (inProse || !marked && line.Text != "")
		if marked && !inProse {
			sure = len(h.Lines)
		}
		if line.Op != '+' {
			oldLeft--
		}
		if line.Op != '-' {
			newLeft--
		}
		if oldLeft == 0 && newLeft == 0 {
			counted = len(h.Lines)
		}
	}
	// Unmarked lines at the end belong to the hunk only if they are counted blank ones.
	for sure < counted && h.Lines[sure].Text == "" {
		sure++
	}
	h.Lines, h.Counted = h.Lines[:sure], sure == counted
	return h
}

// parseLine takes a line without a mark for context that lost its space. That
// is safe, since context must match the file.
func parseLine(text string) (line Line, marked bool) {
	line = Line{Op: ' ', Text: text, Ending: "\n"}
	if marked = text != "" && strings.IndexByte(" -+", text[0]) >= 0; marked {
		line.Op, line.Text = text[0], text[1:]
	}
	if body, ok := strings.CutSuffix(line.Text, "\r"); ok {
		line.Text, line.Ending = body, "\r\n"
	}
	return line, marked
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
