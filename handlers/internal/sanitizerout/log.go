package sanitizerout

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

var (
	timeStamp = lazy.Regexp(`^\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? `)
	testStart = lazy.Regexp(`^ +Start +(\d+): (.+)`)
)

// Log returns a writer for text that may hold several programs' output. Lines
// that CTest put a test's number before are read apart from the others. The
// findings are whole once the writer is closed.
func (c *Collector) Log() io.WriteCloser {
	l := &log{collector: c, parsers: map[string]*Parser{}}
	l.WriteCloser = proc.NewLineWriter(limit.TestOutputLine, l.line)
	return l
}

type log struct {
	io.WriteCloser
	collector *Collector
	parsers   map[string]*Parser // by test number, or "" for the other lines
}

func (l *log) line(line []byte) {
	if len(line) > 10 && (line[4] == '-' || line[5] == '-') {
		line = line[len(timeStamp.Get().Find(line)):]
	}
	if bytes.Contains(line, []byte(" Start ")) {
		if m := testStart.Get().FindSubmatch(line); m != nil {
			l.start(string(m[1]), string(m[2]))
			return
		}
	}
	number, text, _ := bytes.Cut(line, []byte(":"))
	if len(number) == 0 || len(bytes.TrimLeft(number, "0123456789")) > 0 {
		number, text = nil, line
	}
	if l.parsers[string(number)] == nil {
		if !mayBegin(text) {
			return
		}
		l.start(string(number), "")
	}
	l.parsers[string(number)].Line(text)
}

func (l *log) start(number, test string) {
	const mostTests = 4096 // far more than run at once
	if len(l.parsers) == mostTests {
		maps.DeleteFunc(l.parsers, func(_ string, p *Parser) bool { return p.open == nil })
		if len(l.parsers) > mostTests/2 {
			l.closeParsers()
		}
	}
	if earlier := l.parsers[number]; earlier != nil {
		earlier.Close()
	}
	l.parsers[number] = l.collector.Parser(l.collector.printable(test, limit.TestMessage), nil)
}

func (l *log) closeParsers() {
	for _, number := range slices.Sorted(maps.Keys(l.parsers)) {
		l.parsers[number].Close()
	}
	clear(l.parsers)
}

func (l *log) Close() error {
	err := l.WriteCloser.Close()
	l.closeParsers()
	return err
}
