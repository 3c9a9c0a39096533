package debugger

import (
	"runtime"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/debugger/dap"
)

// The texts in this file are what the adapters answered.

func TestCommandWithAndWithoutEcho(t *testing.T) {
	const created = "Watchpoint created: Watchpoint 1: addr = 0x7fffffffe2e0 size = 8 state = enabled type = m\n"
	for version, printed := range map[int]string{18: "(lldb) watchpoint set variable r\n" + created, 21: created} {
		answer, err := lldbAnswer(printed)
		assert.NilError(t, err, version)
		assert.Equal(t, lldbWatchpoint.Get().FindStringSubmatch(answer)[1], "1", version)
	}
	_, err := lldbAnswer("error: Watchpoint creation failed (addr=0x7fffffffe190, size=56, variable expression='v').\n" +
		"error: Setting one of the watchpoint resources failed\n")
	assert.ErrorContains(t, err, "Watchpoint creation failed")
}

func TestHoverOfLLDB18IsNoValue(t *testing.T) {
	for result, want := range map[string]bool{
		"(int &) r = 0x000055555558aeb0 (&r = 1)": true,
		"(Empty) e = {}": true,
		"(std::vector<int>) v = size=3 {\n  [0] = 1\n  [1] = 2\n  [2] = 3\n}": true,
		"size=3":                 false,
		"Empty @ 0x7fffffffdd2f": false,
		`"(int) a = 0"`:          false,
	} {
		assert.Equal(t, isDescription(dap.Body{Result: result}), want, result)
	}
}

const counters = `Running exitCommands:
(lldb) breakpoint list --brief exiting forking
2: name = '_exit', module = libc.so.6, locations = 1, resolved = 1, hit count = 1 Options: enabled auto-continue
3: names = {'fork', '_Fork', 'vfork', 'posix_spawn'}, module = libc.so.6, locations = 9, resolved = 9, hit count = 0
`

func TestCounters(t *testing.T) {
	for function, want := range map[string]int{"_exit": 1, "vfork": 0} {
		hits, isSet := hitsIn(counters, function)
		assert.Assert(t, isSet && hits == want, function)
	}
	_, isSet := hitsIn(counters, "exit")
	assert.Assert(t, !isSet)
}

func TestMarks(t *testing.T) {
	for shown, want := range map[string]string{
		"<error: read memory from 0x29 failed (0 of 4 bytes read)>": unreadable,
		"<error: parent is NULL>":                                   unreadable,
		"error: summary string parsing error":                       unreadable,
		"<error: variable not available>":                           optimizedOut,
		"<optimized out>":                                           optimizedOut,
		"<incomplete type>":                                         noType,
		`"<error: a string may say this>"`:                          "",
		"size=0":                                                    "",
	} {
		assert.Equal(t, markFor(shown), want, shown)
	}
}

func TestSurvivedSignals(t *testing.T) {
	const masks = "\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000001000\nSigCgt:\t0000000000000402\n"
	names, known := survivedSignals("Name:\tapp\nTracerPid:\t77" + masks)
	assert.Assert(t, known)
	if runtime.GOOS == "linux" { // The numbers are Linux's. SIGSEGV is handled too.
		assert.DeepEqual(t, names, []string{"SIGINT", "SIGPIPE"})
	}
	// A remote program's id may be that of another process here.
	_, known = survivedSignals("Name:\tother\nTracerPid:\t0" + masks)
	assert.Assert(t, !known)
}

func TestAnswerIsNeverTakenForAnEcho(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		printed := rapid.StringMatching(`[0-9A-Z][ -~\n]*`).Draw(t, "printed")
		for _, echo := range []string{"", "(lldb) version\n"} {
			answer, err := lldbAnswer(echo + printed)
			assert.Assert(t, err == nil && answer == printed)
		}
	})
}
