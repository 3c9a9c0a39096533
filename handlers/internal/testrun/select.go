package testrun

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Query says which tests are wanted. The zero value wants all that no preset leaves out.
type Query struct {
	// Names are exact: those of tests, or of a framework's cases. One that fits
	// several tests is narrowed to one by that test's number, as in "name#3".
	Names []string
	// Filter narrows by name. It is tried on cases when it matches no test.
	Filter *regexp.Regexp
}

// ParseFilter compiles a call's filter. An empty one gives nil.
func ParseFilter(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fault.New(errcode.InvalidArguments, "filter: %.300v", err).
			WithHint("it is a regular expression that may match any part of a name; a run takes exact names in test_names")
	}
	return filter, nil
}

// A Selection is what to run.
type Selection struct {
	// All is the list that it was made from.
	All []*build.Test
	// Tests run whole, unless they are in Cases.
	Tests []*build.Test
	Cases map[*build.Test]Cases
}

// Cases are the only ones to run in a test. The zero value leaves the test whole.
type Cases struct {
	Framework framework.Selector
	Names     []string
}

// filter returns the variables that choose the cases.
func (c Cases) filter() []string {
	if len(c.Names) == 0 {
		return nil
	}
	env, _ := c.Framework.Filter(c.Names)
	return env
}

// args returns the arguments that choose the cases. They go after the test's own.
func (c Cases) args() []string {
	if len(c.Names) == 0 {
		return nil
	}
	_, args := c.Framework.Filter(c.Names)
	return args
}

// Select lists the tests and answers a query, and builds nothing. A name that
// nothing has, or a selection of nothing, is no_tests_ran.
func (r *Runner) Select(ctx context.Context, q Query) (Selection, error) {
	all, err := r.List(ctx)
	if err != nil {
		return Selection{}, err
	}
	s, about := Selection{All: all, Cases: map[*build.Test]Cases{}}, r.lease.Tree.Info().System
	if len(all) == 0 {
		return s, r.noTests()
	}
	candidates := all
	if len(q.Names) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(all), func(test *build.Test) bool { return test.Excluded })
	}
	m := newMatcher(q)
	for _, test := range candidates {
		if m.wants(test, test.Name, test.Aliases...) {
			s.Tests = append(s.Tests, test)
		}
	}
	if len(m.unknown()) > 0 || len(s.Tests) == 0 {
		if err := r.selectCases(ctx, &s, candidates, m); err != nil {
			return s, err
		}
	} else {
		r.lease.Warn(r.caseWithTestsName(ctx, s, q.Names))
	}
	switch missing := m.unknown(); {
	case len(missing) > 0:
		return s, m.suggest(nothingNamed(missing), missing[0], about.ListTests)
	case len(s.Tests) > 0:
		r.lease.Warn(s.ambiguity(q.Names, m.found))
		return s, nil
	case q.Filter != nil:
		e := fault.New(errcode.NoTestsRan, "no test matches the filter %q", q.Filter)
		return s, m.suggest(e, q.Filter.String(), about.ListTests)
	}
	return s, fault.New(errcode.NoTestsRan, "the preset's filter selects none of the %d tests", len(all)).
		WithHint("give test_names, or another preset")
}

// selectCases adds the wanted cases of the tests that are not selected whole.
func (r *Runner) selectCases(ctx context.Context, s *Selection, candidates []*build.Test, m *matcher) error {
	selected := map[*build.Test]bool{}
	for _, test := range s.Tests {
		selected[test] = true
	}
	selectors := map[string]framework.Selector{}
	for _, test := range candidates {
		cases := r.listCases(ctx, test, selectors)
		if err := ctx.Err(); err != nil {
			return err
		}
		cases.Names = slices.DeleteFunc(cases.Names, func(name string) bool {
			return !m.wants(test, name, framework.Aliases(cases.Framework, name)...)
		})
		if len(cases.Names) == 0 || selected[test] {
			continue
		}
		s.Tests = append(s.Tests, test)
		if cases.Framework != nil {
			s.Cases[test] = cases
		}
	}
	return nil
}

// listCases returns the cases that can be selected in a test. A case without a
// framework is all that the test runs. selectors remembers those of programs.
func (r *Runner) listCases(ctx context.Context, test *build.Test, selectors map[string]framework.Selector) Cases {
	if len(test.Command) == 0 {
		return Cases{}
	}
	args := test.Command[1:]
	// Tests that are discovered have one case each, and this spares reading their programs.
	only, filtered := framework.WrappedFilter(args, test.Environment)
	program := emulator.ProgramOf(test.Command, test.Dir)
	selector, known := selectors[program]
	if !known && !filtered {
		selector = framework.SelectorOf(program)
		selectors[program] = selector
	}
	if selector != nil && !filtered {
		only, filtered = selector.OwnFilter(args, test.Environment)
	}
	// A test with a filter of its own would ignore ours, or add to it.
	if only != "" {
		return Cases{Names: []string{only}}
	} else if filtered || selector == nil {
		return Cases{}
	}
	names, err := selector.Cases(ctx, r.lease.Runner, r.listingCommand(test))
	if err != nil {
		return Cases{} // One executable that cannot start must not hide the others' cases.
	}
	seen := make(map[string]bool, len(names))
	return Cases{selector, slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})}
}

// placeOf returns where a case is defined. The line is zero if the test's executable cannot say.
func (r *Runner) placeOf(ctx context.Context, test *build.Test, name string) (file string, line int) {
	if len(test.Command) == 0 {
		return "", 0
	}
	return framework.Place(ctx, r.lease.Runner, r.listingCommand(test), name)
}

func (r *Runner) listingCommand(test *build.Test) proc.Command {
	c := r.Command(test, Cases{})
	c.Args = slices.Clone(test.Command[1:])
	c.Timeout = limit.CaseListingTime
	return c
}

// A matcher tries names against a query, and remembers them for the error if some were not found.
type matcher struct {
	Query
	found map[string][]*build.Test // the tests that each of Names fits
	tried []string
}

func newMatcher(q Query) *matcher {
	m := &matcher{Query: q, found: make(map[string][]*build.Test, len(q.Names))}
	for _, name := range q.Names {
		m.found[name] = nil
	}
	return m
}

// wants tries the query's names on the aliases too, but its filter only on the name.
// The name is that of the test, or of one of its cases.
func (m *matcher) wants(test *build.Test, name string, aliases ...string) bool {
	m.tried = append(m.tried, name)
	named := false
	for _, spelling := range append([]string{name, numbered(name, test)}, aliases...) {
		if tests, asked := m.found[spelling]; asked {
			if named = true; len(tests) == 0 || tests[len(tests)-1] != test {
				m.found[spelling] = append(tests, test)
			}
		}
	}
	return (named || len(m.Names) == 0) && (m.Filter == nil || m.Filter.MatchString(name))
}

func (m *matcher) unknown() []string {
	return slices.DeleteFunc(slices.Clone(m.Names), func(name string) bool { return m.found[name] != nil })
}

func nothingNamed(missing []string) *fault.Error {
	message := fmt.Sprintf("no test is named %.200q", missing[0])
	if more := missing[1:]; len(more) > 0 {
		message += fmt.Sprintf(", and %d more of the names are unknown, such as %.200q", len(more),
			more[:min(len(more), 5)])
	}
	return fault.New(errcode.NoTestsRan, "%s", message)
}

// suggest adds the names that are near a wrong one to its error.
func (m *matcher) suggest(e *fault.Error, wrong, listHint string) error {
	slices.Sort(m.tried)
	known := slices.Compact(m.tried)
	if listHint != "" && len(fault.Nearest(wrong, known, 1)) == 0 {
		return e.WithHint("%s", listHint)
	}
	return e.WithHint("%s", build.Suggest(wrong, known, listHint))
}
