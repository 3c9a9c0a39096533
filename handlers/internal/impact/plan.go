package impact

import (
	"path/filepath"
	"slices"
)

// A Change is where the search starts.
type Change struct {
	// Targets are those whose own files changed, or may have.
	Targets []string
	// Files are the changed files, which a test may name itself.
	Files []string
	// Tests are those that are known to be reached, by their places in New's list.
	Tests []int
	// Code is false if only documentation changed, which reaches no test by guesswork.
	Code bool
}

// A Plan is what to build and run. Tests are given by their places in New's list.
type Plan struct {
	// Tests are those of the wanted that the change reaches, and those that they need.
	Tests []int
	// Opaque are the tests that may use any target, among Tests and their fixtures.
	Opaque []int
	// Targets bring all that the other tests use up to date.
	Targets []string
	// Uses holds every target that the tests are known to use.
	Uses map[string]bool
	// Plugins are reached libraries that no test is known to use and nothing links to, so any test may load them.
	Plugins []string
}

// Plan follows a change to the wanted tests.
func (g *Graph) Plan(change Change, wanted []int) Plan {
	start := slices.Clone(change.Tests)
	for _, name := range change.Targets {
		if node, ok := g.byName[name]; ok {
			start = append(start, node)
		}
	}
	bases := map[string]bool{}
	for _, file := range change.Files {
		bases[filepath.Base(file)] = true
	}
	for base := range bases {
		start = append(start, g.readers[base]...)
	}
	if change.Code {
		start = append(start, g.opaque...)
	}
	reached := closure(g.usedBy, start)
	needed := closure(g.uses, slices.DeleteFunc(slices.Clone(wanted), func(test int) bool { return !reached[test] }))
	keep := func(tests []int) []int {
		return slices.DeleteFunc(slices.Clone(tests), func(test int) bool { return !needed[test] })
	}

	everyTest := make([]int, g.tests)
	for i := range everyTest {
		everyTest[i] = i
	}
	tested := closure(g.uses, everyTest)

	plan := Plan{Tests: keep(wanted), Opaque: keep(g.opaque), Uses: map[string]bool{}}
	for i, target := range g.targets {
		node := g.tests + i
		if needed[node] {
			plan.Uses[target.Name] = true
			if g.named[node] {
				plan.Targets = append(plan.Targets, target.Name)
			}
		}
		if reached[node] && !tested[node] && (target.Module || target.Shared && !g.linked(node)) {
			plan.Plugins = append(plan.Plugins, target.Name)
		}
	}
	return plan
}

// linked reports whether a program or library depends on a node. A custom target may only group or copy it.
func (g *Graph) linked(node int) bool {
	return slices.ContainsFunc(g.usedBy[node], func(user int32) bool {
		i := int(user) - g.tests
		return i >= 0 && i < len(g.targets) && len(g.targets[i].Artifacts) > 0
	})
}
