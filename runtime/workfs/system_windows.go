package workfs

import (
	"os"
	"time"
)

const noFollow = 0

// mayWrite leaves ACLs to the write itself; the read-only attribute shows in the mode.
func mayWrite(string) bool { return true }

// FileTimes has only the modification time to give for both.
func FileTimes(abs string) (modified, changed time.Time) {
	if info, err := os.Lstat(abs); err == nil {
		modified = info.ModTime()
	}
	return modified, modified
}
