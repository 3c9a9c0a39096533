//go:build linux || darwin

package workfs

import (
	"time"

	"golang.org/x/sys/unix"
)

const noFollow = unix.O_NOFOLLOW

func mayWrite(abs string) bool { return unix.Access(abs, unix.W_OK) == nil }

// FileTimes returns a file's modification time, which anyone may set, and when
// it last changed in any way. Both are zero if it is gone.
func FileTimes(abs string) (modified, changed time.Time) {
	var stat unix.Stat_t
	if unix.Lstat(abs, &stat) != nil {
		return modified, changed
	}
	return time.Unix(stat.Mtim.Unix()), time.Unix(stat.Ctim.Unix())
}
