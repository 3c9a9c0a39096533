package debugger

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A guest is a program under qemu-user, whose stub listens on a socket in a folder that only this user can enter.
// A port would be open on every interface.
type guest struct {
	emulator.Guest
	command proc.Command

	// starting is held by startGuest while it sets the fields below, since a session can end at any time.
	starting        sync.Mutex
	folder, sysroot string
	watch           *proc.Watch
	process         *proc.Process
	// pid is QEMU's own, which may be behind a script.
	pid int
}

// unwrapGuest makes a plan that runs qemu-user into one for the guest.
func (p *plan) unwrapGuest() (err error) {
	found, ok := emulator.Find(p.Command)
	if !ok || !found.QEMU {
		return nil
	}
	if p.stub, err = newStub(found.Program); err != nil {
		return err
	}
	p.stub.guest = &guest{Guest: found, command: p.Command}
	if emulator.IsQEMU(p.Path) {
		options, rest := emulator.SplitOptions(p.Args)
		var kept []string
		for _, option := range options {
			if option.Name != "g" {
				kept = append(kept, option.Words...)
			}
		}
		p.stub.guest.command.Args = append(kept, rest...)
	}
	p.Path = found.Program
	return nil
}

// startGuest returns once the emulator waits for a debugger. The session's end stops it.
func (h *Handler) startGuest(ctx context.Context, s *session) (err error) {
	st := s.plan.stub
	g := st.guest
	g.starting.Lock()
	defer g.starting.Unlock()
	// The path of a socket is short, and goes into the adapter's commands.
	parent := os.TempDir()
	if len(parent) > 70 || strings.ContainsFunc(parent, isUnsafeInCommand) || strings.ContainsAny(parent, " :") {
		parent = "/tmp"
	}
	if g.folder, err = os.MkdirTemp(parent, "forgemcp-stub-"); err != nil {
		return err
	}
	st.address = filepath.Join(g.folder, "gdb")

	// The shell gives the program the session's terminal. QEMU's variables reach it behind a script too.
	const redirect = `input=$1 output=$2; shift 2; [ -z "$output" ] || exec >"$output" 2>&1; exec "$@" <"$input"`
	hidden := strings.TrimPrefix(proc.Getenv(s.plan.Env, "QEMU_UNSET_ENV")+",QEMU_GDB,QEMU_UNSET_ENV", ",")
	output := &logWriter{s.log}
	g.watch = proc.NewWatch(proc.TraceNothing)
	g.process, err = h.opts.Runner.Start(g.watch.Context(context.WithoutCancel(ctx)), proc.Command{
		Path: "/bin/sh", Dir: s.plan.Dir, Stdout: output, Stderr: output,
		Args: slices.Concat(
			[]string{"-c", redirect, "sh", cmp.Or(s.plan.input, os.DevNull), s.terminal.name, g.command.Path}, g.command.Args),
		Env: append(slices.Clone(s.plan.Env), "QEMU_GDB="+st.address, "QEMU_UNSET_ENV="+hidden), ReplaceEnv: true,
	})
	if err == nil {
		err = g.awaitSocket(ctx, s)
	}
	if err != nil {
		return err
	}
	g.sysroot = "/"
	for _, p := range g.watch.Processes() {
		if emulator.IsQEMU(p.Program) {
			g.pid, g.sysroot = p.PID, cmp.Or(sysrootOf(p, s.plan.Dir), g.sysroot)
		}
	}
	return nil
}

func (g *guest) awaitSocket(ctx context.Context, s *session) error {
	for giveUp := time.After(limit.DebugRequest); !hostfs.HasEntry(s.plan.stub.address); {
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-ctx.Done():
			return ctx.Err()
		case <-g.process.Done():
		case <-giveUp:
		}
		s.terminal.drain()
		printed, _ := s.log.take()
		return fault.New(errcode.DebuggerFailed, "%s did not wait for a debugger: %.500s",
			g.Emulator, cmp.Or(strings.TrimSpace(printed), "it printed nothing")).
			WithHint("debugging needs qemu-user 5.1 or later, and a command that runs the program")
	}
	return nil
}

// sysrootOf returns the folder from which a running QEMU takes the guest's libraries, or "".
func sysrootOf(qemu proc.Running, dir string) string {
	sysroot := proc.Getenv(qemu.Env, "QEMU_LD_PREFIX")
	options, _ := emulator.SplitOptions(qemu.Args[min(1, len(qemu.Args)):])
	for _, option := range options {
		if option.Name == "L" {
			sysroot = option.Words[len(option.Words)-1]
		}
	}
	if sysroot == "" {
		return ""
	}
	if sysroot = hostfs.Abs(dir, sysroot); strings.ContainsFunc(sysroot, isUnsafeInCommand) {
		return ""
	}
	return sysroot
}

// showGDBSysroot tells GDB where a guest's libraries are. LLDB is told in its attach request.
func (s *session) showGDBSysroot() (err error) {
	if st := s.plan.stub; st != nil && st.guest != nil && s.dialect.id() == toolchain.GDB {
		_, err = s.runCommand(0, "set sysroot "+st.guest.sysroot)
	}
	return err
}

// isUnsafeInCommand reports whether a character could end a quoted path in an adapter's command.
func isUnsafeInCommand(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune("'\"`\\", r) }

// interrupt sends a signal, since qemu-user does not read its socket while the guest runs.
// The debugger keeps that signal from the guest.
func (g *guest) interrupt() bool {
	isOurs := func(p proc.Running) bool { return p.PID == g.pid }
	if !slices.ContainsFunc(g.watch.Processes(), isOurs) {
		return false
	}
	process, err := os.FindProcess(g.pid)
	return err == nil && process.Signal(os.Interrupt) == nil
}

// endingSignal names the signal of which the guest, and so QEMU, has just died.
func (g *guest) endingSignal() string {
	select {
	case <-g.process.Done():
		result, _ := g.process.Wait()
		return result.Signal
	case <-time.After(time.Second):
		return ""
	}
}

func (g *guest) stop() {
	g.starting.Lock()
	defer g.starting.Unlock()
	if g.process != nil {
		_, _ = g.process.Stop(0) // The debugger has told how the program ended.
	}
	if g.watch != nil {
		g.watch.Close()
	}
	os.RemoveAll(g.folder)
}

// logWriter passes a program's output to its session's transcript.
type logWriter struct{ log *transcript }

func (w *logWriter) Write(p []byte) (int, error) {
	w.log.write(p)
	return len(p), nil
}
