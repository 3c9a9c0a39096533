package framework

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// standardLibrary stands for the tests that use no framework, but assert and exceptions.
type standardLibrary struct{}

func (standardLibrary) newReader(p *Parser) func(string) bool {
	return func(line string) bool { return fatalLine(p, line) }
}

// The forms of a failed assert. Each names its file, line and expression.
var assertForms = []*lazy.Pattern{
	// glibc, and libstdc++'s own checks, which leave out the program's name.
	lazy.Regexp("^(?:[^:]*: )?(?P<file>.+?):(?P<line>\\d+): .*Assertion [`'‘](?P<expression>.*)['’] failed\\.$"),
	// macOS and the BSDs
	lazy.Regexp(`Assertion failed: \((?P<expression>.*)\), function .*, file (?P<file>.+), line (?P<line>\d+)\.$`),
	// MSVC and MinGW
	lazy.Regexp(`Assertion failed: (?P<expression>.*), file (?P<file>.+), line (?P<line>\d+)$`),
	// musl
	lazy.Regexp(`Assertion failed: (?P<expression>.*) \((?P<file>.+?): .*: (?P<line>\d+)\)$`),
}

// libstdc++'s and libc++'s last words.
var uncaught = lazy.Regexp(`terminate called after throwing an instance of '(.*)'$|terminating (?:due to|with) uncaught exception of type (.*)`)

// fatalLine reads what the C and C++ libraries print before they abort.
func fatalLine(p *Parser, line string) bool {
	if strings.Contains(line, "Assertion ") {
		for _, form := range assertForms {
			re := form.Get()
			if m := re.FindStringSubmatch(line); m != nil {
				p.beginFatal(Failure{
					Kind:    Assertion,
					File:    m[re.SubexpIndex("file")],
					Line:    printed.Number(m[re.SubexpIndex("line")]),
					Message: "assert(" + m[re.SubexpIndex("expression")] + ") failed",
				}, nil)
				return true
			}
		}
	}
	if strings.Contains(line, "terminat") {
		if m := uncaught.Get().FindStringSubmatch(line); m != nil {
			p.beginFatal(Failure{Kind: Exception, Message: "uncaught " + m[1] + m[2]}, finishUncaught)
			return true
		}
	}
	return false
}

func (p *Parser) beginFatal(f Failure, finish func(*Failure, []string)) {
	p.begin(f, finish)
	p.report.fatal, p.aborted = true, true
	if n := len(p.report.Failures); n < limit.TestFailures && !slices.Contains(p.aborts, n) {
		p.aborts = append(p.aborts, n)
	}
}

// abortSignal matches each framework's words for SIGABRT.
var abortSignal = lazy.Regexp(`SIGABRT|signal 6\b|Abort`)

func finishUncaught(f *Failure, body []string) {
	if len(body) > 0 {
		if what, ok := strings.CutPrefix(body[0], "  what():  "); ok {
			f.Message += ": " + what
		}
	}
}
