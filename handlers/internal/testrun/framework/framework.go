// Package framework knows the test frameworks: how to read what a test program
// printed, and how to run only some of its cases.
//
// Each framework is one file, and one entry in the list below. Reading needs no
// word on which of them a program uses: each line is offered to all in turn.
package framework

import (
	"bytes"
	"context"
	"io"
	"os"

	"forgemcp.example/forgemcp/runtime/proc"
)

// frameworks are asked in this order.
func frameworks() []Framework {
	return []Framework{googleTest{}, catch2{}, doctest{}, standardLibrary{}}
}

// A Framework is a way in which programs report their tests. It may also be a [Selector].
type Framework interface {
	// newReader returns what reads one program's output into p. It reports
	// whether a line was the framework's own.
	newReader(p *Parser) func(line string) bool
}

// A Selector is a framework whose programs can list their cases, and run only some.
// Each command is that of a test, with its whole environment.
type Selector interface {
	// IsUsedBy looks inside a program, and does not run it.
	IsUsedBy(program string) bool
	// OwnFilter reports whether a test's arguments or variables choose cases
	// already, and names the case if they choose exactly one.
	OwnFilter(settings []string) (only string, filtered bool)
	// Cases runs a program to have it list its cases.
	Cases(context.Context, *proc.Runner, proc.Command) ([]string, error)
	// Place returns where a case is defined, with the file as the compiler was
	// given it. The line is zero if the program cannot say.
	Place(ctx context.Context, runner *proc.Runner, c proc.Command, name string) (file string, line int)
	// Filter returns the variables, and the arguments to put after a test's
	// own, that make a program run only the cases.
	Filter(cases []string) (env, args []string)
}

// A guard is a framework that would keep a crash from a debugger, or stop it for something else.
type guard interface {
	IsUsedBy(program string) bool
	debugSettings() (env, args []string)
}

// DebugSettings returns the variables, and the arguments to put after a test's
// own, that let a debugger stop a program where it crashes. Both may be empty.
func DebugSettings(program string) (env, args []string) {
	for _, f := range frameworks() {
		if g, ok := f.(guard); ok && g.IsUsedBy(program) {
			return g.debugSettings()
		}
	}
	return nil, nil
}

// Selectors returns the frameworks whose cases can be chosen.
func Selectors() (selectors []Selector) {
	for _, f := range frameworks() {
		if selector, ok := f.(Selector); ok {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// SelectorOf returns the selector that a program uses, or nil.
func SelectorOf(program string) Selector {
	for _, selector := range Selectors() {
		if selector.IsUsedBy(program) {
			return selector
		}
	}
	return nil
}

// programHolds reports whether a compiled program has one of the texts in it. Each is at most 32 bytes long.
func programHolds(path string, texts ...string) bool {
	const overlap = 32
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	window := make([]byte, 256<<10)
	for first := true; ; first = false {
		n, err := io.ReadFull(file, window[overlap:])
		if first && bytes.HasPrefix(window[overlap:], []byte("#!")) {
			return false
		}
		for _, text := range texts {
			if bytes.Contains(window[:overlap+n], []byte(text)) {
				return true
			}
		}
		if err != nil {
			return false
		}
		copy(window, window[len(window)-overlap:])
	}
}
