package search

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

const (
	mostScanners = 8
	// batchSize is how many files a goroutine takes. Neighbours share a folder, so they open faster.
	batchSize     = 32
	queuedBatches = 1024
	// The regex is slow once it has tried this many bytes in vain, and over one in readPerWasted of all.
	leastWasted   = 256 << 10
	readPerWasted = 100
)

// tally is what one file held.
type tally struct {
	matches int
	err     error
}

// A batch is some files, and once they are counted, a tally for each.
type batch struct {
	paths   []string
	tallies []tally
}

// A counter counts the matches in files while more are still being chosen. One goroutine
// calls its methods, and queues batches for the workers, which have a scanner each.
//
// The built-in search beats ripgrep as long as needles rule out nearly every line.
// Once they do not, the workers wait for ripgrep, and skip the files that it rules out.
type counter struct {
	run       *run
	unmatched func() map[string]bool
	pending   []string  // the files that are not yet queued
	tallies   [][]tally // those of each queued batch
	queue     chan batch
	workers   conc.WaitGroup
	// scanned counts bytes of text, and wasted those that the regex tried in files without a match.
	scanned, wasted atomic.Int64
	slow            atomic.Bool
}

// startCounter takes a function that asks ripgrep, and calls it at most once. The caller must call finish.
func startCounter(ctx context.Context, r *run, unmatched func() map[string]bool) *counter {
	c := &counter{run: r, unmatched: sync.OnceValue(unmatched), queue: make(chan batch, queuedBatches)}
	c.slow.Store(r.pattern.probes == nil)
	for range min(runtime.GOMAXPROCS(0), mostScanners) {
		c.workers.Go(func() {
			s := &scanner{pattern: r.pattern}
			defer s.opener.Close()
			for b := range c.queue {
				c.count(ctx, s, b)
			}
		})
	}
	return c
}

// add never waits, since the workers may themselves be waiting for the last file to be chosen.
func (c *counter) add(rel string) {
	if c.pending = append(c.pending, rel); len(c.pending) >= batchSize && len(c.queue) < cap(c.queue) {
		c.queueBatch()
	}
}

// finish returns the tallies in the order in which the files were added.
func (c *counter) finish() []tally {
	for len(c.pending) > 0 {
		c.queueBatch()
	}
	close(c.queue)
	c.workers.Wait()
	return slices.Concat(c.tallies...)
}

func (c *counter) queueBatch() {
	n := min(len(c.pending), batchSize)
	b := batch{c.pending[:n], make([]tally, n)}
	c.pending, c.tallies = slices.Grow(c.pending[n:], batchSize), append(c.tallies, b.tallies)
	c.queue <- b
}

func (c *counter) count(ctx context.Context, s *scanner, b batch) {
	s.scanned = 0
	wasted := 0
	for i, rel := range b.paths {
		if ctx.Err() != nil || c.slow.Load() && c.unmatched()[rel] {
			continue
		}
		s.tried = 0
		if b.tallies[i] = c.run.count(ctx, s, rel); b.tallies[i].matches == 0 {
			wasted += s.tried
		}
	}
	if c.wasted.Add(int64(wasted)) > max(leastWasted, c.scanned.Add(int64(s.scanned))/readPerWasted) {
		c.slow.Store(true)
	}
}
