package workfs

import (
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

// Publish counts a commit that changed files, and tells the subscribers of it.
func (w *FS) Publish(changes []wire.Change) {
	e := &w.events
	e.mu.Lock()
	e.generation++
	event, subscribers := Event{e.generation, changes}, slices.Clone(e.subscribers)
	e.mu.Unlock()
	for _, notify := range subscribers {
		(*notify)(event)
	}
}
