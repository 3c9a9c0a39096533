package gnumake

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const (
	rulesFile = "rules.json"
	// questionFile is read after the project's Makefile, and prints the values of its variables.
	questionFile = "question.mk"
	// flagsFile holds a digest of the top folder's flags, and is written when they change.
	flagsFile  = "flags"
	answerMark = "forgemcp-variable "
)

// askedVariables are a Makefile's compilers and files, and what Automake says of its folders and tests.
var askedVariables = strings.Fields(`CC CXX MAKEFILE_LIST .DEFAULT_GOAL am__cd SUBDIRS srcdir TESTS TEST_LOGS
	XFAIL_TESTS check_LIBRARIES check_LTLIBRARIES check_PROGRAMS check_SCRIPTS check_DATA`)

// flagVariables are those whose values Make is always asked for.
var flagVariables = strings.Fields("CC CXX CPPFLAGS CFLAGS CXXFLAGS LDFLAGS LDLIBS")

// rules are what Make says of a tree.
type rules struct {
	// Makefiles has the top one last, after those of Automake's subfolders in the order of building.
	Makefiles []*makefile `json:"makefiles"`
	// SubMakes are keyed by the folders in which a hand-written Makefile has been seen to start another Make.
	SubMakes map[string]*makefile `json:"sub_makes"`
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
	// Computed means that it takes values from commands.
	Computed bool `json:"computed,omitempty"`
	// Flags is a digest of how it runs compilers, and FlagVariables are the variables that have a part in that.
	Flags         string   `json:"flags,omitempty"`
	FlagVariables []string `json:"flag_variables,omitempty"`
	// OwnRecursion means that its Makefile.am has a say in how the default target reaches the folders.
	OwnRecursion bool `json:"own_recursion,omitempty"`
	// OtherFiles are those that its recipes give to Make with -f.
	OtherFiles []string `json:"other_files,omitempty"`
	// PartialSuffixes end the targets of the pattern rules whose recipes use $?.
	PartialSuffixes []string `json:"partial_suffixes,omitempty"`
}

type rule struct {
	Phony  bool `json:"phony,omitempty"`
	Recipe bool `json:"recipe,omitempty"`
	// Partial means that Make may do only a part of the work: the recipe uses $?, or the rule has two colons.
	Partial bool `json:"partial,omitempty"`
	// Inputs are the prerequisites of a target that may be a generated file.
	Inputs []string `json:"inputs,omitempty"`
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
			!slices.Contains(r.Makefiles, nil) && r.top().Dir == t.work &&
			r.SubMakes != nil && !slices.Contains(slices.Collect(maps.Values(r.SubMakes)), nil) {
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
	r := &rules{Files: map[string]int64{}, SubMakes: map[string]*makefile{}, Environment: environment}
	top, err := t.askMake(ctx, r, t.work, map[string]bool{})
	if err != nil {
		return nil, err
	}
	if len(r.Files) > 0 {
		r.Files[t.stateFile(optionsFile)] = treefile.ModTime(t.stateFile(optionsFile)).UnixNano()
	}
	if !top.Automake {
		if err := t.noteFlags(ctx, r, t.rules, top); err != nil {
			return nil, err
		}
	}
	t.rules, t.rulesAsked = r, true
	data, err := json.Marshal(r)
	// A new time on the file would have the audit read every step again.
	if old, _ := treefile.Read(t.stateFile(rulesFile)); err != nil || bytes.Equal(old, data) {
		return r, err
	}
	return r, treefile.Store(t.stateDir(), rulesFile, data)
}

func digest(values []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(values, "\x00"))))
}

// question returns a Makefile that prints askedVariables and the flags. With stop, Make ends there, and so
// makes no included file again, which it might do wrongly without the variables that its parent gives it.
func question(flags []string, stop bool) string {
	text := ""
	for _, name := range askedVariables {
		text += "$(info " + answerMark + name + "=$(strip $(" + name + ")))\n"
	}
	text += "$(info " + answerMark + flagsFile + "=$(strip $(" + strings.Join(flags, ") $(") + ")))\n"
	if stop {
		text += "$(error answered)\n"
	}
	return text + "forgemcp-question: ;\n"
}

// ask has Make read a folder's Makefile and then the question, and print its rules.
func (t *Tree) ask(ctx context.Context, dir, question string) (*ruleParser, error) {
	program, err := t.system.Tools.Find(ctx, toolchain.Make)
	if err := cmp.Or(err, treefile.Store(t.stateDir(), questionFile, []byte(question))); err != nil {
		return nil, err
	}
	parser := newRuleParser(dir)
	// The answer holds the whole environment, so it goes to no log.
	lines := proc.NewLineWriter(limit.CMakeFile, func(line []byte) { parser.line(string(line)) })
	args := []string{"-pq", "-f", makefileIn(dir), "-f", t.stateFile(questionFile), "forgemcp-question"}
	_, err = t.system.Runner.Run(ctx, proc.Command{
		Path: program.Path, Args: append(args, t.variables()...), Dir: dir, Env: []string{"LANGUAGE=C"},
		Stdout: lines, Timeout: t.system.ConfigureTimeout,
	})
	lines.Close()
	for name, r := range parser.Rules {
		if !r.Recipe || r.Phony {
			r.Inputs = nil
			parser.Rules[name] = r
		}
	}
	return parser, err
}

// askMake adds the rules of a folder, after those of its Automake subfolders.
func (t *Tree) askMake(ctx context.Context, r *rules, dir string, seen map[string]bool) (*ruleParser, error) {
	seen[treefile.RealPath(dir)] = true
	parser, err := t.ask(ctx, dir, question(flagVariables, false))
	if err != nil {
		return nil, err
	}
	m := parser.makefile
	t.noteFiles(r, m)
	for _, name := range m.words("SUBDIRS") {
		if sub := filepath.Join(dir, name); m.Automake && !seen[treefile.RealPath(sub)] && makefileIn(sub) != "" {
			if _, err := t.askMake(ctx, r, sub, seen); err != nil {
				return nil, err
			}
		}
	}
	r.Makefiles = append(r.Makefiles, m)
	return parser, nil
}

// noteFiles adds the files that a folder's answer came from.
func (t *Tree) noteFiles(r *rules, m *makefile) {
	for _, file := range t.settingsOf(m) {
		r.Files[file] = treefile.ModTime(file).UnixNano()
		if m.Automake && filepath.Base(file) == "Makefile.am" {
			text, _ := treefile.Read(file)
			m.OwnRecursion = ownRecursion.Get().Match(text)
		} else if !m.Automake && !m.Computed {
			text, _ := treefile.Read(file)
			m.Computed = computedValue.Get().Match(text)
		}
	}
	r.Computed = r.Computed || m.Computed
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
		if base := filepath.Base(name); i == 0 || base != questionFile && !headerList.Get().MatchString(base) {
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

// settings returns settingsIn, which then looks at each folder once.
func (t *Tree) settings(r *rules) func(dir string) []string {
	byDir := map[string][]string{}
	return func(dir string) []string {
		if byDir[dir] == nil {
			byDir[dir] = t.settingsIn(r, dir)
		}
		return byDir[dir]
	}
}

// settingsIn returns the files that decide the flags of the commands that run in a folder.
func (t *Tree) settingsIn(r *rules, dir string) []string {
	files := []string{t.stateFile(optionsFile)}
	if i := slices.IndexFunc(r.Makefiles, func(m *makefile) bool { return m.Dir == dir }); i >= 0 && r.top().Automake {
		return append(files, t.settingsOf(r.Makefiles[i])...)
	}
	if name := makefileIn(dir); name != "" {
		files = append(files, filepath.Join(dir, name))
	}
	for _, m := range r.all() {
		if m == r.top() || workfs.Holds(m.Dir, dir) {
			files = append(append(files, t.flagsOf(m.Dir)), t.settingsOf(m)...)
			for _, name := range m.OtherFiles {
				files = append(files, hostfs.Abs(dir, name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// all returns Makefiles and SubMakes.
func (r *rules) all() []*makefile {
	return slices.AppendSeq(slices.Clone(r.Makefiles), maps.Values(r.SubMakes))
}

// recipeOf returns a Makefile that has an explicit rule for a file, and that rule. One with a recipe is preferred.
func (r *rules) recipeOf(file string) (in *makefile, found rule) {
	for _, m := range r.all() {
		rel, _ := filepath.Rel(m.Dir, file)
		for _, name := range []string{filepath.ToSlash(rel), file} {
			if one, has := m.Rules[name]; has && !found.Recipe && (in == nil || one.Recipe) {
				in, found = m, one
			}
		}
	}
	return in, found
}
