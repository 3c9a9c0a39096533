package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

var (
	errBinary   = errors.New("a binary file")
	errLongLine = errors.New("a line is too long")
)

// firstRead holds most source files, and is all that is read of a binary one.
const firstRead = 64 << 10

// scanner is the built-in search. It reuses its buffers, so it is for one goroutine.
type scanner struct {
	*pattern
	opener workfs.Opener
	raw    []byte
	next   []int // for each probe, its next place in the text at hand
	// scanned counts the bytes of text, and tried those of the lines that were given to the regex.
	scanned, tried int
}

// blocks gives a file's text to each as UTF-8, in pieces of whole lines, until
// it returns false. A file of up to limit.SearchLine bytes is one piece.
func (s *scanner) blocks(name string, file io.Reader, each func(text []byte) bool) error {
	var encoding textpos.Encoding
	s.raw = s.raw[:0]
	for {
		atEnd, err := s.fill(file, firstRead)
		if err == nil && !atEnd {
			if encoding == "" {
				if _, _, isText := detect(name, s.raw); !isText {
					return errBinary
				}
			}
			atEnd, err = s.fill(file, limit.SearchLine)
		}
		if err != nil {
			return err
		}
		if encoding == "" && atEnd && s.rulesOut(s.raw) {
			s.scanned += len(s.raw)
			return nil
		}
		start, end := 0, len(s.raw)
		if encoding == "" {
			var ok bool
			if encoding, start, ok = detect(name, s.raw); !ok {
				return errBinary
			}
		}
		if !atEnd {
			if end = afterLastLine(s.raw, encoding); end == 0 {
				return errLongLine
			}
		}
		text := s.raw[start:end]
		if encoding != textpos.UTF8 || !utf8.Valid(text) {
			text = []byte(encoding.Decode(text))
		}
		if !each(text) || atEnd {
			return nil
		}
		s.raw = append(s.raw[:0], s.raw[end:]...)
	}
}

// rulesOut reports whether a whole file surely is text without a match, which saves decoding
// most files. ASCII is the same in every encoding but UTF-16, which has a mark or NULs.
func (s *scanner) rulesOut(raw []byte) bool {
	if !s.sameBytes || len(raw) == 0 || raw[0] >= 0xFE || bytes.IndexByte(raw, 0) >= 0 {
		return false
	}
	return !slices.ContainsFunc(s.probes, func(p probe) bool { return p.index(raw) < len(raw) })
}

// detect is textpos.Detect, but also takes for text a file with a few stray NULs,
// which compilers accept. A file that is no C or C++ must look like text otherwise.
func detect(name string, raw []byte) (e textpos.Encoding, bom int, isText bool) {
	if e, bom, isText = textpos.Detect(raw); isText {
		return e, bom, true
	}
	const codePerNUL, textPerNUL = 8, 256 // the fewest bytes for each NUL
	head := raw[:min(len(raw), firstRead)]
	nuls := bytes.Count(head, []byte{0})
	isControl := func(b byte) bool { return b > 0 && b < '\t' || b > '\r' && b < ' ' }
	if cxxfile.IsCode(name) && nuls*codePerNUL <= len(head) ||
		nuls*textPerNUL <= len(head) && !slices.ContainsFunc(head, isControl) {
		return textpos.Detect(bytes.ReplaceAll(raw, []byte{0}, []byte{' '}))
	}
	return "", 0, false
}

// fill reads until the buffer holds size bytes, or the file ends.
func (s *scanner) fill(file io.Reader, size int) (atEnd bool, err error) {
	for len(s.raw) < size {
		s.raw = slices.Grow(s.raw, min(size-len(s.raw), max(len(s.raw), firstRead)))
		n, err := file.Read(s.raw[len(s.raw):min(cap(s.raw), size)])
		if s.raw = s.raw[:len(s.raw)+n]; err == io.EOF {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

// afterLastLine is the offset after the last line break, or 0.
func afterLastLine(raw []byte, encoding textpos.Encoding) int {
	lineBreak, _ := encoding.Append(nil, "\n")
	for end := len(raw) - len(raw)%len(lineBreak); end > 0; end -= len(lineBreak) {
		if bytes.HasSuffix(raw[:end], lineBreak) {
			return end
		}
	}
	return 0
}

// matches yields the offset of each matching line of text, and the line.
func (s *scanner) matches(ctx context.Context, text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		s.scanned += len(text)
		s.next = s.next[:0]
		for range s.probes {
			s.next = append(s.next, -1)
		}
		for from := 0; from < len(text); {
			start, certain := s.skip(text, from)
			if start == len(text) || ctx.Err() != nil {
				return
			}
			line, rest, _ := bytes.Cut(text[start:], []byte{'\n'})
			line, from = bytes.TrimSuffix(line, []byte{'\r'}), len(text)-len(rest)
			if !certain {
				s.tried += len(line)
			}
			if (certain || s.matchesLine(ctx, line)) && !yield(start, line) {
				return
			}
		}
	}
}

// skip goes from the start of a line to the start of the next that holds a probe, or to
// the end, and tells if that line is certain to match. In all, each probe passes over text once.
func (s *scanner) skip(text []byte, from int) (start int, certain bool) {
	if s.probes == nil {
		return from, false
	}
	nearest := len(text)
	for i := range s.probes {
		if s.next[i] < from {
			s.next[i] = from + s.probes[i].index(text[from:])
		}
		nearest = min(nearest, s.next[i])
	}
	if nearest == len(text) {
		return nearest, false
	}
	// A sign that stands for k or s is not the query's own needle.
	certain = s.plain && text[nearest] < utf8.RuneSelf
	return from + bytes.LastIndexByte(text[from:nearest], '\n') + 1, certain
}
