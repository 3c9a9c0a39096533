package debugger

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Inspect implements [testrun.Debugger].
func (h *Handler) Inspect(ctx context.Context, dump coredump.Dump) (api.DebugStop, error) {
	stop, err := h.inspectDump(ctx, "", dump)
	if err != nil || !endsEarly(stop) || h.opts.NamedLLDB {
		return stop, err
	}
	// LLDB 19 loses its way in a function that lies between the hot and cold parts of another,
	// as in a libstdc++ that has debug information. GDB gets through.
	if first, _, _ := h.chooseAdapter(ctx, ""); first == (lldb{}) {
		if second, err := h.inspectDump(ctx, string(gdb{}.id()), dump); err == nil && second.Line > 0 {
			return second, nil
		}
	}
	return stop, ctx.Err()
}

// endsEarly reports whether a stack reaches neither the workspace nor the start of its thread.
func endsEarly(stop api.DebugStop) bool {
	return stop.Line == 0 && !slices.ContainsFunc(stop.Frames, func(f api.DebugFrame) bool {
		name := strings.TrimLeft(f.Function, "_")
		return slices.Contains([]string{"main", "start", "start_thread", "clone", "clone3"}, name)
	})
}

func (h *Handler) inspectDump(ctx context.Context, adapter string, dump coredump.Dump) (stop api.DebugStop, err error) {
	stop.Signal, stop.Description = dump.Signal, dump.Description
	p := plan{Command: proc.Command{Path: dump.Program}, core: dump.File, dump: dump}
	if !hostfs.IsFile(p.Path) && dump.Copy != "" {
		p.Path = dump.Copy
	}
	if err := p.prepare(); err != nil {
		return stop, err
	}
	s, err := h.start(ctx, adapter, p)
	if err != nil {
		return stop, err
	}
	defer s.kill()
	defer context.AfterFunc(ctx, s.kill)()
	s.awaitStop(ctx, limit.DebugRequest)
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := cmp.Or(ctx.Err(), s.require(paused)); err != nil {
		return stop, err
	}
	s.cause, s.thread = cause{reason: "signal", description: dump.Description, signal: dump.Signal}, s.firstThread()
	if dump.Signal == "" {
		s.cause.reason, s.thread = "pause", s.busiestThread(s.thread)
	}
	stop, err = s.outlineStop()
	return stop, cmp.Or(ctx.Err(), err)
}

// outlineStop describes the present stop. The caller has the turn.
func (s *session) outlineStop() (api.DebugStop, error) {
	entries, err := s.stack()
	stop := s.outline(entries, blamed(entries, s.plan.dump.Overflow))
	if stop.Reason == "pause" {
		stop.OtherThreads, _ = s.otherThreads()
		for i := range stop.OtherThreads {
			stop.OtherThreads[i].ThreadID = ""
		}
	}
	return stop, s.coded(errcode.DebuggerFailed, err)
}

// Examine implements [testrun.Debugger].
func (h *Handler) Examine(ctx context.Context, e testrun.Examination) (stop api.DebugStop, err error) {
	p := plan{Command: e.Command}
	if e.Command.Stdin != nil {
		if p.input, err = saveInput(e.Command.Stdin); err != nil {
			return stop, err
		}
		defer os.Remove(p.input)
	}
	if e.Reported != "" {
		for _, name := range framework.ReportingFunctions(e.Reported) {
			p.breakpoints.functions = append(p.breakpoints.functions, &breakpoint{kind: "function", name: name})
		}
	}
	if e.Reported == framework.Exception {
		p.breakpoints.throw = []*breakpoint{{kind: "throw"}}
	}
	if err := p.prepare(); err != nil {
		return stop, err
	}
	s, err := h.start(ctx, "", p)
	if err != nil {
		return stop, err
	}
	defer s.kill()

	search := search{Examination: e}
	for deadline := time.Now().Add(e.Timeout); ; {
		if !s.awaitStop(ctx, time.Until(deadline)) && ctx.Err() == nil {
			if err := s.move("pause", ""); err != nil {
				return stop, err
			}
			s.awaitStop(ctx, limit.DebugRequest)
		}
		if ctx.Err() != nil || s.current().State == terminated {
			return api.DebugStop{}, ctx.Err()
		}
		late := time.Now().After(deadline)
		if stop, found, err := search.judge(s, late); err != nil || found || late {
			return stop, err
		}
		if err := s.move("continue", ""); err != nil {
			return stop, err
		}
	}
}

// A search goes through a program's stops for the one that an examination wants.
type search struct {
	testrun.Examination
	lastThrow api.DebugStop
}

// judge looks at the present stop. late means that the program's time is up.
func (f *search) judge(s *session, late bool) (stop api.DebugStop, found bool, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := s.require(paused); err != nil {
		return stop, false, err
	}
	s.reported = paused
	switch c := s.cause; {
	case f.Reported == "":
		// The program may live through a signal that it could handle. A sanitizer aborts if its report is fatal.
		if late || c.reason != "sanitizer" && (c.signal == "" || testrun.IsCrashSignal(c.signal)) {
			stop, err = s.outlineStop()
			return stop, true, err
		}
	case c.reason == "throw":
		f.lastThrow, err = s.outlineStop()
	case f.Reported == framework.Exception && c.reason == "breakpoint":
		if f.Earlier--; f.Earlier < 0 {
			return f.lastThrow, true, nil
		}
	case f.Reported == framework.Exit && c.reason == "breakpoint":
		entries, _ := s.stack()
		// The runners that Unity's script generates call each case from run_test.
		inCase := func(e entry) bool { return framework.OwnsFunction(e.Function) || e.Function == "run_test" }
		if slices.ContainsFunc(entries, inCase) {
			stop, err = s.outlineStop()
		}
		return stop, true, err
	case c.reason == "breakpoint" || c.signal == "SIGTRAP": // doctest stops in a debugger by itself.
		entries, _ := s.stack()
		at := slices.IndexFunc(entries, func(e entry) bool { return e.Path == f.Path })
		if at < 0 || entries[at].Line < f.FirstLine || entries[at].Line > f.LastLine {
			break
		}
		if f.Earlier--; f.Earlier < 0 {
			return s.outline(entries[at:], 0), true, nil
		}
	}
	return stop, false, err
}

// saveInput returns a file with a program's input, which a debugger cannot pass on otherwise. The caller removes it.
func saveInput(input io.Reader) (path string, err error) {
	file, err := os.CreateTemp("", "forgemcp-input-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, input)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
