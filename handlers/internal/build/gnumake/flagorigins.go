package gnumake

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

// FlagOrigins implements [build.FlagTracer]. Only the variables that the tree gives to Make are certain.
func (t *Tree) FlagOrigins(source, _ string) (origins []build.FlagOrigin, buildFiles []string) {
	for _, variable := range t.variables() {
		name, value, _ := strings.Cut(variable, "=")
		origins = append(origins, build.FlagOrigin{Flags: strings.Fields(value), Setting: "the option " + name})
	}
	if r := t.storedRules(); r != nil {
		buildFiles = slices.Sorted(maps.Keys(r.Files))
		for _, m := range r.all() {
			buildFiles = append(buildFiles, filepath.Join(m.Dir, "Makefile"))
		}
	}
	for dir := source; len(dir) > len(t.source) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		buildFiles = append(buildFiles, filepath.Join(dir, "Makefile.am"), filepath.Join(dir, "configure.ac"))
	}
	return origins, buildFiles
}
