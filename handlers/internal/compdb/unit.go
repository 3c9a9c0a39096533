package compdb

import (
	"slices"
	"strings"
)

// A Unit is one compilation: a source, and the flags that it is compiled with.
type Unit struct {
	// File is the main file. Directory is where the compiler runs.
	File, Directory string

	object  string
	flags   *flagSet
	guessed bool
}

// A flagSet is what the units of one target share.
type flagSet struct {
	id, directory, driver, language string
	msvc                            bool
	options                         []*option
	compiler                        *compiler
}

// ID is the same in every run, and differs for another file, target or command.
func (u *Unit) ID() string {
	if u.guessed {
		return digest(u.File, "guessed", u.FlagsID())
	}
	return digest(u.File, u.object, u.FlagsID())
}

// FlagsID is equal for units whose commands differ only in their input and output.
func (u *Unit) FlagsID() string { return digest(u.flags.id, u.flags.compiler.id) }

// Object returns the path of the unit's object file, or "" if the command names none.
func (u *Unit) Object() string { return u.object }

// Optimised reports whether the compiler may inline or drop calls: at -O1 or
// more, or with link-time optimisation.
func (u *Unit) Optimised() bool {
	optimised, linkTime := false, false
	for _, o := range u.flags.options {
		switch name := o.name; {
		case name == "-O0", name == "/Od":
			optimised = false
		case strings.HasPrefix(name, "-O"), name == "/O1", name == "/O2", name == "/Ox":
			optimised = true
		case name == "-flto", strings.HasPrefix(name, "-flto="), name == "/GL":
			linkTime = true
		case name == "-fno-lto":
			linkTime = false
		}
	}
	return optimised || linkTime
}

// Macros returns the sorted names that the command defines or undefines.
func (u *Unit) Macros() (names []string) {
	for _, o := range u.flags.options {
		if o.name == "-D" || o.name == "-U" {
			names = append(names, o.value[:strings.IndexAny(o.value+"=", "=(")])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Guessed reports whether the unit comes from Project.Guess, not from the build.
func (u *Unit) Guessed() bool { return u.guessed }

// ByClang reports whether the build's compiler is Clang.
func (u *Unit) ByClang() bool { return u.flags.compiler.family == clangFamily }

// IsC reports whether the language is C or Objective-C.
func (u *Unit) IsC() bool { return u.flags.isC() }

func (f *flagSet) isC() bool { return f.language == langC || f.language == langObjC }

// has reports whether any of the flags is given.
func (f *flagSet) has(names ...string) bool {
	return slices.ContainsFunc(f.options, func(o *option) bool { return slices.Contains(names, o.name) })
}

// values returns those of a flag, in order.
func (f *flagSet) values(name string) (values []string) {
	for _, o := range f.options {
		if o.name == name {
			values = append(values, o.value)
		}
	}
	return values
}

// last returns the value of a flag that takes effect, or "".
func (f *flagSet) last(name string) string {
	if values := f.values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
