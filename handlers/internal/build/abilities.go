package build

import (
	"context"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Varier is a tree that can have a twin, with more flags such as the sanitizers' or with other sources.
type Varier interface {
	// Variant returns a tree that is set up like this one, with the flags added. It writes nothing.
	// The new tree is a Varier too, and preparing it never changes this one.
	Variant(Variant) (Tree, error)
	// Compiler describes a prepared tree's compiler.
	Compiler() Compiler
	// CompileFlags returns the options of each group of a target's C and C++
	// sources, as words in the order of the command line.
	CompileFlags(target string) ([][]string, error)
}

// A Compiler is the one that a tree uses.
type Compiler struct {
	// Family is GNU, Clang, AppleClang, IntelLLVM, MSVC or the like.
	Family, Version string
	// Path is absolute, and empty until the tree knows its compiler.
	Path string
	// CXX means that the project compiles C++.
	CXX bool
}

func (c Compiler) String() string { return strings.TrimSpace(c.Family + " " + c.Version) }

// An Auditor is a configured tree that can tell what each of its outputs was built from. The lease
// then has the outputs that no longer match their inputs built again, whatever their times say.
type Auditor interface {
	// Steps is instant. It returns nil if the tree's build tool keeps no records that can be read.
	Steps() freshness.Reader
}

// A Rebuilder is a tree that heeds [Request.Everything]. If its steps are not known, or it has
// a caveat, the lease asks for that after an edit which the files' times do not show.
type Rebuilder interface {
	// RebuildCaveat says why that may not be enough. It is empty if it is.
	RebuildCaveat() string
}

// A Tracer is a configured tree that knows which files went into what.
type Tracer interface {
	// Inputs returns the absolute paths of the files that configuring read. Callers share the list.
	Inputs() ([]string, error)
	// Compilations visits the record of each object file that has been built.
	// What cannot be read is left out, like what was never built.
	Compilations(ctx context.Context, visit func(Compilation)) error
	// GeneratedFrom returns the targets whose own commands, such as a code
	// generator's, may read a file with one of the base names.
	GeneratedFrom(bases map[string]bool) ([]string, error)
}

// A Compilation is the record that a build kept of one object file.
type Compilation struct {
	Target string
	// Object is absolute.
	Object string
	// Files are what the compiler read, the source first. A relative one starts at Dir.
	Dir   string
	Files []string
}

// Unsupported is the error for something that a tree's system cannot do.
func Unsupported(tree Tree, what string) *fault.Error {
	return fault.New(errcode.Unsupported, "in a %s project the server cannot %s", tree.Info().System.Title, what)
}
