package workfs

import (
	"io/fs"
	"os"
	"time"
)

const noFollow = 0

// mayWrite leaves ACLs to the write itself; the read-only attribute shows in the mode.
func mayWrite(string) bool { return true }

// copyAttributes always asks for a write in place, which keeps a file's ACL,
// streams and links, and works while an editor has it open.
func copyAttributes(*os.File, string, fs.FileInfo) bool { return false }

// FileTimes has only the modification time to give for both.
func FileTimes(abs string) (modified, changed time.Time) {
	if info, err := os.Lstat(abs); err == nil {
		modified = info.ModTime()
	}
	return modified, modified
}
