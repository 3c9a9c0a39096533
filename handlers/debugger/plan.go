package debugger

import (
	"context"
	"debug/elf"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/workflow"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A plan is a checked request to launch. Its Env is the whole environment.
type plan struct {
	proc.Command
	core string
	// dump describes core, if the server wrote it.
	dump coredump.Dump
	// stub is nil unless the program runs under an emulator, or on the debug server.
	stub *stub
	// input is the file that the program reads, or "" for none.
	input       string
	breakpoints breakpoints
	// setUp is nil unless the program is a test with fixtures.
	setUp workflow.SetUp
	// built is when the program was last known to match its sources.
	built           time.Time
	randomAddresses bool
	warnings        []string
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(errcode.InvalidArguments, format, args...)
}

// plan checks the arguments, and then builds what they name.
func (h *Handler) plan(ctx context.Context, in api.DebuggerLaunchInput) (p plan, err error) {
	if named := slices.DeleteFunc([]string{in.Program, in.Target, in.Test}, func(s string) bool { return s == "" }); len(named) != 1 {
		return p, invalid("give exactly one of program, target and test").WithHint("program is a path; cmake__list_targets and cmake__ctest_list_tests name the others")
	}
	if in.CoreFile != "" && in.Program == "" {
		return p, invalid("core_file needs program").WithHint("a build could replace the program that the dump belongs to")
	}
	remote, err := h.usesServer(in)
	if err != nil {
		return p, err
	}
	env, err := workflow.Environment(in.Environment, in.Args)
	if err != nil {
		return p, err
	}
	if p.breakpoints, err = h.initialBreakpoints(in); err != nil {
		return p, err
	}

	switch {
	case in.Target != "":
		p.Command, err = workflow.TargetCommand(ctx, h.opts.Builds, in.Target)
	case in.Test != "":
		p.Command, p.setUp, err = workflow.TestCommand(ctx, h.opts.Builds, in.Test)
	default:
		p.Dir, p.Env = h.opts.FS.Root(), h.opts.Runner.Env()
		p.Path, err = h.file(in.Program)
	}
	if err == nil && in.CoreFile != "" {
		p.core, err = h.file(in.CoreFile)
	}
	if err == nil && in.Cwd != "" {
		p.Dir, err = h.folder(in.Cwd)
	}
	if err != nil {
		return p, err
	}
	if in.Program == "" {
		p.built = time.Now()
	} else if in.CoreFile == "" {
		p.warnings = workflow.StaleWarnings(ctx, h.opts.Builds, p.Path)
	}
	p.Args, p.Env = slices.Concat(p.Args, in.Args), slices.Concat(p.Env, env)
	program, libraries := libtool.Unwrap(p.Path, p.Env)
	if in.Program != "" && program != p.Path {
		// The path policy must allow the real program too.
		if program, err = h.file(program); err != nil {
			return p, err
		}
	}
	p.Path, p.Env = program, append(p.Env, libraries...)
	if remote {
		if p.stub, err = newStub(p.Path); err != nil {
			return p, err
		}
		p.stub.address = h.opts.Server
	} else if in.CoreFile == "" {
		if err := h.emulate(ctx, &p); err != nil {
			return p, err
		}
	}
	return p, p.prepare()
}

// emulate gives a program for another machine its emulator, and refuses one that the debugger cannot see through.
func (h *Handler) emulate(ctx context.Context, p *plan) (err error) {
	given := p.Path
	if p.Command, err = workflow.Emulated(ctx, h.opts.Builds, p.Command); err != nil {
		return err
	}
	if err := workflow.NeedsEmulator(p.Path); err != nil {
		return err
	}
	_, isOwn := h.opts.FS.Rel(p.Path)
	if guest, found := emulator.Find(p.Command); found && !guest.QEMU && (!isOwn || p.Path != given) {
		return guest.NotDebuggable()
	}
	return nil
}

// file returns the absolute path of a regular file in the workspace.
func (h *Handler) file(name string) (string, error) {
	file, _, err := h.opts.FS.OpenFile(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	rel, err := h.opts.FS.Resolve(name)
	return h.opts.FS.Abs(rel), err
}

func (h *Handler) folder(name string) (string, error) {
	rel, err := h.opts.FS.Resolve(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(h.opts.FS.Abs(rel)); err != nil || !info.IsDir() {
		return "", invalid("cwd: %s is not a folder", rel)
	}
	return h.opts.FS.Abs(rel), nil
}

// prepare looks at the program, and fits its environment to a debugger.
func (p *plan) prepare() error {
	if p.core == "" && p.stub == nil {
		if err := p.unwrapGuest(); err != nil {
			return err
		}
	}
	// GDB puts these paths into commands, which a line break would end.
	if strings.ContainsFunc(p.Path+p.Dir+p.core+p.input, unicode.IsControl) {
		return invalid("a path with a control character cannot be given to a debugger")
	}
	file, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if p.built.IsZero() {
		p.built = info.ModTime()
	}
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // what is too short matches nothing
	if !slices.ContainsFunc([]string{elf.ELFMAG, "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(m string) bool { return strings.HasPrefix(string(magic[:]), m) }) {
		return invalid("%s is not a compiled program", info.Name()).WithHint("pass the executable as program, or its target as target")
	}
	if f, err := elf.NewFile(file); err == nil && f.Section(".debug_info") == nil && f.Section(".zdebug_info") == nil && f.Section(".gnu_debuglink") == nil {
		p.warnings = append(p.warnings, info.Name()+" has no debug information, so it has no lines or variables; build it with -g, as the Debug configuration does")
	}

	// LeakSanitizer fails under a debugger, and a finding that only exits leaves no stack to look at.
	env := slices.Clone(p.Env)
	for name, options := range map[string]string{"ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1", "LSAN_OPTIONS": "detect_leaks=0"} {
		env = append(env, name+"="+strings.TrimPrefix(proc.Getenv(env, name)+":"+options, ":"))
	}
	p.Env = env
	return nil
}
