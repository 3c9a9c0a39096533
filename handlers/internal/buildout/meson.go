package buildout

import (
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// mesonMessage matches "sub/meson.build:9:4: ERROR: text". The lines of a subproject start with its name.
var mesonMessage = lazy.Regexp(`^(\S+\| )?(?:(.+?)(:\d+)?(?::\d+)?: )?(ERROR|WARNING|DEPRECATION): (.*)$`)

// readMeson reads a message of Meson's. Other programs print the same words, so
// unless Meson is known to be running, the message has to name a meson.build.
func (p *Parser) readMeson(line string) bool {
	var match []string
	if p.opts.SettingUp == "meson" || strings.Contains(line, "meson.build:") {
		match = mesonMessage.Get().FindStringSubmatch(line)
	}
	if match == nil {
		// An error in a meson.build ends the set-up, so all that follows is its text.
		e := p.open
		if p.opts.SettingUp != "meson" || e == nil || e.severity != wire.SeverityError || e.at.file == nil {
			return false
		}
		if !strings.HasPrefix(line, "A full log can be found") && len(e.text) < limit.BuildLine {
			e.text += " " + strings.TrimSpace(line)
		}
		return true
	}
	if strings.Contains(line, " is buildable: NO") {
		return true // The cause follows, if the subproject is required.
	}
	e := &entry{severity: wire.SeverityWarning, kind: kindBuild, remark: remark{text: match[5]}}
	// A subproject that fails may be optional. If it is not, the error is repeated without the name.
	if match[4] == "ERROR" && match[1] == "" {
		e.severity = wire.SeverityError
	}
	e.at, _ = p.parsePlace(match[2] + match[3])
	if e.at.file == nil && (match[2] != "" || strings.HasSuffix(e.text, ":") && e.severity != wire.SeverityError) {
		// A warning that ends in a colon heads a summary of those before it.
		return match[2] == ""
	}
	p.begin(e)
	return true
}
