package framework

import (
	"bytes"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
)

// Parser reads output line by line, in bounded memory. The zero value
// is ready, and must not be copied once it has read a line.
type Parser struct {
	readers []func(line string) bool
	report  Report
	excerpt excerpt
	crashes crashReader
	// aborted means that the latest line is the last word of the C or C++ library.
	aborted bool
	// current is the case that a framework last named. running means that it has started, and not ended.
	current string
	running bool
	// part is the line that says which section or row of the current case is running.
	part string
	// aborts are the indexes of the failures after which the C library raised a signal that no framework has told of.
	aborts []int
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
	p.excerpt.add(line)
	p.aborted = false
	p.offer(line)
	p.crashes.line(line, p.aborted, p.running)
}

// offer gives a line to the first framework that knows it, or else to the open failure.
func (p *Parser) offer(line string) {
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
	p.crashes.confirm()
	r := p.report
	r.Signs = p.crashes.Signs
	if p.running {
		r.Unfinished = p.current
	}
	if p.running || r.stopped {
		r.Cases.Failed++
	}
	r.Tail, r.suspect = p.excerpt.String(), p.excerpt.suspect()
	return r
}

// mostVerdicts is how many cases' verdicts are remembered by name.
const mostVerdicts = 50_000

// note remembers a case's verdict for [Report.Only]. With notSeen it only says that the framework prints them.
func (p *Parser) note(name string, v verdict) {
	if p.report.verdicts == nil {
		p.report.verdicts = map[string]verdict{}
	}
	if name = clip(name); v != notSeen && len(p.report.verdicts) < mostVerdicts {
		p.report.verdicts[name] = max(v, p.report.verdicts[name])
	}
}

// forget removes the failures from an index on, which turned out not to be any.
func (p *Parser) forget(from int) {
	p.end()
	if from < len(p.report.Failures) {
		p.report.Failures, p.aborts, p.report.fatal = p.report.Failures[:from], nil, false
	}
}

// record adds a failure that has no more lines.
func (p *Parser) record(f Failure) {
	p.begin(f, nil)
	p.end()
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
	f.Message, f.Expected, f.Actual = withLine(f.Message, p.part), clip(f.Expected), clip(f.Actual)

	failures := p.report.Failures
	if f.Kind == Crash && len(p.aborts) > 0 && p.aborts[0] < len(failures) && abortSignal.Get().MatchString(f.Message) {
		// The framework caught the abort that a failed assert raised.
		failures[p.aborts[0]].Case, p.aborts = f.Case, p.aborts[1:]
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
