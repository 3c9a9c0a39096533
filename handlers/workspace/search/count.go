package search

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

const (
	mostScanners = 8
	// batchSize is how many files a goroutine takes. Neighbours share a folder, so they open faster.
	batchSize = 32
	// The regex is slow once it has tried this many bytes in vain, and over one in readPerWasted of all.
	leastWasted   = 256 << 10
	readPerWasted = 100
)

// tally is what one file held.
type tally struct {
	matches int
	err     error
}

// A counter counts the matches in files while more are still being chosen. One goroutine
// calls its methods. Each batch of files gets another, which waits for a free scanner.
//
// The built-in search beats ripgrep as long as needles rule out nearly every line.
// Once they do not, the batches wait for ripgrep, and skip the files that it rules out.
type counter struct {
	run       *run
	unmatched func() map[string]bool
	scanners  chan *scanner
	pending   []string
	tallies   [][]tally // by batch
	batches   conc.WaitGroup
	// scanned counts bytes of text, and wasted those that the regex tried in files without a match.
	scanned, wasted atomic.Int64
	slow            atomic.Bool
}

// newCounter takes a function that asks ripgrep, and calls it at most once.
func newCounter(r *run, unmatched func() map[string]bool) *counter {
	c := &counter{run: r, unmatched: sync.OnceValue(unmatched)}
	c.scanners = make(chan *scanner, min(runtime.GOMAXPROCS(0), mostScanners))
	for range cap(c.scanners) {
		c.scanners <- &scanner{pattern: r.pattern}
	}
	c.slow.Store(r.pattern.probes == nil)
	return c
}

func (c *counter) add(ctx context.Context, rel string) {
	if c.pending = append(c.pending, rel); len(c.pending) == batchSize {
		c.startBatch(ctx)
	}
}

// finish returns the tallies in the order in which the files were added.
func (c *counter) finish(ctx context.Context) (all []tally) {
	c.startBatch(ctx)
	c.batches.Wait()
	for _, batch := range c.tallies {
		all = append(all, batch...)
	}
	return all
}

func (c *counter) startBatch(ctx context.Context) {
	paths, tallies := c.pending, make([]tally, len(c.pending))
	c.pending, c.tallies = make([]string, 0, batchSize), append(c.tallies, tallies)
	c.batches.Go(func() {
		s := <-c.scanners
		defer func() { c.scanners <- s }()
		defer s.opener.Close()
		for i, rel := range paths {
			if ctx.Err() != nil || c.slow.Load() && c.unmatched()[rel] {
				continue
			}
			s.scanned, s.tried = 0, 0
			tallies[i] = c.run.count(ctx, s, rel)
			scanned := c.scanned.Add(int64(s.scanned))
			if tallies[i].matches == 0 && s.tried > 0 {
				if wasted := c.wasted.Add(int64(s.tried)); wasted > max(leastWasted, scanned/readPerWasted) {
					c.slow.Store(true)
				}
			}
		}
	})
}
