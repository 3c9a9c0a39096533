// Command winebridge stands in for the programs that cannot be installed under Wine.
//
// Built for Windows and named git.exe, say, it has the same command, built for Linux, run
// the real git. The two talk over loopback, in the network namespace of the matrix's row.
package main

import (
	"encoding/gob"
	"log"
	"os"
	"runtime"
	"sync"
)

const address = "127.0.0.1:7410"

// A request starts a program. Frames follow it, in both directions.
type request struct {
	Program, Dir string
	Args, Env    []string
}

// A frame is a piece of a stream, or else the end of the input or of the program.
type frame struct {
	Stream   int
	Data     []byte
	End      bool
	ExitCode int
}

// The streams, by their usual numbers.
const (
	stdin = iota
	stdout
	stderr
)

// A sender is safe for concurrent use.
type sender struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

func (s *sender) send(value any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encoder.Encode(value)
}

type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }

func main() {
	if runtime.GOOS != "windows" {
		log.Fatal(serve(os.Args[1]))
	}
	code, err := standIn(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}
