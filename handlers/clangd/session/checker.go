package session

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A checker runs the parses that diagnostics come from, and keeps their results until some code
// changes. Only the holder of the session's lock uses it. Each parse has a goroutine and a clangd
// of its own, which outlive a query that runs out of time, so that the next one finds the work done.
type checker struct {
	parses map[[sha256.Size]byte]*parse
}

// A parse has its findings and its error once done is closed.
type parse struct {
	key    [sha256.Size]byte
	path   string
	cancel context.CancelFunc
	done   chan struct{}
	found  server.Findings
	err    error
}

// hear forgets every parse if a change can make one wrong. inputs are the changed files that a compilation reads.
func (c *checker) hear(changed, inputs []string) {
	if len(inputs) > 0 || slices.ContainsFunc(changed, cxxfile.IsCode) {
		c.reset()
	}
}

func (c *checker) reset() {
	for _, p := range c.parses {
		c.forget(p)
	}
}

func (c *checker) forget(p *parse) {
	p.cancel()
	<-p.done
	delete(c.parses, p.key)
}

// keepOnly ends the parses that earlier queries left running, unless they are of the given files.
func (c *checker) keepOnly(paths map[string]bool) {
	for _, p := range c.parses {
		select {
		case <-p.done:
		default:
			if !paths[p.path] {
				c.forget(p)
			}
		}
	}
}

// beginParse starts a parse, unless the same one is running or done. doubt tells
// apart two that read other built files, such as modules, with the same command.
func (s *Session) beginParse(source server.Source, doubt string) *parse {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s",
		source.Path, source.Directory, source.Arguments, doubt, source.Text))
	if p := s.checker.parses[key]; p != nil {
		return p
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit.MaxWait)
	p := &parse{key: key, path: source.Path, cancel: cancel, done: make(chan struct{})}
	if s.checker.parses == nil {
		s.checker.parses = map[[sha256.Size]byte]*parse{}
	}
	s.checker.parses[key] = p
	options := s.index.Options
	options.Dir = filepath.Join(s.opts.StateDir, "checker")
	go func() {
		defer close(p.done)
		defer cancel()
		p.found, p.err = server.ParseOnce(ctx, options, source)
	}()
	return p
}

// awaitParse returns a parse's findings. One that failed is tried again by the next query.
func (s *Session) awaitParse(ctx context.Context, p *parse) (server.Findings, error) {
	select {
	case <-p.done:
	case <-ctx.Done():
		return server.Findings{}, ctx.Err()
	case <-time.After(limit.ClangdRequest):
		return server.Findings{}, server.ErrSlow
	}
	if p.err != nil {
		s.checker.forget(p)
	}
	if errors.Is(p.err, lsp.ErrClosed) {
		s.crashes++
	} else if fault.Is(p.err, errcode.ToolFailed) {
		s.show(p.err)
	}
	return p.found, p.err
}
