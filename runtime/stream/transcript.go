package stream

import (
	"bytes"
	"io"
	"regexp"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
)

// Source is one of a process's two output streams.
type Source byte

// The sources.
const (
	Stdout Source = iota
	Stderr
)

// Transcript keeps the latest output of a process, both streams in the order of
// their arrival. A cursor is the number of bytes that came before a place. It is
// safe for concurrent use.
type Transcript struct {
	mu      sync.Mutex
	text    ring
	sources ring // of each byte of text
	grown   chan struct{}
}

// NewTranscript returns a transcript that keeps size bytes.
func NewTranscript(size int) *Transcript {
	return &Transcript{text: ring{size: size}, sources: ring{size: size}}
}

// Writer returns the writer for one source.
func (t *Transcript) Writer(source Source) io.Writer { return &sourceWriter{t: t, source: source} }

type sourceWriter struct {
	t      *Transcript
	source Source
	labels []byte // the source, repeated
}

func (w *sourceWriter) Write(p []byte) (int, error) {
	t := w.t
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(w.labels) < len(p) {
		w.labels = bytes.Repeat([]byte{byte(w.source)}, len(p))
	}
	t.text.write(p)
	t.sources.write(w.labels[:len(p)])
	if t.grown != nil {
		close(t.grown)
		t.grown = nil
	}
	return len(p), nil
}

// End returns the cursor at the end, and a channel that is closed when that moves.
func (t *Transcript) End() (cursor int, grown <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.grown == nil {
		t.grown = make(chan struct{})
	}
	return t.text.end, t.grown
}

// Page is the output between two cursors.
type Page struct {
	Text [2]string // by Source
	Next int
	// Lost counts the bytes that had been dropped before the page, and Left those
	// that did not fit in it.
	Lost, Left int
}

// Read returns the output after a cursor, within room bytes of JSON. If more may
// come, it leaves half a character for the next page.
func (t *Transcript) Read(after, room int, more bool) Page {
	t.mu.Lock()
	from, end := max(after, t.text.start()), t.text.end
	text, sources := t.text.read(from, room), t.sources.read(from, room)
	t.mu.Unlock()

	page := Page{Lost: from - after}
	if from+len(text) < end || bound.Size(string(text)) > room {
		text = startWithin(text, room)
		page.Left = end - from - len(text)
	} else if more {
		text = bound.WholeCharacters(text)
	}
	var split [2][]byte
	for i, b := range text {
		split[sources[i]] = append(split[sources[i]], b)
	}
	page.Text, page.Next = [2]string{string(split[Stdout]), string(split[Stderr])}, from+len(text)
	return page
}

// Find looks for a pattern in the output after a cursor. resume is where to look
// next time: the start of a last line that is not finished.
func (t *Transcript) Find(pattern *regexp.Regexp, after int) (found bool, resume int) {
	t.mu.Lock()
	from := max(after, t.text.start())
	text := t.text.read(from, t.text.size)
	t.mu.Unlock()
	return len(text) > 0 && pattern.Match(text), from + max(bytes.LastIndexByte(text, '\n')+1, len(text)-limit.LogLine)
}
