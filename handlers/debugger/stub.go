package debugger

import (
	"cmp"
	"context"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A stub is the far end of GDB's remote protocol, which runs the program in place of the adapter.
// It is the operator's debug server, or qemu-user's, which the session starts.
type stub struct {
	// address is the server's host and port, or the path of the emulator's socket.
	address string
	// guest is nil for the operator's server.
	guest   *guest
	machine elf.Machine
	// warnings are what connecting brought to light.
	warnings []string
	retried  bool
	detached sync.Once
}

func newStub(program string) (*stub, error) {
	f, err := elf.Open(program)
	if err != nil {
		return nil, fault.New(errcode.Unsupported, "%s is not an ELF file", filepath.Base(program)).
			WithHint("only ELF programs are debugged through a debug server or an emulator")
	}
	defer f.Close()
	return &stub{machine: f.Machine}, nil
}

// fitAdapter returns the dialect for a program behind a stub. A GDB, unlike LLDB, as a rule knows
// one processor, and gives way to LLDB for another unless the call asked for it.
func (h *Handler) fitAdapter(
	ctx context.Context, d dialect, program toolchain.Program, asked bool, st *stub,
) (dialect, toolchain.Program, error) {
	if d.id() != toolchain.GDB || h.gdbSuits(ctx, program.Path, st) {
		return stubDialect{d}, program, nil
	}
	if d, program, err := h.chooseAdapter(ctx, string(toolchain.LLDBDAP)); err == nil && !asked {
		return stubDialect{d}, program, nil
	}
	return nil, program, fault.New(errcode.ToolUnavailable, "this GDB was built without support for this %s target",
		strings.ToLower(strings.TrimPrefix(st.machine.String(), "EM_"))).
		WithHint("use lldb-dap, or have the operator name gdb-multiarch or the target's own GDB with --gdb")
}

// gdbSuits reports whether a GDB knows a stub's processor, and for QEMU can read the XML that describes its registers.
func (h *Handler) gdbSuits(ctx context.Context, gdb string, st *stub) bool {
	name := cmp.Or(map[elf.Machine]string{
		elf.EM_X86_64: "i386:x86-64", elf.EM_386: "i386", elf.EM_PPC: "powerpc", elf.EM_PPC64: "powerpc",
	}[st.machine], strings.TrimPrefix(st.machine.String(), "EM_"))
	// Without an argument, set architecture lists those that it takes.
	configuration, listing, _, _ := h.opts.Runner.Output(ctx, proc.Command{
		Path: gdb, Args: []string{"-nx", "-batch", "-ex", "show configuration", "-ex", "set architecture"},
		Dir: filepath.Dir(gdb), Env: []string{"LC_ALL=C"}, Timeout: limit.DebugRequest, Trusted: true,
	})
	_, names, listed := strings.Cut(strings.ToLower(string(listing)), "valid arguments are")
	return (!listed || strings.Contains(names, " "+strings.ToLower(name))) &&
		(st.guest == nil || !strings.Contains(string(configuration), "--without-expat"))
}

// stubDialect is an adapter's dialect when it connects to a stub.
type stubDialect struct{ dialect }

func (d stubDialect) launchArguments(p plan, terminal string) dap.Args {
	st := p.stub
	if d.id() == toolchain.GDB {
		return dap.Args{"target": st.address}
	}
	setUp, _ := d.dialect.launchArguments(p, terminal)["initCommands"].([]string)
	setUp = append(setUp, "settings set plugin.process.gdb-remote.packet-timeout 20")
	url := "connect://" + st.address
	if st.guest == nil {
		// LLDB misreads gdbserver's list of libraries, and then knows none. It can find them in memory.
		setUp = append(setUp, "settings set plugin.process.gdb-remote.use-libraries-svr4 false")
	} else {
		setUp = append(setUp, "platform select remote-linux --sysroot '"+st.guest.sysroot+"'")
		url = "unix-connect://" + st.address
	}
	// Unless the command waits, lldb-dap 19 may look at the process too early, and give up.
	connect := []string{
		"script lldb.debugger.SetAsync(False)", "process connect --plugin gdb-remote '" + url + "'",
		"script lldb.debugger.SetAsync(True)",
	}
	if st.guest == nil && (st.machine == elf.EM_X86_64 || st.machine == elf.EM_386) {
		// Unless it is told this, gdbserver reports a breakpoint one byte late, where LLDB does not recognise it.
		connect = append(connect, "process plugin packet send qSupported:xmlRegisters=i386;swbreak+")
	}
	return dap.Args{"program": p.Path, "initCommands": setUp, "attachCommands": connect, "stopOnEntry": true}
}

var gdbLastSignal = lazy.Regexp(`(?:stopped|terminated) (?:with|at) signal (SIG\w+)`)

func (d stubDialect) explain(s *session, e dap.Event) cause {
	c := d.dialect.explain(s, e)
	if c.reason == "signal" && c.signal == "" && d.id() == toolchain.GDB {
		// Not every stub has $_siginfo.
		if answer, _ := s.runCommand(0, "info program"); gdbLastSignal.Get().MatchString(answer) {
			c.signal = gdbLastSignal.Get().FindStringSubmatch(answer)[1]
		}
	}
	if s.pausing && c.signal == "SIGINT" { // A stub reports an interruption as this signal.
		if d.id() == toolchain.GDB {
			_, _ = s.runCommand(0, "handle SIGINT nopass") // If GDB is gone, the next request says so.
		}
		return cause{reason: "pause"}
	}
	return c
}

func (d stubDialect) exitSignal(s *session, code int) string {
	if g := s.plan.stub.guest; g != nil {
		if signal := g.endingSignal(); signal != "" {
			return signal
		}
	}
	return d.dialect.exitSignal(s, code)
}

// resumeAttached lets the program run, which a stub holds when a debugger connects.
func (s *session) resumeAttached(ctx context.Context) error {
	isStop := func(e dap.Event) bool { return e.Name == "stopped" }
	// Not every GDB announces this stop.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s.await(ctx, func() bool { return slices.ContainsFunc(s.inbox, isStop) })
	thread := s.firstThread()
	if st := s.plan.stub; st.guest == nil && s.runsOtherCode() {
		st.warnings = append(st.warnings, "the debug server's target does not hold the code of "+s.programName()+
			", so its lines and values may be wrong; load or restart it there first")
	}
	s.update(func() { s.inbox = slices.DeleteFunc(s.inbox, isStop) })
	s.thread = thread
	_, err := s.request("continue", dap.Args{"threadId": thread})
	return err
}

// interrupt pauses the program if the adapter cannot, and reports whether it did. st may be nil.
func (st *stub) interrupt() bool { return st != nil && st.guest != nil && st.guest.interrupt() }

// isDeafWhileRunning reports whether the stub takes no request until the program stops. st may be nil.
func (st *stub) isDeafWhileRunning() bool { return st != nil && st.guest != nil }

// release ends an emulator, or lets the program on the operator's server run on without breakpoints.
// The session is over, and its adapter may be too. st may be nil.
func (st *stub) release(s *session) {
	switch {
	case st == nil:
	case st.guest != nil:
		st.guest.stop()
	default:
		st.detached.Do(s.detach)
	}
}

func (s *session) detach() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	command := func(text string) error {
		_, err := s.client.Send("evaluate", dap.Args{"expression": text, "context": "repl"}).Wait(ctx)
		return err
	}
	if s.dialect.id() != toolchain.GDB {
		_ = command("`process detach") // The connection ends in any case.
		return
	}
	// GDB detaches only from a program that has stopped.
	for err := command("detach"); isRefusal(err) && strings.Contains(err.Error(), "running"); err = command("detach") {
		_, _ = s.client.Send("pause", dap.Args{"threadId": 1}).Wait(ctx)
		time.Sleep(20 * time.Millisecond)
	}
}
