package gnumake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const (
	rulesFile = "rules.json"
	// questionFile is read after the project's Makefile, and prints the values of its variables.
	questionFile = "question.mk"
	// flagsFile holds a digest of the usual flag variables, and is written when they change.
	flagsFile  = "flags"
	answerMark = "forgemcp-variable "
)

// askedVariables are a Makefile's compilers and files, and what Automake says of its folders and tests.
var askedVariables = strings.Fields(`CC CXX MAKEFILE_LIST .DEFAULT_GOAL am__cd SUBDIRS srcdir TESTS TEST_LOGS
	XFAIL_TESTS check_LIBRARIES check_LTLIBRARIES check_PROGRAMS check_SCRIPTS check_DATA`)

// flagVariables may change with the environment or a command's output, while no Makefile does.
var flagVariables = strings.Fields("CC CXX CPPFLAGS CFLAGS CXXFLAGS LDFLAGS LDLIBS")

// rules are what Make says of a tree.
type rules struct {
	// Makefiles has the top one last, after those of Automake's subfolders in the order of building.
	Makefiles []*makefile `json:"makefiles"`
	// Files holds the times, in nanoseconds, of the files that the answer came from.
	Files map[string]int64 `json:"files"`
	// Environment is a digest of the one that Make was asked in.
	Environment string `json:"environment,omitempty"`
	// Computed means that a Makefile takes values from commands, so that the answer may change at any time.
	Computed bool `json:"computed,omitempty"`
}

// A makefile describes the rules of one folder.
type makefile struct {
	Dir       string            `json:"dir"`
	Automake  bool              `json:"automake,omitempty"`
	Variables map[string]string `json:"variables"`
	Rules     map[string]rule   `json:"rules"`
}

type rule struct {
	Phony  bool `json:"phony,omitempty"`
	Recipe bool `json:"recipe,omitempty"`
	// Prerequisites are kept only for the targets that may run tests.
	Prerequisites []string `json:"prerequisites,omitempty"`
}

func (r *rules) top() *makefile { return r.Makefiles[len(r.Makefiles)-1] }

func (r *rules) isOutdated() bool {
	for file, then := range r.Files {
		if treefile.ModTime(file).UnixNano() != then {
			return true
		}
	}
	return len(r.Files) == 0
}

func (m *makefile) words(variable string) []string { return strings.Fields(m.Variables[variable]) }

// storedRules returns the last answer, or nil. It starts no program.
func (t *Tree) storedRules() *rules {
	if t.rules == nil {
		r := &rules{}
		if treefile.ReadJSON(t.stateFile(rulesFile), r) == nil && len(r.Makefiles) > 0 &&
			!slices.Contains(r.Makefiles, nil) && r.top().Dir == t.work {
			t.rules = r
		}
	}
	return t.rules
}

// readRules asks Make if a Makefile has changed, or if the caller cannot rely on that, as with a wildcard.
// A broken Makefile gives few rules and no error, since the build will say what is wrong.
func (t *Tree) readRules(ctx context.Context, afresh bool) (*rules, error) {
	environment := digest(slices.Sorted(slices.Values(t.system.Runner.Env())))
	if r := t.storedRules(); r != nil && !r.isOutdated() &&
		(t.rulesAsked || !afresh && !r.Computed && (r.top().Automake || r.Environment == environment)) {
		return r, nil
	}
	question := ""
	for _, name := range askedVariables {
		question += "$(info " + answerMark + name + "=$(strip $(" + name + ")))\n"
	}
	question += "$(info " + answerMark + flagsFile + "=$(strip $(" + strings.Join(flagVariables, ") $(") + ")))\n"
	if err := treefile.Store(t.stateDir(), questionFile, []byte(question+"forgemcp-question: ;\n")); err != nil {
		return nil, err
	}
	r := &rules{Files: map[string]int64{}, Environment: environment}
	if err := t.askMake(ctx, r, t.work, map[string]bool{}); err != nil {
		return nil, err
	}
	if len(r.Files) > 0 {
		r.Files[t.stateFile(optionsFile)] = treefile.ModTime(t.stateFile(optionsFile)).UnixNano()
	}
	if err := t.noteFlags(r.top()); err != nil {
		return nil, err
	}
	t.rules, t.rulesAsked = r, true
	return r, treefile.StoreJSON(t.stateDir(), rulesFile, r)
}

func digest(values []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(values, "\x00"))))
}

// noteFlags keeps flagsFile in step. Automake's flags are fixed by configure.
func (t *Tree) noteFlags(m *makefile) error {
	values := []string{m.Variables[flagsFile]}
	for _, name := range flagVariables {
		values = append(values, proc.Getenv(t.system.Runner.Env(), name))
	}
	if old, _ := treefile.Read(t.stateFile(flagsFile)); m.Automake || string(old) == digest(values) {
		return nil
	}
	return treefile.Store(t.stateDir(), flagsFile, []byte(digest(values)))
}

func (t *Tree) askMake(ctx context.Context, r *rules, dir string, seen map[string]bool) error {
	program, err := t.system.Tools.Find(ctx, toolchain.Make)
	if err != nil {
		return err
	}
	seen[treefile.RealPath(dir)] = true
	parser := newRuleParser(dir)
	// The answer holds the whole environment, so it goes to no log.
	lines := proc.NewLineWriter(limit.CMakeFile, func(line []byte) { parser.line(string(line)) })
	args := []string{"-pq", "-f", makefileIn(dir), "-f", t.stateFile(questionFile), "forgemcp-question"}
	_, err = t.system.Runner.Run(ctx, proc.Command{
		Path: program.Path, Args: append(args, t.variables()...), Dir: dir, Env: []string{"LANGUAGE=C"},
		Stdout: lines, Timeout: t.system.ConfigureTimeout,
	})
	if lines.Close(); err != nil {
		return err
	}
	m := parser.makefile
	m.Automake = m.Variables["am__cd"] != ""
	for _, file := range t.settingsOf(m) {
		r.Files[file] = treefile.ModTime(file).UnixNano()
		if !m.Automake && !r.Computed {
			text, _ := treefile.Read(file)
			r.Computed = computedValue().Match(text)
		}
	}
	for _, name := range m.words("SUBDIRS") {
		if sub := filepath.Join(dir, name); m.Automake && !seen[treefile.RealPath(sub)] && makefileIn(sub) != "" {
			if err := t.askMake(ctx, r, sub, seen); err != nil {
				return err
			}
		}
	}
	r.Makefiles = append(r.Makefiles, m)
	return nil
}

var (
	computedValue = lazy.Regexp(`\$[({](shell|file)\s|(?m)^\w+\s*!=`)
	headerList    = lazy.Regexp(`(?i)\.(d|dd|p|po|plo|mmd)$|(^|[._-])(make)?dep(s|ends?|endencies)?($|[._-])`)
)

// settingsOf returns the files that decide the rules and flags of a folder.
func (t *Tree) settingsOf(m *makefile) (files []string) {
	if m.Automake {
		// The Makefile itself is written again whenever any folder's changes.
		source := hostfs.Abs(m.Dir, m.Variables["srcdir"])
		return []string{
			filepath.Join(source, "Makefile.am"), filepath.Join(t.source, "configure.ac"),
			filepath.Join(t.work, "config.status"),
		}
	}
	for i, name := range m.words("MAKEFILE_LIST") {
		// Each build writes the lists of headers again.
		if base := filepath.Base(name); i == 0 || base != questionFile && !headerList().MatchString(base) {
			files = append(files, hostfs.Abs(m.Dir, name))
		}
	}
	return files
}

// variables returns the call's and earlier calls' options, if they are for Make itself.
func (t *Tree) variables() []string {
	if t.configures {
		return nil
	}
	return t.storedArguments()
}

// A ruleParser reads what `make -p` prints, a line at a time.
type ruleParser struct {
	*makefile
	// inFiles means that the list of explicit rules has begun, and skip that the next entry is not a target.
	inFiles, skip bool
	current       string
}

func newRuleParser(dir string) *ruleParser {
	return &ruleParser{makefile: &makefile{Dir: dir, Variables: map[string]string{}, Rules: map[string]rule{}}}
}

func (p *ruleParser) line(line string) {
	if answer, ok := strings.CutPrefix(line, answerMark); ok {
		name, value, _ := strings.Cut(answer, "=")
		if name == flagsFile {
			value = digest([]string{value}) // Flags may hold secrets.
		}
		p.Variables[name] = value
		return
	}
	r := p.Rules[p.current]
	switch {
	case line == "# Files" || strings.HasPrefix(line, "# files hash-table"):
		p.inFiles = line == "# Files"
	case !p.inFiles:
	case line == "":
		p.current, p.skip = "", false
	case line == "# Not a target:":
		p.skip = true
	case strings.HasPrefix(line, "#  Phony target"):
		r.Phony = true
	case line[0] == '\t':
		r.Recipe = true
	case line[0] != '#' && !p.skip:
		name, rest, isRule := strings.Cut(line, ":")
		// A line with = sets a variable for the target.
		if !isRule || strings.Contains(rest, "=") || name == "forgemcp-question" {
			return
		}
		p.current, r = name, p.Rules[name]
		if slices.Contains(testGoals, name) || name == "check-local" || name == p.Variables[".DEFAULT_GOAL"] {
			rest = strings.NewReplacer(":", "", "|", "").Replace(rest)
			r.Prerequisites = append(r.Prerequisites, strings.Fields(rest)...)
		}
	}
	if p.current != "" {
		p.Rules[p.current] = r
	}
}
