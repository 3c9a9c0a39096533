package revision

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// defaults matches what CMake and Meson read only when they first set a tree up: the
// defaults of options and of cache variables.
var defaults = lazy.Regexp(`(?i)option\s*\((?:"[^"]*"|'[^']*'|[^)"'])*\)|\bset\s*\([^)]*\sCACHE\s|` +
	`default_options\s*:\s*[\[{][^\]}]*`)

// setUpDigest covers what a tree would not take up from a change of its sources. When
// that differs, the tree starts anew, so that no result depends on which commit came before.
func (c *Checkout) setUpDigest(want map[string]wanted) string {
	read := func(name string) []byte {
		text, _ := treefile.Read(filepath.Join(c.files, name)) // A link may lead nowhere.
		return text
	}
	names := slices.Sorted(maps.Keys(want))
	// Automake's own rules write a Makefile again, unless the project has turned them off.
	remakes := !slices.ContainsFunc(names, func(name string) bool {
		return isConfigureSource(path.Base(name)) && bytes.Contains(read(name), []byte("AM_MAINTAINER_MODE"))
	})
	sum := sha256.New()
	for _, name := range names {
		base := path.Base(name)
		switch _, byAutomake := want[path.Join(path.Dir(name), "Makefile.am")]; {
		case isConfigureSource(base), base == "configure",
			(base == "Makefile.in" || path.Ext(base) == ".am") && !(byAutomake && remakes):
			sum.Write(read(name))
		case c.user.IsProjectFile(base):
			sum.Write(bytes.Join(defaults.Get().FindAll(read(name), -1), nil))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
