package buildout

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// maxRunning is more than the jobs that any Make runs at once.
const maxRunning = 256

// steps follows what the build tool is doing. Ninja prints a step's status line
// and then all of its output. Make prints the status line when the step starts,
// and the output of parallel steps arrives later, mixed.
type steps struct {
	current string // the output of the latest step, relative to the build folder
	linking bool
	// Which tool printed the latest status line. Before the first, it is neither.
	make, ninja bool
	running     []string // the objects of Make's unfinished targets
	last        []string // those that the previous message was put down to

	folders []string // those that the build tool has entered and not left
	unmade  []string // the absolute targets of Make's failed recipes

	failed    string    // the output of Ninja's failed step
	echo      bool      // the next line repeats that step's command
	explained bool      // the step has printed an error
	output    lastLines // what it printed that no dialect knew

	step     *failedStep // the one that link errors now come from
	commands []string    // the latest link commands that Make printed

	started      bool   // a step has begun, other than the tree's own regeneration
	project      string // the latest ExternalProject that had a step
	outerCommand string // the command of the latest step that Ninja said had failed
	outerFailed  string // the output of a failed step that ran a build of its own
}

// Progress reads Ninja's "[3/8] ..." or Make's "[ 37%] ...", whose total is 100.
func Progress(line []byte) (done, total int, ok bool) {
	line = printed.WithoutEscapes(line)
	end := bytes.IndexByte(line[:min(len(line), 24)], ']')
	if end < 0 || line[0] != '[' {
		return 0, 0, false
	}
	return parseProgress(string(line[1:end]))
}

func parseProgress(text string) (done, total int, ok bool) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		text = strings.TrimLeft(percent, " ") + "/100"
	}
	first, second, ok := strings.Cut(text, "/")
	if !ok {
		return 0, 0, false
	}
	done, err1 := strconv.Atoi(first)
	total, err2 := strconv.Atoi(second)
	if err1 != nil || err2 != nil || done < 0 || done > total {
		return 0, 0, false
	}
	return done, total, true
}

// readStep reads the lines that Ninja and Make print themselves.
func (p *Parser) readStep(line string) bool {
	s := &p.steps
	if s.echo {
		s.echo, s.outerCommand = false, line
		if s.step != nil {
			s.step.command = line
		}
		return true
	}
	if line[0] == '[' {
		counter, action, _ := strings.Cut(line[1:], "] ")
		_, _, ok := parseProgress(counter)
		if ok {
			p.startStep(action, strings.HasSuffix(counter, "%"))
		}
		return ok
	}
	if outputs, ok := strings.CutPrefix(line, "FAILED: "); ok && s.isNinjaFailure(outputs) {
		if strings.HasPrefix(outputs, "[code=") {
			_, outputs, _ = strings.Cut(outputs, "] ")
		}
		// CMake lists a custom command's outputs again, as absolute paths.
		outputs, _, _ = strings.Cut(outputs, " "+filepath.ToSlash(p.opts.BuildDir))
		s.failed, s.echo = strings.TrimSpace(outputs), true
		s.step = &failedStep{output: s.failed}
		return true
	}
	if text, ok := strings.CutPrefix(line, "ninja: "); ok {
		p.endStep()
		p.followFolder(line)
		severity, text, ok := cutSeverity(strings.Replace(text, "fatal: ", "error: ", 1))
		if ok && severity != "" && !(strings.HasPrefix(text, "rebuilding ") && p.found.errors > 0) {
			p.begin(&entry{severity: severity, kind: kindBuild, remark: remark{text: text}})
		}
		p.tail.add(line)
		return true
	}
	if isMakeMessage(line) {
		p.followFolder(line)
		if _, text, ok := strings.Cut(line, ": *** "); ok {
			p.tail.add(line)
			p.makeFailed(text)
		}
		return true
	}
	return false
}

// isNinjaFailure tells Ninja's "FAILED: outputs" from the same word of a test or a script. Ninja prints it after a
// status line, and puts a space after every output. Since 1.13 it also gives the exit code.
func (s *steps) isNinjaFailure(outputs string) bool {
	whole := len("FAILED: ")+len(outputs) < limit.BuildLine
	return strings.HasPrefix(outputs, "[code=") ||
		s.ninja && s.failed == "" && (strings.HasSuffix(outputs, " ") || !whole || outputs == s.current)
}

// followFolder reads "Entering directory" and "Leaving directory", which say where relative paths start.
func (p *Parser) followFolder(line string) {
	s := &p.steps
	if _, quoted, ok := strings.Cut(line, ": Entering directory "); ok {
		dir := strings.Trim(quoted, "`'")
		if !isAbs(dir) {
			dir = filepath.Join(p.opts.SourceDir, dir)
		}
		s.folders = append(s.folders[max(0, len(s.folders)-maxRunning):], dir)
		clear(p.files)
	} else if _, quoted, ok := strings.Cut(line, ": Leaving directory "); ok {
		if i := slices.Index(s.folders, strings.Trim(quoted, "`'")); i >= 0 {
			s.folders = slices.Delete(s.folders, i, i+1)
		}
		clear(p.files)
	}
}

// isMakeMessage recognises "make: ...", "gmake[2]: ..." and the like.
func isMakeMessage(line string) bool {
	if !printed.HasAnyPrefix(line, "make", "gmake", "mingw32-make") {
		return false
	}
	_, rest, _ := strings.Cut(line, "make")
	return printed.HasAnyPrefix(strings.TrimPrefix(rest, ".exe"), ": ", "[")
}

func (p *Parser) startStep(action string, fromMake bool) {
	s := &p.steps
	s.make, s.ninja = fromMake, !fromMake
	if s.failed != "" && strings.Contains(s.outerCommand, " --build ") {
		s.outerFailed, s.failed = s.failed, "" // Its errors follow.
	}
	if !fromMake {
		p.endStep()
	}
	s.started = s.started || !printed.HasAnyPrefix(action, "Re-running CMake", "Re-checking globbed")
	if _, project, ok := strings.Cut(action, " step for "); ok {
		s.project = strings.Trim(project, "'")
	}
	if target, ok := strings.CutPrefix(action, "Built target "); ok {
		s.running = slices.DeleteFunc(s.running, func(object string) bool { return targetOf(object) == target })
		return
	}
	s.current, s.linking = outputOf(action), strings.HasPrefix(action, "Linking ")
	switch {
	case !fromMake:
	case isObject(s.current):
		if len(s.running) == maxRunning {
			s.running = slices.Delete(s.running, 0, maxRunning/4)
		}
		s.running = append(s.running, s.current)
	default:
		s.output.clear()
		p.linker = linkerState{}
	}
}

// outputOf finds the file in "Building CXX object a.o" or in a verbose build's command.
func outputOf(action string) string {
	for _, marker := range []string{" object ", " executable ", " library ", " module "} {
		if _, output, ok := strings.Cut(action, marker); ok {
			return strings.ReplaceAll(strings.Trim(output, `'"`), `\`, "/")
		}
	}
	_, rest, _ := strings.Cut(action, " -o ")
	output, _, _ := strings.Cut(rest, " ")
	return output
}

// endStep closes Ninja's step, and reports its failure if nothing else has.
func (p *Parser) endStep() {
	s := &p.steps
	p.flush()
	if s.failed != "" && !s.explained {
		p.stepFailed(s.failed, "")
	}
	s.failed, s.explained, s.step = "", false, nil
	s.output.clear()
	p.compiler.reset()
	p.linker = linkerState{}
}

// makeFailed reads the text after "make: *** ".
func (p *Parser) makeFailed(text string) {
	s := &p.steps
	rule, how, isRule := strings.Cut(text, "] ")
	if !isRule {
		if !printed.HasAnyPrefix(text, "Waiting for", "Deleting ") {
			p.begin(&entry{severity: wire.SeverityError, kind: kindBuild, remark: remark{text: strings.TrimSuffix(text, "  Stop.")}})
		}
		return
	}
	makefile, output, _ := strings.Cut(rule, ": ")
	if len(s.unmade) < limit.KeptDiagnostics {
		dir := p.opts.BuildDir
		if len(s.folders) > 0 {
			dir = s.folders[len(s.folders)-1]
		}
		// Before version 4.2, Make prints the target alone.
		s.unmade = append(s.unmade, filepath.Clean(hostfs.Abs(dir, cmp.Or(output, strings.TrimPrefix(rule, "[")))))
	}
	// The makefiles above a target's own only pass its failure on.
	p.nameMakeStep(makefile, output)
	if !strings.Contains(makefile, "build.make:") {
		return
	}
	// In a parallel build, an earlier failure's line may have come after this one's errors.
	if p.open != nil && p.open.severity == wire.SeverityError && !isObject(output) {
		p.flush()
	}
	failing := p.found.errors > 0 || p.open != nil && p.open.severity == wire.SeverityError
	nested := failing && s.project != "" && strings.Contains(output, "-stamp/")
	if !s.explained && !nested && !(failing && (isObject(output) || s.linking)) {
		p.stepFailed(output, " ("+how+")")
	}
	s.explained = false
	s.output.clear()
}

// stepFailed reports a step that failed without an error in any known form.
func (p *Parser) stepFailed(output, how string) {
	e := &entry{severity: wire.SeverityError, kind: kindBuild}
	if p.steps.linking && path.Base(output) == path.Base(p.steps.current) {
		e.kind = kindLink
	}
	e.text = "building " + output + " failed" + how
	if lines := p.steps.output.all(); len(lines) > 0 {
		e.text += ":\n" + strings.Join(lines, "\n")
		e.at = p.placeIn(lines, p.steps.outerCommand)
	}
	p.begin(e)
	p.flush()
}

// lastLines keeps the latest lines given to it.
type lastLines struct {
	ring  [limit.OutputTail]string
	added int
}

func (l *lastLines) add(line string) {
	l.ring[l.added%len(l.ring)] = line
	l.added++
}

func (l *lastLines) clear() { l.added = 0 }

func (l *lastLines) all() []string {
	var lines []string
	for i := max(0, l.added-len(l.ring)); i < l.added; i++ {
		lines = append(lines, l.ring[i%len(l.ring)])
	}
	return lines
}
