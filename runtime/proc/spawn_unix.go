//go:build linux || darwin

package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"forgemcp.example/forgemcp/gen/limit"
)

func spawn(l launch) (tree, error) {
	if l.trusted && diesWithParent {
		return spawnDirect(l)
	}
	return spawnKept(l)
}

// spawnDirect starts the program as our own child. The system kills it when the
// thread that started it ends, so that thread is held until the program is gone.
func spawnDirect(l launch) (tree, error) {
	var (
		child   *os.Process
		state   *os.ProcessState
		waitErr error
		started = make(chan error)
		exited  = make(chan struct{})
	)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		child, err = os.StartProcess(l.path, append([]string{l.path}, l.args...), &os.ProcAttr{
			Dir: l.dir, Env: l.env, Files: l.stdio[:], Sys: tiedToParent(syscall.SysProcAttr{Setsid: true}),
		})
		if started <- err; err == nil {
			state, waitErr = child.Wait()
			close(exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Result, error) {
		select {
		case <-exited:
		case <-ctx.Done():
			// Git removes its lock files on SIGTERM.
			syscall.Kill(-child.Pid, syscall.SIGTERM)
			select {
			case <-exited:
			case <-time.After(limit.KillGrace):
			}
		}
		syscall.Kill(-child.Pid, syscall.SIGKILL)
		<-exited
		if waitErr != nil {
			return Result{ExitCode: -1}, waitErr
		}
		return resultOf(state.Sys().(syscall.WaitStatus)), nil
	}, nil
}

// spawnKept starts a keeper, which starts the program. keeper_unix.go has the
// other side.
func spawnKept(l launch) (tree, error) {
	keeper, lifeline, reports, err := startKeeper(l)
	if err != nil {
		return nil, err
	}
	forget := l.watch.follow(keeper.Pid)
	release := func() {
		forget()
		lifeline.Close()
		reports.Close()
		keeper.Wait()
	}
	var pid int
	var errno syscall.Errno
	if _, err := fmt.Fscanln(reports, &pid, &errno); err != nil || errno != 0 {
		release()
		if err != nil {
			return nil, errors.New("its keeper process failed")
		}
		return nil, errno
	}
	return func(ctx context.Context) (Result, error) {
		defer context.AfterFunc(ctx, func() { lifeline.Close() })()
		defer release()
		var status syscall.WaitStatus
		if _, err := fmt.Fscanln(reports, &status); err != nil {
			// The keeper was killed, or gave up on the program.
			killSession(keeper.Pid)
			return Result{ExitCode: -1, Signal: "SIGKILL"}, nil
		}
		return resultOf(status), nil
	}, nil
}

func startKeeper(l launch) (keeper *os.Process, lifeline io.Closer, reports io.ReadCloser, err error) {
	if !canKeep.Load() {
		return nil, nil, nil, errors.New("main or TestMain must call proc.Main first")
	}
	self, err := executable()
	if err != nil {
		return nil, nil, nil, err
	}
	lifeRead, lifeWrite, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer lifeRead.Close()
	reportRead, reportWrite, err := os.Pipe()
	if err != nil {
		lifeWrite.Close()
		return nil, nil, nil, err
	}
	defer reportWrite.Close()

	env := append(l.watch.keeperEnv(), "GOMAXPROCS=1")
	for _, entry := range l.env {
		env = append(env, envPrefix+entry)
	}
	keeper, err = os.StartProcess(self, append([]string{keeperName, l.dir, l.path}, l.args...), &os.ProcAttr{
		Env:   env,
		Files: append(l.stdio[:], lifeRead, reportWrite),
		// In its own session, a signal to the server's group does not reach it.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		lifeWrite.Close()
		reportRead.Close()
	}
	return keeper, lifeWrite, reportRead, err
}

func killSession(session int) {
	for _, p := range processes() {
		if p.session == session {
			syscall.Kill(p.pid, syscall.SIGKILL)
		}
	}
}

func resultOf(status syscall.WaitStatus) Result {
	if !status.Signaled() {
		return Result{ExitCode: status.ExitStatus()}
	}
	name := unix.SignalName(status.Signal())
	if name == "" {
		name = fmt.Sprintf("SIG%d", int(status.Signal()))
	}
	return Result{ExitCode: -1, Signal: name}
}
