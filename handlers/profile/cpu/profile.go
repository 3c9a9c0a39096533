// Package cpu holds a program's profile as call stacks with weights. It ranks
// functions and lines, and writes the profile for pprof and as a flame graph.
package cpu

// A Function is one as the source has it: a template's instances and inlined copies are the same one.
type Function struct {
	Name string
	// File and Line are where it is defined. Without debug information, File is its program or library.
	File string
	Line int
	// Own means that it is the workspace's. All other code counts as a library's.
	Own bool
}

// A Frame is a function at one of its lines. Line is zero if it is not known.
type Frame struct {
	Function Function
	File     string
	Line     int
}

// A Stack is a chain of calls, the innermost first, with what was spent at its end.
type Stack struct {
	// Frames has at least one. Equal frames of a profile may share a pointer.
	Frames []*Frame
	Weight int64
}

// A Unit is what weights count.
type Unit string

// The units, as pprof spells them.
const (
	Nanoseconds  Unit = "nanoseconds"
	Instructions Unit = "instructions"
)

// A Profile is where one run of a program spent its time.
type Profile struct {
	Unit   Unit
	Stacks []Stack
}

// Total returns the sum of the weights.
func (p Profile) Total() (total int64) {
	for _, s := range p.Stacks {
		total += s.Weight
	}
	return total
}
