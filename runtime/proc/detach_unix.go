//go:build linux || darwin

package proc

import (
	"os"
	"strconv"
	"syscall"
)

func prepareDetached() *syscall.SysProcAttr {
	// A pipe or a lock that this process inherited would stay open for as long as the new one runs.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return &syscall.SysProcAttr{Setsid: true}
}
