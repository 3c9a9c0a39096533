package redact

import (
	"bytes"
	"io"
	"path"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Withheld stands for what a program says about a file that may not be read.
const Withheld = "[withheld: the file may not be read]"

const (
	colours = `(?:\x1b\[[0-9;]*[mK])*`
	// longestLead bounds the start of a line in which a diagnostic's place is looked for.
	longestLead = 1024
)

var (
	// diagnosticLead is a diagnostic up to its message, as GCC, Clang and MSVC print it.
	diagnosticLead = lazy.Regexp(`^` + colours + `((?:[A-Za-z]:)?[^:\x1b]+?)(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)):` +
		colours + ` ` + colours + `(?:(?:fatal error|error|warning|note|remark)(?: C\d+)?: |  )`)
	excerptLine = lazy.Regexp(`^` + colours + ` *(?:\d+|\+\+\+|\.+)? \|`)
	// Clang before 17 and GCC before 9 quote a line bare. Only the line of marks below it shows that it is source.
	marksLine = lazy.Regexp(`^(?:[ \t~^]|\x1b\[[0-9;]*[mK])*\r?\n?$`)
	fixItLine = lazy.Regexp(`^` + colours + `[ \t]`)
)

// excerptFilter takes out of a compiler's output the messages about concealed
// files, and the lines that it quotes from them. Their places stay.
type excerptFilter struct {
	conceals func(name string) bool
	// line is the start of the current line.
	line []byte
	// dropping is set for the rest of a withheld message.
	dropping bool
	// quoting is set from such a message to the end of its excerpt. Lines are then held until they end.
	quoting bool
	// undecided is a whole line that is source if a line of marks follows it.
	undecided []byte
	// afterMarks is set if the last line dropped was one of marks, which a suggested fix may follow.
	afterMarks bool
	// last and lastConcealed save asking about the same file again.
	last          string
	lastConcealed bool
}

func (f *excerptFilter) pass(out, data []byte, more bool) []byte {
	for piece := range bytes.Lines(data) {
		if !f.quoting || f.dropping {
			out = f.passPiece(out, piece)
		} else if f.line = append(f.line, piece...); endsLine(piece) || len(f.line) >= longestLead {
			out = f.passQuoted(out, f.takeLine())
		}
	}
	if more || !f.quoting || f.dropping {
		return out
	}
	if len(f.line) > 0 {
		out = f.passQuoted(out, f.takeLine())
	}
	return f.release(out)
}

func endsLine(piece []byte) bool { return piece[len(piece)-1] == '\n' }

func (f *excerptFilter) takeLine() (line []byte) {
	line, f.line = f.line, nil
	return line
}

func (f *excerptFilter) passPiece(out, piece []byte) []byte {
	if !f.dropping {
		out = f.passLine(out, piece)
	}
	if endsLine(piece) {
		f.line, f.dropping = f.line[:0], false
	}
	return out
}

// passQuoted takes a line after a withheld message, or the start of a long one, and drops it if it is an excerpt's.
func (f *excerptFilter) passQuoted(out, line []byte) []byte {
	isCut := !endsLine(line) && len(line) >= longestLead
	if marksLine.Get().Match(line) && (isCut || bytes.ContainsAny(line, "^~")) {
		f.undecided, f.afterMarks, f.dropping = nil, true, !endsLine(line)
		return out
	}
	switch out = f.release(out); {
	case !f.quoting:
	case excerptLine.Get().Match(line), isCut && !diagnosticLead.Get().Match(line):
		f.afterMarks, f.dropping = false, !endsLine(line)
		return out
	case endsLine(line):
		f.undecided = line
		return out
	}
	f.quoting = false
	return f.passPiece(out, line)
}

// release settles an undecided line that no marks follow. Unless it is a suggested fix, it ends the excerpt.
func (f *excerptFilter) release(out []byte) []byte {
	line := f.undecided
	if line == nil {
		return out
	}
	isFix := f.afterMarks && fixItLine.Get().Match(line)
	f.undecided, f.afterMarks, f.quoting = nil, false, isFix
	if isFix {
		return out
	}
	return f.passPiece(out, line)
}

// passLine passes on a piece of a line, unless it completes the lead of a diagnostic in a concealed file.
func (f *excerptFilter) passLine(out, piece []byte) []byte {
	passed := len(f.line)
	f.line = append(f.line, piece[:min(len(piece), longestLead-passed)]...)
	if passed == longestLead || !hasPlace(f.line) {
		return append(out, piece...)
	}
	at := diagnosticLead.Get().FindSubmatchIndex(f.line)
	if at == nil || at[1] <= passed || !f.isConcealed(string(f.line[at[2]:at[3]])) {
		return append(out, piece...)
	}
	f.dropping, f.quoting, f.afterMarks = true, true, false
	return append(append(out, piece[:at[1]-passed]...), Withheld+"\n"...)
}

// hasPlace is a quick test for the end of a line or column number.
func hasPlace(line []byte) bool {
	for at := 0; ; at++ {
		colon := bytes.IndexByte(line[at:], ':')
		if colon < 0 {
			return false
		}
		if at += colon; at > 0 && (line[at-1] == ')' || '0' <= line[at-1] && line[at-1] <= '9') &&
			at+1 < len(line) && (line[at+1] == ' ' || line[at+1] == '\x1b') {
			return true
		}
	}
}

// isConcealed takes a path that climbs out of a build tree to lead to the workspace.
func (f *excerptFilter) isConcealed(name string) bool {
	if name != f.last {
		rel := path.Clean(strings.ReplaceAll(name, `\`, "/"))
		for strings.HasPrefix(rel, "../") {
			rel = rel[len("../"):]
		}
		f.last, f.lastConcealed = name, f.conceals(rel)
	}
	return f.lastConcealed
}

// Excerpts returns a writer to sink that only withholds what a compiler says about
// the files that conceals accepts. It is for a parser, whose results are redacted later.
func Excerpts(sink io.Writer, conceals func(name string) bool) *Writer {
	return &Writer{sink: sink, excerpts: excerptFilter{conceals: conceals}}
}
