// Package session keeps what is known of a workspace's code in step with the files on disk.
//
// A session holds the compilation database, a catalog of the files, the index,
// and one clangd that parses the documents which queries open. None of them
// notices a change by itself, so each query first asks what changed.
package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/watch"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Options are what a session stands on.
type Options struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	Builds *build.Workspace
	// StateDir keeps the index, and the files that clangd is given.
	StateDir string
	// CompileCommands is the database policy: auto, required or off.
	CompileCommands string
	// Wait is how long a query waits for the index, unless it says otherwise.
	Wait time.Duration
}

// Need says how a query is to be run.
type Need struct {
	// WaitSeconds bounds the wait for the index. Nil means the operator's default.
	WaitSeconds *float64
}

// Session is one workspace's. It is safe for concurrent use: queries hold its
// lock one at a time, and give it up while they wait for the index. The index's
// workers, and the goroutine that Start leaves to feed them, run beside the queries.
type Session struct {
	opts Options
	// lock is a channel so that a wait for it can be cancelled.
	lock chan struct{}

	// These belong to whoever holds the lock.
	state
	given string // the database folder that a client named

	mu    sync.Mutex
	shown shown
}

// state is what Stop discards.
type state struct {
	tree     *watch.Tree // nil until the first query
	database database
	settings settings
	catalog  *catalog.Catalog
	index    *index.Index
	memo     nav.Memo
	parser   *parser // nil until a query opens a document
	checker  checker
	crashes  int // of the parser, since the last answer or change
	// endPass ends the indexing of every file that Start began.
	endPass context.CancelFunc
}

// New returns a session. It reads and starts nothing.
func New(opts Options) *Session { return &Session{opts: opts, lock: make(chan struct{}, 1)} }

// Run calls ask with a query that sees every change made before Run was called.
// It calls ask again with a new query after nav.ErrIndexing, and once if clangd dies.
func (s *Session) Run(ctx context.Context, need Need, ask func(*Query) error) error {
	wait := s.opts.Wait
	if need.WaitSeconds != nil {
		wait = time.Duration(*need.WaitSeconds * float64(time.Second))
	}
	deadline := time.Now().Add(wait)
	for retried := false; ; {
		q := &Query{session: s, deadline: deadline, read: map[string]*Document{}}
		switch err := q.attempt(ctx, ask); {
		case errors.Is(err, nav.ErrIndexing):
			if err := q.awaitIndex(ctx); err != nil {
				return err
			}
		case !errors.Is(err, lsp.ErrClosed):
			return err
		case retried:
			return fault.New(errcode.ToolFailed, "clangd ended while it was answering").
				WithHint("the next call starts it again; if this repeats, the code may crash this version of clangd")
		default:
			retried = true
		}
	}
}

func (q *Query) attempt(ctx context.Context, ask func(*Query) error) error {
	s := q.session
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.release()
	if err := s.refresh(ctx); err != nil {
		s.show(err)
		return err
	}
	err := ask(q)
	if q.index, q.news = s.index, s.index.News(); err == nil {
		s.crashes = 0
	}
	return err
}

// awaitIndex returns when the index has news, or the query's time is up.
func (q *Query) awaitIndex(ctx context.Context) error {
	timeUp, report := time.NewTimer(time.Until(q.deadline)), time.NewTicker(time.Second)
	defer timeUp.Stop()
	defer report.Stop()
	for {
		done, total, _ := q.index.Progress()
		progress.Report(ctx, "indexing", done, total)
		select {
		case <-report.C:
		case <-q.news:
			return nil
		case <-timeUp.C:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Session) acquire(ctx context.Context) error {
	select {
	case s.lock <- struct{}{}:
		if ctx.Err() != nil {
			s.release()
		}
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Session) release() { <-s.lock }

// refresh tells every part of the session what has changed.
func (s *Session) refresh(ctx context.Context) error {
	first := s.tree == nil
	if first {
		s.tree = watchWorkspace(s.opts.FS.Root(), s.opts.StateDir)
		s.catalog = catalog.New(s.opts.FS)
		s.index = index.New(s.catalog, s.opts.StateDir)
	}
	changed := s.tree.Changes()
	touched := len(changed) > 0
	if project := s.catalog.Project; project != nil {
		inputs := project.Update(changed)
		changed = slices.Concat(changed, inputs)
		s.parser.hear(changed, inputs)
		s.checker.hear(changed, inputs)
	}
	if len(changed) > 0 {
		s.crashes = 0
		s.catalog.Update(changed)
	}
	s.catalog.CheckIgnored(ctx)
	reconfigured := s.settings.update(s.opts.FS.Root(), s.opts.Runner.Env(), s.tree, first, changed)
	replaced, err := s.openDatabase(ctx, touched || reconfigured)
	if replaced || reconfigured {
		s.catalog.Settings = s.settings.all
		s.catalog.Generation++
		s.index.Reset()
		s.checker.reset()
		s.stopParser()
	}
	if err != nil {
		return err
	}
	if s.index.Options.Runner == nil || replaced || reconfigured {
		program, err := s.opts.Tools.Find(ctx, toolchain.Clangd)
		if err != nil {
			return err
		}
		s.index.Options = server.Options{Runner: s.opts.Runner, Program: program, Root: s.opts.FS.Root(), UserSettings: s.settings.user}
	}
	s.show(nil)
	return nil
}

func watchWorkspace(root, stateDir string) *watch.Tree {
	outputs := []string{".o", ".obj", ".a", ".lib", ".so", ".dll", ".exe", ".pdb", ".d", ".gch", ".pch", ".log"}
	return watch.New(root, watch.Options{
		Match:   func(name string) bool { return !slices.Contains(outputs, filepath.Ext(name)) },
		SkipDir: func(abs string) bool { return abs == stateDir || filepath.Base(abs) == ".cache" },
	})
}

// Start starts clangd, with the database in the absolute folder dir if that is
// not empty, and begins to index every file. It does not wait for the index.
func (s *Session) Start(ctx context.Context, dir string) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.release()
	before := s.given
	s.given, s.crashes, s.database.chosen = dir, 0, false
	err := s.refresh(ctx)
	if err == nil {
		err = s.startParser(ctx, "")
	}
	if s.show(err); err != nil {
		s.given, s.database.chosen = before, false
		return err
	}
	s.beginPass()
	return nil
}

// Stop ends clangd, and reports whether it was running. The next query starts it again.
func (s *Session) Stop(ctx context.Context) (wasRunning bool, err error) {
	if err := s.acquire(ctx); err != nil {
		return false, err
	}
	defer s.release()
	wasRunning = s.Status().State == "running"
	if s.endPass != nil {
		s.endPass()
	}
	s.stopParser()
	s.checker.reset()
	if s.tree != nil {
		s.tree.Close()
		s.index.Close()
	}
	s.state, s.given = state{}, ""
	s.show(nil)
	return wasRunning, nil
}
