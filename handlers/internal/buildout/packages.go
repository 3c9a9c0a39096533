package buildout

import (
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// checks holds the status lines of a set-up that say what its next error is about.
type checks struct {
	// pkgConfig is what pkg-config said since CMake last asked it for a module.
	pkgConfig []string
	// failed are the latest checks of a configure script that said no.
	failed []string
	// inError is set in the further lines of a configure script's error.
	inError bool
}

var configureMessage = lazy.Regexp(`^configure: error: (.*)$`)

// readCheck follows the checks of a set-up, and reads the errors of a configure script.
func (p *Parser) readCheck(line string) bool {
	const mostChecks = 2
	c := &p.checks
	if match := configureMessage.Get().FindStringSubmatch(line); match != nil {
		if strings.HasPrefix(match[1], "in ") && strings.HasSuffix(match[1], "':") {
			return true // It names the folder, and the error follows.
		}
		e := &entry{severity: wire.SeverityError, kind: kindBuild, remark: remark{text: match[1]}}
		for _, check := range c.failed {
			e.notes = append(e.notes, remark{text: "after " + check})
		}
		p.begin(e)
		c.failed, c.inError = nil, true
		return true
	}
	if c.inError {
		c.inError = p.open != nil && !printed.HasAnyPrefix(line, "Consider adjusting", "See ", "Alternatively", "checking ")
		if c.inError && len(p.open.text) < limit.BuildLine {
			p.open.text += " " + strings.TrimSpace(line)
		}
		return c.inError
	}
	switch text := strings.TrimSpace(strings.TrimPrefix(line, "--")); {
	case strings.HasPrefix(line, "checking ") &&
		(strings.HasSuffix(line, "... no") || strings.HasSuffix(line, "not found")):
		c.failed = append(c.failed[max(0, len(c.failed)-mostChecks+1):], line)
	case strings.HasPrefix(line, "checking "):
		c.failed = nil
	case strings.HasPrefix(line, "-- Checking for "):
		c.pkgConfig = []string{strings.ToLower(text[:1]) + text[1:]}
	case c.pkgConfig != nil && printed.HasAnyPrefix(text, "Package ", "No package ", "Requested ") &&
		len(c.pkgConfig) < maxRemarks:
		c.pkgConfig = append(c.pkgConfig, text)
	}
	return false
}

var (
	configPreamble = lazy.Regexp(`^By not providing "[^"]+" in CMAKE_MODULE_PATH .*? CMake did not find one\. `)
	configAdvice   = lazy.Regexp(` Add the installation prefix of ("[^"]+") to CMAKE_PREFIX_PATH or set ("[^"]+") .*`)
)

// describePackage shortens CMake's message about a package, and names one of pkg-config's, which older CMakes do not.
func (c *checks) describePackage(text string) string {
	if printed.HasAnyPrefix(text, "A required package was not found", "The following required packages were not found",
		"None of the required ") && c.pkgConfig != nil {
		return text + " (" + strings.Join(c.pkgConfig, "; ") + ")"
	}
	text = configPreamble.Get().ReplaceAllString(text, "")
	return configAdvice.Get().ReplaceAllString(text, ". Install it, add its prefix to CMAKE_PREFIX_PATH, or set $2.")
}
