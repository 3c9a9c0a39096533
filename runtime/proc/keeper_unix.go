//go:build linux || darwin

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
)

// A keeper is started as "keeperName DIR PROGRAM ARGS...", with the program's
// standard files and two pipes.
const (
	keeperName = "process-keeper"
	// Nothing is written to the lifeline. It closes when the server wants the
	// program ended, or dies.
	lifelineFD = 3
	// The keeper reports two lines: "PID ERRNO", then the wait status.
	reportFD = 4
	// envPrefix marks the program's variables, so that those such as LD_PRELOAD
	// and GODEBUG do not act on the keeper.
	envPrefix = "KEEP_"

	sweepInterval = 5 * time.Millisecond
)

// canKeep records that this executable calls Main. Starting one that does not as
// a keeper would run the whole program again.
var canKeep atomic.Bool

// Main must come first in main and in TestMain. In a keeper it never returns.
func Main() {
	if len(os.Args) >= 3 && os.Args[0] == keeperName {
		keep(os.Args[1], os.Args[2:])
		syscall.Exit(0) // os.Exit sleeps for a second under the race detector.
	}
	canKeep.Store(true)
}

func keep(dir string, argv []string) {
	runtime.LockOSThread() // The program is tied to this thread.
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	reports := os.NewFile(reportFD, "reports")
	adoptOrphans()

	childEnded, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		stop <- syscall.SIGHUP
	}()

	var env []string
	for _, entry := range os.Environ() {
		if entry, ok := strings.CutPrefix(entry, envPrefix); ok {
			env = append(env, entry)
		}
	}
	pid, tracer, err := startProgram(argv, &syscall.ProcAttr{
		Dir: dir, Env: env, Files: []uintptr{0, 1, 2}, Sys: tiedToParent(syscall.SysProcAttr{Setpgid: true}),
	})
	errno, _ := errors.AsType[syscall.Errno](err)
	fmt.Fprintln(reports, pid, int(errno))
	if err != nil {
		return
	}
	// The server must see the pipes close when the program closes them.
	os.Stdin.Close()
	os.Stdout.Close()
	os.Stderr.Close()

	w := ward{pid: pid, tracer: tracer}
	tracer.ended = w.ended
	for stopped := false; !stopped && !w.exited; w.reap() {
		select {
		case <-childEnded:
		case <-tracer.requests:
			tracer.serveRequest()
		case <-stop:
			stopped = true
		}
	}
	w.sweep()
	if w.exited {
		fmt.Fprintln(reports, uint32(w.status))
	}
}

// ward is the program that a keeper looks after. It leads a process group.
type ward struct {
	pid    int
	exited bool
	status syscall.WaitStatus
	tracer *tracer
}

func (w *ward) ended(pid int, status syscall.WaitStatus) {
	if pid == w.pid {
		w.exited, w.status = true, status
	}
}

// process is a row of the system's process table.
type process struct{ pid, parent, group, session int }

// reap collects the children that have ended, and reports whether any is left.
func (w *ward) reap() bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case err == syscall.EINTR:
		case pid <= 0:
			return err == nil
		default:
			w.tracer.notice(pid, status)
		}
	}
}

// sweep ends whatever is left. SIGTERM comes first, and once only, so that a
// build tool can delete its half-written outputs.
func (w *ward) sweep() {
	warned := map[int]bool{}
	for began := time.Now(); time.Since(began) < limit.KillGrace+limit.KillWait; time.Sleep(sweepInterval) {
		hasChildren := w.reap()
		left := survivors(hasChildren)
		if !hasChildren && len(left) == 0 {
			return
		}
		if !w.exited {
			// The process table may be unreadable; the program's group is known.
			left = append(left, process{pid: w.pid, group: w.pid})
		}
		for _, p := range left {
			target := -p.group
			if p.group == os.Getpid() {
				target = p.pid
			}
			if time.Since(began) >= limit.KillGrace {
				syscall.Kill(target, syscall.SIGKILL)
			} else if !warned[target] {
				warned[target] = true
				syscall.Kill(target, syscall.SIGTERM)
			}
		}
	}
}
