// Package affected chooses the tests that changes to the sources can reach.
// It works on any tree that is a [build.Tracer], and runs every test in any other.
package affected

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/impact"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Request says which changes count, and among which tests to choose.
type Request struct {
	testrun.Query
	// Since is a git revision, or empty for the uncommitted changes.
	Since string
	// Build allows building what the choice depends on, and what the chosen tests need.
	Build bool
}

// Choose is the runner's Choose for those of the query's tests that the changes can reach.
func Choose(
	ctx context.Context, lease *build.Lease, tests *testrun.Runner, req Request,
) (testrun.Selection, *api.AffectedTests, error) {
	s := &search{
		lease: lease, tree: lease.Tree.Info(), tests: tests, query: req.Query, mayBuild: req.Build,
		built: map[string]bool{}, readers: readers{changed: map[string]bool{}, traced: map[string]bool{}},
	}
	s.tracer, _ = lease.Tree.(build.Tracer)
	tests.KeepEvidence()
	err := s.run(ctx, req.Since)
	return s.chosen, &s.report, err
}

// A search is one call's search for the tests that changes can reach.
//
// The records of who includes what describe the last build. So the search
// builds each target that a test uses and whose records may be out of date, and
// looks again, until there is nothing left to build.
type search struct {
	lease    *build.Lease
	tree     build.Info
	tracer   build.Tracer
	tests    *testrun.Runner
	query    testrun.Query
	mayBuild bool

	changes *changes
	readers readers
	// record holds what the tests opened in earlier runs, and evidence what follows from that now.
	record     usage.Record
	evidence   evidence
	hasIgnored bool
	// onlyUnknown holds the tests that run for no other reason than a lack of evidence.
	onlyUnknown map[int]bool
	// built holds the targets that this call has built.
	built    map[string]bool
	builtAll bool
	// builtWriters means that the targets which write data files have been built.
	builtWriters bool

	chosen testrun.Selection
	report api.AffectedTests
}

func (s *search) run(ctx context.Context, since string) error {
	touched, err := s.lease.Git.Touched(ctx, since)
	if since == "" && (fault.Is(err, errcode.NotARepository) || fault.Is(err, errcode.ToolUnavailable)) {
		return s.chooseAll(ctx, "git cannot tell what changed: "+fault.From(err).Message)
	} else if err != nil {
		return err
	}
	if s.tracer == nil {
		s.report.ChangedFiles = len(touched)
		return s.chooseAll(ctx, "a "+s.tree.System.Title+" build does not say which files each test depends on")
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if s.changes, err = s.readChanges(ctx, touched); err != nil {
		return err
	}
	s.record, s.hasIgnored = usage.Load(s.tree), s.findIgnored(ctx)
	c := s.changes
	s.report.ChangedFiles = len(c.code) + len(c.docs) + len(c.project) + len(c.data)
	for {
		if done, err := s.step(ctx); done || err != nil {
			return err
		}
	}
}

// prepare leaves the tree configured, and every edit visible by its time.
func (s *search) prepare(ctx context.Context) error {
	if s.mayBuild {
		return s.lease.EnsureDescribed(ctx)
	}
	return s.lease.Tree.CheckConfigured()
}

// step either settles the choice, or builds something that it depends on.
func (s *search) step(ctx context.Context) (done bool, err error) {
	c := s.changes
	targets, err := s.lease.Tree.Targets()
	if err != nil {
		return false, err
	}
	if len(c.code) > 0 {
		if err := s.findReaders(ctx, targets); err != nil {
			return false, err
		}
	}
	switch {
	case len(c.project) > 0:
		return true, s.chooseAll(ctx, s.tree.System.Title+"'s input changed: "+s.displaySome(c.project))
	case len(c.data) > 0:
		return true, s.chooseAll(ctx, "any test may read "+s.displaySome(c.data))
	}

	if s.mayBuild && !s.builtWriters {
		s.builtWriters = true
		if err := s.tests.BuildFor(ctx, nil, nil); err != nil {
			return false, err
		}
	}

	candidates, err := s.tests.Select(ctx, s.query)
	if fault.Is(err, errcode.NoTestsRan) && s.mayBuild && !s.builtAll {
		// What was asked for may be in a target that is stale or unbuilt.
		s.builtAll = true
		_, err = s.tests.Choose(ctx, s.query, true)
		return false, err
	} else if err != nil {
		return false, err
	}
	plan := s.plan(targets, candidates)
	if again, err := s.buildFor(ctx, plan, candidates); again || err != nil {
		return false, err
	}

	var unknown []string
	for file := range c.code {
		if _, inside := s.lease.FS.Rel(file); inside && !s.readers.traced[file] {
			unknown = append(unknown, file)
		}
	}
	switch {
	case len(unknown) > 0:
		return true, s.chooseAll(ctx, "no build has recorded what reads "+s.displaySome(unknown))
	case len(plan.Plugins) > 0:
		return true, s.chooseAll(ctx, "any test may load "+bound.Few(plan.Plugins))
	}
	return true, s.choose(plan, candidates)
}

func (s *search) plan(targets []build.Target, candidates testrun.Selection) impact.Plan {
	wanted := make([]int, len(candidates.Tests))
	for i, test := range candidates.Tests {
		wanted[i] = test.Number - 1
	}
	s.evidence = s.weigh(targets, candidates.All)
	files := slices.AppendSeq(slices.Clone(s.changes.docs), maps.Keys(s.changes.code))
	graph := s.impactGraph(targets, candidates.All, files)
	change := impact.Change{
		Targets: slices.AppendSeq(slices.Collect(maps.Keys(s.readers.changed)), maps.Keys(s.readers.outdated)),
		Files:   files,
		Tests:   s.evidence.readers,
		Code:    len(s.changes.code) > 0,
	}
	known := graph.Plan(change, wanted)
	change.Tests = slices.Concat(change.Tests, s.evidence.unknown)
	plan := graph.Plan(change, wanted)
	s.onlyUnknown = map[int]bool{}
	for _, i := range plan.Tests {
		s.onlyUnknown[i] = true
	}
	for _, i := range known.Tests {
		delete(s.onlyUnknown, i)
	}
	return plan
}

// buildFor builds what a plan needs and this call has not built, and reports whether there was any.
func (s *search) buildFor(ctx context.Context, plan impact.Plan, candidates testrun.Selection) (bool, error) {
	if !s.mayBuild {
		return false, nil
	}
	// A test whose program is not built may have no command.
	var hidden []*build.Test
	for _, i := range plan.Opaque {
		hidden = append(hidden, candidates.All[i])
	}
	for _, test := range candidates.All {
		if len(s.changes.code) > 0 && len(s.query.Names) == 0 && test.Unbuilt != "" {
			hidden = append(hidden, test)
		}
	}
	names := slices.Clone(plan.Targets)
	if len(hidden) > 0 {
		programs, err := s.tests.Targets(ctx, hidden)
		if err != nil {
			return false, err
		}
		names = slices.AppendSeq(names, maps.Keys(programs))
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.built[name] })
	switch {
	case len(names) > 0:
		maps.Copy(s.built, plan.Uses)
		for _, name := range names {
			s.built[name] = true
		}
	case len(plan.Opaque) > 0 && !s.builtAll:
		s.builtAll = true
	default:
		return false, nil
	}
	return true, s.tests.Build(ctx, names...)
}

func (s *search) chooseAll(ctx context.Context, why string) (err error) {
	s.note("no test was left out, because %s", why)
	s.chosen, err = s.tests.Choose(ctx, s.query, s.mayBuild)
	return err
}

// choose settles on a plan's tests, and says what it could not be sure of.
func (s *search) choose(plan impact.Plan, candidates testrun.Selection) error {
	s.chosen = testrun.Selection{All: candidates.All, Cases: map[*build.Test]testrun.Cases{}}
	for _, i := range plan.Tests {
		test := candidates.All[i]
		s.chosen.Tests = append(s.chosen.Tests, test)
		if cases, ok := candidates.Cases[test]; ok {
			s.chosen.Cases[test] = cases
		}
	}
	s.report.LeftOut = len(candidates.Tests) - len(plan.Tests)

	var opaque, outdated []string
	for _, i := range plan.Opaque {
		opaque = append(opaque, candidates.All[i].Name)
	}
	for name := range s.readers.outdated {
		if plan.Uses[name] && !s.readers.changed[name] {
			outdated = append(outdated, name)
		}
	}
	slices.Sort(outdated)
	if len(opaque) > 0 {
		s.note("ran %s, whose command does not show which targets it uses", bound.Few(opaque))
	}
	var unknown []string
	for _, i := range s.evidence.unknown {
		if s.onlyUnknown[i] {
			unknown = append(unknown, candidates.All[i].Name)
		}
	}
	if len(unknown) > 0 {
		s.note("ran %s, since no passing run of its present program has shown which files it opens", bound.Few(unknown))
	}
	if read := s.evidence.read; len(read) > 0 {
		s.note("ran the tests that were seen to open %s", s.displaySome(slices.Collect(maps.Keys(read))))
	}
	if len(outdated) > 0 {
		s.note("ran the tests of %s, whose record of included files is missing or out of date", bound.Few(outdated))
	}
	if docs := s.changes.docs; len(docs) > 0 {
		s.note("assumed that no test reads %s, which only documentation names", s.displaySome(docs))
	}
	if len(plan.Tests) > 0 {
		return nil
	}
	why := fmt.Sprintf("no test is affected by the changed files (%d)", s.report.ChangedFiles)
	if s.report.ChangedFiles == 0 {
		why = "no file has changed, so no test is affected"
	}
	lines := append([]string{fmt.Sprintf("%s; nothing ran, and %d left out", why, s.report.LeftOut)}, s.report.Notes...)
	return fault.New(errcode.NoTestsRan, "%s", strings.Join(lines, "\n")).
		WithHint("pass since, such as HEAD~1, to cover commits too; without affected, every test runs")
}

func (s *search) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, args...))
}
