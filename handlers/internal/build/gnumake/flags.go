package gnumake

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A compiler's flags may change with the environment or a command's output, while no Makefile does. So each
// folder has a digest of the recipes that run a compiler, and of the variables that they lead to. It is kept
// in a file whose time counts as that of an input.

var (
	// reference matches the use of a variable.
	reference    = lazy.Regexp(`\$(?:[({](?:call\s+)?)?([\w.+-]+)`)
	runsCompiler = lazy.Regexp(`(^|[\s/@;(-])(cc|gcc|clang|[cg]\+\+|clang\+\+)(-[\d.]+)?(\s|$)`)
	automatic    = lazy.Regexp(`\$[({]?[@<^*?\d]`)
)

// reach returns the sorted names of the variables that the texts use, directly or not.
func (p *ruleParser) reach(texts ...string) []string {
	found := map[string]bool{}
	var follow func(text string)
	add := func(name string) {
		if !found[name] {
			found[name] = true
			follow(p.definitions[name])
		}
	}
	follow = func(text string) {
		for _, at := range reference.Get().FindAllStringSubmatchIndex(text, -1) {
			name := text[at[2]:at[3]]
			if add(name); !strings.HasPrefix(text[at[3]:], "$") {
				continue
			}
			// The rest of the name is computed.
			for other := range p.definitions {
				if strings.HasPrefix(other, name) {
					add(other)
				}
			}
		}
	}
	for _, text := range texts {
		follow(text)
	}
	return slices.Sorted(maps.Keys(found))
}

// compilerCommands returns the lines of recipes that run a compiler, or pass variables to another Make.
func (p *ruleParser) compilerCommands() (commands []string) {
	for _, command := range slices.Sorted(maps.Keys(p.commands)) {
		names := p.reach(command)
		if slices.Contains(names, "MAKE") && strings.Contains(command, "=") ||
			runsCompiler.Get().MatchString(command) ||
			slices.ContainsFunc(names, func(name string) bool {
				return name == "CC" || name == "CXX" || runsCompiler.Get().MatchString(p.definitions[name])
			}) {
			commands = append(commands, command)
		}
	}
	return commands
}

// describe returns a digest of the commands and of the variables. Make is asked
// for the value of a variable that runs a command whenever it is used.
func (t *Tree) describe(ctx context.Context, p *ruleParser, commands, names []string) (string, error) {
	lines, answered := slices.Clone(commands), p.reach("$("+strings.Join(flagVariables, ") $(")+")")
	var computed []string
	for _, name := range names {
		definition := p.definitions[name]
		if definition != "" && !strings.HasPrefix(name, "MAKE") {
			lines = append(lines, name+definition)
		}
		if computedValue.Get().MatchString(definition) &&
			!automatic.Get().MatchString(withoutShellDollars(definition)) &&
			!slices.Contains(answered, name) {
			computed = append(computed, name)
		}
	}
	if len(computed) > 0 {
		answer, err := t.ask(ctx, p.Dir, question(computed, true))
		if err != nil {
			return "", err
		}
		lines = append(lines, answer.Variables[flagsFile])
	}
	for i, line := range lines {
		// A list of sources or objects may grow without making the others out of date.
		lines[i] = strings.Join(slices.DeleteFunc(strings.Fields(line), func(word string) bool {
			return !strings.HasPrefix(word, "-") && (cxxfile.IsSource(word) || cxxfile.HasExtension(word, ".o", ".d"))
		}), " ")
	}
	return digest(slices.Compact(slices.Sorted(slices.Values(lines)))), nil
}

// describeOwn fills in what a Makefile's own text says of its flags.
func (t *Tree) describeOwn(ctx context.Context, p *ruleParser) (err error) {
	commands := p.compilerCommands()
	p.FlagVariables = p.reach(commands...)
	p.Flags, err = t.describe(ctx, p, append(commands, p.Variables[flagsFile]), p.FlagVariables)
	return err
}

// subfolders returns the folders with a Makefile of their own in or above which builds have run a compiler.
func (t *Tree) subfolders() []string {
	hasMakefile := map[string]bool{}
	for _, step := range t.steps().Steps {
		for dir := step.Dir; dir != t.work; dir = filepath.Dir(dir) {
			if _, known := hasMakefile[dir]; known || !workfs.Holds(t.system.FS.Root(), dir) {
				break
			}
			hasMakefile[dir] = makefileIn(dir) != "" && !workfs.Holds(dir, t.work)
		}
	}
	maps.DeleteFunc(hasMakefile, func(_ string, has bool) bool { return !has })
	return slices.Sorted(maps.Keys(hasMakefile))
}

// noteFlags asks the sub-makes of a hand-written Makefile, and keeps the files of digests in step.
// The answers in earlier are used again if nothing that they came from has changed.
func (t *Tree) noteFlags(ctx context.Context, r, earlier *rules, top *ruleParser) error {
	if err := t.describeOwn(ctx, top); err != nil {
		return err
	}
	if err := t.storeFlags(t.work, top.Flags); err != nil {
		return err
	}
	reusable := earlier != nil && earlier.Environment == r.Environment && !earlier.isOutdated()
	for _, dir := range t.subfolders() {
		var m *makefile
		if reusable {
			m = earlier.SubMakes[dir]
		}
		if m == nil || m.Computed {
			p, err := t.ask(ctx, dir, question(flagVariables, true))
			if err != nil {
				return err
			}
			if m = p.makefile; !m.Automake {
				if err := t.describeOwn(ctx, p); err != nil {
					return err
				}
			}
		}
		r.SubMakes[dir] = m
		t.noteFiles(r, m)
		// The top Makefile may export any of them.
		inherited, err := t.describe(ctx, top, nil, top.reach("$("+strings.Join(m.FlagVariables, ") $(")+")"))
		if err != nil {
			return err
		}
		if err := t.storeFlags(dir, m.Flags+inherited); err != nil {
			return err
		}
	}
	return nil
}

// flagsOf returns the file with the digest of a folder's flags.
func (t *Tree) flagsOf(dir string) string {
	if dir == t.work {
		return t.stateFile(flagsFile)
	}
	return t.stateFile(flagsFile + "-" + digest([]string{dir})[:16])
}

func (t *Tree) storeFlags(dir, flags string) error {
	file := t.flagsOf(dir)
	old, missing := treefile.Read(file)
	if string(old) == flags {
		return nil
	}
	if err := treefile.Store(t.stateDir(), filepath.Base(file), []byte(flags)); err != nil || missing == nil {
		return err
	}
	// A folder is first asked just after a build has run there, with these very flags.
	return os.Chtimes(file, time.Time{}, time.Unix(1, 0))
}

// askNewSubMakes follows a build, which may have shown folders that the rules do not have.
func (t *Tree) askNewSubMakes(ctx context.Context) error {
	if r := t.rules; r.top().Automake ||
		!slices.ContainsFunc(t.subfolders(), func(dir string) bool { return r.SubMakes[dir] == nil }) {
		return nil
	}
	t.rulesAsked = false
	_, err := t.readRules(ctx, true)
	return err
}
