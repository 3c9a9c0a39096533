package session

import (
	"context"
	"slices"
	"sync/atomic"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Status is what the session last saw.
type Status struct {
	// State is stopped, running or failed.
	State string
	// DatabaseDir is absolute, and empty with fallback flags.
	DatabaseDir string
	// Caveat says why the compiler flags may be wrong.
	Caveat string
	Error  string
	// IndexReady says that no indexing is under way; otherwise Indexed of Total files are done.
	IndexReady     bool
	Indexed, Total int
}

// shown is the part of the session that can be read without its lock.
type shown struct {
	index    *index.Index
	pass     *pass
	database database
	err      error
}

func (s *Session) show(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown.index, s.shown.database, s.shown.err = s.index, s.database, err
}

// Status starts nothing, and waits for no query.
func (s *Session) Status() Status {
	s.mu.Lock()
	now := s.shown
	s.mu.Unlock()
	switch {
	case now.err != nil:
		return Status{State: "failed", Error: s.opts.FS.Scrub(fault.From(now.err).Message)}
	case now.index == nil:
		return Status{State: "stopped"}
	}
	status := Status{State: "running", DatabaseDir: now.database.dir, Caveat: now.database.stale}
	status.Indexed, status.Total, status.IndexReady = now.index.Progress()
	if p := now.pass; p != nil && !p.ended.Load() {
		status.Indexed, status.Total, status.IndexReady = int(p.done.Load()), int(p.total.Load()), false
	}
	return status
}

// A pass indexes every file, a few at a time, so that a query never waits long behind it.
type pass struct {
	done, total atomic.Int64
	ended       atomic.Bool
}

// beginPass replaces any pass that is under way. The caller holds the lock.
func (s *Session) beginPass() {
	if s.endPass != nil {
		s.endPass()
	}
	ctx, end := context.WithCancel(context.Background())
	p := &pass{}
	s.endPass = end
	s.mu.Lock()
	s.shown.pass = p
	s.mu.Unlock()
	go func() {
		defer p.ended.Store(true)
		// A failure ends the pass. The next query meets it too, and reports it.
		_ = s.indexAll(ctx, p)
	}()
}

func (s *Session) indexAll(ctx context.Context, p *pass) error {
	var files []string
	need := Need{WaitSeconds: new(limit.MaxWait.Seconds())}
	err := s.Run(ctx, need, func(q *Query) error {
		_, err := q.Navigator(ctx)
		if err == nil {
			// The sources bring the headers along.
			files = slices.DeleteFunc(slices.Clone(s.catalog.Files()), func(path string) bool { return !cxxfile.IsSource(path) })
		}
		return err
	})
	p.total.Store(int64(len(files)))
	for part := range slices.Chunk(files, limit.ClangdBatch) {
		if err != nil {
			break
		}
		err = s.Run(ctx, need, func(q *Query) error {
			_, err := q.Navigator(ctx)
			if err == nil && len(s.index.Cover(part)) > 0 && q.HasTime() {
				return nav.ErrIndexing
			}
			return err
		})
		p.done.Add(int64(len(part)))
	}
	return err
}
