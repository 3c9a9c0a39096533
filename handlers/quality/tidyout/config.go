package tidyout

import (
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// An Unknown is a name in a configuration that means nothing to clang-tidy.
type Unknown struct {
	// Origin is the file that has it, or "" for --checks.
	Origin  string
	Name    string
	Message string
	// Option tells a check's option from a check or a glob.
	Option bool
}

var unknownName = lazy.Regexp(`(?m)^(.+?): warning: ((?:unknown check|unknown check option|check glob) '([^']*)'.*?) \[-verify-config\]\r?$`)

// ParseUnknown reads the standard error of --verify-config.
func ParseUnknown(stderr string) (unknown []Unknown) {
	for _, match := range unknownName.Get().FindAllStringSubmatch(stderr, -1) {
		u := Unknown{Origin: match[1], Message: match[2], Name: match[3], Option: strings.HasPrefix(match[2], "unknown check option")}
		switch {
		case strings.HasPrefix(u.Origin, "command-line option"):
			u.Origin = ""
		case u.Origin == "clang-tidy binary": // its own defaults
			continue
		}
		unknown = append(unknown, u)
	}
	return unknown
}

// Enables returns the offset at which a configuration's text, comments aside,
// has a name without a minus before it, or -1. Turning off a check that does
// not exist does no harm.
func Enables(text, name string) int {
	isPart := func(c byte) bool { return !strings.ContainsRune(" \t\r\n,:'\"[]{}\\", rune(c)) }
	for from := 0; name != ""; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		before := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
		joined := start > 0 && isPart(text[start-1]) && !strings.HasSuffix(before, `\n`) || end < len(text) && isPart(text[end])
		if !joined && !strings.Contains(before, "#") {
			return start
		}
		from = end
	}
	return -1
}

// Unparsable returns clang-tidy's complaint about a file that it could not
// read, or "". It goes on without that file, and may well exit with 0.
func Unparsable(stderr string) string {
	for _, lead := range []string{"Error parsing ", "Can't read "} {
		if i := strings.Index("\n"+stderr, "\n"+lead); i >= 0 {
			line, _, _ := strings.Cut(stderr[i:], "\n")
			return stderr[:i] + line
		}
	}
	return ""
}

// ParseChecks reads the output of --list-checks.
func ParseChecks(stdout string) (checks []string) {
	_, list, _ := strings.Cut(stdout, "Enabled checks:")
	return strings.Fields(list)
}

var headerFilter = lazy.Regexp(`(?m)^HeaderFilterRegex: *(.*?)\r?$`)

// FiltersHeaders reports whether the output of --dump-config says which headers to report on.
func FiltersHeaders(dump string) bool {
	match := headerFilter.Get().FindStringSubmatch(dump)
	return match != nil && strings.Trim(match[1], `'"`) != ""
}
