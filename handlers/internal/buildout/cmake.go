package buildout

import (
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	cmakeHeading = lazy.Regexp(`^CMake (?:Deprecation |Internal )?(Error|Warning)(?: \([\w-]+\))?(?: (?:at|in) (.+):$|:\s*(.*)$)`)
	cmakeCall    = lazy.Regexp(`^(.+?:\d+)(?: \((.+)\))?$`)
	cmakePolicy  = lazy.Regexp(`^Policy (CMP\d{4})`)
)

// A cmakeBlock is a CMake message that is still being read. Its entry is the open one.
type cmakeBlock struct {
	text []byte
	// bare is set for "CMake Error: text", whose further lines are not indented.
	bare bool
	// quoting is set in the log of a failed try_compile, of which only the errors matter.
	quoting bool
	inStack bool
}

// startCMake reads the heading of a CMake error or warning.
func (p *Parser) startCMake(line string) bool {
	if !strings.HasPrefix(line, "CMake ") {
		return false
	}
	match := cmakeHeading.Get().FindStringSubmatch(line)
	if match == nil {
		return false
	}
	e := &entry{severity: wire.Severity(strings.ToLower(match[1])), kind: kindCMake}
	if match[2] != "" {
		e.at, _ = p.parseCMakeCall(match[2])
	}
	p.begin(e)
	p.cmake = &cmakeBlock{text: []byte(match[3]), bare: match[3] != ""}
	return true
}

// continueCMake reports whether the line belongs to the open block, and ends the block if not.
func (p *Parser) continueCMake(line string) bool {
	b := p.cmake
	text := strings.TrimSpace(line)
	indented := strings.HasPrefix(line, "  ")
	switch {
	case text == "" && !b.inStack && !b.bare:
	case strings.HasPrefix(line, "Call Stack "):
		b.inStack = true
	case b.inStack && indented:
		at, command := p.parseCMakeCall(text)
		p.open.callers = push(p.open.callers, remark{at, "called from " + command + "()"})
	case indented || b.bare && text != "" && !printed.HasAnyPrefix(line, "-- ", "CMake ", "[", "FAILED: ", "ninja: ") && !isMakeMessage(line):
		if len(b.text) < limit.BuildLine && (!b.quoting || containsAny(text, "error", "cannot ", "not found", "No such file", "undefined")) {
			b.text = append(append(b.text, ' '), text...)
		}
		b.quoting = b.quoting || strings.HasSuffix(text, "fails with the following output:")
	default:
		p.endCMake()
		return false
	}
	return true
}

func (p *Parser) endCMake() {
	p.open.text = p.checks.describePackage(strings.Join(strings.Fields(string(p.cmake.text)), " "))
	if match := cmakePolicy.Get().FindStringSubmatch(p.open.text); match != nil {
		p.open.code = match[1]
	}
	p.cmake = nil
	p.flush()
}

// parseCMakeCall reads "path:line (command)", of which only the path is always there.
func (p *Parser) parseCMakeCall(text string) (at place, command string) {
	if match := cmakeCall.Get().FindStringSubmatch(text); match != nil {
		text, at.line, _ = cutNumber(match[1])
		command = match[2]
	}
	switch {
	case isAbs(text):
		at.file = p.resolve(text)
	case p.steps.started && p.opts.SettingUp == "":
		at.file = p.nestedFile(text)
	default:
		at.file = p.resolve(filepath.Join(p.opts.SourceDir, text))
	}
	return at, command
}
