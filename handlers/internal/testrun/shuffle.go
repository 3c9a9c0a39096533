package testrun

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
)

// An order is how a run is shuffled. It follows from the seed and the tests' names alone. A nil one shuffles nothing.
type order struct {
	seed int
	// byArgs has the framework of each test whose cases are shuffled by arguments.
	byArgs map[testID]framework.Selector
}

// newOrder finds out which tests' cases can be shuffled, and warns of those that cannot.
func (r *Runner) newOrder(ctx context.Context, chosen Selection) *order {
	o := &order{byArgs: map[testID]framework.Selector{}}
	selectors, anyCases := map[string]framework.Selector{}, false
	var fixed []string
	for _, test := range chosen.Tests {
		if len(test.Command) == 0 {
			continue
		}
		program, own := emulator.ProgramOf(test.Command, test.Dir), test.Command[1:]
		selector, known := selectors[program]
		if !known {
			selector = framework.SelectorOf(program)
			selectors[program] = selector
		}
		if selector == nil {
			continue
		}
		only, _ := selector.OwnFilter(own, test.Environment)
		switch {
		case only != "" || len(chosen.Cases[test].Names) == 1:
		case framework.HeedsShuffleEnv(selector):
			anyCases = true
		case r.takesShuffleArgs(ctx, test, selector):
			o.byArgs[idOf(test)], anyCases = selector, true
		default:
			fixed = append(fixed, test.Name)
		}
	}
	if len(chosen.Tests) == 1 && !anyCases && len(fixed) == 0 {
		r.lease.Warn("there is one test, so only the cases of GoogleTest or Boost.Test programs that it starts were shuffled")
	}
	if len(fixed) > 0 {
		r.lease.Warn("the cases keep their order in " + bound.Few(fixed))
	}
	return o
}

// takesShuffleArgs asks a program for its cases. One that lists none keeps its arguments from its framework.
func (r *Runner) takesShuffleArgs(ctx context.Context, test *build.Test, selector framework.Selector) bool {
	args := framework.ShuffleArgs(selector, test.Command[1:], 1)
	// Automake's harness cannot pass arguments on, and without it the project's rule for the verdict would be lost.
	if len(args) == 0 || test.OwnVerdict && r.lease.Tree.Info().DescribedByBuild {
		return false
	}
	c := r.listingCommand(test)
	c.Args = append(c.Args, args...)
	names, err := selector.Cases(ctx, r.lease.Runner, c)
	return err == nil && len(names) > 0
}

// sorted returns the tests in this order. Any two keep theirs when others are left out.
func (o *order) sorted(tests []*build.Test) []*build.Test {
	ranks := map[*build.Test]string{}
	for _, test := range tests {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", o.seed, test.Name))
		ranks[test] = string(sum[:])
	}
	byRank := func(a, b *build.Test) int { return strings.Compare(ranks[a], ranks[b]) }
	return slices.SortedStableFunc(slices.Values(tests), byRank)
}

func (o *order) env() []string {
	if o == nil {
		return nil
	}
	return framework.ShuffleEnv(o.seed)
}

func (o *order) args(test *build.Test) []string {
	if o == nil || o.byArgs[idOf(test)] == nil {
		return nil
	}
	return framework.ShuffleArgs(o.byArgs[idOf(test)], test.Command[1:], o.seed)
}
