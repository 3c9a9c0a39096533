package workfs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/filelock"
)

// A file's turn is one of 256, chosen by its path, which bounds the lock files
// that are kept and open. Each is a channel within this workspace and a
// locked file beyond it; the system frees that when its holder dies.
type turns [256]chan struct{}

func newTurns() *turns {
	var t turns
	for i := range t {
		t[i] = make(chan struct{}, 1)
	}
	return &t
}

func (w *FS) turnOf(rel string) byte {
	return sha256.Sum256([]byte(strings.ToLower(w.Abs(rel))))[0]
}

// TakeTurn waits until no server on this workspace holds the turn of this name,
// which guards something in the state folder. Commit nothing while holding it.
func (w *FS) TakeTurn(ctx context.Context, name string) (release func(), err error) {
	return w.takeTurn(ctx, w.turnOf(name))
}

// TakeTurns waits until no other commit holds any of the files. With a ctx
// that is already done, it succeeds only if it need not wait.
func (w *FS) TakeTurns(ctx context.Context, rels []string) (release func(), err error) {
	wanted := make([]byte, len(rels))
	for i, rel := range rels {
		wanted[i] = w.turnOf(rel)
	}
	slices.Sort(wanted) // one order for all, so no two commits wait on each other
	var held []func()
	release = func() {
		for _, free := range held {
			free()
		}
	}
	for _, n := range slices.Compact(wanted) {
		free, err := w.takeTurn(ctx, n)
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, free)
	}
	return release, nil
}

func (w *FS) takeTurn(ctx context.Context, n byte) (release func(), err error) {
	turn := w.turns()[n]
	select {
	case turn <- struct{}{}:
	default:
		select {
		case turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if w.options.StateDir == "" {
		// The check just before each swap is then the only guard against another
		// server, as it is against any editor.
		return func() { <-turn }, nil
	}
	dir := cmp.Or(w.options.LockDir, filepath.Join(w.options.StateDir, "locks"))
	unlock, err := filelock.Wait(ctx, filepath.Join(dir, fmt.Sprintf("%02x", n)))
	if err != nil {
		<-turn
		return nil, err
	}
	return func() {
		unlock()
		<-turn
	}, nil
}
