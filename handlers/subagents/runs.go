package subagents

import (
	"context"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// Runs are the subagents that one server is running, in all its workspaces.
// The zero value is ready for use, and it is safe for concurrent use.
type Runs struct {
	mu     sync.Mutex
	active map[string]activeRun
}

type activeRun struct {
	jobID  string
	cancel context.CancelFunc
	ended  chan struct{}
}

// admit counts a run of the subagent until end is called. The context ends if the run is stopped.
func (r *Runs) admit(ctx context.Context, id string) (_ context.Context, end func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if other, busy := r.active[id]; busy {
		return nil, nil, fault.New(errcode.Busy, "%s is still running, as %s", id, other.jobID).
			WithHint("wait for that job, or end it with subagent__stop")
	}
	if len(r.active) >= limit.RunningSubagents {
		return nil, nil, fault.New(errcode.Busy, "%d subagents are already running", len(r.active)).
			WithHint("wait for one, or end one with subagent__stop")
	}
	if r.active == nil {
		r.active = map[string]activeRun{}
	}
	ctx, cancel := context.WithCancel(ctx)
	run := activeRun{job.ID(ctx), cancel, make(chan struct{})}
	r.active[id] = run
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.active, id)
		cancel()
		close(run.ended)
	}, nil
}

// stop ends the subagent's run and waits for that. It reports whether there was one.
func (r *Runs) stop(id string) (found bool) {
	r.mu.Lock()
	run, found := r.active[id]
	r.mu.Unlock()
	if found {
		run.cancel()
		<-run.ended
	}
	return found
}
