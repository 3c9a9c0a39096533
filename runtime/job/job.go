// Package job runs long work apart from the request that started it, so that a
// call can return "running" and a later one can wait again.
package job

import (
	"context"
	"io"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/redact"
)

// Job is one run of a tool. Its methods are safe for concurrent use.
type Job struct {
	ID   string
	Tool string
	// Arguments are those that the job was started with. Read-only.
	Arguments map[string]any

	started time.Time
	cancel  context.CancelFunc
	log     *logFile
	output  *redact.Writer // to log
	done    chan struct{}
	// Set before done is closed.
	result []byte
	err    error

	mu      sync.Mutex
	latest  progress.Update
	awaited time.Time
	offers  []*Partial
	brief   map[string]any
	known   map[string]any
}

type key struct{}

// Log returns the log of the job that ctx belongs to, or io.Discard. It is safe
// for concurrent use, and a write never fails: work goes on without its log.
func Log(ctx context.Context) io.Writer {
	if j, ok := ctx.Value(key{}).(*Job); ok {
		return j.output
	}
	return io.Discard
}

// ID returns the id of the job that ctx belongs to, or "".
func ID(ctx context.Context) string {
	if j, ok := ctx.Value(key{}).(*Job); ok {
		return j.ID
	}
	return ""
}

// AwaitedUntil returns when the latest wait for the job that ctx belongs to runs
// out. Work that may end at any time can use it to answer within that wait.
func AwaitedUntil(ctx context.Context) time.Time {
	j, ok := ctx.Value(key{}).(*Job)
	if !ok {
		return time.Time{}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.awaited
}

func (j *Job) report(update progress.Update) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.latest = update
}

// Progress returns the job's latest report.
func (j *Job) Progress() wire.Progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	return wire.Progress{
		Message:        j.latest.Message,
		Done:           j.latest.Done,
		Total:          j.latest.Total,
		ElapsedSeconds: int(time.Since(j.started).Seconds()),
	}
}

// Running reports whether the work has not returned yet.
func (j *Job) Running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// HasLog reports whether anything was written to the job's log.
func (j *Job) HasLog() bool { return j.log.written() }

// Cancel ends the job, and returns once its work has.
func (j *Job) Cancel() {
	j.cancel()
	<-j.done
}

// Wait passes the job's progress on to ctx until the job ends or patience runs
// out; the result is then nil. If ctx ends first, the job is cancelled with it.
func (j *Job) Wait(ctx context.Context, patience time.Duration) (result []byte, err error) {
	j.mu.Lock()
	j.awaited = time.Now().Add(patience)
	j.mu.Unlock()
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	tick := time.NewTicker(limit.ProgressInterval)
	defer tick.Stop()
	for j.Running() {
		p := j.Progress()
		progress.Report(ctx, p.Message, p.Done, p.Total)
		select {
		case <-j.done:
		case <-tick.C:
		case <-deadline.C:
			return nil, nil
		case <-ctx.Done():
			j.Cancel()
			return nil, ctx.Err()
		}
	}
	return j.result, j.err
}
