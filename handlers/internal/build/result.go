package build

import (
	"cmp"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Result is what came of configuring, building, or both.
type Result struct {
	buildout.Report
	Passed bool
	// Worked is false if the build tool only said that all is up to date.
	Worked bool
	// Configured means that the tree was configured, with success, before it was built.
	Configured bool
	// Notes are warnings about the set-up, and not about the code.
	Notes []string
}

// Status is Passed as results give it.
func (r *Result) Status() wire.Status {
	if r.Passed {
		return wire.StatusPassed
	}
	return wire.StatusFailed
}

// AddEarlierWarnings adds the warnings that still hold in what this build did not
// compile again, and stores the new ones. covers says whether the build has
// brought a target up to date, and is nil after a default build.
func (r *Result) AddEarlierWarnings(tree Info, covers func(target string) bool) {
	name := path.Join(tree.StateDir, "warnings.json")
	if tree.MultiConfig {
		name = path.Join(tree.StateDir, "warnings-"+path.Base(tree.Configuration)+".json")
	}
	var memory buildout.Warnings
	if treefile.ReadJSON(filepath.Join(tree.Dir, name), &memory) != nil {
		memory = buildout.Warnings{}
	}
	known, printed := len(memory.Traces), r.Warnings
	r.Report = memory.Update(r.Report, covers)
	if printed > 0 || len(memory.Traces) != known {
		_ = treefile.StoreJSON(tree.Dir, name, memory) // The build's own result matters more.
	}
}

// Suggest is the hint for a wrong name: the near ones, else all if they are few.
// listHint says how to get the whole list, and may be empty.
func Suggest(wrong string, names []string, listHint string) string {
	const most = 5
	quote := func(names []string, separator string) string {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = strconv.Quote(name)
		}
		return strings.Join(quoted, separator)
	}
	if near := fault.Nearest(wrong, names, most); len(near) > 0 {
		return strings.TrimSpace("did you mean " + quote(near, " or ") + "? " + listHint)
	}
	if len(names) > 0 && len(names) <= 2*most {
		return "there are " + quote(names, ", ")
	}
	return cmp.Or(listHint, "there are "+cmp.Or(bound.Few(names), "none"))
}
