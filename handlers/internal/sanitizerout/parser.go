// Package sanitizerout reads the reports of GCC's and Clang's sanitizers.
//
// A Parser reads one program's output into Reports, as they were printed. A
// Collector places them in the workspace, folds their stacks and merges the
// duplicates. Both work line by line, in bounded memory.
package sanitizerout

import (
	"bytes"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Kind is the sanitizer that made a report.
type Kind string

const (
	Address   Kind = "address_sanitizer"
	Leak      Kind = "leak_sanitizer"
	Memory    Kind = "memory_sanitizer"
	Thread    Kind = "thread_sanitizer"
	Undefined Kind = "undefined_behavior_sanitizer"
)

// A Report is one fault, as it was printed.
type Report struct {
	Kind Kind
	// Category is such as heap-use-after-free or signed-integer-overflow.
	Category string
	// Facts are the report's telling sentences, without addresses.
	Facts []string
	// At is the place that the report names outside its stacks, if any.
	At     Frame
	Stacks []Stack
	// Definitions are those of the global variables that it is about, each with its name as the function.
	Definitions []Frame
	// Incomplete means that its start or its end is missing.
	Incomplete bool
}

// A Stack has its innermost frame first.
type Stack struct {
	Label  string
	Frames []Frame
}

// A Parser reads the output of one program. Text before a line's own, such as
// a time stamp, is ignored where that is possible.
type Parser struct {
	// Report gets each report once it has ended.
	Report func(Report)
	// Failed gets each line in which a sanitizer says that it cannot work.
	Failed func(line string)

	open *Report
	// label is for the stack that comes next, and inStack says that one is being read.
	label   string
	inStack bool
	// strays counts the lines since the last that was understood.
	strays int
	// headed means that the next SUMMARY line belongs to a report that was seen.
	headed bool
	// distance is that in bytes from the open report's address to its global variable.
	distance int
	// checks holds the places of the UBSan checks that were seen.
	checks map[Frame]bool
}

var (
	headerLine    = lazy.Regexp(`(?:ERROR|WARNING): (\w+)Sanitizer: (.+)`)
	summaryLine   = lazy.Regexp(`SUMMARY: (\w+)Sanitizer: (.+)`)
	leakLine      = lazy.Regexp(`((Direct|Indirect) leak of \d+ byte\(s\) in \d+ object\(s\)) allocated from`)
	undefinedLine = lazy.Regexp(`^(.+:\d+|.*<unknown>|.*\+0x[0-9a-f]+\)): runtime error: (.+)`)
	checkSummary  = lazy.Regexp(`SUMMARY: UndefinedBehaviorSanitizer: ([a-z]+(?:-[a-z]+)+) (.+?:\d+(?::\d+)?)(?: in)?$`)
	// aboutLayout is no fault: the program starts itself again, or says that it failed.
	aboutLayout = lazy.Regexp(`memory layout is incompatible|unexpected memory mapping`)
	failureLine = lazy.Regexp(`FATAL: \w+Sanitizer|ERROR: \w+Sanitizer(?: failed to|: memory layout)|Sanitizer:? (?:CHECK failed|has encountered a fatal error|ERROR: Flag parsing failed|failed to (?:read|parse) suppressions)` +
		`|ASan runtime does not come first|ReserveShadowMemoryRange failed|Shadow memory range interleaves|incompatible ASan runtimes|error while loading shared libraries: lib(?:clang_rt\.)?(?:a|ub|t|m|l)san`)
)

// mayBegin spares nearly every line of ordinary output the regular expressions.
func mayBegin(line []byte) bool {
	return slices.ContainsFunc([]string{"Sanitizer", "runtime error: ", " leak of ", "ASan", "shared libraries"},
		func(sign string) bool { return bytes.Contains(line, []byte(sign)) })
}

// Line reads the next line, with or without its ending.
func (p *Parser) Line(raw []byte) {
	begins := mayBegin(raw)
	if p.open == nil && !begins {
		return
	}
	line := strings.TrimSpace(printed.Plain(raw))
	if begins && p.boundary(line) || p.open == nil {
		return
	}
	if frame, first, ok := parseFrame(line); ok {
		p.frame(frame, first)
	} else {
		p.text(line)
	}
}

// Close ends the reading, and with it a report that was cut off.
func (p *Parser) Close() { p.end(false) }

// boundary reads a line that starts or ends a report.
func (p *Parser) boundary(line string) bool {
	if failureLine.Get().MatchString(line) {
		p.end(false)
		p.Failed(withoutAddresses(line))
	} else if m := undefinedLine.Get().FindStringSubmatch(line); m != nil && isNative(parsePlace(m[1]).File) {
		p.begin(Report{Kind: Undefined, Category: undefinedCategory(m[2]), Facts: []string{withoutAddresses(m[2])}, At: parsePlace(m[1])}, labelAccess)
		p.remember(p.open.At)
	} else if m := leakLine.Get().FindStringSubmatch(line); m != nil {
		p.begin(Report{Kind: Leak, Category: strings.ToLower(m[2]) + "-leak", Facts: []string{m[1]}}, labelAllocated)
	} else if m := checkSummary.Get().FindStringSubmatch(line); m != nil {
		p.checkSummary(m[1], parsePlace(m[2]))
	} else if m := summaryLine.Get().FindStringSubmatch(line); m != nil && kindOf(m[1]) != "" {
		p.summary(kindOf(m[1]), m[2])
	} else if m := headerLine.Get().FindStringSubmatch(line); m != nil && kindOf(m[1]) != "" &&
		!aboutLayout.Get().MatchString(line) {
		headline := withoutAddresses(m[2])
		p.begin(Report{Kind: kindOf(m[1]), Category: category(headline), Facts: []string{headline}}, labelAccess)
	} else {
		return false
	}
	return true
}

func (p *Parser) begin(r Report, label string) {
	if p.open != nil && p.open.Category == someLeak && r.Kind == Leak {
		p.open = nil // only the heading of the leaks that follow
	}
	p.end(p.open != nil && p.open.Kind == Leak && r.Kind == Leak)
	p.open, p.label, p.inStack, p.strays, p.headed = &r, label, false, 0, true
}

// end hands over the open report, if any. closed says that its last line was seen.
func (p *Parser) end(closed bool) {
	r := p.open
	if r == nil {
		return
	}
	p.open = nil
	r.Incomplete = r.Incomplete || !closed && !r.isOneLine()
	p.Report(*r)
}

// isOneLine reports whether r is one of UBSan's checks, which need no stack or summary.
func (r *Report) isOneLine() bool { return r.Kind == Undefined && r.At != Frame{} }

func (p *Parser) summary(kind Kind, text string) {
	switch {
	case p.open == nil && !p.headed:
		// The report's start is missing, as in the tail of a log.
		r := Report{Kind: kind, Category: category(text), Incomplete: true}
		if r.Category == someLeak {
			r.Kind, r.Facts = Leak, []string{text}
		} else if m := summaryPlace.Get().FindStringSubmatch(text); m != nil {
			r.At = parsePlace(m[1])
		}
		p.open = &r
	case p.open != nil && p.open.Kind == Address && kind == Address && category(text) != someLeak:
		// The headline is at times a sentence, where this is always a name.
		p.open.Category = category(text)
	}
	p.end(true)
	p.headed = false
}

// checkSummary reads the last line of one of UBSan's checks. It can be all that there is:
// beside ASan, GCC's UBSan writes only this line to a log_path, and the rest to standard error.
func (p *Parser) checkSummary(name string, at Frame) {
	p.end(p.open != nil && p.open.Kind == Undefined)
	if p.headed = false; !p.checks[at] {
		p.remember(at)
		p.Report(Report{
			Kind: Undefined, Category: checkCategory(name), Facts: []string{strings.ReplaceAll(name, "-", " ")},
			At: at, Incomplete: true,
		})
	}
}

func (p *Parser) remember(check Frame) {
	if p.checks == nil || len(p.checks) > 10*limit.SanitizerFindings {
		p.checks = map[Frame]bool{}
	}
	p.checks[check] = true
}

var summaryPlace = lazy.Regexp(` (\S+:\d+)(?: in |$)`)

func (p *Parser) frame(f Frame, first bool) {
	r := p.open
	p.strays = 0
	if p.label == labelSkipped {
		return
	}
	if first || len(r.Stacks) == 0 {
		if r.isOneLine() && len(r.Stacks) > 0 {
			p.end(true) // the stack is someone else's
			return
		}
		if p.inStack = len(r.Stacks) < limit.SanitizerStacks; p.inStack {
			r.Stacks = append(r.Stacks, Stack{Label: p.label})
		}
		p.label = labelOther
	}
	if s := &r.Stacks[len(r.Stacks)-1]; p.inStack && len(s.Frames) < deepestStack {
		s.Frames = append(s.Frames, f)
	}
}

const (
	// deepestStack is the most frames that the sanitizers print.
	deepestStack = 256
	mostFacts    = 5
	// A report is taken for cut off after this many lines that are not its own.
	// UBSan prints at most a note and a few bytes of memory before a stack.
	mostStrays, mostStraysInUndefined = 100, 6
)

// text reads a line of an open report that is not a frame.
func (p *Parser) text(line string) {
	r := p.open
	p.strays++
	if r.isOneLine() {
		if m := checkNote.Get().FindStringSubmatch(line); m != nil && len(r.Facts) < mostFacts {
			r.Facts = append(r.Facts, m[1])
		}
		if p.strays > mostStraysInUndefined {
			p.end(true)
		}
		return
	}
	if strings.HasSuffix(line, "==ABORTING") {
		p.end(true)
		return
	}
	if label := stackLabel(line); label != "" {
		p.label, p.strays = label, 0
	}
	if m := nearGlobal.Get().FindStringSubmatch(line); m != nil {
		// An address between two variables is described for each. The nearer is the one that was overrun.
		distance := printed.Number(m[1])
		if len(r.Definitions) > 0 && distance >= p.distance {
			return
		}
		r.Facts = slices.DeleteFunc(r.Facts, func(fact string) bool { return nearGlobal.Get().MatchString(fact) })
		r.Definitions, p.distance = nil, distance
	}
	if fact := factIn(line); fact != "" && len(r.Facts) < mostFacts && !slices.Contains(r.Facts, fact) {
		r.Facts = append(r.Facts, fact)
	}
	if name, at := definitionIn(line); at.Line > 0 && len(r.Definitions) < mostFacts {
		at.Function = name
		r.Definitions = append(r.Definitions, at)
	}
	if p.strays > mostStrays {
		p.end(false)
	}
}
