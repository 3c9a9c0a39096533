// Package quality formats and lints C and C++ with clang-format and clang-tidy,
// and finds faults with sanitizers.
package quality

import (
	"runtime"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Options are what the toolset stands on.
type Options struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	Git    *gitcmd.Git
	Builds *build.Workspace
	Jobs   *job.Table
	// Debugger gives the stacks of tests that crash or hang under the sanitizers.
	Debugger testrun.Debugger
}

// Handler serves the quality toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	opts Options
	// analysing has a slot for each processor, which all clang-tidy jobs share.
	analysing chan struct{}
	fixes     fixStore

	mu                   sync.Mutex
	lastFormat, lastTidy verdict
}

// New returns a handler. It reads and starts nothing.
func New(opts Options) *Handler {
	return &Handler{opts: opts, analysing: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// readable makes what a program said fit for a result.
func (h *Handler) readable(text string) string {
	return buildout.Readable(text, h.opts.FS.Scrub, limit.DiagnosticMessage)
}
