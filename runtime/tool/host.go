package tool

import (
	"cmp"
	"context"
	"time"

	"forgemcp.example/forgemcp/runtime/args"
)

// Host is what a client allows of a call. A zero means that it is not known.
type Host struct {
	// Budget is the largest result that the host passes on whole.
	Budget int
	// TimeLimit is when the host gives up on a call.
	TimeLimit time.Duration
}

// WaitWithin returns how long a call may wait under a host's time limit. The
// rest is for taking stacks and answering.
func WaitWithin(timeLimit time.Duration) time.Duration { return timeLimit * 5 / 6 }

// caller is a host during one request. The calls of a batch share it.
type caller struct {
	budget   int
	answerBy time.Time
}

type callerKey struct{}

// WithHost returns the context for a request that has just come from the host.
func (d *Dispatcher) WithHost(ctx context.Context, host Host) context.Context {
	c := caller{budget: host.Budget}
	if timeLimit := cmp.Or(d.HostTimeLimit, host.TimeLimit); timeLimit > 0 {
		c.answerBy = time.Now().Add(WaitWithin(timeLimit))
	}
	return context.WithValue(ctx, callerKey{}, c)
}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

// lowerBudget brings the default max_bytes in values down to the host's. One that was given stays.
func (c caller) lowerBudget(given, values args.Values) {
	if budget, _ := values.Int("max_bytes"); c.budget > 0 && budget > c.budget && given["max_bytes"] == nil {
		values["max_bytes"] = int64(c.budget)
	}
}
