package buildout

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
)

// compilerState is the context that GCC and Clang print ahead of a message.
type compilerState struct {
	includes []remark // innermost first
	callers  []remark
	// GCC names an instantiation once for all the errors in it. scope is the
	// file of the one that callers describes, and used says a message has had it.
	scope      *file
	used       bool
	inFunction bool
	// instance is what the next step of GCC's chain instantiated.
	instance string
	// explaining is set while GCC gives the reason why a candidate failed.
	explaining bool
	// inBytes is set once the output shows a compiler whose columns count bytes.
	inBytes bool
	// awaitingCaret is set until the open entry's snippet has been seen.
	awaitingCaret bool
	// outermostFirst is set while MSVC lists the open entry's callers in that order.
	outermostFirst bool
	// noteAt is the place of the note that MSBuild prints on the next line.
	noteAt place
	nested nestedState
}

// reset forgets everything about the previous compiler run.
func (c *compilerState) reset() { *c = compilerState{inBytes: c.inBytes} }

// severities lists the words that follow a message's origin. Notes have no severity.
var severities = [...]struct {
	word     string
	severity wire.Severity
}{
	{"note: ", ""},
	{"error: ", wire.SeverityError},
	{"warning: ", wire.SeverityWarning},
	{"fatal error: ", wire.SeverityError},
	{"internal compiler error: ", wire.SeverityError},
	{"sorry, unimplemented: ", wire.SeverityError},
	{"Error: ", wire.SeverityError}, // the assembler
	{"Fatal error: ", wire.SeverityError},
	{"Warning: ", wire.SeverityWarning},
}

// cutSeverity splits "error: text". Words that say more than "error" stay in the text.
func cutSeverity(s string) (severity wire.Severity, text string, ok bool) {
	for _, known := range severities {
		if text, ok := strings.CutPrefix(s, known.word); ok {
			if printed.HasAnyPrefix(s, "internal", "sorry") {
				text = s
			}
			return known.severity, text, true
		}
	}
	return "", "", false
}

// readCompiler reads a line in the form that GCC and Clang share: "origin: severity: text".
func (p *Parser) readCompiler(line string) bool {
	if p.readInclude(line) || p.readInlining(line) {
		return true
	}
	if severity, text, ok := cutSeverity(line); ok && line[0] >= 'a' {
		p.message(severity, remark{text: text}, "")
		return true
	}
	origin, rest, _ := strings.Cut(line, ": ")
	if severity, text, ok := cutSeverity(rest); ok {
		at, located := p.parsePlace(origin)
		if !located {
			at, located = p.parseMSVCPlace(origin)
		}
		if !located && strings.Contains(origin, " ") && !isAbs(origin) {
			return false
		}
		p.message(severity, remark{at, text}, "")
		return true
	}
	switch {
	case printed.HasAnyPrefix(rest, "In ", "At global scope", "At top level"):
		p.enterScope(p.resolve(origin), rest)
	case strings.HasPrefix(rest, "  "):
		at, ok := p.parsePlace(origin)
		if !ok {
			return false
		}
		p.addCaller(at, strings.TrimSpace(rest))
	case strings.HasPrefix(origin, "1.\t"): // where Clang was when it crashed
		at, _ := p.parsePlace(origin[3:])
		p.compiler.callers = []remark{{at, rest}}
		p.compiler.used = false
	default:
		return false
	}
	return true
}

// readInclude reads a step of an include chain. GCC lists the innermost first
// and continues with "from"; Clang lists the outermost first and repeats the words.
func (p *Parser) readInclude(line string) bool {
	c := &p.compiler
	text, first := strings.CutPrefix(line, "In file included from ")
	if !first {
		var more bool
		if text, more = strings.CutPrefix(line, "                 from "); !more {
			return false
		}
	}
	at, ok := p.parsePlace(strings.TrimRight(text, ",:"))
	step := remark{at, "included from here"}
	switch {
	case !ok:
	case !first:
		c.includes = push(c.includes, step)
	case len(c.includes) < maxRemarks:
		c.includes = slices.Insert(c.includes, 0, step)
	}
	return true
}

// readInlining reads the chain that GCC's optimizer prints ahead of a warning.
func (p *Parser) readInlining(line string) bool {
	if printed.HasAnyPrefix(line, "In function ", "In member function ", "In static member function ",
		"In constructor ", "In copy constructor ", "In destructor ", "In lambda function") {
		p.enterScope(nil, line)
		return true
	}
	text, ok := strings.CutPrefix(line, "    inlined from ")
	if i := strings.LastIndex(text, " at "); ok && i >= 0 {
		at, _ := p.parsePlace(strings.TrimRight(text[i+len(" at "):], ",:"))
		p.compiler.callers = push(p.compiler.callers, remark{at, "inlined from here"})
	}
	return ok
}

// enterScope reads GCC's "In function ..." or "In instantiation of ...".
func (p *Parser) enterScope(scope *file, text string) {
	c := &p.compiler
	c.scope, c.callers, c.used = scope, nil, false
	_, c.instance, _ = strings.Cut(strings.TrimSuffix(text, ":"), " of ")
	c.inFunction = strings.HasPrefix(text, "In instantiation") && strings.Contains(text, "(")
}

// addCaller reads GCC's "required from ...". Each such line names the function
// that it lies in, so what it instantiates is named by the line before.
func (p *Parser) addCaller(at place, text string) {
	c := &p.compiler
	if c.used {
		c.callers, c.used, c.inFunction = nil, false, false
	}
	if _, within, ok := strings.Cut(text, "required from "); ok {
		text = "required from here"
		if c.instance != "" {
			text += ", instantiating " + c.instance
		}
		c.instance = within
	}
	c.callers = push(c.callers, remark{at, text})
}

// message handles an error, warning or note from any compiler.
func (p *Parser) message(severity wire.Severity, r remark, code string) {
	c := &p.compiler
	includes := c.includes
	c.includes, c.awaitingCaret = nil, false
	// GCC gives the reason why substitution failed as an error of its own.
	reason := p.open != nil && c.explaining && strings.HasSuffix(lastText(p.open.candidates), "failed:")
	if severity == "" || reason {
		if !c.used {
			c.callers = nil // they led to the note
		}
		p.note(r)
		return
	}
	if printed.HasAnyPrefix(r.text, "too many errors emitted", "linker command failed", "ld returned ") {
		return
	}
	e := &entry{severity: severity, kind: kindCompile, code: code, remark: r, includes: includes}
	if code == "" {
		e.text, e.code = cutOption(r.text)
	}
	if !c.used || c.scope != nil && c.scope == r.at.file && (c.inFunction || !r.at.own()) {
		e.callers = slices.Clip(c.callers)
	}
	c.used, c.explaining, c.awaitingCaret = true, false, true
	p.begin(e)
	if r.at.file == nil && severity == wire.SeverityError && len(e.outputs) == 1 {
		e.notes = []remark{{text: "while building " + e.outputs[0]}}
	}
}

func lastText(list []remark) string {
	if len(list) == 0 {
		return ""
	}
	return list[len(list)-1].text
}

// note files a note under the part of the open entry that it describes.
func (p *Parser) note(r remark) {
	e, c := p.open, &p.compiler
	if e == nil || e.kind != kindCompile {
		return
	}
	detail := printed.HasAnyPrefix(r.text, " ", "candidate expects")
	r.text = numberedCandidate.Get().ReplaceAllString(strings.TrimSpace(r.text), "candidate: ")
	aboutEntry := len(e.notes)+len(e.candidates) == 0 // and not about one of its notes
	switch {
	case printed.HasAnyPrefix(r.text, "(skipping ", "diagnostic msg", "in definition of macro", "while trying to match"):
	case candidateCount.Get().MatchString(r.text):
	case strings.HasPrefix(r.text, "the template instantiation context"):
		// It follows the candidates. One among them was only about a candidate.
		e.callers, c.outermostFirst, c.explaining = nil, true, false
	case strings.HasPrefix(r.text, "in expansion of macro"):
		if aboutEntry {
			e.macros = push(e.macros, r)
		}
	case strings.HasPrefix(r.text, "expanded from "):
		if aboutEntry && len(e.callers) == 0 && r.at.own() {
			e.definition = r
		}
	case isCaller(r.text):
		if len(e.candidates) == 0 || c.outermostFirst {
			e.callers = push(e.callers, r)
		}
	case !detail && printed.HasAnyPrefix(r.text, "candidate", "built-in candidate", "could be ", "or  "):
		c.explaining = len(e.candidates) < maxRemarks || r.at.own()
		if len(e.candidates) == maxRemarks {
			e.dropped++
		}
		if c.explaining {
			e.candidates = push(e.candidates, r)
		}
	case len(e.candidates) == 0:
		e.notes = push(e.notes, r)
	case c.explaining:
		last := &e.candidates[len(e.candidates)-1]
		if len(last.text) < limit.BuildLine {
			last.text = strings.TrimSuffix(last.text, "; template argument deduction/substitution failed:") + "; " + r.text
		}
	}
}

// isCaller reports whether a note of Clang's or MSVC's is a step of an instantiation chain.
func isCaller(text string) bool {
	return printed.HasAnyPrefix(text, "in instantiation of", "while substituting", "while checking", "while compiling",
		"in implicit ", "in defaulted ", "in call to ", "in evaluation of", "during template argument",
		"see reference to ", "see the first reference to ") || strings.HasSuffix(text, "required here")
}

// cutOption splits "text [-Wname]". An option promoted by -Werror keeps its plain name.
func cutOption(text string) (message, option string) {
	i := strings.LastIndex(text, " [-")
	if i < 0 || !strings.HasSuffix(text, "]") {
		return text, ""
	}
	option = text[i+2 : len(text)-1]
	if strings.Contains(option, " ") {
		return text, ""
	}
	option = strings.TrimPrefix(option, "-Werror,")
	return text[:i], strings.Replace(option, "-Werror=", "-W", 1)
}
