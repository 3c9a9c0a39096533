// Package cmake configures, builds and tests a CMake project.
//
// Every tool starts by resolving a selection to a tree, which has no side
// effects. A tool that runs something then takes the tree's turn, and calls
// configureIfNeeded or ensureBuilt, which bring the tree value up to date.
package cmake

import (
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Options are what the toolset stands on, and the operator's defaults.
type Options struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	Git    *gitcmd.Git
	// LockDir is where the servers of one workspace take turns on a build tree.
	LockDir string

	// These are empty unless the operator set them.
	SourceDir, BuildDir, Preset, Kit, Generator, Configuration, Toolchain string
	// CompileCommands is the database policy: auto, required or off.
	CompileCommands string
	// Jobs is how many jobs a build runs at once, or zero for the default.
	Jobs int

	ConfigureTimeout, BuildTimeout, TestTimeout time.Duration
}

// Handler serves the cmake toolset for one workspace. It is safe for concurrent use.
type Handler struct {
	opts      Options
	turns     job.Turns // keyed by tree.dir
	databases compdb.Checker
	replies   fileapi.Replies
	redater   *workfs.Redater
	examiner  Examiner

	mu          sync.Mutex
	current     selection // the tree last configured or built; zero before that
	kit         string    // the id chosen with cmake__select_kit
	kitCount    int       // how often a kit was chosen
	operatorKit string    // the id that Options.Kit stands for, once looked up
	outcomes    map[outcomeKey]Outcome
}

// New returns a handler. It reads and starts nothing.
func New(opts Options) *Handler {
	return &Handler{
		opts: opts, turns: job.Turns{LockDir: opts.LockDir}, redater: opts.FS.Redater(isBuildInput), outcomes: map[outcomeKey]Outcome{},
	}
}

// Close stops watching the workspace.
func (h *Handler) Close() { h.redater.Close() }

// An Outcome is how a configure, a build or a test run ended.
type Outcome struct {
	Status           wire.Status
	Finished         time.Time
	Errors, Warnings int               // of a configure or a build
	Tests            *wire.TestSummary // of a test run
}

type step int

const (
	stepConfigure step = iota
	stepBuild
	stepTest
)

type outcomeKey struct {
	dir  string
	step step
}

// remember keeps how a step ended, for Component.
func (h *Handler) remember(t *tree, s step, outcome Outcome) {
	outcome.Finished = time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcomes[outcomeKey{t.dir, s}] = outcome
}

// makeCurrent makes t the tree of later calls that name none.
func (h *Handler) makeCurrent(t *tree) {
	if t.aside {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.current = selection{SourceDir: t.relSource, BinaryDir: t.relDir, Preset: t.presetName(), Kit: t.kitID}
	if t.multiConfig {
		h.current.Configuration = t.configuration
	}
}
