package debugger

import (
	"cmp"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

//go:embed gdb.py
var gdbScript string

//go:embed gdb_adapter.py
var gdbAdapterScript string

type gdb struct{}

func (gdb) id() toolchain.ID          { return toolchain.GDB }
func (gdb) throwFilter() string       { return "throw" }
func (gdb) hitCondition(n int) string { return strconv.Itoa(n - 1) }
func (gdb) followsLinks() bool        { return true }
func (gdb) keepsSteps() bool          { return false }
func (gdb) readsReferences() bool     { return true }

func (gdb) commandLine(terminal, input string) []string {
	// A GDB that the system did not package does not look here for libstdc++'s printers.
	const systemScripts = "/usr/share/gdb/auto-load"
	setUp := []string{
		"set debuginfod enabled off",
		"set confirm off",
		"set may-call-functions off",
		"set unwindonsignal on",
		"set unwind-on-timeout on",
		"set direct-call-timeout 2",
		"set print repeats unlimited",
		fmt.Sprint("set backtrace limit ", limit.DebugDepth),
		"skip -rfunction ^std::",
		"add-auto-load-safe-path " + systemScripts,
		"add-auto-load-scripts-directory " + systemScripts,
		fmt.Sprintf("python exec(%q, {})", gdbScript),
		fmt.Sprintf("python exec(%q, {})", gdbAdapterScript),
	}
	if terminal != "" {
		setUp = append(setUp, "set inferior-tty "+terminal)
	}
	if input != "" {
		// GDB quotes the program's arguments for its shell, but not the wrapper.
		quoted := "'" + strings.ReplaceAll(input, "'", `'\''`) + "'"
		setUp = append(setUp, "set exec-wrapper <"+quoted+` /bin/sh -c 'exec "$0" "$@"'`)
	}
	args := []string{"-q", "-nx", "--interpreter=dap"}
	for _, command := range setUp {
		args = append(args, "-iex", command)
	}
	return args
}

// prepare loads the program, so that a breakpoint binds as it is set. Its answer also shows that
// gdb_adapter.py has run, which GDB 14 does not wait for.
func (g gdb) prepare(s *session) error {
	return g.command(s, `file "%s"`, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.plan.Path))
}

func (gdb) launchArguments(p plan, _ string) dap.Args {
	if p.core != "" {
		return dap.Args{"coreFile": p.core}
	}
	env := map[string]string{}
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return dap.Args{"args": append([]string{}, p.Args...), "cwd": p.Dir, "env": env}
}

func (gdb) stopEvents(*session) int { return 1 }

func (g gdb) explain(s *session, e dap.Event) cause {
	switch {
	case len(e.HitBreakpointIDs) > 0 && s.watchCause(e.HitBreakpointIDs[0]).description != "":
		return s.watchCause(e.HitBreakpointIDs[0])
	case e.Reason == "pause":
		// GDB pauses the program with this signal, which the program must not get.
		_ = g.command(s, "handle SIGINT nopass")
	case e.Reason == "signal" || s.plan.core != "":
		c := cause{reason: "signal", signal: signalName(g.number(s, "$_siginfo.si_signo"))}
		if c.signal == "SIGSEGV" || c.signal == "SIGBUS" {
			c.description = fmt.Sprintf("fault address: %#x", g.number(s, "(long) $_siginfo._sifields._sigfault.si_addr"))
		}
		if c.signal == "SIGINT" {
			_ = g.command(s, "handle SIGINT pass") // It is not from a pause, so it is the program's.
		}
		return c
	case strings.HasSuffix(e.Reason, "breakpoint"):
		return cause{reason: "breakpoint"}
	}
	return cause{reason: e.Reason}
}

// exitSignal has to ask: GDB reports a death by signal as exit code 0.
func (g gdb) exitSignal(s *session, _ int) string { return signalName(g.number(s, "$_exitsignal")) }

func (g gdb) passSignal(s *session, name string) error {
	if name == "SIGINT" {
		return nil // A pause needs it to stop the program. explain passes it on.
	}
	return g.command(s, "handle %s nostop noprint pass", name)
}

func (gdb) hasForked(s *session) bool {
	body, err := s.request("forgemcp/forks", nil)
	return err == nil && body.Result != "0"
}

func (gdb) declarations(s *session, frame int64) dap.Body {
	body, _ := s.request("forgemcp/declarations", dap.Args{"frameId": frame})
	return body
}

// read evaluates for "hover", where GDB refuses calls and writes.
func (gdb) read(s *session, frame int64, path string) (dap.Body, error) {
	return s.request("evaluate", dap.Args{"expression": path, "context": "hover", "frameId": frame})
}

// number reads one of GDB's own variables. It is 0 when unset.
func (gdb) number(s *session, variable string) int {
	body, _ := s.request("evaluate", dap.Args{"expression": variable, "context": "watch"})
	n, _ := strconv.Atoi(body.Result)
	return n
}

func (gdb) command(s *session, format string, args ...any) error {
	_, err := s.request("evaluate", dap.Args{"expression": fmt.Sprintf(format, args...), "context": "repl"})
	return err
}

func (g gdb) setCondition(s *session, id int, condition string) error {
	return g.command(s, "condition %d %s", id, condition)
}

var gdbWatchpoint = lazy.Regexp(`(?i)watchpoint (\d+):`)

func (gdb) watch(s *session, frame int64, path string) (int, error) {
	body, err := s.request("evaluate", dap.Args{"expression": "watch -location " + path, "context": "repl", "frameId": frame})
	if m := gdbWatchpoint.Get().FindStringSubmatch(body.Result); m != nil {
		return strconv.Atoi(m[1])
	}
	return 0, cmp.Or[error](err, dap.Refusal(body.Result))
}

func (g gdb) unwatch(s *session, id int) error { return g.command(s, "delete %d", id) }

// constant has nothing more to try: GDB's paths reach every name.
func (gdb) constant(*session, int64, string) (dap.Body, error) {
	return dap.Body{}, dap.Refusal("no such name")
}

func (g gdb) run(s *session, frame int64, expression string) (dap.Body, error) {
	if err := g.command(s, "set may-call-functions on"); err != nil {
		return dap.Body{}, err
	}
	body, err := s.request("evaluate", dap.Args{"expression": expression, "context": "watch", "frameId": frame})
	return body, cmp.Or(g.command(s, "set may-call-functions off"), err)
}
