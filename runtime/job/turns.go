package job

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/progress"
)

// Turns lets work on the same thing, such as a build tree, take turns. The zero
// value is ready for use.
type Turns struct {
	// LockDir, if set, makes all servers that have the same one take turns too.
	LockDir string

	mu   sync.Mutex
	held map[string]holder
}

// A holder is the work whose turn it is.
type holder struct {
	// job is empty for work that is not a job.
	job      string
	released chan struct{}
}

// Take waits until no one else holds key. release must be called once.
func (t *Turns) Take(ctx context.Context, key string) (release func(), err error) {
	leave, err := t.takeHere(ctx, key)
	if err != nil || t.LockDir == "" {
		return leave, err
	}
	path := filepath.Join(t.LockDir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(key))))
	unlock, taken := filelock.Try(path)
	if !taken {
		progress.Report(ctx, "waiting for another server's job", 0, 0)
		if unlock, err = filelock.Wait(ctx, path); err != nil {
			leave()
			return nil, err
		}
	}
	return func() {
		unlock()
		leave()
	}, nil
}

// Try is Take for a caller that does not wait.
func (t *Turns) Try(key string) (release func(), taken bool) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	release, err := t.Take(ended, key) // It tries once even so.
	return release, err == nil
}

// takeHere waits for the others in this server.
func (t *Turns) takeHere(ctx context.Context, key string) (release func(), err error) {
	for {
		t.mu.Lock()
		other, taken := t.held[key]
		if !taken {
			if t.held == nil {
				t.held = map[string]holder{}
			}
			mine := make(chan struct{})
			t.held[key] = holder{ID(ctx), mine}
			t.mu.Unlock()
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.held, key)
				close(mine)
			}, nil
		}
		t.mu.Unlock()
		progress.Report(ctx, strings.TrimSuffix("waiting for another job: "+other.job, ": "), 0, 0)
		select {
		case <-other.released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
