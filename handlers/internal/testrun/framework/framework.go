// Package framework knows the test frameworks: how to read what a test program
// printed, and how to run only some of its cases.
//
// Each framework is one file, and one entry in the list below. Reading needs no
// word on which of them a program uses: each line is offered to all in turn.
//
// A set-up that fails is a failure even if its cases are printed as skipped, and a signal that a framework catches
// is a crash of that case. GoogleTest's totals overrule a FAILED line that a case only printed. cmocka's first
// argument is taken for the actual value. Unity, cmocka and Check cannot list their cases, so those come from the
// program's symbols.
package framework

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/runtime/proc"
)

// frameworks are asked in this order. cmocka's lines look like GoogleTest's, and
// doctest must see the rules that Catch2 would take for its own.
func frameworks() []Framework {
	return []Framework{
		cmocka{}, googleTest{}, doctest{}, catch2{}, boostTest{}, qtTest{}, cppUTest{}, check{},
		unityFixture{}, unity{}, tap{}, standardLibrary{},
	}
}

// A Framework is a way in which programs report their tests. It may also be a [Selector].
type Framework interface {
	// newReader returns what reads one program's output into p. It reports
	// whether a line was the framework's own.
	newReader(p *Parser) func(line string) bool
}

// A Selector is a framework whose programs' cases can be listed, and asked for by name.
// Each command is that of a test, with its whole environment.
type Selector interface {
	// marks returns texts of which the framework's programs hold one, and other programs none.
	// Any other program might take a request for a list as a request to run.
	marks() []string
	// OwnFilter reports whether a test's arguments or variables choose cases
	// already, and names the case if they choose exactly one.
	OwnFilter(args, env []string) (only string, filtered bool)
	// Cases lists a program's cases. It runs none of them.
	Cases(context.Context, *proc.Runner, proc.Command) ([]string, error)
	// Filter returns the variables, and the arguments to put after a test's own, that
	// make a program run the cases. If it runs others too, [Report.Only] leaves them out.
	Filter(cases []string) (env, args []string)
}

// Selectors returns the frameworks whose cases can be chosen, GoogleTest first.
func Selectors() []Selector {
	selectors := []Selector{googleTest{}}
	for _, f := range frameworks() {
		if selector, ok := f.(Selector); ok && !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// WrappedFilter is OwnFilter for a command whose program is not known, such as a
// script. Only GoogleTest's settings are sure to mean nothing else.
func WrappedFilter(args, env []string) (only string, filtered bool) {
	return googleTest{}.OwnFilter(args, env)
}

// An abbreviator is a framework whose cases have a second name.
type abbreviator interface{ alias(name string) string }

// Aliases returns the other names by which a case may be asked for.
func Aliases(s Selector, name string) []string {
	if a, ok := s.(abbreviator); ok {
		return []string{a.alias(name)}
	}
	return nil
}

// A placer is a framework that can name a case without its place, and can be asked for that.
type placer interface {
	place(ctx context.Context, runner *proc.Runner, c proc.Command, name string) (file string, line int)
}

// Place returns where a case is defined, with the file as the compiler was
// given it. The line is zero if the program cannot say.
func Place(ctx context.Context, runner *proc.Runner, c proc.Command, name string) (file string, line int) {
	if p, ok := SelectorOf(c.Path).(placer); ok {
		return p.place(ctx, runner, c, name)
	}
	return "", 0
}

// A reviewer is a framework whose output can leave a doubt that its program's list of cases settles.
type reviewer interface {
	Selector
	review(ctx context.Context, runner *proc.Runner, c proc.Command, r *Report)
}

// InDoubt reports whether [Report.Review] has anything to do.
func (r Report) InDoubt() bool { return r.doubt != nil }

// Review asks the program that printed a report what the output left open, such
// as which failures were expected. It runs no case.
func (r Report) Review(ctx context.Context, runner *proc.Runner, c proc.Command) Report {
	if r.doubt != nil && SelectorOf(c.Path) == r.doubt {
		r.Failures = slices.Clone(r.Failures)
		r.doubt.review(ctx, runner, c, &r)
	}
	return r
}

// A guard is a framework that would keep a crash from a debugger, or stop it for something else.
type guard interface{ debugSettings() (env, args []string) }

// DebugSettings returns the variables, and the arguments to put after a test's
// own, that let a debugger stop a program where it crashes. Both may be empty.
func DebugSettings(program string) (env, args []string) {
	if g, ok := SelectorOf(program).(guard); ok {
		return g.debugSettings()
	}
	return nil, nil
}

// A library is a framework whose own functions are on the stack of a test.
type library interface{ functions() functions }

type functions struct {
	// own is a regular expression for their names.
	own string
	// assertion and exception are called once for each failure of that kind. Either may be empty.
	assertion, exception string
}

func allFunctions() (all []functions) {
	for _, f := range frameworks() {
		if l, ok := f.(library); ok {
			all = append(all, l.functions())
		}
	}
	return all
}

// inNamespace returns the regular expression for the functions of namespaces or classes. A template's name
// starts with its result's type.
func inNamespace(names string) string { return `^(?:\w+ )?(?:` + names + `)::` }

var ownFunction = sync.OnceValue(func() *regexp.Regexp {
	var patterns []string
	for _, f := range allFunctions() {
		patterns = append(patterns, f.own)
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
})

// OwnsFunction reports whether a function on a stack is part of a test framework.
func OwnsFunction(name string) bool { return ownFunction().MatchString(name) }

// ReportingFunctions names those that the frameworks call once for each failure of a kind, and where a debugger
// can therefore stop. For an Assertion, the code that failed is then still on the stack.
func ReportingFunctions(kind Kind) (names []string) {
	if kind == Exit {
		return []string{"exit", "_exit", "quick_exit"}
	}
	for _, f := range allFunctions() {
		name := f.assertion
		if kind == Exception {
			name = f.exception
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
