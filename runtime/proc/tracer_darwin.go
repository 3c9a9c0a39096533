package proc

import (
	"os"
	"syscall"
)

// A tracer traces nothing on this system, and only passes on the ends of processes.
type tracer struct {
	requests chan os.Signal
	ended    func(pid int, status syscall.WaitStatus)
}

func startProgram(argv []string, attr *syscall.ProcAttr) (pid int, t *tracer, err error) {
	pid, err = syscall.ForkExec(argv[0], argv, attr)
	return pid, &tracer{}, err
}

func (t *tracer) notice(pid int, status syscall.WaitStatus) { t.ended(pid, status) }
func (t *tracer) serveRequest()                             {}
