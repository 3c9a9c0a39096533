package buildout

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// HintPrefix starts a note that says what would mend an error. [Summary] keeps such notes.
const HintPrefix = "hint: "

// A Missing is something that an error says was not found.
type Missing struct {
	// Index is the error's in Report.Diagnostics.
	Index int
	Kind  MissingKind
	// Name is as the tool printed it. That of a symbol is demangled.
	Name string
	// Source is the absolute path of the file that was being compiled, or that refers to the symbol.
	Source string
	// Object is the file that refers to the symbol, such as main.o or libcore.a(util.o).
	Object string
	// Output and Command are those of the step that failed. Like Source and Object, they may be unknown.
	Output, Command string
	// Dir is where the command ran, if that is known.
	Dir string
	// Sections are those that did not fit in a region, and Excess is by how many bytes, if the linker said.
	Sections []string
	Excess   int
}

// A MissingKind says what sort of thing was not found.
type MissingKind int

const (
	MissingSymbol MissingKind = iota + 1
	MissingHeader
	// MissingLibrary is a name after -l.
	MissingLibrary
	// MissingConfig is a package for which find_package found no configuration file.
	MissingConfig
	// MissingByModule is a package that its find module did not find.
	MissingByModule
	// MissingPkgConfig is a package that pkg-config does not know.
	MissingPkgConfig
	// MissingRoom is a memory region of a linker script that has overflowed.
	MissingRoom
)

// A failedStep is what the build tool says of a step. Make says it only after the step's errors.
type failedStep struct{ output, command, dir string }

// missingForms match the errors that name what was not found.
var missingForms = []struct {
	kind MissingKind
	find func(string) []string
}{
	{MissingSymbol, finder(`^undefined reference to '(.+)'$`)},
	{MissingHeader, finder(`^(?:'([^']+)' file not found|([^:]+): No such file or directory$|` +
		`Cannot open include file: '([^']+)')`)},
	{MissingLibrary, finder(`^(?:cannot find|unable to find library) -l([^\s:]+)`)},
	{MissingConfig, finder(`^Could not find a package configuration file provided by "([^"]+)"`)},
	{MissingByModule, finder(`^Could NOT find ([\w.+-]+)`)},
	{MissingPkgConfig, finder(`No package '([^']+)' found|Package '([^']+)', required by '[^']*', not found|` +
		`^Dependency "([^"]+)" not found, tried pkg-?config`)},
}

func finder(pattern string) func(string) []string {
	compiled := lazy.Regexp(pattern)
	return func(text string) []string { return compiled.Get().FindStringSubmatch(text) }
}

// missing returns what an error says was not found, or nil.
func (e *entry) missing() *Missing {
	if e.severity != wire.SeverityError {
		return nil
	}
	if e.overflow != nil {
		return e.overflow
	}
	text := e.text
	if e.symbol != "" {
		text = e.symbol
	}
	for _, form := range missingForms {
		match := form.find(text)
		if match == nil || form.kind == MissingHeader && (e.kind != kindCompile || e.at.line == 0) {
			continue
		}
		m := &Missing{Kind: form.kind, Name: strings.Join(match[1:], ""), Object: e.object}
		if source := e.source(); form.kind == MissingHeader && source != nil {
			m.Source = source.path
			if len(e.outputs) == 1 {
				m.Output = e.outputs[0]
			}
		} else {
			m.Source = e.at.path()
		}
		return m
	}
	return nil
}

// rememberCommand keeps the latest link commands that Make has printed.
func (s *steps) rememberCommand(line string) {
	if strings.Contains(line, " -o ") && !strings.Contains(line, " -c ") {
		s.commands = append(s.commands[max(0, len(s.commands)-maxRemarks):], line)
	}
}

// nameMakeStep tells the link errors that Make has passed on which step they came from.
func (p *Parser) nameMakeStep(makefile, output string) {
	s := &p.steps
	if isObject(output) {
		return
	}
	step := s.step
	if s.step = nil; step == nil || step.output != "" {
		return
	}
	step.output = output
	if dir, _, ok := strings.Cut(strings.TrimPrefix(makefile, "["), "build.make:"); ok {
		if script := filepath.Join(p.opts.BuildDir, dir, "link.txt"); hostfs.IsFile(script) {
			command, _ := os.ReadFile(script) // Without it the command is unknown.
			step.command, step.dir = string(command), filepath.Join(p.opts.BuildDir, targetDir(dir))
		}
		return
	}
	for _, command := range slices.Backward(s.commands) {
		if path.Base(outputOf(command)) == path.Base(output) {
			step.command = command
			if len(s.folders) > 0 {
				step.dir = s.folders[len(s.folders)-1]
			}
			return
		}
	}
}
