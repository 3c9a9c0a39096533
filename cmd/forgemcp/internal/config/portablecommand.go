package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/redact"
)

var (
	shellAssignment = lazy.Regexp(`\b([A-Za-z_]\w*)=('[^']*'|"[^"]*"|[^\s;&|()'"]+)`)
	changesFolder   = lazy.Regexp(`(?i)(?:^|[\s;&|("'])(?:cd|pushd|set-location)\s`)
)

// portableCommand puts variables in place of the secrets, the workspace and the home folder in a
// shell command, and returns the secrets' names. It fails where that would change what the command does.
func (c *Config) portableCommand(line string) (portable string, variables []string, err error) {
	assignments := shellAssignment.Get().FindAllStringSubmatchIndex(line, -1)
	// The last comes first, so that the places of the others hold.
	for i := len(assignments) - 1; i >= 0; i-- {
		at := assignments[i]
		name, value := line[at[2]:at[3]], strings.Trim(line[at[4]:at[5]], `'"`)
		if strings.HasPrefix(value, "$") || redact.New([]string{name + "=" + value}).Text(value) == value {
			continue
		}
		variable := name
		if runtime.GOOS == "windows" {
			variable = "env:" + name
		}
		if line, err = withVariable(line, at[4], at[5], variable); err != nil {
			return "", nil, err
		}
		variables = append(variables, name)
	}
	if redact.New(nil).Text(line) != line {
		return "", nil, errors.New("it has a password in a URL; take that from a variable")
	}
	if line, err = withoutFolder(line, c.Workspace, "PWD"); err == nil {
		line, err = withoutFolder(line, c.Home(), "HOME")
	}
	return line, variables, err
}

// withoutFolder puts a variable wherever a path starts with dir, with or without its links resolved.
func withoutFolder(line, dir, variable string) (_ string, err error) {
	real, _ := filepath.EvalSymlinks(dir)
	for _, spelling := range []string{dir, real} {
		if !filepath.IsAbs(spelling) || spelling == filepath.Dir(spelling) {
			continue
		}
		// A path may follow an option such as -I at once.
		path := regexp.MustCompile(`(?:^|[^\w./~-]|\s-[A-Za-z]+)(` + regexp.QuoteMeta(spelling) +
			`)(?:$|[/\\\s"':;,&|)])`)
		for at := path.FindStringSubmatchIndex(line); at != nil; at = path.FindStringSubmatchIndex(line) {
			if variable == "PWD" && changesFolder.Get().MatchString(completeCommands(line[:at[2]])) {
				return "", errors.New("it names the workspace after a cd; give that path from where the cd leads")
			}
			if line, err = withVariable(line, at[2], at[3], variable); err != nil {
				return "", err
			}
		}
	}
	return line, nil
}

// completeCommands returns the commands that are complete in the start of a line.
func completeCommands(start string) string { return start[:strings.LastIndexAny(start, ";&|\n")+1] }

// withVariable puts a variable in place of line[from:to], quoted so that its value stays one word.
func withVariable(line string, from, to int, variable string) (string, error) {
	var quote rune
	for _, r := range line[:from] {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
	}
	reference := "$" + variable
	if quote == '\'' {
		return "", fmt.Errorf("it has the value of %s in single quotes; write the variable there instead", reference)
	}
	// PowerShell does not split a value, and would end the word at a closing quote.
	if quote == 0 && runtime.GOOS != "windows" {
		reference = `"` + reference + `"`
	}
	return line[:from] + reference + line[to:], nil
}
