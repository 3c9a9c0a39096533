package hostfs

import (
	"io/fs"
	"syscall"
)

func changeTime(_ string, info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Ctimespec.Nano()
}

func isInUse(error) bool { return false }
