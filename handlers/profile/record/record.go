// Package record runs a program under perf or callgrind, and returns its call stacks as addresses.
package record

import (
	"encoding/binary"

	"forgemcp.example/forgemcp/runtime/proc"
)

// An Address is a place in a program or a library.
type Address struct {
	// Module is the absolute path of its file, or a name such as "[vdso]".
	Module string
	// Value lies within the instruction that was running, or that made the call.
	Value uint64
	// InFile means that Value is an offset in the file, and not an address as the linker gave it.
	InFile bool
	// Symbol is the profiler's mangled name for the function, or empty.
	Symbol string
}

// A Stack is a chain of calls with what was spent at its end.
type Stack struct {
	// Calls are indexes in the recording's Addresses, the innermost first. There is at least one.
	Calls  []int
	Weight int64
}

// A Recording is what a profiler saw of one run.
type Recording struct {
	Ending    proc.Result
	Addresses []Address
	Stacks    []Stack
	// Samples counts those that perf took, and Lost those that it dropped.
	Samples, Lost int

	addressIndex map[Address]int
	stackIndex   map[string]int
}

// index returns the place of an address in Addresses, and adds it if it is new.
func (r *Recording) index(a Address) int {
	i, known := r.addressIndex[a]
	if !known {
		if r.addressIndex == nil {
			r.addressIndex = map[Address]int{}
		}
		i = len(r.Addresses)
		r.addressIndex[a], r.Addresses = i, append(r.Addresses, a)
	}
	return i
}

// add counts a weight for a stack. It does not keep calls.
func (r *Recording) add(calls []int, weight int64) {
	key := make([]byte, 0, 2*len(calls))
	for _, call := range calls {
		key = binary.AppendUvarint(key, uint64(call))
	}
	i, known := r.stackIndex[string(key)]
	if !known {
		if r.stackIndex == nil {
			r.stackIndex = map[string]int{}
		}
		i = len(r.Stacks)
		r.stackIndex[string(key)], r.Stacks = i, append(r.Stacks, Stack{Calls: append([]int(nil), calls...)})
	}
	r.Stacks[i].Weight += weight
}

// under returns the command that has a profiler run c.
func under(profiler string, options []string, c proc.Command) proc.Command {
	c.Path, c.Args = profiler, append(append(options, c.Path), c.Args...)
	return c
}
