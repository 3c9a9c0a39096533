package framework

import (
	"bytes"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
)

// Parser reads output line by line, in bounded memory. The zero value
// is ready, and must not be copied once it has read a line.
type Parser struct {
	readers []func(line string) bool
	report  Report
	tail    []byte
	// current is the case that a framework last named. running means that it has started, and not ended.
	current string
	running bool
	// identified is set by a framework that has seen lines which only it prints.
	// The others then leave alone what might be anyone's.
	identified bool
	// open is the failure whose message is being read, and finish completes it.
	open   *Failure
	body   []string
	size   int
	finish func(f *Failure, body []string)
}

// Parse reads a whole output.
func Parse(output []byte) Report {
	var p Parser
	for line := range bytes.Lines(output) {
		p.Line(line)
	}
	return p.Report()
}

// Line reads the next line, with or without its ending.
func (p *Parser) Line(raw []byte) {
	line := printed.Plain(bytes.TrimRight(raw, "\r\n"))
	p.remember(line)
	if p.readers == nil {
		for _, f := range frameworks() {
			p.readers = append(p.readers, f.newReader(p))
		}
	}
	for _, read := range p.readers {
		if read(line) {
			return
		}
	}
	if p.open != nil && p.size <= limit.TestMessage {
		p.body = append(p.body, line)
		p.size += len(line) + 1
	}
}

// Report ends the reading and returns what was found.
func (p *Parser) Report() Report {
	p.end()
	r := p.report
	if p.running {
		r.Unfinished = p.current
		r.Cases.Failed++
	}
	tail := p.tail[max(0, len(p.tail)-limit.TestOutputTail):]
	if _, whole, _ := bytes.Cut(tail, []byte("\n")); len(tail) < len(p.tail) && len(whole) > 0 {
		tail = whole
	}
	r.Tail = strings.ToValidUTF8(strings.TrimSpace(string(tail)), "")
	return r
}

func (p *Parser) remember(line string) {
	if len(p.tail) > 4*limit.TestOutputTail {
		p.tail = append(p.tail[:0], p.tail[len(p.tail)-2*limit.TestOutputTail:]...)
	}
	p.tail = append(append(p.tail, line...), '\n')
}

// begin opens a failure. The lines that no framework claims are its body.
func (p *Parser) begin(f Failure, finish func(*Failure, []string)) {
	p.end()
	f.Case, f.Count = p.current, 1
	p.open, p.finish = &f, finish
}

// end completes the open failure, if any, and records it.
func (p *Parser) end() {
	f := p.open
	if f == nil {
		return
	}
	if p.finish != nil {
		p.finish(f, p.body)
	}
	p.open, p.body, p.size = nil, p.body[:0], 0
	f.Message, f.Expected, f.Actual = clip(f.Message), clip(f.Expected), clip(f.Actual)

	failures := p.report.Failures
	if f.Kind == Crash && p.report.fatal && len(failures) > 0 {
		// The framework caught the abort that a failed assert raised.
		failures[len(failures)-1].Case = f.Case
		return
	}
	p.report.fatal = p.report.fatal || f.Kind == Crash
	for i := range failures {
		g := &failures[i]
		if f.Line > 0 && g.Line == f.Line && g.File == f.File && g.Case == f.Case && g.Kind == f.Kind {
			g.Count++
			return
		}
	}
	if len(failures) == limit.TestFailures {
		p.report.Omitted++
		p.report.fatal = false // the cause is not among those kept
		return
	}
	p.report.Failures = append(failures, *f)
}
