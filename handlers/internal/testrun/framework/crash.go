package framework

import (
	"cmp"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Signs are what an output says of failures that a script may have kept out of its exit code.
// Those that the output calls expected are left out, and so are those within a framework's case.
type Signs struct {
	// Signal is how a shell or Make described the first crash of a program that it started.
	Signal string
	// Aborted means that a failed assert or an uncaught exception was printed.
	Aborted bool
	// NotOK is the first test that failed in the Test Anything Protocol.
	NotOK string
	// Unmet says how a program stopped short of the plan that it printed first in that protocol.
	Unmet string
	// CrashWords means that some line, expected or not, has the words for a crash.
	CrashWords bool
}

const signalWords = `Segmentation fault|Aborted|Abort trap|Bus error|Floating[- ]point exception|` +
	`Illegal instruction|Trace/breakpoint trap`

var (
	// crashWords are how shells, Make and CMake say that a program which they started has crashed.
	crashWords = lazy.Regexp(`\b(?:` + signalWords + `)\b|SEGFAULT|(?i:subprocess|child) aborted|\(core dumped\)|` +
		`\bSIG(?:SEGV|ABRT|BUS|FPE|ILL)\b|(?:status|code|Error) (?:13[24569])\b`)
	// crashNotice matches only the lines of dash, bash and Make themselves, and no talk about a signal.
	crashNotice = lazy.Regexp(`(?:^|\.\. ?)(` + signalWords + `)(?:: \d+)?$|(` + signalWords + `) +\(core dumped\)|` +
		`(?:^ +|line \d+: +)\d+ (` + signalWords + `)\b|` +
		`^\w*make(?:\[\d+\])?: \[.*\] (` + signalWords + `|Error 13[24569]) \(ignored\)$`)
	meantCrash = lazy.Regexp(`XFAIL|^! |\$\?.*\b13[24569]\b|(?i:as expected|\(expected\)|on purpose|deliberate|` +
		`intentional|death test|\b(?:expect(?:s|ed|ing)?|should|must)(?: to| an?)? ` +
		`(?:crash|abort|die|seg|sig|assert|failure\b[^s:]))`)
)

// HasCrashWords reports whether a text says that a program has crashed.
func HasCrashWords(text string) bool {
	// Every line of every test comes here, and the regular expression is too slow for that.
	for _, part := range [...]string{"ault", "bort", "us error", "point exc", "l instr", "t trap", "SIG", "SEGF",
		"dumped", " 13"} {
		if strings.Contains(text, part) {
			return crashWords.Get().MatchString(text)
		}
	}
	return false
}

// A crashReader finds the [Signs] of crashes. A line shortly before or after one can say that it was meant.
type crashReader struct {
	Signs
	// pending holds the signs that one of the next lines may still excuse, and wait counts those lines.
	pending Signs
	wait    int
	before  [2]string
}

// line reads a line. aborted says that it is the C or C++ library's last word.
func (c *crashReader) line(line string, aborted, inCase bool) {
	if line == "" {
		return
	}
	signal := ""
	if HasCrashWords(line) {
		c.CrashWords = true
		if m := crashNotice.Get().FindStringSubmatch(line); m != nil {
			signal = strings.Join(m[1:], "")
		}
	}
	switch {
	case (signal != "" || aborted) && !inCase:
		// A second crash ends the wait of the first. The notice of an abort belongs to its message.
		if c.pending.Signal != "" {
			c.confirm()
		}
		if !meantCrash.Get().MatchString(c.before[0]) && !meantCrash.Get().MatchString(c.before[1]) {
			c.pending.Signal, c.pending.Aborted, c.wait = signal, c.pending.Aborted || aborted, 2
		}
		if signal != "" {
			c.before = [2]string{}
		}
		return
	case c.wait > 0 && meantCrash.Get().MatchString(line):
		c.pending, c.wait, c.before = Signs{}, 0, [2]string{}
		return
	case c.wait > 0:
		if c.wait--; c.wait == 0 {
			c.confirm()
		}
	}
	c.before = [2]string{c.before[1], line}
}

func (c *crashReader) confirm() {
	c.Signal, c.Aborted = cmp.Or(c.Signal, c.pending.Signal), c.Aborted || c.pending.Aborted
	c.pending, c.wait = Signs{}, 0
}
