package compdb

import (
	"cmp"
	"slices"
	"strings"
)

// A sharedWarning is one that Clang gives only where GCC does too.
type sharedWarning struct {
	gcc string
	// clang is its name there, if that differs.
	clang string
	// groups are the flags of GCC that turn it on, "default" among them. A "+" limits one to C++.
	groups string
}

var sharedWarnings = []sharedWarning{
	{"deprecated-declarations", "", "default"},
	{"unused-result", "", "default"},
	{"div-by-zero", "division-by-zero", "default"},
	{"shift-count-overflow", "", "default"},
	{"shift-count-negative", "", "default"},
	{"return-local-addr", "return-stack-address", "default"},
	{"cpp", "#warnings", "default"},
	{"return-type", "", "default+ all"},
	{"unused-variable", "", "all unused"},
	{"unused-label", "", "all unused"},
	{"unused-local-typedefs", "unused-local-typedef", "all unused"},
	{"reorder", "reorder-ctor", "all+"},
	{"switch", "", "all"},
	{"sign-compare", "", "all+ extra"},
	{"unused-parameter", "", "extra"},
	{"ignored-qualifiers", "", "extra"},
	{"shadow", "", ""},
	{"old-style-cast", "", ""},
	{"vla", "", ""},
	{"undef", "", ""},
	{"switch-enum", "", ""},
	{"missing-prototypes", "", ""},
}

// onlyClangs are parts of the shared warnings that GCC does not have.
var onlyClangs = []string{
	"unused-const-variable", "shadow-field-in-constructor-modified", "shadow-ivar",
}

// errorsInClang are errors by default in Clang, and warnings in GCC before the given version.
var errorsInClang = []struct {
	gcc, clang string
	before     int
}{
	{"implicit-function-declaration", "implicit-function-declaration", 14},
	{"implicit-int", "implicit-int", 14},
	{"int-conversion", "int-conversion", 14},
	{"incompatible-pointer-types", "incompatible-function-pointer-types", 14},
	{"return-type", "return-mismatch", 14},
	{"narrowing", "c++11-narrowing", 99},
	{"register", "register", 99},
	{"literal-suffix", "reserved-user-defined-literal", 99},
	{"", "enum-constexpr-conversion", 99},
	{"", "non-pod-varargs", 99},
	{"", "invalid-constexpr", 99},
	{"", "missing-template-arg-list-after-template-kw", 99},
}

// warningFlags is the outcome of a command's -W flags. A later flag overrides an earlier one.
type warningFlags struct {
	allErrors bool
	on, fatal map[string]bool
}

// warningArguments returns the command's warning flags. Where the compiler is
// not Clang, -Werror is kept only for the warnings that both would give.
func (f *flagSet) warningArguments(strict bool) []string {
	arguments := []string{"-Wno-unknown-warning-option", "-Wno-unused-command-line-argument"}
	keepErrors := strict && f.compiler.family == clangFamily
	w := warningFlags{on: map[string]bool{"default": true}, fatal: map[string]bool{}}
	for _, o := range f.options {
		flag := o.name
		switch flag {
		case "-pedantic-errors":
			flag = "-Werror=pedantic"
		case "/WX":
			flag = "-Werror"
		case "-W":
			flag = "-Wextra"
		}
		name, ok := strings.CutPrefix(flag, "-W")
		if !ok || strings.Contains(name, ",") || name == "fatal-errors" {
			continue
		}
		name, off := strings.CutPrefix(name, "no-")
		if name == "error" {
			w.allErrors = !off
		} else if name, ok = strings.CutPrefix(name, "error="); ok {
			w.fatal[name] = !off
			if !off {
				w.on[name] = true
				arguments = append(arguments, "-W"+name)
			}
		} else {
			w.on[name] = !off
			arguments = append(arguments, flag)
			continue
		}
		if keepErrors || off {
			arguments = append(arguments, flag)
		}
	}
	if f.compiler.family == clangFamily || f.msvc {
		return arguments
	}
	if strict && !f.has("-w") {
		arguments = append(arguments, w.sharedErrors(f.isC())...)
	}
	for _, e := range errorsInClang {
		if on, named := w.on[e.gcc]; named && !on {
			arguments = append(arguments, "-Wno-"+e.clang)
		} else if f.compiler.version < e.before && (e.gcc == "" || !strict || !w.isFatal(e.gcc)) {
			arguments = append(arguments, "-Wno-error="+e.clang)
		}
	}
	return arguments
}

func (w warningFlags) isFatal(name string) bool {
	fatal, named := w.fatal[name]
	return fatal || !named && w.allErrors
}

func (w warningFlags) sharedErrors(isC bool) (arguments []string) {
	for _, shared := range sharedWarnings {
		on, named := w.on[shared.gcc]
		if !named {
			groups := strings.Fields(shared.groups)
			on = slices.ContainsFunc(groups, func(group string) bool {
				group, onlyCXX := strings.CutSuffix(group, "+")
				return w.on[group] && !(onlyCXX && isC)
			})
			if unused, named := w.on["unused"]; named && !unused && strings.HasPrefix(shared.gcc, "unused-") {
				on = on && shared.groups == "default"
			}
		}
		if on && w.isFatal(shared.gcc) {
			arguments = append(arguments, "-Werror="+cmp.Or(shared.clang, shared.gcc))
		}
	}
	if len(arguments) > 0 {
		for _, name := range onlyClangs {
			arguments = append(arguments, "-Wno-error="+name)
		}
	}
	return arguments
}
