package proc

import (
	"syscall"

	"golang.org/x/sys/windows"
)

func prepareDetached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
