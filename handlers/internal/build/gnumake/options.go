package gnumake

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// helpEntry matches an option in the help text that a configure script holds, and its description.
var helpEntry = lazy.Regexp(`(?m)^  (--(?:enable|disable|with|without)-[a-z0-9][\w.+-]*)(\S*)(.*(?:\n {20,}.*)*)`)

// standardOptions are those that autotools add to every project.
var standardOptions = strings.Fields(`option-checking silent-rules dependency-tracking maintainer-mode fast-install
	libtool-lock pic aix-soname gnu-ld sysroot`)

// Options implements [build.Tree]. A Makefile declares none, so these are the configure script's.
func (t *Tree) Options() (options []build.Option, _ error) {
	if !t.configures {
		return nil, nil
	}
	script, _ := treefile.Read(filepath.Join(t.source, "configure")) // It may not have been generated yet.
	given := t.storedArguments()
	for _, m := range helpEntry.Get().FindAllStringSubmatch(string(script), -1) {
		verb, feature, _ := strings.Cut(m[1][2:], "-")
		if slices.Contains(standardOptions, feature) {
			continue
		}
		option := build.Option{Name: subjectOf(m[1]), Description: strings.Join(strings.Fields(m[3]), " ")}
		for _, arg := range given {
			if name, value, _ := strings.Cut(arg, "="); name == option.Name {
				option.Value = cmp.Or(value, "yes")
			} else if subjectOf(arg) == option.Name {
				option.Value = "no"
			}
		}
		// By custom, the help names the form that departs from the default.
		if option.Value == "no" || option.Value == "" && verb == "enable" && m[2] == "" {
			option.EnableWith = "yes"
		}
		options = append(options, option)
	}
	slices.SortStableFunc(options, func(a, b build.Option) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(options, func(a, b build.Option) bool { return a.Name == b.Name }), nil
}

// subjectOf returns what an argument of configure's or Make's sets: "--enable-x" for "--disable-x".
func subjectOf(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return strings.NewReplacer("--disable-", "--enable-", "--without-", "--with-").Replace(name)
}
