package redact

import (
	"io"
	"sync"
)

// Writer redacts a stream, however it is split into writes. Put it before
// whatever cuts or stores the stream, so that no limit can leave half a secret.
// It is safe for concurrent use.
type Writer struct {
	redactor *Redactor
	sink     io.Writer

	mu       sync.Mutex
	held     []byte // an end that may be the start of a secret
	excerpts excerptFilter
	urls     urlFilter
	// Each step has a buffer for what it passes on.
	quoted, out, last []byte
}

// Writer returns a writer to sink, which must be flushed at the stream's end.
// Secrets that are added later count from then on.
func (r *Redactor) Writer(sink io.Writer) *Writer {
	w := &Writer{redactor: r, sink: sink}
	if r != nil {
		w.excerpts.conceals = r.conceals
	}
	return w
}

func (w *Writer) Write(p []byte) (int, error) { return len(p), w.pass(p, true) }

// Flush passes on what was held back.
func (w *Writer) Flush() error { return w.pass(nil, false) }

func (w *Writer) pass(p []byte, more bool) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.excerpts.conceals != nil {
		w.quoted = w.excerpts.pass(w.quoted[:0], p, more)
		p = w.quoted
	}
	if known := w.redactor.forms(); len(known) > 0 {
		if len(w.held) > 0 {
			w.held = append(w.held, p...)
			p = w.held
		}
		var rest []byte
		w.out, rest = known.replace(w.out[:0], p, more)
		w.held, p = append(w.held[:0], rest...), w.out
	}
	if w.redactor != nil {
		w.last = w.urls.pass(w.last[:0], p, more)
		p = w.last
	}
	if len(p) > 0 {
		_, err = w.sink.Write(p)
	}
	return err
}
