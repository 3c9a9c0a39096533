package proc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Why a process was ended, when that is not an error.
var (
	errTimedOut = errors.New("timed out")
	errStopped  = errors.New("stopped")
)

// Process is a started program. Its methods are safe for concurrent use.
type Process struct {
	// Stdin is a pipe to the program, unless the Command had its own.
	Stdin io.WriteCloser
	// Stdout is a pipe from the program, unless the Command had its own. What
	// the program wrote stays readable after it ends. Read it to its end, close
	// it or call Stop.
	Stdout io.ReadCloser

	end    context.CancelCauseFunc
	done   chan struct{}
	result Result
	err    error
}

// Done is closed when the program and its descendants are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done, and returns what Run would.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

// Stop closes the program's input, gives it grace to exit by itself, then ends
// it. Unread output is dropped.
func (p *Process) Stop(grace time.Duration) (Result, error) {
	if p.Stdin != nil {
		p.Stdin.Close()
	}
	select {
	case <-p.done:
	case <-time.After(grace):
		p.end(errStopped)
		<-p.done
	}
	if p.Stdout != nil {
		p.Stdout.Close()
	}
	return p.Wait()
}

// launch is what each system needs to start a program.
type launch struct {
	path, dir string
	args, env []string
	stdio     [3]*os.File
	trusted   bool
	rawArgs   bool
	watch     *Watch // may be nil
}

// A tree is a running program and its descendants. It waits until all are gone,
// ending them early if ctx is cancelled. It is called once.
type tree func(ctx context.Context) (Result, error)

func (r *Runner) start(caller context.Context, c Command, interactive bool) (*Process, error) {
	if err := caller.Err(); err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	if !r.admit() {
		return nil, context.Canceled
	}
	ctx, end := context.WithCancelCause(caller)
	p := &Process{end: end, done: make(chan struct{})}
	began := time.Now()

	var wait tree
	streams, err := connect(c, p, interactive)
	if err == nil {
		wait, err = spawn(launch{
			c.Path, c.Dir, c.Args, r.environment(c), streams.child, c.Trusted, c.RawArgs, watchOf(caller),
		})
	}
	streams.closeChildEnds()
	if err != nil {
		streams.abandon()
		end(nil)
		r.running.Done()
		return nil, startFault(c.Path, err)
	}
	streams.copy(end)

	go func() {
		defer r.running.Done()
		defer close(p.done)
		defer end(nil)
		defer context.AfterFunc(r.closing, func() { end(context.Canceled) })()
		stopTimer := func() bool { return false }
		if c.Timeout > 0 {
			stopTimer = time.AfterFunc(c.Timeout, func() { end(errTimedOut) }).Stop
		}
		p.result, p.err = wait(ctx)
		stopTimer()
		p.result.Duration = time.Since(began)
		copyErr := streams.finish()
		switch cause := context.Cause(ctx); {
		case caller.Err() != nil:
			p.err = caller.Err()
		case copyErr != nil:
			p.err = copyErr
		case cause == errTimedOut:
			p.result.TimedOut = true
		case cause != nil && cause != errStopped:
			p.err = cause
		}
	}()
	return p, nil
}

func (c Command) check() error {
	if !filepath.IsAbs(c.Path) {
		return fault.New(errcode.InternalError, "the program %q has no absolute path", c.Path)
	}
	hasNUL := func(s string) bool { return strings.Contains(s, "\x00") }
	if slices.ContainsFunc(c.Args, hasNUL) || slices.ContainsFunc(c.Env, hasNUL) {
		return fault.New(errcode.InvalidArguments, "an argument or variable for %s holds a NUL character", filepath.Base(c.Path)).
			WithHint("remove it: no program can receive one")
	}
	if c.Dir != "" {
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return fault.New(errcode.IOError, "cannot run %s: its working folder %q is missing", filepath.Base(c.Path), filepath.Base(c.Dir))
		}
	}
	return nil
}

// startFault explains a failed start without the program's host path.
func startFault(path string, err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	err = hostfs.Cause(err)
	code := errcode.ToolFailed
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = errcode.ToolUnavailable
	case errors.Is(err, syscall.E2BIG):
		code = errcode.InputTooLarge
	}
	return fault.New(code, "cannot start %s: %v", filepath.Base(path), err)
}
