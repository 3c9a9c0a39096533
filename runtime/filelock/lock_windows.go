package filelock

import (
	"os"

	"golang.org/x/sys/windows"
)

// tryLock reports false only while someone else holds the lock.
func tryLock(file *os.File, shared bool) bool {
	var flags uint32 = windows.LOCKFILE_FAIL_IMMEDIATELY
	if !shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{}) != windows.ERROR_LOCK_VIOLATION
}

func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, &windows.Overlapped{})
}
