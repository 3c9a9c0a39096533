package proc

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"forgemcp.example/forgemcp/runtime/bound"
)

// decodeConsole turns what programs print into UTF-8. Some on Windows write that already, and others
// use the console's code page, often into one pipe. So each line that is not UTF-8 is taken to be in codePage.
func decodeConsole(output io.Reader, codePage encoding.Encoding) io.Reader {
	if codePage == nil {
		return output
	}
	return transform.NewReader(output, &consoleDecoder{codePage: codePage.NewDecoder()})
}

// A consoleDecoder does not wait for the end of a line, since that may be a prompt.
type consoleDecoder struct {
	codePage transform.Transformer
	// inCodePage means that the start of the current line was not UTF-8.
	inCodePage bool
}

func (d *consoleDecoder) Reset() { d.inCodePage = false }

func (d *consoleDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for line := range bytes.Lines(src) {
		ended := atEOF || bytes.HasSuffix(line, []byte{'\n'})
		text := line
		if !ended {
			text = bound.WholeCharacters(line)
		}
		if d.inCodePage = d.inCodePage || !utf8.Valid(text); d.inCodePage {
			n, m, err := d.codePage.Transform(dst[written:], line, ended)
			if written, read = written+n, read+m; err != nil {
				return written, read, err
			}
			d.inCodePage = !ended
			continue
		}
		if len(text) > len(dst)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(dst[written:], text), read+len(text)
		if len(text) < len(line) {
			return written, read, transform.ErrShortSrc
		}
	}
	return written, read, nil
}
