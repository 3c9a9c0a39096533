package workfs

import (
	"context"
	"slices"
	"sync"

	"forgemcp.example/forgemcp/gen/wire"
)

// Event tells of one commit that changed files. Edits by other programs send none.
type Event struct {
	Generation uint64
	// Changes is in path order, and shared between subscribers.
	Changes []wire.Change
}

type events struct {
	mu          sync.Mutex
	generation  uint64
	subscribers []*func(Event)
}

// Generation counts the commits that changed files through this FS.
func (w *FS) Generation() uint64 {
	w.events.mu.Lock()
	defer w.events.mu.Unlock()
	return w.events.generation
}

// Subscribe calls notify after each commit, before Commit returns and with no
// lock held. Calls may overlap, and must be quick.
func (w *FS) Subscribe(notify func(Event)) (unsubscribe func()) {
	e := &w.events
	e.mu.Lock()
	defer e.mu.Unlock()
	e.subscribers = append(e.subscribers, &notify)
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.subscribers = slices.DeleteFunc(e.subscribers, func(s *func(Event)) bool { return s == &notify })
	}
}

type observerKey struct{}

// Observe returns a context whose commits, and no others, are told to notify.
// It takes the place of any observer that ctx has.
func Observe(ctx context.Context, notify func([]wire.Change)) context.Context {
	return context.WithValue(ctx, observerKey{}, notify)
}

// ObserveToo is Observe, but any observer that ctx has is still told.
func ObserveToo(ctx context.Context, notify func([]wire.Change)) context.Context {
	earlier, ok := ctx.Value(observerKey{}).(func([]wire.Change))
	if !ok {
		return Observe(ctx, notify)
	}
	return Observe(ctx, func(changes []wire.Change) {
		earlier(changes)
		notify(changes)
	})
}

type guardKey struct{}

// Guard returns a context whose edits go ahead only if permit, which is given the
// absolute paths of the files that are about to change, returns nil. It takes the
// place of any guard that ctx has.
func Guard(ctx context.Context, permit func(ctx context.Context, files []string) error) context.Context {
	return context.WithValue(ctx, guardKey{}, permit)
}

// Permit asks the guard of ctx about changes. Every edit does so itself; this is
// for work that has a step to take before its edit, or that leaves the writing to git.
func (w *FS) Permit(ctx context.Context, changes []wire.Change) error {
	permit, ok := ctx.Value(guardKey{}).(func(context.Context, []string) error)
	if !ok {
		return nil
	}
	files := make([]string, len(changes))
	for i, c := range changes {
		files[i] = w.Abs(c.Path)
	}
	return permit(ctx, files)
}

func (e *events) publish(ctx context.Context, changes []wire.Change) {
	if notify, ok := ctx.Value(observerKey{}).(func([]wire.Change)); ok {
		notify(changes)
	}
	e.mu.Lock()
	e.generation++
	event, subscribers := Event{e.generation, changes}, slices.Clone(e.subscribers)
	e.mu.Unlock()
	for _, notify := range subscribers {
		(*notify)(event)
	}
}
