package debugger

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

//go:embed lldb.py
var lldbScript string

//go:embed lldb_adapter.py
var lldbAdapterScript string

type lldb struct{}

func (lldb) id() toolchain.ID                 { return toolchain.LLDBDAP }
func (lldb) commandLine(_, _ string) []string { return nil }
func (lldb) prepare(*session) error           { return nil }
func (lldb) throwFilter() string              { return "cpp_throw" }
func (lldb) hitCondition(n int) string        { return strconv.Itoa(n) }
func (lldb) followsLinks() bool               { return false }
func (lldb) keepsSteps() bool                 { return true }
func (lldb) readsReferences() bool            { return false }

func (lldb) launchArguments(p plan, terminal string) dap.Args {
	depth := limit.DebugDepth
	if p.dump.File != "" {
		depth = limit.StackDepth + 1
	}
	// A command that fails, as script does without Python, does not fail the launch.
	setUp := []string{
		// No downloads. It also saves seconds on the system libraries' debug files.
		"settings set symbols.enable-external-lookup false",
		"settings set target.load-script-from-symbol-file false",
		"settings set target.preload-symbols false",
		"settings set target.inherit-env false",
		"settings set target.process.stop-on-exec false",
		"settings set target.input-path " + cmp.Or(p.input, os.DevNull),
		// lldb-dap counts a stack's frames before it returns the first.
		fmt.Sprint("settings set target.process.thread.max-backtrace-depth ", depth),
		fmt.Sprintf("script exec(%q)", lldbScript),
		fmt.Sprintf("script exec(%q)", lldbAdapterScript),
	}
	if p.core != "" {
		return dap.Args{"program": p.Path, "coreFile": p.core, "initCommands": setUp}
	}
	if !strings.ContainsAny(p.Dir, "'`") {
		// For a library that the program loads by a relative path.
		setUp = append(setUp, "settings set target.exec-search-paths '"+p.Dir+"'")
	}
	if terminal != "" {
		setUp = append(setUp, "settings set target.output-path "+terminal, "settings set target.error-path "+terminal)
	}
	if p.randomAddresses {
		// lldb-dap 19 takes "disableASLR": false to mean LLDB's setting, which is true by default.
		setUp = append(setUp, "settings set target.disable-aslr false")
	}
	counter := "breakpoint set --auto-continue true --shlib libc.so.6"
	if isStatic(p.Path) {
		counter = "breakpoint set --auto-continue true"
	}
	return dap.Args{
		"program": p.Path, "args": append([]string{}, p.Args...), "cwd": p.Dir, "env": p.Env,
		"disableASLR": !p.randomAddresses, "initCommands": setUp,
		// For exitSignal and hasForked.
		"preRunCommands": []string{
			counter + " --breakpoint-name exiting --name _exit",
			counter + " --breakpoint-name forking -F " + strings.Join(forkFunctions, " -F "),
			// GoogleTest's threadsafe death tests call clone. The flag is that of a new thread.
			counter + " --breakpoint-name forking -F clone --condition '($arg3 & 0x10000) == 0'",
		},
		// lldb-dap 18 takes no more requests once the program has ended.
		"exitCommands": []string{listCounters},
	}
}

var (
	lldbSignal     = lazy.Regexp(`^(?:signal )?(SIG[A-Z0-9]+):? ?(.*)`) // For a core file, 20 and later omit the word.
	lldbWatchpoint = lazy.Regexp(`(?i)^watchpoint (?:created: watchpoint )?(\d+)`)
	lldbHits       = lazy.Regexp(`locations = [1-9].*hit count = (\d+)`)
)

// stopEvents counts the threads that stopped for a reason of their own.
func (l lldb) stopEvents(s *session) int {
	if body, _ := s.request("threads", nil); len(body.Threads) < 2 || s.plan.core != "" {
		return 1
	}
	listing, _ := l.command(s, 0, "thread list")
	return strings.Count(listing, ", stop reason = ")
}

func (lldb) explain(s *session, e dap.Event) cause {
	if m := lldbSignal.Get().FindStringSubmatch(e.Description); m != nil {
		if m[1] == "SIGSTOP" {
			return cause{reason: "pause"}
		}
		return cause{reason: "signal", signal: m[1], description: m[2]}
	}
	if m := lldbWatchpoint.Get().FindStringSubmatch(e.Description); m != nil {
		id, _ := strconv.Atoi(m[1])
		return s.watchCause(id)
	}
	switch {
	case e.Description == "C++ Throw":
		// LLDB also stops at a rethrow, as when terminate fetches the message. GDB does not.
		if top, _ := s.topFrame(e.ThreadID); strings.Contains(top.Name, "__cxa_rethrow") {
			return cause{}
		}
		return cause{reason: "throw"}
	case e.Reason == "exception": // a Mach or Windows exception
		return cause{reason: "signal", description: e.Description}
	case e.Reason == "breakpoint" && len(e.HitBreakpointIDs) == 0:
		return cause{reason: "sanitizer", description: e.Description}
	}
	return cause{reason: e.Reason}
}

// exitSignal tells exit(11) from signal 11, which LLDB reports alike: only the
// first goes through _exit. Without glibc, the last stop has to tell.
func (l lldb) exitSignal(s *session, code int) string {
	hits, isSet := hitsIn(l.counters(s), "_exit")
	if signal := signalName(code); isSet && hits == 0 || !isSet && signal == s.cause.signal {
		return signal
	}
	return ""
}

func (lldb) command(s *session, frame int64, command string) (string, error) {
	body, err := s.request("evaluate", dap.Args{"expression": "`" + command, "context": "repl", "frameId": frame})
	answer, problem := lldbAnswer(body.Result)
	return answer, cmp.Or(err, problem)
}

// lldbAnswer reads what a command printed. Before version 21, that starts with the command itself.
func lldbAnswer(printed string) (answer string, err error) {
	if answer = printed; strings.HasPrefix(printed, "(lldb) ") {
		_, answer, _ = strings.Cut(printed, "\n")
	}
	if problem, failed := strings.CutPrefix(answer, "error: "); failed {
		return answer, dap.Refusal(strings.TrimSpace(problem))
	}
	return answer, nil
}

func (l lldb) passSignal(s *session, name string) error {
	_, err := l.command(s, 0, "process handle --stop false --notify false --pass true "+name)
	return err
}

func (l lldb) hasForked(s *session) bool {
	listing := l.counters(s)
	forks, _ := hitsIn(listing, "vfork")
	clones, _ := hitsIn(listing, "clone")
	return forks+clones > 0
}

const listCounters = "breakpoint list --brief exiting forking"

// counters lists the server's own breakpoints, which count calls and do not stop.
func (l lldb) counters(s *session) (listing string) {
	if s.hasExited.Load() {
		s.update(func() { listing = s.console })
	} else {
		listing, _ = l.command(s, 0, listCounters)
	}
	return listing
}

// hitsIn reads the count of the breakpoint that is on a function.
func hitsIn(listing, function string) (hits int, isSet bool) {
	for line := range strings.Lines(listing) {
		if m := lldbHits.Get().FindStringSubmatch(line); m != nil && strings.Contains(line, "'"+function+"'") {
			hits, _ = strconv.Atoi(m[1])
			isSet = true
		}
	}
	return hits, isSet
}

func (l lldb) declarations(s *session, frame int64) (body dap.Body) {
	answer, _ := l.command(s, frame, fmt.Sprint("forgemcp-declarations ", frame))
	if json.Unmarshal([]byte(answer), &body) == nil {
		return body
	}
	// This LLDB has no Python.
	locals, _ := s.inScope(dap.Frame{ID: frame}, localsScope, 0)
	for _, v := range locals {
		body.Declarations = append(body.Declarations, dap.Declaration{Name: variableName(v), Line: v.LLDB.Declaration.Line})
	}
	return body
}

// read evaluates for "hover", where lldb-dap only follows variable paths.
func (lldb) read(s *session, frame int64, path string) (dap.Body, error) {
	body, err := s.request("evaluate", dap.Args{"expression": path, "context": "hover", "frameId": frame})
	if err == nil && isDescription(body) {
		// For "watch" it gives the bare value. It runs nothing, since it tries the path first there too.
		return s.request("evaluate", dap.Args{"expression": path, "context": "watch", "frameId": frame})
	}
	return body, err
}

var lldbDescription = lazy.Regexp(`^\(.*\) [^\n]*? =(?: |\n|$)`)

// isDescription recognises lldb-dap 18's answer to "hover", such as "(int) a = 0".
func isDescription(body dap.Body) bool { return lldbDescription.Get().MatchString(body.Result) }

func (l lldb) setCondition(s *session, id int, condition string) error {
	_, err := l.command(s, 0, fmt.Sprintf("breakpoint modify --condition '%s' %d", condition, id))
	return err
}

// watch does not use dataBreakpointInfo, which takes its name for an expression and may run it.
func (l lldb) watch(s *session, frame int64, path string) (int, error) {
	answer, err := l.command(s, frame, "watchpoint set variable "+path)
	if m := lldbWatchpoint.Get().FindStringSubmatch(answer); m != nil {
		return strconv.Atoi(m[1])
	}
	return 0, cmp.Or[error](err, dap.Refusal(answer))
}

func (l lldb) unwatch(s *session, id int) error {
	_, err := l.command(s, 0, fmt.Sprint("watchpoint delete ", id))
	return err
}

// constant needs the expression evaluator, where a macro could expand to a call.
func (l lldb) constant(s *session, frame int64, name string) (dap.Body, error) {
	var text strings.Builder
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ':' }) {
		text.WriteString("#undef " + part + "\n")
	}
	return l.run(s, frame, text.String()+name)
}

func (lldb) run(s *session, frame int64, expression string) (dap.Body, error) {
	body, err := s.request("evaluate", dap.Args{"expression": expression, "context": "watch", "frameId": frame})
	if err != nil && strings.Contains(err.Error(), "interrupted, reason: breakpoint") {
		err = dap.Refusal("the call did not return in time, and was abandoned")
	}
	return body, err
}
