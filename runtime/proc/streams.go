package proc

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
)

// streams joins a program's standard files to the caller's readers and writers.
type streams struct {
	child [3]*os.File

	input   *os.File
	source  io.Reader
	outputs []*output
	isText  bool
	copying int
	copied  chan error
}

// connect opens the files for c. With interactive, the input and output that c
// leaves nil become p's pipes. The streams need closing even after an error.
func connect(c Command, p *Process, interactive bool) (s *streams, err error) {
	s = &streams{source: c.Stdin, isText: c.Text, copied: make(chan error, 2)}
	if c.InputFile != nil {
		s.child[0] = c.InputFile
	} else if c.Stdin == nil && !interactive {
		s.child[0], err = os.Open(os.DevNull)
	} else {
		s.child[0], s.input, err = os.Pipe()
	}
	if err != nil {
		return s, err
	}
	if s.child[1], err = s.openOutput(c.Stdout, interactive); err != nil {
		return s, err
	}
	if interactive && c.Stdin == nil {
		p.Stdin = s.input
	}
	if interactive && c.Stdout == nil {
		p.Stdout = s.outputs[0]
	}
	if c.Stderr != nil && reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		s.child[2] = s.child[1]
	} else {
		s.child[2], err = s.openOutput(c.Stderr, false)
	}
	return s, err
}

func (s *streams) openOutput(sink io.Writer, piped bool) (*os.File, error) {
	if sink == nil && !piped {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	r, w, err := os.Pipe()
	if err == nil {
		s.outputs = append(s.outputs, &output{pipe: r, sink: sink})
	}
	return w, err
}

func (s *streams) closeChildEnds() {
	for _, file := range s.child {
		file.Close()
	}
}

// abandon closes our ends when the program did not start.
func (s *streams) abandon() {
	s.input.Close()
	for _, out := range s.outputs {
		out.Close()
	}
}

// copy moves data in the background, and calls fail if the caller's side fails.
func (s *streams) copy(fail func(error)) {
	if s.source != nil {
		go s.feed(fail)
	}
	for _, out := range s.outputs {
		if out.sink == nil {
			continue
		}
		s.copying++
		go func() {
			var printed io.Reader = out
			if s.isText {
				printed = decodeConsole(out, consoleCodePage())
			}
			_, err := io.Copy(out.sink, printed)
			if err != nil {
				fail(err)
			}
			out.Close()
			s.copied <- err
		}()
	}
}

// feed is not waited for, since the source may block for ever. A program need
// not read all its input, so a failed write is no error.
func (s *streams) feed(fail func(error)) {
	defer s.input.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := s.source.Read(buffer)
		if _, writeErr := s.input.Write(buffer[:n]); writeErr != nil || err == io.EOF {
			return
		}
		if err != nil {
			fail(err)
			return
		}
	}
}

// finish delivers the rest of the output of a program that has ended.
func (s *streams) finish() (err error) {
	s.input.Close()
	for _, out := range s.outputs {
		out.ended.Store(true)
		out.pipe.SetReadDeadline(time.Now().Add(limit.PipeDrain))
	}
	for range s.copying {
		if copyErr := <-s.copied; err == nil {
			err = copyErr
		}
	}
	return err
}

// output is our end of an output pipe. A process beyond our reach may hold the
// other end open, so once the program has ended, the time spent waiting for data
// is limited. The time that the reader spends elsewhere is not.
type output struct {
	pipe   *os.File
	sink   io.Writer
	ended  atomic.Bool
	waited time.Duration
	atEOF  bool
}

func (o *output) Read(p []byte) (int, error) {
	if o.atEOF {
		return 0, io.EOF
	}
	if o.ended.Load() {
		began := time.Now()
		o.pipe.SetReadDeadline(began.Add(limit.PipeDrain - o.waited))
		defer func() { o.waited += time.Since(began) }()
	}
	n, err := o.pipe.Read(p)
	if err == io.EOF || errors.Is(err, os.ErrDeadlineExceeded) {
		o.atEOF = true
		o.pipe.Close()
		return n, io.EOF
	}
	return n, err
}

func (o *output) Close() error {
	o.pipe.Close()
	return nil
}
