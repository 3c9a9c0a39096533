// Package objects reads what a build's object files record about calls. The compiler has instantiated every template
// and written out every implicit call, so its objects know of uses that no index of the sources has.
//
// It reads relocatable ELF files for x86-64, AArch64 and ARM. Only direct calls and addresses taken in code are seen:
// not a virtual call, a call that was evaluated at compile time, or one in a branch that a constant rules out.
package objects

import (
	"cmp"
	"fmt"
	"os"
	"slices"
)

// Place is a position in a source file. Path is absolute and clean, and Column is 0 if it is unknown.
type Place struct {
	Path         string
	Line, Column int
}

// Function is a function that an object defines or refers to.
type Function struct {
	// Symbol is the mangled name. The variants of a constructor or destructor, thunks and clones all have one Symbol.
	// An inlined function to which the compiler gave no mangled name has its qualified name here, and no Parameters.
	Symbol string
	// Name is unqualified, without template arguments or ABI tags: "area", "Box", "~Box", "operator==", "operator
	// new", `operator""_km`, or "operator bool".
	Name string
	// Scopes are the enclosing namespaces, classes and functions, outermost first and without template arguments.
	// Anonymous namespaces are left out, and a closure type is "{lambda}".
	Scopes []string
	// Parameters are the demangled types. They are nil for C linkage, and empty for a C++ function that has none.
	Parameters []string
	Const      bool
	// Local is true for internal linkage.
	Local bool
	// Defined is where the function's code starts, or zero if this object has none.
	Defined Place
}

// Use is a call of a function, or an instruction that takes its address.
type Use struct {
	Callee, Caller Function
	// At is zero if the caller has no line table, as with some functions that the compiler makes up.
	At Place
	// Origins is set if At is not in the project's own files. It has the own places that reach Caller through foreign
	// code, such as the call of std::make_unique that leads to a constructor. Foreign code that makes an object counts
	// as reaching that object's virtual functions.
	Origins []Place
}

// AnyConversion is the name that matches every conversion function.
const AnyConversion = "operator "

// File is an open object file. It reads no more than each question needs, and is not for concurrent use.
type File struct {
	file  *os.File
	names []byte // The symbols' string table.

	image *image
	debug *debugInfo
	graph *graph
	err   error // Why the file could not be read further.
}

// Open opens an object file. It fails for any format whose calls this package cannot read.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	names, err := readSymbolNames(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{file: file, names: names}, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Mentions reports whether some symbol may be a function with this unqualified name. It reads only the symbols' names,
// so it does not see a function that was inlined at every call, as one marked always_inline is. Uses does.
func (f *File) Mentions(name string) bool { return newPattern(name).occursIn(f.names) }

// HasLines reports whether the object has line tables and Uses lists every direct call. It is false for optimized code
// and for split debug information, of which Uses lists only some calls, and if the source is not where the object
// says.
func (f *File) HasLines() bool { return f.loadLines() == nil && f.debug.complete }

// HasCode reports whether the object has code for a line, so that the template or branch there was compiled.
func (f *File) HasCode(path string, line int) bool {
	return f.loadLines() == nil && f.debug.hasCode(path, line)
}

// Functions returns the functions with this unqualified name that the object defines, inlines or refers to. An
// undefined symbol with C linkage counts, though it may be a variable. Without line tables, Defined is zero.
func (f *File) Functions(name string) []Function {
	_ = f.loadGraph() // The symbols can be listed even if the rest cannot be read.
	if f.image == nil {
		return nil
	}
	candidates := f.image.functions
	if f.graph != nil {
		candidates = slices.Concat(candidates, f.graph.inlined)
	}
	var found []Function
	index := map[string]int{}
	pattern := newPattern(name)
	for _, candidate := range candidates {
		if !pattern.matches(candidate) || candidate.description().thunk {
			continue
		}
		function := f.function(candidate)
		if i, seen := index[function.Symbol]; !seen {
			index[function.Symbol] = len(found)
			found = append(found, function)
		} else if found[i].Defined == (Place{}) {
			found[i] = function
		}
	}
	return found
}

// Uses returns every use in code of a function with this unqualified name, in order of place. It leaves out uses in
// data, such as virtual tables, and the calls with which a compiler joins thunks and variants to their function.
// own tells the project's files from those of libraries; if it is nil, no Origins are found.
func (f *File) Uses(name string, own func(path string) bool) ([]Use, error) {
	if err := f.loadGraph(); err != nil {
		return nil, err
	}
	pattern := newPattern(name)
	matches := map[*symbol]bool{}
	return f.collect(own, func(r *reference) bool {
		match, known := matches[r.to]
		if !known {
			match = pattern.matches(r.to)
			matches[r.to] = match
		}
		return match
	}), nil
}

// collect turns the wanted references into uses. Instructions that say the same thing become one use.
func (f *File) collect(own func(string) bool, wanted func(*reference) bool) []Use {
	type key struct {
		callee, caller string
		at             Place
	}
	var uses []Use
	index := map[key]int{}
	origins := newOriginFinder(f.graph, own)
	for i := range f.graph.references {
		r := &f.graph.references[i]
		if r.from != nil && r.from.virtualTable || !wanted(r) || r.isGlue() {
			continue
		}
		use := Use{Callee: f.function(r.to), Caller: f.function(r.from), At: r.at}
		k := key{use.Callee.Symbol, use.Caller.Symbol, use.At}
		n, seen := index[k]
		if !seen {
			n, index[k] = len(uses), len(uses)
			uses = append(uses, use)
		}
		if own != nil && !origins.isOwn(r.at) {
			places := slices.Concat(uses[n].Origins, origins.of(r.from))
			slices.SortFunc(places, comparePlaces)
			uses[n].Origins = slices.Compact(places)
		}
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return comparePlaces(a.At, b.At) })
	return uses
}

func comparePlaces(a, b Place) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

func (f *File) function(s *symbol) Function {
	if s == nil {
		return Function{}
	}
	function := s.description().Function
	function.Local, function.Defined = s.local, s.declared
	if s.address != 0 && f.debug != nil {
		function.Defined = f.debug.startOf(s)
	}
	return function
}

func (f *File) loadLines() error {
	if f.err == nil && f.debug == nil {
		f.load(func() (err error) {
			if f.image, err = readImage(f.file); err == nil {
				f.debug, err = readDebugInfo(f.image)
			}
			return err
		})
	}
	return f.err
}

func (f *File) loadGraph() error {
	if f.loadLines() == nil && f.graph == nil {
		f.load(func() (err error) {
			f.graph, err = readGraph(f.image, f.debug)
			return err
		})
	}
	return f.err
}

// load runs one stage of reading and keeps its error. debug/elf and debug/dwarf say that they may panic on a damaged
// file, so a panic is an error too.
func (f *File) load(read func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			f.err = fmt.Errorf("%s: %w: %v", f.file.Name(), errDamaged, cause)
		}
	}()
	if err := read(); err != nil {
		f.err = fmt.Errorf("%s: %w", f.file.Name(), err)
	}
}
