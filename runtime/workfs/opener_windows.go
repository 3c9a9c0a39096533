package workfs

import (
	"io"
	"os"
)

// An Opener opens regular files whose paths Walk has just given, without checking their folders again.
type Opener struct{}

// Open opens a file to read.
func (*Opener) Open(w *FS, rel string) (io.ReadCloser, error) { return os.Open(w.Abs(rel)) }

// Close has nothing to release on Windows.
func (*Opener) Close() {}
