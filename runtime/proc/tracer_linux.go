package proc

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/coredump"
)

// A tracer is the part of a keeper that dumps a process just before a signal may end it.
// It traces nothing unless a [Watch] asked for that. Only the keeper's main thread uses it.
type tracer struct {
	tracing  Tracing
	dir      string
	requests chan os.Signal
	// ended gets the end of a process that the tracer waited for in the keeper's place.
	ended func(pid int, status syscall.WaitStatus)

	dumps int
	last  string // the latest dump's files, without their extensions
	// lastSignals has the signal for which each process was last dumped.
	lastSignals map[int]int32
}

// startProgram is ForkExec. A program that cannot be traced runs all the same.
func startProgram(argv []string, attr *syscall.ProcAttr) (pid int, t *tracer, err error) {
	t = &tracer{tracing: Tracing(os.Getenv(tracingVariable)), dir: os.Getenv(dumpsVariable)}
	t.lastSignals = map[int]int32{}
	if t.tracing == TraceAll {
		const name = "LSAN_OPTIONS" // AddressSanitizer reads it too, after its own.
		options := name + "=" + Getenv(attr.Env, name) + ":detect_leaks=0"
		isOld := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
		attr.Env = append(slices.DeleteFunc(attr.Env, isOld), options)
	}
	if attr.Sys.Ptrace = t.tracing != TraceNothing && coredump.Supported; attr.Sys.Ptrace {
		t.requests = make(chan os.Signal, 1)
		signal.Notify(t.requests, syscall.SIGUSR1)
		if pid, err = syscall.ForkExec(argv[0], argv, attr); err == nil {
			t.takeOver(pid)
			return pid, t, nil
		}
		t.complain(errNoPtrace) // If the fault is the program's, starting it fails again.
		attr.Sys.Ptrace = false
	}
	pid, err = syscall.ForkExec(argv[0], argv, attr)
	return pid, t, err
}

// takeOver changes a new program's tracing to that of PTRACE_SEIZE, which alone lets SIGSTOP work as usual.
// The program stands at its first instruction throughout.
func (t *tracer) takeOver(pid int) {
	awaitStop := func() {
		var info unix.Siginfo
		for unix.Waitid(unix.P_PID, pid, &info, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		}
	}
	awaitStop()
	if t.mustLetGo(pid) {
		_ = ptrace(unix.PTRACE_DETACH, pid, 0)
		return
	}
	options := unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	if t.tracing == TraceAll {
		options |= unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	}
	_ = ptrace(unix.PTRACE_DETACH, pid, int(unix.SIGSTOP))
	awaitStop()
	t.complain(seize(options)(pid))
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

func (t *tracer) complain(err error) {
	if err != nil {
		_ = os.WriteFile(filepath.Join(t.dir, problemFile), []byte(err.Error()), 0o600) // There is no one else to tell.
	}
}

// notice takes each status that waiting gave, and lets a stopped thread go on. Requests
// fail only for a thread that was killed meanwhile, whose end is then reported in its turn.
func (t *tracer) notice(id int, status syscall.WaitStatus) {
	if !status.Stopped() {
		delete(t.lastSignals, id)
		t.ended(id, status)
		return
	}
	request, pending := unix.PTRACE_CONT, pendingSignal(status)
	switch event := int(status >> 16); {
	case event == unix.PTRACE_EVENT_STOP && status.StopSignal() != syscall.SIGTRAP:
		request = unix.PTRACE_LISTEN // It was stopped by a signal, and stays so until SIGCONT.
	case event == unix.PTRACE_EVENT_EXEC && t.mustLetGo(id):
		request = unix.PTRACE_DETACH
	case pending == int(unix.SIGTRAP) && programHas(id, looksForDebugger):
		pending = 0 // doctest breaks into what it takes for a debugger.
	case isCrash(pending):
		t.complain(t.dump(id))
	}
	_ = ptrace(request, id, pending)
}

func isCrash(signal int) bool {
	return slices.Contains([]unix.Signal{
		unix.SIGSEGV, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGTRAP, unix.SIGSYS,
	}, unix.Signal(signal))
}

const looksForDebugger = "TracerPid"

// mustLetGo reports whether tracing would change the result of a run that counts.
func (t *tracer) mustLetGo(pid int) bool {
	info, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	return t.tracing == TraceProgram && (err != nil || info.Mode()&os.ModeSetuid != 0 ||
		programHas(pid, looksForDebugger, "LeakSanitizer", "libasan.so", "liblsan.so", "libclang_rt."))
}

// programHas searches the constants and the imports of a process's executable.
func programHas(pid int, texts ...string) bool {
	file, err := elf.Open(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return false
	}
	defer file.Close()
	for _, name := range []string{".dynstr", ".rodata"} {
		if section := file.Section(name); section != nil && section.Size <= limit.DumpMemory {
			data, _ := section.Data()
			if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) }) {
				return true
			}
		}
	}
	return false
}

// dump saves the process of a thread that is about to get a signal.
func (t *tracer) dump(id int) error {
	info, err := coredump.ReadSignal(id)
	if err != nil {
		return err
	}
	pid := int(statusField(id, "Tgid", 10))
	crash := Crash{Handled: statusField(id, "SigCgt", 16)>>(info.Number-1)&1 != 0}
	raisedAgain := info.WasSent() && t.lastSignals[pid] == info.Number
	// Some programs handle thousands of faults in the course of their work.
	if raisedAgain || crash.Handled && t.dumps >= limit.CrashDumps {
		return nil
	}
	thread, err := coredump.ReadThread(id)
	if err != nil {
		return err
	}
	if t.dumps++; t.dumps > limit.CrashDumps+1 {
		for _, extension := range []string{crashExtension, ".core", ".program"} {
			os.Remove(t.last + extension)
		}
	}
	t.last, t.lastSignals[pid] = filepath.Join(t.dir, fmt.Sprint(time.Now().UnixNano())), info.Number
	if crash.Dump, err = coredump.Write(t.last+".core", pid, []coredump.Thread{thread}, info); err != nil {
		return err
	}
	if t.tracing == TraceAll && linkOrCopy(crash.Program, t.last+".program") == nil {
		crash.Copy = t.last + ".program"
	}
	data, _ := json.Marshal(crash)
	return os.WriteFile(t.last+crashExtension, data, 0o600)
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	defer copied.Close()
	_, err = copied.ReadFrom(source)
	return err
}

// serveRequest samples a traced process for the server.
func (t *tracer) serveRequest() {
	var request sampleRequest
	if data, _ := os.ReadFile(filepath.Join(t.dir, requestFile)); json.Unmarshal(data, &request) != nil {
		return
	}
	dump, _, err := sample(request.PID, request.File, func(int) error { return nil }, t.notice)
	reply := sampleReply{Dump: dump}
	if reply.Dump.File = request.File; err != nil {
		reply.Problem = err.Error()
	}
	data, _ := json.Marshal(reply)
	t.complain(os.WriteFile(filepath.Join(t.dir, replyFile), data, 0o600))
}
