package edit

import (
	"context"

	"forgemcp.example/forgemcp/gen/wire"
)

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
func (w *Editor) Permit(ctx context.Context, changes []wire.Change) error {
	permit, ok := ctx.Value(guardKey{}).(func(context.Context, []string) error)
	if !ok {
		return nil
	}
	files := make([]string, len(changes))
	for i, c := range changes {
		files[i] = w.fs.Abs(c.Path)
	}
	return permit(ctx, files)
}

func (w *Editor) publish(ctx context.Context, changes []wire.Change) {
	if notify, ok := ctx.Value(observerKey{}).(func([]wire.Change)); ok {
		notify(changes)
	}
	w.fs.CountCommit()
}
