// Package proc is the only starter of processes. It guarantees that neither a
// program nor anything that the program started outlives a cancellation, a
// time-out, the program's own exit or the server, even a server that is killed.
//
// On Linux and macOS each program runs under a keeper, a second copy of this
// executable that ends the whole tree when its pipe from the server closes. On
// Windows a Job Object does the same. macOS cannot follow a descendant that
// starts a session of its own.
package proc

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Command describes one run of a program. No shell is involved.
type Command struct {
	// Path is absolute: the runner searches nowhere.
	Path string
	Args []string
	// RawArgs leaves Args unquoted on Windows, for cmd.exe, which has its own rules.
	RawArgs bool
	Dir     string
	// Env holds NAME=value entries that add to, and override, the runner's.
	Env []string
	// ReplaceEnv makes Env the whole environment.
	ReplaceEnv bool

	// A nil stream is the null device, never the server's own. The same writer
	// for Stdout and Stderr means one pipe, which keeps their order. An error
	// from any of the three ends the program, and is returned.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// InputFile, in place of Stdin, becomes the program's own input, so that nothing
	// is read from it that the program does not read. It is closed here.
	InputFile *os.File
	// Text means that the output is messages and not data, so that on Windows
	// the two writers get it decoded from the console's code page.
	Text bool

	// Timeout is unlimited when zero.
	Timeout time.Duration
	// Trusted saves the keeper's few milliseconds where the system can end the
	// program without one. It is for short programs that leave nothing behind
	// and never run the project's code: version probes, git, rg.
	Trusted bool
}

// Result says how a program ended.
type Result struct {
	// ExitCode is -1 when a signal ended the program.
	ExitCode int
	// Signal is a name such as "SIGSEGV", or empty. On Windows it describes
	// an ExitCode that stands for a crash; see WindowsCrash.
	Signal   string
	TimedOut bool
	Duration time.Duration
}

// OK reports whether the program exited with 0, in time.
func (r Result) OK() bool { return r.ExitCode == 0 && !r.TimedOut }

// Runner starts programs. It is safe for concurrent use.
type Runner struct {
	env []string

	mu      sync.Mutex
	closed  bool
	closing context.Context
	close   context.CancelFunc
	running sync.WaitGroup
}

// NewRunner returns a runner whose programs get the environment env.
func NewRunner(env []string) *Runner {
	r := &Runner{env: env}
	r.closing, r.close = context.WithCancel(context.Background())
	return r
}

// Run returns once the program and its descendants are gone and their output
// is written. A non-zero exit or a time-out is a Result; a cancellation is
// ctx.Err().
func (r *Runner) Run(ctx context.Context, c Command) (Result, error) {
	p, err := r.start(ctx, c, false)
	if err != nil {
		return Result{}, err
	}
	return p.Wait()
}

// Output is Run, collecting each of the two streams that c leaves nil.
func (r *Runner) Output(ctx context.Context, c Command) (stdout, stderr []byte, result Result, err error) {
	var out, errs capture
	if c.Stdout == nil {
		c.Stdout = &out
	}
	if c.Stderr == nil {
		c.Stderr = &errs
	}
	result, err = r.Run(ctx, c)
	return out.data.Bytes(), errs.data.Bytes(), result, err
}

// Start starts a program to talk to. Cancelling ctx ends it, so one that should
// outlast the call needs context.WithoutCancel.
func (r *Runner) Start(ctx context.Context, c Command) (*Process, error) {
	return r.start(ctx, c, true)
}

// Close ends every program and waits for that. Later starts fail as cancelled.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.close()
	r.running.Wait()
}

// admit counts one more running program, unless the runner is closed.
func (r *Runner) admit() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.running.Add(1)
	}
	return !r.closed
}

// capture is a buffer that refuses to grow without bound.
type capture struct{ data bytes.Buffer }

func (c *capture) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > limit.CapturedOutput {
		return 0, fault.New(errcode.ToolFailed, "a program printed more than %d MiB", limit.CapturedOutput>>20).
			WithHint("ask for less at once")
	}
	return c.data.Write(p)
}
