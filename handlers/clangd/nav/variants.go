package nav

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// otherTargets returns a source's compilations, one for each set of flags.
func (s *search) otherTargets(path string) (units []*compdb.Unit) {
	seen := map[string]bool{}
	for _, u := range s.catalog.Project.Own(path) {
		if !seen[u.FlagsID()] {
			seen[u.FlagsID()], units = true, append(units, u)
		}
	}
	return units
}

// otherIncluders returns the compilations that may read an included file in
// another way: those that define a macro on which its open spellings depend, and
// the one that a private symbol belongs to.
func (s *search) otherIncluders(path string, open []spelling) (units []*compdb.Unit) {
	if cxxfile.IsSource(path) && len(s.catalog.Project.Own(path)) == len(s.catalog.BuiltReaders(path)) {
		return nil
	}
	if private := s.symbols[0].private; private != "" && private != path {
		units = s.catalog.Project.Own(private)
	}
	var conditions []string
	for _, o := range open {
		if o.reason == switchedOff {
			conditions = append(conditions, o.Conditions(o.i)...)
		}
	}
	if len(conditions) == 0 {
		return units
	}
	seen := map[string]bool{}
	for _, u := range s.catalog.BuiltReaders(path) {
		defined := filter(conditions, func(word string) bool {
			return slices.Contains(u.Macros(), word) || word == "__cplusplus" && !u.IsC() ||
				slices.ContainsFunc(s.catalog.Definitions(word), func(m *catalog.Macro) bool { return m.Path == u.File })
		})
		if key := strings.Join(defined, " "); !seen[key] && len(seen) < limit.ClangdVariants {
			seen[key], units = true, append(units, u)
		}
	}
	if len(seen) < 2 {
		return units[:len(units)-len(seen)]
	}
	return units
}

// hasNamesake reports whether the project has another symbol of the name that a spelling could mean instead.
func (s *search) hasNamesake() bool {
	return slices.ContainsFunc(s.namesakes(s.symbols[0].Name), func(other *Symbol) bool {
		return !s.family[other.ID] && other.Library == nil && other.IsMember() == s.member && other.Kind.IsFunction() == s.symbols[0].Kind.IsFunction()
	})
}

// otherConfigurations returns one compilation for each way in which the build's
// flags define the macros that a header, or what it includes, spells. There are none if there is one way.
func (s *search) otherConfigurations(path string) (units []*compdb.Unit) {
	if cxxfile.IsSource(path) {
		return nil
	}
	included := sortedSet(s.catalog.Inputs(s.catalog.Project.Guess(path)))
	spelled, seen := map[string]bool{}, map[string]bool{}
	for _, u := range s.catalog.BuiltReaders(path) {
		var definitions []string
		for macro, value := range s.catalog.FlagMacros(u) {
			if _, known := spelled[macro]; !known {
				// What CMake defines for a shared library only chooses attributes.
				spelled[macro] = !strings.HasSuffix(macro, "_EXPORTS") && len(catalog.Common(included, s.catalog.Spelling(macro))) > 0
			}
			if spelled[macro] {
				definitions = append(definitions, macro+"="+value)
			}
		}
		if key := strings.Join(sortedSet(definitions), " "); !seen[key] && len(seen) < limit.ClangdVariants {
			seen[key], units = true, append(units, u)
		}
	}
	if len(units) < 2 {
		return nil
	}
	return units
}

// doubtAliases notes where an #if gives one alias to the symbol's class or to another, and one branch
// is switched off. A member of that alias then means the symbol on one platform only.
func (s *search) doubtAliases(member *Symbol) {
	if !s.hasNamesake() {
		return
	}
	for _, class := range s.classSpellings(member, s.catalog.Files()) {
		alias := aliasDeclaredBy(class)
		if hash, _ := class.Branch(class.i); alias == "" || hash < 0 {
			continue
		}
		declarations := filter(class.Spellings(alias), func(i int) bool {
			return aliasDeclaredBy(class.at(i)) == alias && class.Parent(i) == class.Parent(class.i)
		})
		otherIsOff := slices.ContainsFunc(declarations, func(i int) bool { return s.isSwitchedOff(class.at(i)) })
		if len(declarations) > 1 && (s.isSwitchedOff(class) || s.renaming && otherIsOff) {
			s.doubt(class.place(), "an #if decides which class this alias stands for")
		}
	}
}
