package gnumake

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A goal is one run of Make. Without names it builds the default target.
type goal struct {
	dir   string
	names []string
	// ownRules leaves out Make's built-in rules.
	ownRules bool
}

// Build implements [build.Tree].
func (t *Tree) Build(ctx context.Context, req build.Request) (*build.Result, error) {
	t.buildEnv = req.Env
	rules, err := t.readRules(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := t.checkRelocatable(rules); err != nil {
		return nil, err
	}
	if err := t.expire(ctx, rules); err != nil {
		return nil, err
	}
	// The test run that follows does all of this. A variant's flags are checked first, which takes a build.
	if top := rules.top(); t.purpose == build.ForTesting && t.base == nil && len(req.Targets) == 0 &&
		top.testGoal() != "" && top.Variables[".DEFAULT_GOAL"] == top.testGoal() {
		return &build.Result{Passed: true}, nil
	}
	jobs := cmp.Or(req.Jobs, t.system.Jobs, runtime.NumCPU())
	var total *build.Result
	for _, g := range t.goals(rules, req.Targets) {
		r, err := t.runMake(ctx, rules, g, jobs)
		if err != nil {
			return nil, err
		}
		if name := t.unknownAmong(rules, g, r); name != "" {
			return nil, t.noSuchTarget(name)
		}
		r.AddEarlierWarnings(t.Info(), nil)
		r.Worked = r.Worked || total != nil && total.Worked
		if total = r; !r.Passed {
			return r, t.checkCopyIsWhole(r.Diagnostics)
		}
	}
	for _, name := range t.staleAmong(req.Targets) {
		// No Makefile names it, and the default goal has not made it, but a pattern may.
		r, err := t.runMake(ctx, rules, goal{dir: t.work, names: []string{name}}, jobs)
		if err != nil || !r.Passed {
			return r, err
		}
		total.Worked = true
	}
	if message := t.whyStale(req.Targets); message != "" {
		cause := wire.Diagnostic{Severity: wire.SeverityError, Kind: "build", Message: message}
		total.Diagnostics = slices.Insert(total.Diagnostics, 0, cause)
		total.Passed, total.Errors = false, total.Errors+1
		return total, nil
	}
	if err := t.checkAllSeen(); err != nil {
		return nil, err
	}
	if !treefile.Exists(t.stateFile(compdb.FileName)) {
		if t.system.CompileCommands == "required" {
			return nil, fault.New(errcode.CompileCommandsRequired, "the build ran no compiler that could be recorded")
		} else if len(t.steps().Unseen) > 0 {
			total.Notes = append(total.Notes, "no compile command was recorded, so clangd has to guess the flags; "+
				"the Makefile should run its compiler as $(CC) or $(CXX)")
		}
	}
	return total, nil
}

// goals returns the runs of Make that build the targets. There is at least one.
func (t *Tree) goals(r *rules, targets []string) (goals []goal) {
	add := func(dir string, names ...string) {
		last := len(goals) - 1
		// In one run with other targets, clean would race them.
		isClean := func(name string) bool { return strings.HasSuffix(name, "clean") }
		if last >= 0 && goals[last].dir == dir && len(names) > 0 && len(goals[last].names) > 0 &&
			!slices.ContainsFunc(slices.Concat(names, goals[last].names), isClean) {
			goals[last].names = append(goals[last].names, names...)
		} else if len(names) > 0 || !slices.ContainsFunc(goals, func(g goal) bool { return len(g.names) == 0 }) {
			goals = append(goals, goal{dir: dir, names: names})
		}
	}
	for _, name := range targets {
		known, isRule := r.top().Rules[name]
		target, wasMade := t.made(name)
		if wasMade && (!isRule || r.top().Automake) {
			name = target.Name
		}
		switch m := r.ruleFor(filepath.Join(t.work, name)); {
		case name == testPrograms:
			for _, m := range r.Makefiles {
				if names := m.testPrograms(); len(names) > 0 {
					add(m.Dir, names...)
				}
			}
		case r.top().Automake && m != nil && !known.Phony:
			// Only the default target makes generated headers and other folders' libraries.
			add(t.work)
			rel, _ := filepath.Rel(m.Dir, filepath.Join(t.work, name))
			add(m.Dir, filepath.ToSlash(rel))
		case wasMade && m == nil:
			add(t.work) // Some other Makefile has its rule.
		default:
			add(t.work, name)
		}
	}
	if len(goals) == 0 {
		add(t.work)
	}
	return goals
}

// ruleFor returns the deepest Makefile with an explicit rule for a file, or nil.
func (r *rules) ruleFor(file string) *makefile {
	for _, m := range r.Makefiles {
		if rel, err := filepath.Rel(m.Dir, file); err == nil {
			if _, found := m.Rules[filepath.ToSlash(rel)]; found {
				return m
			}
		}
	}
	return nil
}

// unknownAmong returns a name of the goal's that is no target. Make calls any file that exists up to date.
func (t *Tree) unknownAmong(rules *rules, g goal, r *build.Result) string {
	for _, name := range g.names {
		file := filepath.Join(g.dir, name)
		refused := slices.ContainsFunc(r.Diagnostics, func(d wire.Diagnostic) bool {
			return strings.HasPrefix(d.Message, "No rule to make target ") && strings.HasSuffix(d.Message, name+"'.") &&
				!strings.Contains(d.Message, "needed by")
		})
		if refused || r.Passed && !r.Worked && rules.ruleFor(file) == nil && t.steps().Steps[file] == nil &&
			hostfs.Exists(file) {
			return name
		}
	}
	return ""
}

// expire makes up for the prerequisites that the Makefiles leave out.
func (t *Tree) expire(ctx context.Context, r *rules) error {
	if r.top().Automake {
		if err := t.steps().AdoptOthersBuilds(); err != nil {
			return err
		}
	}
	outdated := t.audit(r)
	if err := t.ageGenerated(r, outdated); err != nil {
		return err
	}
	return t.steps().Expire(record.Rules{
		Source: t.source, Settings: t.settings(r), Outdated: outdated,
		Recipe: func(file string) (own, partial bool) {
			if r.top().Automake {
				return false, false
			}
			_, rule := r.recipeOf(file)
			return rule.Recipe, rule.Partial || !rule.Recipe && slices.ContainsFunc(r.all(), func(m *makefile) bool {
				return slices.ContainsFunc(m.PartialSuffixes, func(end string) bool { return strings.HasSuffix(file, end) })
			})
		},
		Tracked: func(files []string) map[string]bool { return t.tracked(ctx, files) },
	})
}

// makeCommand returns a run of Make whose compilers go through the shims.
func (t *Tree) makeCommand(ctx context.Context, r *rules, dir string, args ...string) (proc.Command, error) {
	program, err := t.system.Tools.Find(ctx, toolchain.Make)
	if err != nil {
		return proc.Command{}, err
	}
	if err := t.wrapLibtoolCompilers(); err != nil {
		return proc.Command{}, err
	}
	env, err := t.shims().Install(t.system.Runner.Env())
	c := proc.Command{Path: program.Path, Dir: dir, Env: append(env, "LANGUAGE=C"), Args: t.variables()}
	for _, name := range []string{"CC", "CXX"} {
		if wrapped := t.shims().Wrap(r.top().Variables[name]); wrapped != "" {
			c.Args = append(c.Args, name+"="+wrapped)
		}
	}
	remake, variables := t.steps().Remake(t.system.Runner.Env())
	c.Args, c.Env = slices.Concat(c.Args, remake, args), append(c.Env, variables...)
	return c, err
}

// noCheckouts cancels Make's built-in rules for RCS and SCCS, as CMake's Makefiles do. Trying them on every
// file takes about half of a run that has nothing to do. A Makefile's own rules are read later, and stand.
const noCheckouts = "--eval=%::%,v --eval=%::RCS/%,v --eval=%::RCS/% --eval=%::s.% --eval=%::SCCS/s.%"

func (t *Tree) runMake(ctx context.Context, rules *rules, g goal, jobs int) (*build.Result, error) {
	mayBeIdle := rules.top().Automake && len(g.names) == 0 && t.steps().MayBeIdle()
	if mayBeIdle && t.isIdle(ctx, rules, jobs) {
		return &build.Result{Passed: true}, nil
	}
	args := slices.Concat([]string{"-k", "-j", strconv.Itoa(jobs), "--"}, g.names)
	if g.ownRules {
		args = slices.Insert(args, 0, "-r")
	}
	c, err := t.makeCommand(ctx, rules, g.dir, args...)
	if err != nil {
		return nil, err
	}
	// This keeps parallel jobs' messages apart. A Make too old for the options does not read the variable either.
	flags := "--output-sync=target"
	if !t.steps().MayHaveRevisions(t.source) {
		flags += " " + noCheckouts
	}
	c.Env = append(slices.Concat(c.Env, t.buildEnv), "GNUMAKEFLAGS="+flags)
	started := time.Now()
	r, err := t.execute(ctx, build.Building, c)
	ran, failed, collectErr := t.steps().Collect(t.system.Runner.Env())
	if err = cmp.Or(err, collectErr); err == nil && (ran > 0 || r.Worked) {
		err = t.recordInputs(ctx)
	}
	if err = cmp.Or(err, t.steps().NoteFailed(r.Unmade, started)); err != nil {
		return nil, err
	}
	r.Attribute(t.steps().JustMadeFrom())
	t.nameOverflowingLinks(r.Missing)
	if slices.ContainsFunc(r.Diagnostics, func(d wire.Diagnostic) bool { return t.steps().AvoidClash(d.Message) }) {
		r.AddEarlierWarnings(t.Info(), nil)
		return t.runMake(ctx, rules, g, jobs)
	}
	r.Worked = r.Worked || ran > 0
	if mayBeIdle || ran > 0 {
		t.steps().NeverIdle = ran == 0
	}
	if t.purpose == build.ForTesting && len(g.names) == 0 && failed == 0 && rules.top().testsByDefault() {
		r.Passed = true // A test that failed is for the test run to report.
	}
	if r.Passed || jobs == 1 || rules.top().Automake || !slices.ContainsFunc(r.Diagnostics, mayBeRace) ||
		slices.ContainsFunc(g.names, func(name string) bool { return slices.Contains(chores[1:], path.Base(name)) }) {
		return r, nil
	}
	// Many Makefiles rely on the order of their prerequisites, which parallel jobs do not keep.
	r.AddEarlierWarnings(t.Info(), nil)
	return t.runMake(ctx, rules, g, 1)
}

// mayBeRace reports whether an error may be about a file that another job had yet to make.
func mayBeRace(d wire.Diagnostic) bool {
	return d.Severity == wire.SeverityError && (d.Kind != "compile" ||
		strings.Contains(d.Message, "No such file") || strings.Contains(d.Message, "not found"))
}

// execute reads the paths in a command's output from the folder in which it runs.
func (t *Tree) execute(ctx context.Context, step build.Step, c proc.Command) (*build.Result, error) {
	where := t.Info()
	where.Dir = c.Dir
	return t.system.Execute(ctx, where, step, c)
}
