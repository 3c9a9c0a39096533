// Package filelock keeps servers that share a state folder out of each other's
// way. The system frees a lock when its holder dies.
//
// Where a lock cannot be made, as on a full disk or a file system without
// locks, it is granted: that must not stop the only server from working.
package filelock

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// A lock that another holds is tried again and again, ever less often, since
// a blocking lock could not be cancelled.
const firstRetry, lastRetry = time.Millisecond, 32 * time.Millisecond

// Try takes the lock at path, making its file and folders if need be, unless
// another holds it. If it does take it, release must be called once.
func Try(path string) (release func(), taken bool) { return try(path, false) }

// TryShared is Try for a lock that others who call TryShared can hold at the same time.
func TryShared(path string) (release func(), taken bool) { return try(path, true) }

func try(path string, shared bool) (release func(), taken bool) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}, true
	}
	if !tryLock(file, shared) {
		file.Close()
		return nil, false
	}
	return func() {
		unlock(file) // a child that is being started may still share the descriptor
		file.Close()
	}, true
}

// Wait is Try, until it succeeds or ctx ends. It tries once even if ctx has ended.
func Wait(ctx context.Context, path string) (release func(), err error) {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		if release, taken := Try(path); taken {
			return release, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
