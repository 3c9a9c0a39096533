package gnumake

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A ruleParser reads what `make -p` prints, a line at a time.
type ruleParser struct {
	*makefile
	// definitions holds all that is assigned to each variable, with the operators, for any target.
	// commands are the lines of all recipes, each with whether it uses $?. Either
	// may hold secrets, so neither is stored.
	definitions map[string]string
	commands    map[string]bool

	section section
	// skip means that the current entry is not a target.
	skip bool
	// These are the target, the pattern rule's target and the variable that are being read, and the start of a command.
	current, pattern, defining, begun string
}

type section int

const (
	elsewhere section = iota
	inVariables
	inPatternVariables
	inPatternRules
	inFiles
)

var sections = map[string]section{
	"# Variables": inVariables, "# Pattern-specific Variable Values": inPatternVariables, "# Directories": elsewhere,
	"# Implicit Rules": inPatternRules, "# Files": inFiles, "# files hash-table stats:": elsewhere,
}

var (
	assignment = lazy.Regexp(`^(?:# | )?(?:(?:override|export|private) )*([^\s=:#]+)( :{0,3}[+?!]?=.*)`)
	newerOnly  = lazy.Regexp(`\$[({]?\?`)
	otherFile  = lazy.Regexp(`(?:MAKE[)}]|\bmake)\s(?:.*\s)?(?:-f\s*|--file=)([^\s$;]+)`)
)

func newRuleParser(dir string) *ruleParser {
	return &ruleParser{
		makefile:    &makefile{Dir: dir, Variables: map[string]string{}, Rules: map[string]rule{}},
		definitions: map[string]string{}, commands: map[string]bool{},
	}
}

func (p *ruleParser) line(line string) {
	if answer, ok := strings.CutPrefix(line, answerMark); ok {
		name, value, _ := strings.Cut(answer, "=")
		if name == flagsFile {
			value = digest([]string{value}) // Flags may hold secrets.
		}
		p.Variables[name] = value
		p.Automake = p.Variables["am__cd"] != ""
		return
	}
	if next, isHeading := sections[line]; isHeading {
		p.section = next
		return
	}
	switch p.section {
	case inVariables:
		p.variableLine(line)
	case inPatternVariables:
		p.assign(line)
	case inPatternRules, inFiles:
		p.ruleLine(line)
	}
}

func (p *ruleParser) variableLine(line string) {
	switch name, opens := strings.CutPrefix(line, "define "); {
	case line == "endef":
		p.defining = ""
	case p.defining != "":
		p.definitions[p.defining] += "\n" + line
	case opens:
		p.defining = name
	case !strings.HasPrefix(line, "#"):
		p.assign(line)
	}
}

// assign notes the definition that a text is, if any. Automake's flags are fixed by configure.
func (p *ruleParser) assign(text string) {
	if p.Automake {
		return
	}
	if m := assignment.Get().FindStringSubmatch(text); m != nil && !strings.Contains(p.definitions[m[1]], m[2]+"\n") {
		// Make prints targets in no fixed order.
		all := append(strings.SplitAfter(p.definitions[m[1]], "\n"), m[2]+"\n")
		p.definitions[m[1]] = strings.Join(slices.Sorted(slices.Values(all)), "")
	}
}

func (p *ruleParser) ruleLine(line string) {
	r := p.Rules[p.current]
	switch {
	case line == "":
		p.current, p.pattern, p.begun, p.skip = "", "", "", false
	case line[0] == '\t' || p.begun != "":
		r.Recipe = true
		if p.begun += line; strings.HasSuffix(line, `\`) {
			break
		}
		if p.command(p.begun) {
			r.Partial = true
			if _, suffix, ok := strings.Cut(p.pattern, "%"); ok {
				p.PartialSuffixes = append(p.PartialSuffixes, suffix)
			}
		}
		p.begun = ""
	case line == "# Not a target:":
		p.skip = true
	case strings.HasPrefix(line, "#  Phony target"):
		r.Phony = true
	case line[0] != '#' && p.section == inPatternRules:
		p.pattern, _, _ = strings.Cut(line, ":")
	case line[0] != '#':
		name, rest, isRule := strings.Cut(line, ":")
		if strings.Contains(rest, "=") {
			p.assign(rest) // It sets a variable for the target.
			return
		}
		if !isRule || p.skip || name == "forgemcp-question" {
			return
		}
		p.current, r = name, p.Rules[name]
		r.Partial = r.Partial || strings.HasPrefix(rest, ":")
		rest = strings.TrimPrefix(rest, ":")
		if slices.Contains(testGoals, name) || name == "check-local" || name == p.Variables[".DEFAULT_GOAL"] {
			r.Prerequisites = append(r.Prerequisites, strings.Fields(strings.ReplaceAll(rest, "|", ""))...)
		} else if !cxxfile.HasExtension(name, ".o", ".lo", ".obj", ".a", ".la", ".d") {
			rest, _, _ = strings.Cut(rest, "|")
			r.Inputs = append(r.Inputs, slices.DeleteFunc(strings.Fields(rest), func(input string) bool {
				return cxxfile.HasExtension(input, ".o", ".lo", ".a", ".la")
			})...)
		}
	}
	if p.current != "" {
		p.Rules[p.current] = r
	}
}

// command notes a line of a recipe, and reports whether it works on only the newer prerequisites.
func (p *ruleParser) command(text string) bool {
	if partial, known := p.commands[text]; known || p.Automake {
		return partial
	}
	if m := otherFile.Get().FindStringSubmatch(text); m != nil && !slices.Contains(p.OtherFiles, m[1]) {
		p.OtherFiles = append(p.OtherFiles, m[1])
	}
	usesNewer := func(text string) bool { return newerOnly.Get().MatchString(withoutShellDollars(text)) }
	p.commands[text] = usesNewer(text) ||
		slices.ContainsFunc(p.reach(text), func(name string) bool { return usesNewer(p.definitions[name]) })
	return p.commands[text]
}

func withoutShellDollars(text string) string { return strings.ReplaceAll(text, "$$", "") }
