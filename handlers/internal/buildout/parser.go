// Package buildout turns what a CMake configure or build prints into causes.
//
// A [Parser] reads the output once, line by line, in bounded memory. Each
// tool's dialect (compiler.go, msvc.go, linker.go, cmake.go, meson.go, steps.go) yields
// entries: a message with the context printed around it. fold.go moves an entry
// to the user's line and picks its notes, collect.go merges repeats, and
// report.go renders what is left, and lists what was [Missing]. [Warnings] carries warnings over to later
// builds, which do not print them again.
package buildout

import (
	"bytes"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
)

// Locator turns a compiler's place into a client's. *place.Locator is one.
type Locator interface {
	At(absPath string, line, byteColumn int) wire.Location
	Inside(absPath string) bool
}

// Options says where the build runs. SettingUp and MostWarnings are optional.
type Options struct {
	// BuildDir and SourceDir are absolute. Compilers print paths relative to
	// the first, and CMake to the second.
	BuildDir, SourceDir string
	Locator             Locator
	// Scrub removes the workspace prefix from text.
	Scrub func(string) string
	// SettingUp names the build system whose set-up is being read. It is empty for a build.
	SettingUp string
	// MostWarnings raises the number of warnings that are kept.
	MostWarnings int
}

// A Parser reads the output of one configure or build. It is not safe for
// concurrent use: give it standard output and standard error through one pipe,
// which also keeps them in order.
type Parser struct {
	opts  Options
	files map[string]*file // by the path as printed

	open     *entry // the latest message, which may yet gain notes
	compiler compilerState
	linker   linkerState
	cmake    *cmakeBlock
	steps    steps
	found    collection
	tail     lastLines
	stamps   stamps
	checks   checks

	nested  map[nestedPath]*file
	sources []string // the files of the source folder, once they were needed
}

// New returns a parser that has read nothing.
func New(opts Options) *Parser {
	return &Parser{
		opts: opts, files: map[string]*file{}, found: newCollection(opts.MostWarnings),
		stamps: stamps{}, nested: map[nestedPath]*file{},
	}
}

// Line reads one line, with or without its line ending. It does not keep raw.
func (p *Parser) Line(raw []byte) {
	raw = printed.WithoutEscapes(bytes.TrimRight(raw, "\r\n"))
	if p.cmake == nil && p.readSnippet(raw) {
		return
	}
	line := string(raw[:min(len(raw), limit.BuildLine)])
	if p.cmake != nil && p.continueCMake(line) || strings.TrimSpace(line) == "" || p.readStep(line) {
		return
	}
	p.tail.add(line)
	if p.readNested(line) || p.readCheck(line) {
		return
	}
	if p.continueLinker(line) || p.continueMSBuild(line) || p.startCMake(line) || p.readMeson(line) {
		return
	}
	if strings.Contains(line, ":") && (p.readLinker(line) || p.readCompiler(line) || p.readMSVC(line)) {
		return
	}
	p.steps.output.add(line)
	p.steps.rememberCommand(line)
}

// begin makes e the message that following notes belong to.
func (p *Parser) begin(e *entry) {
	p.flush()
	e.outputs = p.steps.producing(e)
	if e.kind == kindLink {
		if p.steps.step == nil {
			p.steps.step = &failedStep{}
		}
		e.step = p.steps.step
	}
	p.open = e
}

// flush ends the open message.
func (p *Parser) flush() {
	e := p.open
	if e == nil {
		return
	}
	p.fileBullet(place{})
	p.open, p.compiler.nested = nil, nestedState{}
	if p.compiler.outermostFirst {
		p.compiler.outermostFirst = false
		slices.Reverse(e.callers)
	}
	if e.severity == wire.SeverityError {
		p.steps.explained = true
	}
	p.found.add(e)
}

// containsAny reports whether s holds one of the parts.
func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
