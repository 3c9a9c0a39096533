package ctest

import (
	"io"
	"time"
)

// A pacedWriter lets the output of a long run gather in its pipe. CTest flushes each line, and takes
// longer over a test the more of them it has, so that otherwise every line would wake the server.
// That costs several times as much as reading the line.
type pacedWriter struct {
	io.Writer
	// ended returns how many tests have ended.
	ended func() int
	// busyAt is when much output last came at once.
	busyAt time.Time
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	const (
		fewTests = 100
		perTest  = 50 * time.Microsecond
		longest  = 100 * time.Millisecond
		// A pipe that had this much in it could fill up in a pause, which would hold CTest up.
		busy = 32 << 10
	)
	n, err := w.Writer.Write(p)
	if len(p) >= busy {
		w.busyAt = time.Now()
	}
	if ended := w.ended(); ended > fewTests && time.Since(w.busyAt) > 20*longest {
		time.Sleep(min(time.Duration(ended)*perTest, longest))
	}
	return n, err
}
