package buildout

import (
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	// MSBuild's canonical form, "origin : subcategory category code : text",
	// after the number of the project that printed it.
	msvcMessage = lazy.Regexp(`^\s*(?:\d+>)?\s*(.+?) ?: (?:fatal |Command line )?(error|warning|note|message) ?([A-Z]+\d+)? ?: (.*)$`)
	// Which source and project a message came from would keep its repeats apart.
	msvcProject    = lazy.Regexp(`( \(compiling source file .+\))?( \[[^\[\]]+\.\w*proj\])?$`)
	msvcUnresolved = lazy.Regexp(`^unresolved external symbol (.+?)(?: referenced in function (.+))?$`)
	msvcDecorated  = lazy.Regexp(`"([^"]+)" \([^()\s]+\)`)
)

// readMSVC reads a message from cl, link or MSBuild.
func (p *Parser) readMSVC(line string) bool {
	if !containsAny(line, " error ", " warning ", ": note: ", ": message :") {
		return false
	}
	match := msvcMessage.Get().FindStringSubmatch(line)
	if match == nil {
		return false
	}
	origin, category, code := match[1], match[2], match[3]
	text := msvcProject.Get().ReplaceAllString(match[4], "")
	at, located := p.parseMSVCPlace(origin)
	var severity wire.Severity
	if category == "error" || category == "warning" {
		severity = wire.Severity(category)
	}
	switch {
	case severity != "" && strings.HasPrefix(text, "  ") && p.open != nil && p.open.code == code:
		// MSBuild repeats the heading on each line of "with [ T=int ]".
	case !located && code == "":
		// MSBuild spaces out "lld-link: error: text", and names a custom command in capitals.
		if isLinker(origin) {
			return p.readLinker(origin + ": " + category + ": " + text)
		}
		if severity == "" || origin != "CUSTOMBUILD" && origin != "EXEC" {
			return false
		}
		p.begin(&entry{severity: severity, kind: kindBuild, remark: remark{text: text}})
	case code == "LNK1120" || code == "LNK1169": // totals of the errors before them
	case strings.HasPrefix(code, "LNK") && severity != "":
		p.msvcLinkMessage(severity, origin, code, msvcDecorated.Get().ReplaceAllString(text, "$1"))
	case strings.HasPrefix(code, "MSB") && severity != "":
		p.begin(&entry{severity: severity, kind: kindBuild, code: code, remark: remark{text: text}})
	default:
		p.message(severity, remark{at, text}, code)
	}
	return true
}

// continueMSBuild reads a note as Visual Studio 2022's MSBuild prints it: indented
// and unlabelled, with its place on one line and its text on the next.
func (p *Parser) continueMSBuild(line string) bool {
	c := &p.compiler
	at := c.noteAt
	if c.noteAt = (place{}); p.open == nil || !strings.HasPrefix(line, "    ") {
		return false
	}
	if at.file != nil {
		p.note(remark{at, strings.TrimSpace(line)})
		return true
	}
	if strings.HasSuffix(line, "):") {
		c.noteAt, _ = p.parseMSVCPlace(line[:len(line)-1])
	}
	return c.noteAt.file != nil
}

func (p *Parser) msvcLinkMessage(severity wire.Severity, origin, code, text string) {
	if match := msvcUnresolved.Get().FindStringSubmatch(text); match != nil {
		p.undefined(match[1])
		p.reference(place{}, origin, match[2])
	} else {
		if strings.HasSuffix(strings.TrimSuffix(origin, ")"), ".obj") {
			text = origin + ": " + text
		}
		p.begin(&entry{severity: severity, kind: kindLink, remark: remark{text: text}})
	}
	p.open.code = code
}

// parseMSVCPlace reads "path(line)" or "path(line,column)", which clang-cl prints
// too. Of a range, such as "(3-5)" or "(3,1-9)", it takes the start.
func (p *Parser) parseMSVCPlace(origin string) (place, bool) {
	origin = strings.TrimSpace(origin)
	if project, rest, ok := strings.Cut(origin, ">"); ok && strings.Trim(project, "0123456789") == "" {
		origin = rest
	}
	open := strings.LastIndexByte(origin, '(')
	if open < 1 || !strings.HasSuffix(origin, ")") {
		return place{}, false
	}
	numbers := strings.Split(origin[open+1:len(origin)-1], ",")
	for i := range numbers {
		numbers[i], _, _ = strings.Cut(numbers[i], "-")
	}
	line, err := strconv.Atoi(numbers[0])
	if err != nil {
		return place{}, false
	}
	at := place{file: p.resolve(origin[:open]), line: line}
	if len(numbers) > 1 {
		column, _ := strconv.Atoi(numbers[1])
		at.column = column
	}
	p.compiler.inBytes = true
	return at, true
}
