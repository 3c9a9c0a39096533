package compdb

import (
	"fmt"
	"slices"
	"strings"
)

// A standard is a recent edition of C or C++.
type standard struct {
	name string
	// spellings follow "c" or "gnu" in -std. The first is the one that most versions of Clang know.
	spellings []string
	// known is the first Clang that takes the flag, and usable the first that has what code commonly uses of it.
	known, usable int
	// previous stands in for it before that.
	previous string
}

var standards = []standard{
	{"C++20", []string{"++20", "++2a"}, 0, 16, ""},
	{"C++23", []string{"++2b", "++23"}, 0, 18, ""},
	{"C++26", []string{"++2c", "++26"}, 17, 19, "++2b"},
	{"C23", []string{"2x", "23"}, 0, 18, ""},
	{"C2y", []string{"2y"}, 19, 19, "2x"},
}

// findStandard splits a value of -std into "c" or "gnu", and the edition if that is a recent one.
func findStandard(value string) (dialect string, _ *standard) {
	for _, dialect := range []string{"c", "gnu"} {
		edition, ok := strings.CutPrefix(value, dialect)
		i := slices.IndexFunc(standards, func(s standard) bool { return slices.Contains(s.spellings, edition) })
		if ok && i >= 0 {
			return dialect, &standards[i]
		}
	}
	return "", nil
}

// readerBefore reports whether the tool that reads the commands is known to be older than a major version.
func (p *Project) readerBefore(version int) bool { return p.reader != 0 && p.reader < version }

// standardOf returns the value of -std that a compilation has, given or by default, or "" if that is not known.
func (f *flagSet) standardOf() string {
	for _, o := range slices.Backward(f.options) {
		if o.name == "-ansi" {
			return ""
		}
		// GCC only warns of a standard for the other language.
		if o.name == "-std" && strings.Contains(o.value, "++") != f.isC() {
			return o.value
		}
	}
	if f.msvc {
		return ""
	}
	return f.compiler.standard
}

// standardArguments make the reader use a compilation's standard.
func (p *Project) standardArguments(f *flagSet) (arguments []string, doubt string) {
	value, c := f.standardOf(), f.compiler
	dialect, s := findStandard(value)
	switch {
	case s != nil && p.readerBefore(s.known):
		value = dialect + s.previous
		doubt = fmt.Sprintf("Clang %d does not know %s; build to be sure, or install Clang's tools %d or later",
			p.reader, s.name, s.usable)
	case s != nil:
		value = dialect + s.spellings[0]
	case value == "" && p.readerBefore(16) && !f.isC() && !f.msvc && !f.has("-ansi"):
		// C++17 became the default in GCC 11 and in Clang 16.
		if c.version == 0 || c.version >= 16 || c.family == gccFamily && c.version >= 11 {
			value = "gnu++17"
		}
	}
	if value == "" {
		return nil, ""
	}
	return []string{"-std=" + value}, doubt
}

// newErrorArguments make errors of the mistakes in C that GCC 14 and Clang 16 stopped accepting, for an older reader.
func (p *Project) newErrorArguments(f *flagSet) (arguments []string) {
	c, edition := f.compiler, f.standardOf()
	refuses := c.family == gccFamily && c.version >= 14 || c.family == clangFamily && c.version >= 16
	isC89 := f.has("-ansi") || strings.HasSuffix(edition, "89") || strings.HasSuffix(edition, "90")
	if !p.readerBefore(16) || !refuses || !f.isC() || isC89 || f.has("-fpermissive") {
		return nil
	}
	for _, e := range errorsInClang {
		name := e.clang
		if c.family == gccFamily {
			name = e.gcc
		}
		if e.before == 14 && !f.has("-Wno-"+name, "-Wno-error="+name) {
			arguments = append(arguments, "-Werror="+e.clang)
		}
	}
	return arguments
}

// ErrorDoubt says why an error that the reader finds in a unit may be no error to its compiler. It is usually empty.
func (p *Project) ErrorDoubt(u *Unit) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, s := findStandard(u.flags.standardOf())
	if c := u.flags.compiler; s == nil || !p.readerBefore(s.usable) || c.family == clangFamily && c.version == p.reader {
		return ""
	}
	return fmt.Sprintf("Clang %d lacks parts of %s, so the errors may not be the compiler's; "+
		"build to be sure, or install Clang's tools %d or later", p.reader, s.name, s.usable)
}
