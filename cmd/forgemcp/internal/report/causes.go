package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Diagnostics prints the errors and warnings of a compiler, a linker or a linter.
func (p *Printer) Diagnostics(diagnostics []wire.Diagnostic) {
	for _, d := range diagnostics {
		var tags string
		if d.Code != "" {
			tags = " [" + d.Code + "]"
		}
		p.Line(d.Location, d.Severity, afterFirstLine(d.Message, tags+times(d.Count)))
		p.source(d.Location)
		for _, note := range d.Notes {
			p.Note(note.Location, note.Message)
		}
	}
}

// Failures prints why tests failed, with their stacks and locals.
func (p *Printer) Failures(failures []api.TestFailure) {
	for _, f := range failures {
		message := afterFirstLine(f.Message, times(f.Count))
		if f.Case != "" && f.Test != "" {
			message = fmt.Sprintf("%s (%s): %s", f.Case, f.Test, message)
		} else if name := cmp.Or(f.Case, f.Test); name != "" {
			message = name + ": " + message
		}
		p.Line(f.Location, wire.SeverityError, message)
		p.source(f.Location)
		p.Detail(f.Output)
		for _, local := range f.Locals {
			p.Detail(local.Name + " = " + local.Value)
		}
		var frames []wire.Frame
		for _, frame := range f.Frames {
			frame.Function += times(frame.Repeats)
			frames = append(frames, frame.Frame)
		}
		p.stack("", frames)
		for _, thread := range f.OtherThreads {
			where := thread.Function + times(thread.Count)
			if thread.Inside != "" {
				where += ", inside " + thread.Inside
			}
			p.Note(thread.Location, "another thread is in "+where)
		}
		p.names("also in", f.AlsoIn)
		p.names("other failed cases", f.OtherCases)
	}
}

// Findings prints what sanitizers reported.
func (p *Printer) Findings(findings []api.SanitizerFinding) {
	for _, f := range findings {
		tags := times(f.Count)
		if !strings.Contains(f.Message, f.Category) {
			tags = " [" + f.Category + "]" + tags
		}
		p.Line(f.Location, wire.SeverityError, afterFirstLine(f.Message, tags))
		p.source(f.Location)
		for _, stack := range f.Stacks {
			p.stack(stack.Label, stack.Frames)
		}
		p.names("reported by", f.Tests)
		if f.Incomplete {
			p.Detail("the report was cut off")
		}
	}
}

// stack prints a note for each frame that has a line, so that an editor can step through them.
func (p *Printer) stack(label string, frames []wire.Frame) {
	lead := strings.TrimSpace(label + " in")
	for _, frame := range frames {
		switch {
		case frame.Line > 0 && !frame.External:
			p.Note(frame.Location, lead+" "+cmp.Or(frame.Function, "an unknown function"))
		case frame.Function != "":
			p.Detail(lead + " " + frame.Function)
		default:
			continue
		}
		lead = "called from"
	}
}

func (p *Printer) names(label string, names []string) {
	if len(names) > 0 {
		p.Detail(label + ": " + strings.Join(names, ", "))
	}
}

// TestCounts returns the details of a test run's verdict.
func TestCounts(s wire.TestSummary) []string {
	counts := []string{fmt.Sprint(s.Passed, " passed")}
	labels := []string{"failed", "skipped", "disabled", "not run"}
	for i, n := range []int{s.Failed, s.Skipped, s.Disabled, s.NotRun} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", labels[i]))
		}
	}
	return counts
}

var placedLine = lazy.Regexp(`^( *)(\S.*?):(\d+)(?::(\d+))?: (.*)`)

// BuildError prints the message of an error that a failed build caused. It lists the build's errors one to a line,
// each after its place, with hints indented.
func (p *Printer) BuildError(message string) {
	for i, text := range strings.Split(message, "\n") {
		m := placedLine.Get().FindStringSubmatch(text)
		if m == nil && i == 0 {
			p.Line(wire.Location{}, wire.SeverityError, text)
			continue
		}
		if m == nil {
			p.Text(text)
			continue
		}
		at := wire.Location{Path: m[2]}
		at.Line, _ = strconv.Atoi(m[3])
		at.Column, _ = strconv.Atoi(m[4])
		if m[1] == "" {
			p.Line(at, wire.SeverityError, m[5])
		} else {
			p.Note(at, m[5])
		}
	}
}

func times(count int) string {
	if count < 2 {
		return ""
	}
	return fmt.Sprintf(" (%d times)", count)
}

// afterFirstLine adds to the first line of a message, which is all that an editor shows.
func afterFirstLine(message, addition string) string {
	first, rest, _ := strings.Cut(message, "\n")
	return first + addition + "\n" + rest
}
