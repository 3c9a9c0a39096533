package debugger

import (
	"bytes"
	"debug/elf"
	"errors"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// usesServer reports whether a launch goes to the operator's debug server, and refuses what that cannot do.
func (h *Handler) usesServer(in api.DebuggerLaunchInput) (bool, error) {
	remote := h.opts.Server != "" && in.Test == "" && in.CoreFile == ""
	if in.Remote != nil {
		remote = *in.Remote
	}
	switch {
	case !remote:
		return false, nil
	case h.opts.Server == "":
		return false, fault.New(errcode.Unsupported, "no debug server is set").
			WithHint("only the operator can name one, with --debug-server")
	case in.Test != "" || in.CoreFile != "" || in.Cwd != "" || len(in.Args)+len(in.Environment) > 0:
		return false, invalid("the debug server has started its program, so test, core_file, args, cwd and " +
			"environment do not apply").WithHint("leave them out, or pass remote: false to run the program here")
	}
	return true, nil
}

// unreachable words an adapter's refusal to connect.
func (st *stub) unreachable(adapter toolchain.ID, err error) error {
	if strings.Contains(err.Error(), "process unloaded") { // This is all that lldb-dap says.
		err = errors.New("it did not answer")
	}
	if st.guest != nil {
		return fault.New(errcode.DebuggerFailed, "%s could not connect to %s: %.500s", adapter, st.guest.Emulator, err)
	}
	return fault.New(errcode.DebuggerFailed, "%s could not connect to the debug server: %.500s", adapter, err).
		WithHint("start the server that --debug-server names, or pass remote: false to run the program here")
}

var (
	gdbTextSection  = lazy.Regexp(`(?m)^\s*0x([0-9a-f]+) - 0x[0-9a-f]+ is \.text$`)
	lldbTextSection = lazy.Regexp(`(?m)\[0x([0-9a-f]+)-0x[0-9a-f]+\) .*\.\.text\s*$`)
)

// runsOtherCode reports whether the target's memory differs from the start of the program's code or constants,
// as it does when a board has not been flashed since the last build. What cannot be read is not counted.
func (s *session) runsOtherCode() bool {
	f, err := elf.Open(s.plan.Path)
	if err != nil {
		return false
	}
	defer f.Close()
	var shift uint64
	if text := f.Section(".text"); f.Type == elf.ET_DYN && text != nil {
		command, pattern := "info files", gdbTextSection.Get()
		if s.dialect.id() != toolchain.GDB {
			// The program comes first. LLDB may have replaced it with the file at the path that the server names.
			command, pattern = "image dump sections", lldbTextSection.Get()
		}
		listing, _ := s.runCommand(0, command)
		m := pattern.FindStringSubmatch(listing)
		if m == nil {
			return false
		}
		loaded, _ := strconv.ParseUint(m[1], 16, 64)
		shift = loaded - text.Addr
	}
	for _, name := range []string{".text", ".rodata"} {
		if section := f.Section(name); section != nil && section.Size > 0 {
			built, _ := section.Data()
			built = built[:min(len(built), limit.DebugCodeCompared)]
			if held, _ := s.readMemory(section.Addr+shift, len(built)); !bytes.HasPrefix(built, held) {
				return true
			}
		}
	}
	return false
}
