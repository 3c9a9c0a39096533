package testrun

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/impact"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A nameIndex finds the targets whose files a test names. A watched run does not show that a test
// only asked for a file's size or time, and one that meets a stand-in may leave a mess behind.
type nameIndex struct {
	parts map[string]build.Part
	// byFile holds the targets by the base names of their files, in lower case. programs holds them by real path.
	byFile   map[string][]string
	programs map[string]string
	realPath func(string) string
	sources  sourceTexts
	// inTarget and inScript hold what has been found already.
	inTarget, inScript map[string][]string
}

// names returns an index that lasts until the tree is described again.
func (r *Runner) names() *nameIndex {
	parts := r.parts()
	if r.built.index != nil {
		return r.built.index
	}
	x := &nameIndex{
		parts: parts, byFile: map[string][]string{}, programs: map[string]string{}, realPath: treefile.RealPaths(),
		sources: sourceTexts{}, inTarget: map[string][]string{}, inScript: map[string][]string{},
	}
	for name, part := range parts {
		if hasUsableFile(part) {
			base := strings.ToLower(filepath.Base(part.Artifacts[0]))
			x.byFile[base], x.programs[x.realPath(part.Artifacts[0])] = append(x.byFile[base], name), name
		}
	}
	r.built.index = x
	return x
}

// NamedBy returns the targets whose files are named by a test's command,
// its environment, its script, or the strings in its program's sources.
func (r *Runner) NamedBy(test *build.Test) (targets []string) {
	x := r.names()
	if len(test.Command) == 0 || len(x.byFile) == 0 {
		return nil
	}
	targets = x.inText(strings.Join(slices.Concat(test.Command[1:], test.Environment), " "))
	for _, word := range test.Command {
		file := hostfs.Abs(test.Dir, word)
		if name := x.programs[x.realPath(file)]; name != "" {
			targets = append(targets, x.ofTarget(name)...)
		} else {
			targets = append(targets, x.ofScript(file)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(targets)))
}

// isScript reports whether a test starts something other than a program of the tree.
func (x *nameIndex) isScript(test *build.Test) bool {
	return len(test.Command) > 0 && x.programs[x.realPath(test.Command[0])] == ""
}

func (x *nameIndex) inText(text string) (targets []string) {
	for path := range impact.Paths(strings.ToLower(text)) {
		targets = append(targets, x.byFile[filepath.Base(path)]...)
	}
	return slices.Compact(slices.Sorted(slices.Values(targets)))
}

func (x *nameIndex) ofScript(file string) []string {
	targets, known := x.inScript[file]
	if !known {
		if data, err := hostfs.Read(file, limit.TestScript); err == nil && bytes.IndexByte(data, 0) < 0 {
			targets = x.inText(string(data))
		}
		x.inScript[file] = targets
	}
	return targets
}

func (x *nameIndex) ofTarget(name string) []string {
	targets, known := x.inTarget[name]
	if known {
		return targets
	}
	var literals strings.Builder
	for _, text := range x.sources.of(x.parts[name], x.parts) {
		for line := range strings.Lines(text) {
			if start := strings.TrimLeft(line, " \t#"); strings.HasPrefix(start, "include") || strings.HasPrefix(start, "//") {
				continue
			}
			if first, last := strings.IndexByte(line, '"'), strings.LastIndexByte(line, '"'); first < last {
				for i, piece := range strings.Split(strings.ReplaceAll(line[first:last], `\"`, " "), `"`) {
					if i%2 == 1 {
						literals.WriteString(piece + " ")
					}
				}
			}
		}
	}
	x.inTarget[name] = x.inText(literals.String() + strings.Join(x.parts[name].Definitions, " "))
	return x.inTarget[name]
}

// isKeptFresh reports whether a test may rely on a target: the default build makes it, or someone has built it.
func isKeptFresh(part build.Part) bool {
	return hasUsableFile(part) && (part.Default || !isMissing(part))
}

// buildNamed builds the targets that the tests name and, if one of them is a script, the default ones.
// Their own programs have been built. It reports whether it started a build.
func (r *Runner) buildNamed(ctx context.Context, tests []*build.Test) (started bool, err error) {
	b := &r.built
	if !b.partly && !b.all || len(r.unbuiltParts()) == 0 {
		return false, nil
	}
	named, hasScript := map[string]bool{}, false
	remembered := usage.LoadHelpers(r.lease.Tree.Info())
	for _, test := range r.mayUseFiles(tests) {
		hasScript = hasScript || r.names().isScript(test)
		for _, name := range remembered[test.Name] {
			named[name] = named[name] || !r.parts()[name].Default // BuildFor has tried the default ones.
		}
		for _, name := range r.NamedBy(test) {
			// A test that builds a target may be there for the compiler's messages.
			named[name] = named[name] || r.parts()[name].Default || !slices.Contains(test.Command, "--build")
		}
	}
	if started = hasScript && !b.all; started {
		// The watch shows whether a target that fails here, and that no test names, matters.
		if err := r.Build(ctx); fault.Is(err, errcode.CompileFailed) {
			b.listChanged = true
			r.warnOfBrokenTarget()
		} else if err != nil {
			return true, err
		}
	}
	maps.DeleteFunc(named, func(_ string, wanted bool) bool { return !wanted })
	var required, optional []string
	for _, name := range b.without(slices.Collect(maps.Keys(named))) {
		if part := r.parts()[name]; part.Default {
			required = append(required, name)
		} else if isKeptFresh(part) {
			optional = append(optional, name)
		}
	}
	if len(required) > 0 {
		if err := r.Build(ctx, required...); err != nil {
			return true, err
		}
	}
	return started || len(required)+len(optional) > 0, r.buildIfPossible(ctx, optional)
}

// unbuiltParts returns the targets that a test may rely on, and that may be out of date.
func (r *Runner) unbuiltParts() (names []string) {
	for name, part := range r.parts() {
		if !r.built.names[name] && isKeptFresh(part) {
			names = append(names, name)
		}
	}
	return names
}

// mayUseFiles returns the enabled tests, but for those whose programs can neither open nor look for a file.
func (r *Runner) mayUseFiles(tests []*build.Test) []*build.Test {
	var targets []build.Target
	for _, part := range r.parts() {
		targets = append(targets, part.Target)
	}
	programs := usage.NewPrograms(targets)
	return slices.DeleteFunc(slices.Clone(tests), func(test *build.Test) bool {
		return test.Disabled || programs.Reach(test) == usage.SelfContained
	})
}
