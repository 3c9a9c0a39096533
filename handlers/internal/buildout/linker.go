package buildout

import (
	"cmp"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const (
	alsoReferenced = "also referenced"
	alsoDefined    = "also defined here"
)

// linkerState is what a linker's earlier lines said about its next ones.
type linkerState struct {
	// From GNU ld's "object: in function `name':".
	object, function string
	// From lld's ">>> referenced by place", whose function follows on the next line.
	at place
	// The first object that defines a duplicate symbol.
	firstDefiner string
	// Inside one of Apple ld's indented lists.
	listing bool
	// By region, the sections that GNU ld has said will not fit.
	unfit map[string][]string
}

// readLinker reads the first line of a message from GNU ld, gold, lld, mold or Apple ld.
func (p *Parser) readLinker(line string) bool {
	l := &p.linker
	if p.readScriptError(line) {
		return true
	}
	program, text, _ := strings.Cut(line, ": ")
	fromLinker := isLinker(program)
	if !fromLinker {
		text = line
	}
	if printed.HasAnyPrefix(text, "Undefined symbols", "duplicate symbol '", "duplicate symbol _") {
		l.listing = true
		if symbol, ok := strings.CutPrefix(text, "duplicate symbol "); ok {
			p.duplicate(unquote(strings.TrimSuffix(symbol, " in:")))
		}
		return true
	}
	if !fromLinker && !containsAny(text, ": undefined reference to ", ": multiple definition of ", ".o: in function `") {
		return false
	}
	severity, text, labelled := cutLinkerSeverity(text)

	if fromLinker && severity == wire.SeverityError && p.readOverflow(text) {
		return true
	}
	if object, function, ok := strings.Cut(text, ": in function "); ok {
		l.object, l.function = object, unquote(strings.TrimSuffix(function, ":"))
	} else if origin, symbol, ok := strings.Cut(text, "undefined reference to "); ok && severity != wire.SeverityWarning {
		p.undefined(unquote(strings.TrimPrefix(symbol, "symbol ")))
		p.reference(p.parseLinkOrigin(origin))
	} else if origin, rest, ok := strings.Cut(text, "multiple definition of "); ok {
		symbol, first, _ := strings.Cut(rest, "; ")
		p.duplicate(unquote(symbol))
		p.definition(p.parseLinkOrigin(origin))
		if origin, ok := strings.CutSuffix(first, "first defined here"); ok {
			p.definition(p.parseLinkOrigin(origin))
		}
	} else if origin, ok := strings.CutSuffix(text, "previous definition here"); ok && p.linking() {
		p.definition(p.parseLinkOrigin(origin))
	} else if symbol, ok := strings.CutPrefix(text, "undefined symbol: "); ok && severity == wire.SeverityError {
		p.undefined(symbol)
	} else if symbol, ok := strings.CutPrefix(text, "duplicate symbol: "); ok && severity == wire.SeverityError {
		p.duplicate(symbol)
	} else if strings.Contains(text, "DSO missing from command line") && p.linking() {
		p.open.notes = push(p.open.notes, remark{text: text})
	} else if labelled || printed.HasAnyPrefix(text, "cannot ", "unknown option") || isMissingAppleLibrary(text) {
		p.begin(&entry{severity: severity, kind: kindLink, remark: remark{text: text}})
	} else {
		// GNU ld does not mark its errors. If the link fails, this line is given as its output.
		return false
	}
	return true
}

// scriptError matches GNU ld's "ld:link.ld:8: syntax error", and the same from gold and lld with "error: " first.
var scriptError = lazy.Regexp(`^(.+?):(?: (error|warning): )?((?:[A-Za-z]:)?[^\s:][^:]*:\d+(?::\d+)?):? (.+)$`)

// readScriptError reads a message about a line of a linker script or version script.
func (p *Parser) readScriptError(line string) bool {
	if !strings.Contains(line, "ld") || containsAny(line, "undefined reference to ", "multiple definition of ") {
		return false
	}
	match := scriptError.Get().FindStringSubmatch(line)
	if match == nil || !isLinker(match[1]) {
		return false
	}
	severity, text, _ := cutLinkerSeverity(match[4])
	if match[2] != "" {
		severity = wire.Severity(match[2])
	}
	at, _ := p.parsePlace(match[3])
	if at.file != nil && !hostfs.IsFile(at.file.path) {
		at.file = cmp.Or(p.findInput(strings.TrimRight(match[3], ":0123456789"), ""), at.file)
	}
	p.begin(&entry{severity: severity, kind: kindLink, remark: remark{at, text}})
	return true
}

func isMissingAppleLibrary(text string) bool {
	return printed.HasAnyPrefix(text, "library ", "framework ") && strings.Contains(text, "not found")
}

// cutLinkerSeverity removes "error: " or "warning: ", which may follow an object's name.
func cutLinkerSeverity(text string) (severity wire.Severity, rest string, labelled bool) {
	if severity, rest, ok := cutSeverity(text); ok && severity != "" {
		return severity, rest, true
	}
	if origin, rest, ok := strings.Cut(text, ": warning: "); ok {
		return wire.SeverityWarning, origin + ": " + rest, true
	}
	return wire.SeverityError, text, false
}

// isLinker recognises names such as /usr/bin/ld, x86_64-linux-gnu-ld.gold and lld-link.
func isLinker(program string) bool {
	name := strings.TrimSuffix(program[strings.LastIndexAny(program, `/\`)+1:], ".exe")
	name = strings.TrimRight(name, "-0123456789")
	switch name[strings.LastIndexByte(name, '-')+1:] {
	case "ld", "ld.bfd", "ld.gold", "ld.lld", "ld64.lld", "ld.mold", "mold":
		return !strings.Contains(name, " ")
	}
	return name == "lld-link"
}

// continueLinker reads lld's ">>>" lines and the items of Apple ld's lists.
func (p *Parser) continueLinker(line string) bool {
	l := &p.linker
	if text, ok := strings.CutPrefix(strings.TrimLeft(line, " "), ">>> "); ok && p.linking() {
		p.readLLDDetail(strings.TrimSpace(text))
		return true
	}
	if l.listing = l.listing && line[0] == ' '; !l.listing {
		return false
	}
	text := strings.TrimSpace(line)
	if symbol, ok := strings.CutSuffix(text, ", referenced from:"); ok {
		p.undefined(unquote(symbol))
	} else if p.linking() && p.open.symbol != "" {
		if printed.HasAnyPrefix(text, "NOTE: ", "(maybe you meant") {
			p.open.notes = push(p.open.notes, remark{text: strings.TrimPrefix(text, "NOTE: ")})
		} else if strings.HasPrefix(p.open.text, "multiple") {
			p.definition(place{}, text, "")
		} else if i := strings.LastIndex(text, " in "); i >= 0 {
			p.reference(place{}, text[i+len(" in "):], text[:i])
		}
	}
	return true
}

// readLLDDetail reads "referenced by a.cpp:2 (/src/a.cpp:2)" and the
// "object:(function)" that follows it or takes its place.
func (p *Parser) readLLDDetail(text string) {
	l := &p.linker
	if printed.HasAnyPrefix(text, "did you mean", "the vtable symbol") {
		text, _, _ = strings.Cut(text, " (see ")
		p.open.notes = push(p.open.notes, remark{text: text})
		return
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "referenced by "), "defined at ")
	object, function, ok := strings.Cut(text, ":(")
	if !ok && !isObject(text) {
		if _, full, ok := strings.Cut(text, " ("); ok && strings.HasSuffix(full, ")") {
			text = full[:len(full)-1]
		}
		l.at, _ = p.parsePlace(text)
		return
	}
	function, _, _ = strings.Cut(function, " in archive ")
	if strings.HasPrefix(p.open.text, "multiple") {
		p.definition(l.at, object, "")
	} else {
		p.reference(l.at, object, strings.TrimSuffix(function, ")"))
	}
	l.at = place{}
}

// parseLinkOrigin reads what GNU ld and gold put ahead of a message:
// [object:]source:line, [object:]source:(section) or object:source:function name.
func (p *Parser) parseLinkOrigin(origin string) (at place, object, function string) {
	origin = strings.TrimSuffix(strings.TrimSuffix(origin, "error: "), ": ")
	object, function = p.linker.object, p.linker.function
	for _, end := range []string{".o:", ".obj:", ".o):", ".obj):"} {
		if i := strings.Index(origin+":", end); i >= 0 {
			object, function = origin[:i+len(end)-1], ""
			origin = origin[min(i+len(end), len(origin)):]
			break
		}
	}
	if _, name, ok := strings.Cut(":"+origin, ":function "); ok {
		return place{}, object, name
	}
	origin, section, _ := strings.Cut(":"+origin, ":(")
	if section != "" && !strings.HasPrefix(section, ".text") {
		function = "" // data, such as a vtable
	}
	origin = strings.TrimPrefix(origin, ":")
	at, located := p.parsePlace(origin)
	if !located && section == "" && strings.Contains(origin, ".so") {
		return place{}, origin, "" // a shared library
	}
	return at, object, function
}

func (p *Parser) linking() bool { return p.open != nil && p.open.kind == kindLink }

func (p *Parser) undefined(symbol string) { p.beginSymbol("undefined reference to '" + symbol + "'") }
func (p *Parser) duplicate(symbol string) { p.beginSymbol("multiple definition of '" + symbol + "'") }

func (p *Parser) beginSymbol(text string) {
	p.begin(&entry{severity: wire.SeverityError, kind: kindLink, symbol: text, remark: remark{text: text}})
}

// reference records a use of the open entry's symbol. The first one names the caller in the message.
func (p *Parser) reference(at place, object, function string) {
	e := p.open
	if at.file == nil {
		at = p.sourceOf(object)
	}
	var from string
	if function != "" {
		from = " from '" + function + "'"
	}
	if at.file == nil && object != "" {
		from += " in " + object
	}
	if e.text == e.symbol && e.at.file == nil {
		e.text, e.at, e.object = e.text+from, at, object
	}
	e.callers = push(e.callers, remark{at, alsoReferenced + from})
}

// definition records a place that defines the open entry's symbol.
func (p *Parser) definition(at place, object, _ string) {
	e := p.open
	if at.file == nil {
		at = p.sourceOf(object)
	}
	if len(e.callers) == 0 {
		e.at, p.linker.firstDefiner = at, object
	}
	switch {
	case at.file == nil:
		e.notes = push(e.notes, remark{text: "defined in " + object})
	case at == e.at && len(e.callers) > 0: // in a header
		e.notes = push(e.notes, remark{text: "compiled into both " + p.linker.firstDefiner + " and " + object})
	default:
		e.callers = push(e.callers, remark{at, alsoDefined})
	}
}

// sourceOf finds the source of an object built without debug information,
// since CMake compiles dir/a.cpp to dir/CMakeFiles/target.dir/a.cpp.o.
func (p *Parser) sourceOf(object string) place {
	name := strings.ReplaceAll(sourceName(object), "__/", "../")
	if name == "" {
		return place{}
	}
	for _, dir := range []string{targetDir(p.steps.objectEndingIn(object)), targetDir(object)} {
		if path := filepath.Join(p.opts.SourceDir, dir, name); hostfs.Exists(path) {
			return place{file: p.resolve(path)}
		}
	}
	return place{}
}

// unquote removes any of the linkers' quotes.
func unquote(s string) string {
	for _, pair := range [...][2]string{{"`", "'"}, {"'", "'"}, {`"`, `"`}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(s, pair[0]); ok {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return s
}
