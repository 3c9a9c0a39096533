package debugger

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var signalMasks = lazy.Regexp(`(?s)\nTracerPid:\s*[1-9].*\nSigIgn:\s*(\w+)\nSigCgt:\s*(\w+)`)

// survivedSignals reads Linux's status of a traced process, and names the signals that the process
// handles or ignores. Those of a crash are left out, since they stop it in any case.
func survivedSignals(status string) (names []string, known bool) {
	m := signalMasks.Get().FindStringSubmatch(status)
	if m == nil {
		return nil, false
	}
	ignored, _ := strconv.ParseUint(m[1], 16, 64)
	caught, _ := strconv.ParseUint(m[2], 16, 64)
	for number := 1; number <= 64; number++ {
		name := signalName(number)
		if (ignored|caught)>>(number-1)&1 == 1 && name != "" && !testrun.IsCrashSignal(name) {
			names = append(names, name)
		}
	}
	return names, true
}

func (s *session) survivedSignals() (names []string, known bool) {
	if s.plan.stub != nil { // Its process ids are not this machine's.
		return nil, false
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid.Load())) // Other systems have no such file.
	return survivedSignals(string(status))
}

// judgeSignal lets the program have a signal that is part of its work. The cause has no reason if it is to go on.
func (s *session) judgeSignal(c cause) cause {
	if c.signal == "" || testrun.IsCrashSignal(c.signal) || s.plan.core != "" {
		return c
	}
	survived, known := s.survivedSignals()
	survived = append(survived, "SIGCHLD", "SIGCONT", "SIGURG", "SIGWINCH") // By default, nothing comes of these.
	isSurvived := slices.Contains(survived, c.signal)
	// Where that cannot be told, the first such signal stops the program, and the others do not.
	if !isSurvived && (known || c.signal == "SIGINT") || s.dialect.passSignal(s, c.signal) != nil {
		return c
	}
	// A step can be finished only if it is known where it began.
	if !isSurvived || s.step != nil && s.step.depth == 0 {
		s.noteOnce("a further " + c.signal + " goes to the program without a stop")
		return c
	}
	s.noteOnce("the program got " + c.signal + ", which it handles or ignores, so that does not stop it")
	return cause{}
}
