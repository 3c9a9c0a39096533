package index

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
)

// A queue indexes jobs in batches. Its owner adds jobs and takes results;
// workers, which end when no job waits, run the batches. It is safe for concurrent use.
type queue struct {
	ctx     context.Context
	cache   *cache
	scratch string
	workers sync.WaitGroup

	mu      sync.Mutex
	waiting []*job
	pending map[string]*job // waiting or running, by unit
	// busy is how many cores the running batches use.
	busy    int
	results map[string]*record // by unit
	err     error              // of a batch that could not run
	// done and total count the jobs since the queue was last empty.
	done, total int
	news        chan struct{} // closed and replaced when a batch ends
}

// add puts jobs before those that wait. It takes the place of one for the same unit.
func (q *queue) add(jobs []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) == 0 {
		q.done, q.total = 0, 0
	}
	before := len(q.waiting)
	for _, j := range jobs {
		q.pending[j.unitID] = j
	}
	q.waiting = slices.DeleteFunc(slices.Concat(jobs, q.waiting), func(j *job) bool { return q.pending[j.unitID] != j })
	q.total += len(q.waiting) - before
	q.startBatches()
}

// hurry moves the jobs of some units to the front.
func (q *queue) hurry(units map[string]bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first := slices.DeleteFunc(slices.Clone(q.waiting), func(j *job) bool { return !units[j.unitID] })
	q.waiting = append(first, slices.DeleteFunc(q.waiting, func(j *job) bool { return units[j.unitID] })...)
}

// isComing reports whether a record with a fingerprint is being made for a unit, or waits to be taken.
func (q *queue) isComing(unitID string, fingerprint uint64, alone bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	j, r := q.pending[unitID], q.results[unitID]
	return j != nil && j.fingerprint == fingerprint && (j.alone || !alone) ||
		r != nil && r.Fingerprint == fingerprint && (r.Alone || !alone)
}

// startBatches keeps the cores busy. The caller holds q.mu.
func (q *queue) startBatches() {
	for len(q.waiting) > 0 && q.busy < runtime.NumCPU() && q.ctx.Err() == nil {
		var batch []*job
		q.waiting = slices.DeleteFunc(q.waiting, func(j *job) bool {
			fits := len(batch) < limit.ClangdBatch*runtime.NumCPU() && !slices.ContainsFunc(batch, j.conflicts)
			if fits {
				batch = append(batch, j)
			}
			return fits
		})
		q.busy += len(batch)
		q.workers.Go(func() { q.work(batch) })
	}
}

func (q *queue) work(batch []*job) {
	defer q.wake()
	counted := 0
	records, err := q.index(batch, func(done int) {
		q.mu.Lock()
		defer q.mu.Unlock()
		if done > counted {
			q.done, counted = q.done+done-counted, done
		}
	})
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busy, q.done = q.busy-len(batch), q.done+len(batch)-counted
	maps.Copy(q.results, records)
	maps.DeleteFunc(q.pending, func(_ string, j *job) bool { return slices.Contains(batch, j) })
	if err != nil {
		// The rest would fail in the same way.
		for _, j := range q.waiting {
			delete(q.pending, j.unitID)
		}
		q.err, q.waiting = err, nil
	}
	q.startBatches()
}

// wake tells those who wait for news to look again.
func (q *queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.news)
	q.news = make(chan struct{})
}

// index runs a batch. If clangd crashes, it halves the batch until the source that causes that is alone.
func (q *queue) index(batch []*job, report func(done int)) (map[string]*record, error) {
	started := time.Now()
	shards, err := indexBatch(q.ctx, q.scratch, batch, report)
	if errors.Is(err, lsp.ErrClosed) && len(batch) > 1 {
		records, err := q.index(batch[:len(batch)/2], report)
		if err != nil {
			return nil, err
		}
		rest, err := q.index(batch[len(batch)/2:], report)
		maps.Copy(records, rest)
		return records, err
	}
	if errors.Is(err, lsp.ErrClosed) {
		// One more run tells a crash from a clangd that something else ended.
		if shards, err = indexBatch(q.ctx, q.scratch, batch, report); errors.Is(err, lsp.ErrClosed) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	records, c := map[string]*record{}, newConverter(batch, shards, started, q.cache)
	for _, j := range batch {
		r := c.record(j)
		if r == nil {
			continue
		}
		if records[j.unitID] = r; len(r.views) > 0 {
			q.cache.putRecord(j.source, j.unitID, r)
		}
	}
	return records, nil
}

// take returns what has been indexed since the last call, and a channel that is closed when there may be more.
func (q *queue) take() (results map[string]*record, news <-chan struct{}, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.results) > 0 {
		results, q.results = q.results, map[string]*record{}
	}
	err, q.err = q.err, nil
	return results, q.news, err
}

func (q *queue) progress() (done, total int, idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.done, q.total, len(q.pending) == 0
}
