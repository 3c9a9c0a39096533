package testchange

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Registration is a build file with only those of its edits that concern tests.
type Registration struct {
	Text string
	// Added holds the statements about tests that are new or changed.
	Added string
	// HasOthers means that the file has other edits too, which Text lacks.
	HasOthers bool
}

// A statement is a command of CMake or Meson, or a rule or an assignment of Make, with its lines.
type statement struct {
	text string
	// code is the text without comments, and with one space between words.
	code string
}

var (
	registers = lazy.Regexp(`(?i)^(check\s*:|check_(PROGRAMS|SCRIPTS|\w*LIBRARIES)\b|AC_CONFIG_FILES)|` +
		`\b(ctest|gtest\w*|gmock\w*|googletest|catch2?|doctest|cmocka)\b`)
	control = lazy.Regexp(`(?i)^(if|ifn?eq|ifn?def|else|elif|elseif|foreach|while|function|macro|block|` +
		`end(if|foreach|while|function|macro|block))\b`)
	commentOrString = lazy.Regexp(`"(?:\\.|[^"\\])*"|'[^'\n]*'|#.*`)
	word            = lazy.Regexp(`[\w-]+`)
	head            = lazy.Regexp(`^[\w.-]+ ?(\( ?[^\s,)]+|[:?]?=|:)`)
	newTarget       = lazy.Regexp(`(?i)^(?:add_executable ?\( ?([\w-]+)|(\w+) ?= ?executable|(\w+)_SOURCES ?=|([\w-]+) ?:)`)
)

// Register takes the edits that concern tests from a build file's present text, and all else from its
// earlier one. tests are the paths of the changed tests. A statement that mentions one counts as theirs.
func Register(name, before, now string, tests []string) Registration {
	old, current := statements(name, before), statements(name, now)
	isAboutTests := aboutTests(name, current, tests)
	var r Registration
	var text strings.Builder
	keep := func(list ...statement) {
		for _, s := range list {
			text.WriteString(s.text)
		}
	}
	done := 0
	for _, d := range lcs.DiffLines(codes(old), codes(current)) {
		keep(current[done:d.ReplStart]...)
		done = d.ReplEnd
		var taken []statement
		for _, s := range current[d.ReplStart:d.ReplEnd] {
			// Blocks stay whole if every statement that opens or closes one is the present text's.
			if isAboutTests(s) || control.Get().MatchString(s.code) {
				taken, r.Added = append(taken, s), r.Added+s.code+"\n"
			} else {
				r.HasOthers = true
			}
		}
		for _, s := range old[d.Start:d.End] {
			replaces := func(other statement) bool {
				return head.Get().MatchString(s.code) &&
					head.Get().FindString(s.code) == head.Get().FindString(other.code)
			}
			switch {
			case isAboutTests(s) || slices.ContainsFunc(taken, replaces):
			case !control.Get().MatchString(s.code):
				keep(s)
				r.HasOthers = true
			case !strings.HasPrefix(strings.ToLower(s.code), "end"):
				return Registration{Text: before, HasOthers: true} // The changed condition may be the fix.
			}
		}
		keep(taken...)
	}
	keep(current[done:]...)
	if r.Text = text.String(); r.Added == "" && slices.Equal(codes(statements(name, r.Text)), codes(old)) {
		r.Text = before
	}
	return r
}

// aboutTests returns what recognises a statement that concerns tests.
func aboutTests(name string, all []statement, tests []string) func(statement) bool {
	names := map[string]bool{}
	mentions := func(s statement) bool {
		if strings.HasPrefix(path.Base(name), "configure.") {
			return strings.HasPrefix(s.code, "AC_CONFIG_FILES") // To the shell, test is a command.
		}
		return registers.Get().MatchString(s.code) || NamesTests(s.code) ||
			slices.ContainsFunc(word.Get().FindAllString(s.code, -1), func(w string) bool { return names[w] }) ||
			slices.ContainsFunc(tests, func(file string) bool {
				return strings.Contains(s.code, strings.TrimPrefix(file, path.Dir(name)+"/"))
			})
	}
	// What is said of a test's program concerns the test, whatever the program is called.
	for _, s := range all {
		if m := newTarget.Get().FindStringSubmatch(s.code); m != nil && mentions(s) && m[4] != "all" {
			target := strings.Join(m[1:], "")
			names[target], names[target+"_LDADD"] = true, true
		}
	}
	return mentions
}

func codes(list []statement) (all []string) {
	for _, s := range list {
		all = append(all, s.code)
	}
	return all
}

// statements splits a build file. Blank lines and comments go with the statement that follows them.
func statements(name, text string) (list []statement) {
	base := path.Base(name)
	isMake := strings.Contains(strings.ToLower(base), "makefile") ||
		slices.Contains([]string{".mk", ".mak", ".am"}, path.Ext(base))
	var pending, code strings.Builder
	depth := 0
	finish := func() {
		s := statement{pending.String(), strings.Join(strings.Fields(code.String()), " ")}
		if last := len(list) - 1; isMake && last >= 0 && strings.HasPrefix(strings.TrimLeft(code.String(), "\r\n"), "\t") {
			list[last] = statement{list[last].text + s.text, list[last].code + " " + s.code} // It is a recipe.
		} else if s.code != "" {
			list = append(list, s)
		}
		pending.Reset()
		code.Reset()
	}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		pending.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		code.WriteString(commentOrString.Get().ReplaceAllStringFunc(line, func(match string) string {
			if match[0] == '#' {
				return ""
			}
			return match
		}))
		if bare := commentOrString.Get().ReplaceAllString(line, ""); !isMake {
			depth += strings.Count(bare, "(") + strings.Count(bare, "[")
			depth -= strings.Count(bare, ")") + strings.Count(bare, "]")
		}
		if depth <= 0 && strings.TrimSpace(code.String()) != "" && !strings.HasSuffix(strings.TrimSpace(line), `\`) {
			depth = 0
			finish()
		}
	}
	finish()
	return list
}
