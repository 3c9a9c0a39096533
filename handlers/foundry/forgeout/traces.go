package forgeout

import (
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Traced is what forge's text output adds to a failure. Its JSON has the calls
// too, but not decoded.
type Traced struct {
	// Verdict is the "[FAIL: ...]" text, which holds the reason.
	Verdict string
	// Calls has the lines of each outermost call, without storage changes.
	Calls [][]string
	// Backtrace starts with the innermost frame.
	Backtrace []Frame
}

// Shows reports whether this is the same failure as another run's: the same reason
// for the same input. clean is what the text went through before it was parsed.
func (t *Traced) Shows(test Test, clean func(string) string) bool {
	if test.Kind != "invariant" {
		return strings.Contains(t.Verdict, clean(test.Reason)) &&
			(test.calldata == "" || strings.Contains(t.Verdict, clean("calldata="+test.calldata+" ")))
	}
	// A replayed invariant may be given a general reason in place of its own.
	return slices.EqualFunc(sequenceCall.Get().FindAllString(t.Verdict, -1), test.Sequence, func(line string,
		call Call) bool {
		function, _, _ := strings.Cut(call.Signature, "(")
		return strings.HasSuffix(line, clean(call.Signature+" args=["+call.ShownArgs+"]")) ||
			strings.HasSuffix(line, clean("."+function+"("+call.Args+");")) // with show_solidity
	})
}

// FailedCall returns the last outermost call that did not return, or else the last.
func (t *Traced) FailedCall() (lines []string) {
	for _, call := range slices.Backward(t.Calls) {
		if !returnLine.Get().MatchString(call[len(call)-1]) {
			return call
		}
		if lines == nil {
			lines = call
		}
	}
	return lines
}

// Frame is one call of a backtrace. Forge's columns are not kept: they are often
// past the end of their line.
type Frame struct {
	Function, File string
	Line           int
}

var (
	suiteLine    = lazy.Regexp(`^Ran \d+ tests? for (.+)$`)
	verdictEnd   = lazy.Regexp(`(?:^|\]) (?:([\w$]+\(\S*\))|[\w$]+ invariants)(?: \(block: \d+\))? \((?:gas|runs): [^\]]*$`)
	frameLine    = lazy.Regexp(`^  at (\S+)(?: \((.+):(\d+):\d+\))?`)
	returnLine   = lazy.Regexp(`^  └─ ← \[(Stop|Return)\]`)
	sequenceCall = lazy.Regexp(`(?m)^\t\t(.*sender=.*|[\w$]+\(0x[0-9a-fA-F]{40}\)\..*)$`)
	storageLine  = lazy.Regexp(`^[ │├─]+(storage changes:$|@ \w+: )`)
)

// ParseTraces reads the failures in the output of `forge test -vvvvv`. A campaign
// of several invariants has one trace, under a TestID without a Signature.
func ParseTraces(text string) map[TestID]*Traced {
	found := map[TestID]*Traced{}
	var (
		id      TestID
		current *Traced
		verdict strings.Builder
		section string
	)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if m := suiteLine.Get().FindStringSubmatch(line); m != nil {
			id.File, id.Contract = SplitContract(m[1])
			section = ""
		}
		switch {
		case id.Contract == "":
		case strings.HasPrefix(line, "Suite result: "):
			id, current = TestID{}, nil
		case strings.HasPrefix(line, "[FAIL"), section == "verdict":
			verdict.WriteString(line + "\n")
			section = "verdict"
			if m := verdictEnd.Get().FindStringSubmatch(line); m != nil {
				id.Signature, current, section = m[1], &Traced{Verdict: verdict.String()}, ""
				found[id] = current
				verdict.Reset()
			}
		case strings.HasPrefix(line, "[PASS"), strings.HasPrefix(line, "[SKIP"):
			current = nil
		case current == nil:
		case line == "Logs:", line == "Traces:", line == "Backtrace:":
			section = line
		case line == "":
		case section == "Traces:" && !storageLine.Get().MatchString(line):
			if len(current.Calls) == 0 || strings.HasPrefix(line, "  [") {
				current.Calls = append(current.Calls, nil)
			}
			last := &current.Calls[len(current.Calls)-1]
			*last = append(*last, strings.TrimPrefix(line, "  "))
		case section == "Backtrace:":
			if m := frameLine.Get().FindStringSubmatch(line); m != nil {
				number, _ := strconv.Atoi(m[3])
				current.Backtrace = append(current.Backtrace, Frame{m[1], m[2], number})
			}
		}
	}
	return found
}
