package proc

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"forgemcp.example/forgemcp/runtime/coredump"
)

// Tracing says whose crashes a [Watch] saves. A program gets its signals and ends as it would unwatched.
type Tracing string

const (
	// TraceNothing leaves every process alone until it is sampled.
	TraceNothing Tracing = ""
	// TraceProgram follows a program's threads, but not its children. It lets go of a program that would
	// behave differently when traced, so it suits a run whose result counts.
	TraceProgram Tracing = "program"
	// TraceAll follows every descendant. It turns LeakSanitizer off, which cannot work then.
	TraceAll Tracing = "all"
)

// A Watch looks into the programs that are started with its context, however deep in a driver that happens.
// It finds nothing unless [coredump.Supported]. It is safe for concurrent use.
type Watch struct {
	tracing Tracing

	// sampling is held while a process is stopped, since it can have only one tracer.
	sampling sync.Mutex

	mu      sync.Mutex
	dir     string // holds the dumps, and is made on first use
	closed  bool
	keepers map[int]bool
}

// A Running is a process that a watched program is, or has started.
type Running struct {
	PID, Parent int
	Program     string
	Args, Env   []string
	Age         time.Duration
	// Busy means that its main thread is not waiting for anything.
	Busy bool
}

// A Crash is a process at the moment of a signal such as SIGSEGV, which it may have gone on to handle.
type Crash struct {
	coredump.Dump
	// Handled means that the program had a handler for the signal.
	Handled bool
}

// NewWatch returns a watch, which must be closed.
func NewWatch(tracing Tracing) *Watch { return &Watch{tracing: tracing, keepers: map[int]bool{}} }

type watchKey struct{}

// Context returns a context whose programs are watched.
func (w *Watch) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchKey{}, w)
}

func watchOf(ctx context.Context) *Watch {
	w, _ := ctx.Value(watchKey{}).(*Watch)
	return w
}

// Close removes the dumps.
func (w *Watch) Close() {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.dir != "" {
		os.RemoveAll(w.dir)
	}
}

func (w *Watch) folder() (dir string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return "", os.ErrClosed
	}
	if w.dir == "" {
		w.dir, err = os.MkdirTemp("", "forgemcp-dumps-")
	}
	return w.dir, err
}

// Crashes returns the first crashes and the last, in their order. Call it when the programs have ended.
// The error says why there are none, if the system would not let them be traced.
func (w *Watch) Crashes() (crashes []Crash, err error) {
	dir, err := w.folder()
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == crashExtension {
			var c Crash
			if data, _ := os.ReadFile(filepath.Join(dir, entry.Name())); json.Unmarshal(data, &c) == nil {
				crashes = append(crashes, c)
			}
		}
	}
	if why, _ := os.ReadFile(filepath.Join(dir, problemFile)); len(crashes) == 0 && len(why) > 0 {
		return nil, fmt.Errorf("%s", why)
	}
	return crashes, nil
}

// The files in a watch's folder by which a tracing keeper and the server talk.
const (
	// A crashExtension file holds a Crash. The names sort by time.
	crashExtension = ".crash"
	// problemFile says why a program was not traced, or a crash not saved.
	problemFile = "problem"
)
