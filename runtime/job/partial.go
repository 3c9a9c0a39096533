package job

import (
	"context"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
)

// A Partial gives the members of a job's result that are known so far, by their names in the tool's
// result. It is called when a wait runs out, on the waiter's goroutine, and perhaps by several at once.
type Partial func(context.Context) map[string]any

// Offer adds to the "running" answers of the job that ctx belongs to, until withdraw is called.
// Of two offers that give the same member, the earlier wins, since it is that of the outer work.
func Offer(ctx context.Context, partial Partial) (withdraw func()) {
	j, ok := ctx.Value(key{}).(*Job)
	if !ok {
		return func() {}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.offers = append(j.offers, &partial)
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.offers = slices.DeleteFunc(j.offers, func(p *Partial) bool { return p == &partial })
	}
}

// SoFar returns what the job offers of its result.
func (j *Job) SoFar(ctx context.Context) map[string]any {
	j.mu.Lock()
	offers := slices.Clone(j.offers)
	j.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit.PartialResultTime)
	defer cancel()
	members := map[string]any{}
	for _, partial := range slices.Backward(offers) {
		maps.Copy(members, (*partial)(ctx))
	}
	return members
}

// SetKnown adds a member to the "running" answers of the job that ctx belongs to.
// Unlike an offer, it is no reason to answer before the wait has run out.
func SetKnown(ctx context.Context, name string, value any) {
	if j, ok := ctx.Value(key{}).(*Job); ok {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.known == nil {
			j.known = map[string]any{}
		}
		j.known[name] = value
	}
}

// Known returns what [SetKnown] was given.
func (j *Job) Known() map[string]any {
	j.mu.Lock()
	defer j.mu.Unlock()
	return maps.Clone(j.known)
}
