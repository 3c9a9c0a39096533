package proc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/coredump"
)

// Processes lists the watched programs and their descendants, each after its parent.
func (w *Watch) Processes() (found []Running) {
	w.mu.Lock()
	parents := slices.Sorted(maps.Keys(w.keepers))
	w.mu.Unlock()
	children := map[int][]int{}
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p.pid)
	}
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // Linux always has this clock.
	for i := 0; i < len(parents); i++ {
		for _, pid := range children[parents[i]] {
			const state, startTime, tick = 0, 19, 10 * time.Millisecond
			stat := readProc(pid, "stat")
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
			if err != nil || len(fields) <= startTime {
				continue
			}
			list := func(name string) []string {
				return strings.Split(strings.TrimSuffix(string(readProc(pid, name)), "\x00"), "\x00")
			}
			ticks, _ := strconv.ParseInt(fields[startTime], 10, 64)
			found = append(found, Running{
				PID: pid, Parent: parents[i], Program: program, Args: list("cmdline"), Env: list("environ"),
				Age: time.Duration(uptime.Nano()) - time.Duration(ticks)*tick, Busy: fields[state] == "R",
			})
			parents = append(parents, pid)
		}
		delete(children, parents[i])
	}
	return found
}

// readProc returns nothing for a process that has ended.
func readProc(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

// statusField returns a number from /proc/PID/status, or zero.
func statusField(pid int, name string, base int) uint64 {
	_, rest, _ := strings.Cut(string(readProc(pid, "status")), "\n"+name+":\t")
	text, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseUint(text, base, 64)
	return n
}

// Sample dumps one of the watch's processes, which then goes on running.
func (w *Watch) Sample(pid int) (d coredump.Dump, err error) {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	dir, err := w.folder()
	if err != nil {
		return d, err
	}
	file := filepath.Join(dir, fmt.Sprint(time.Now().UnixNano(), ".core"))
	tracer := int(statusField(pid, "TracerPid", 10))
	w.mu.Lock()
	ours := w.keepers[tracer]
	w.mu.Unlock()
	if ours {
		return askKeeper(tracer, dir, sampleRequest{PID: pid, File: file})
	}

	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		stuck := false
		d, stuck, err = sample(pid, file, seize(0), func(id int, status syscall.WaitStatus) {
			if status.Stopped() {
				_ = ptrace(unix.PTRACE_DETACH, id, pendingSignal(status)) // It may have been killed.
			}
		})
		// A thread that has not stopped cannot be detached, except by the end of the thread that traces it.
		if !stuck {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return d, err
}

func ptrace(request, id, data int) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), 0, uintptr(data), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func seize(options int) func(id int) error {
	return func(id int) error {
		err := ptrace(unix.PTRACE_SEIZE, id, options)
		if errors.Is(err, unix.EPERM) {
			return errNoPtrace
		}
		return err
	}
}

var errNoPtrace = errors.New("the system does not allow tracing it (ptrace), or it is traced already")

// pendingSignal returns the signal that a stopped thread was about to get, or zero.
func pendingSignal(status syscall.WaitStatus) int {
	if status>>16 != 0 {
		return 0
	}
	return int(status.StopSignal())
}

// sample stops a process's threads and dumps it. attach makes a thread traced, and release gets what
// waiting for it gave. stuck means that a thread did not stop in time, or was killed while it stood.
func sample(
	pid int, file string, attach func(id int) error, release func(id int, status syscall.WaitStatus),
) (d coredump.Dump, stuck bool, err error) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	var ids, interrupted []int
	for _, entry := range entries {
		if id, _ := strconv.Atoi(entry.Name()); id == pid {
			ids = slices.Insert(ids, 0, id)
		} else {
			ids = append(ids, id)
		}
	}
	problem := errors.New("it had ended, or could not be stopped")
	for _, id := range ids[:min(len(ids), limit.DebugThreads)] {
		if err := attach(id); errors.Is(err, errNoPtrace) {
			problem = err
		} else if err == nil && ptrace(unix.PTRACE_INTERRUPT, id, 0) == nil {
			interrupted = append(interrupted, id)
		}
	}
	var threads []coredump.Thread
	deadline := time.Now().Add(time.Second)
	for _, id := range interrupted {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(id, &status, syscall.WALL|syscall.WNOHANG, nil)
		for ; got == 0 && err == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			got, err = syscall.Wait4(id, &status, syscall.WALL|syscall.WNOHANG, nil)
		}
		if got != id {
			stuck = true
			continue
		}
		defer func() {
			_, err := unix.PtraceGetEventMsg(id)
			stuck = stuck || err != nil
			release(id, status)
		}()
		if t, err := coredump.ReadThread(id); err == nil {
			t.HideInterruption()
			threads = append(threads, t)
		}
	}
	if len(threads) == 0 {
		return d, stuck, problem
	}
	d, err = coredump.Write(file, pid, threads, nil)
	return d, stuck, err
}

// A process has one tracer, so the keeper samples those that it traces. The server puts
// a request in the watch's folder and sends SIGUSR1, and the keeper puts the reply there.
const requestFile, replyFile = "request", "reply"

type sampleRequest struct {
	PID  int
	File string
}

type sampleReply struct {
	Dump    coredump.Dump
	Problem string
}

func askKeeper(keeper int, dir string, request sampleRequest) (coredump.Dump, error) {
	data, _ := json.Marshal(request)
	if err := os.WriteFile(filepath.Join(dir, requestFile), data, 0o600); err != nil {
		return coredump.Dump{}, err
	}
	err := syscall.Kill(keeper, syscall.SIGUSR1)
	for began := time.Now(); err == nil && time.Since(began) < limit.PartialResultTime; err = syscall.Kill(keeper, 0) {
		time.Sleep(sweepInterval)
		var reply sampleReply
		data, _ := os.ReadFile(filepath.Join(dir, replyFile))
		if json.Unmarshal(data, &reply) != nil || reply.Dump.File != request.File {
			continue
		}
		if reply.Problem != "" {
			return reply.Dump, errors.New(reply.Problem)
		}
		return reply.Dump, nil
	}
	return coredump.Dump{}, errors.New("it had ended, or could not be stopped")
}
