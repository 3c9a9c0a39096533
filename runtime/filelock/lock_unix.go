//go:build unix

package filelock

import (
	"os"

	"golang.org/x/sys/unix"
)

// tryLock reports false only while someone else holds the lock.
func tryLock(file *os.File, shared bool) bool {
	kind := unix.LOCK_EX
	if shared {
		kind = unix.LOCK_SH
	}
	err := unix.Flock(int(file.Fd()), kind|unix.LOCK_NB)
	return err != unix.EWOULDBLOCK && err != unix.EINTR
}

func unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }
