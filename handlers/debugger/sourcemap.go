package debugger

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A sourceMap undoes -ffile-prefix-map and -fdebug-prefix-map, after which debug information has paths that
// lead nowhere. It learns the prefixes from the program's own sources, so that a system library's abort.c
// is not taken for the workspace's. That means reading the debug information, which is put off until needed.
type sourceMap struct {
	// roots are the folders that a prefix may stand for, the likeliest first.
	roots     []string
	readUnits func() []unit

	isLearnt bool
	prefixes []prefix
	sources  []string // the files of the units
	resolved map[string]string
}

// A prefix is what debug information has in the place of a folder. It is "." for nothing.
type prefix struct{ recorded, root string }

func newSourceMap(workspace string, p plan) *sourceMap {
	m := &sourceMap{roots: []string{workspace}, resolved: map[string]string{}}
	m.readUnits = sync.OnceValue(func() []unit { return readUnits(p.Command) })
	inside := workspace + string(filepath.Separator)
	for dir := filepath.Dir(p.Path); strings.HasPrefix(dir, inside); dir = filepath.Dir(dir) {
		m.roots = slices.Insert(m.roots, 1, dir)
	}
	entries, _ := os.ReadDir(workspace) // The workspace itself remains.
	for _, e := range entries {
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			m.roots = append(m.roots, filepath.Join(workspace, e.Name()))
		}
	}
	return m
}

func isReal(file string) bool { return filepath.IsAbs(file) && hostfs.IsFile(file) }

// guess finds the longest end of a path that names a file under a root.
func (m *sourceMap) guess(recorded string) (prefix, bool) {
	parts := strings.SplitAfter(recorded, "/")
	for i := range parts {
		for _, root := range m.roots {
			if rest := path.Join(parts[i:]...); filepath.IsLocal(rest) && hostfs.IsFile(filepath.Join(root, rest)) {
				return prefix{path.Clean(strings.Join(parts[:i], "")), root}, true
			}
		}
	}
	return prefix{}, false
}

// apply returns the file that a recorded path stands for, or "" if the path lacks the prefix.
func (p prefix) apply(recorded string) string {
	rest, ok := strings.CutPrefix(recorded, strings.TrimSuffix(p.recorded, "/")+"/")
	if !ok && (p.recorded != "." || path.IsAbs(recorded)) {
		return ""
	}
	return filepath.Join(p.root, rest)
}

func (m *sourceMap) learn() {
	if m.isLearnt {
		return
	}
	m.isLearnt = true
	var lost []string
	found := map[prefix]int{}
	for _, u := range m.readUnits() {
		if isReal(u.path()) {
			m.sources = append(m.sources, u.path())
			continue
		}
		p, ok := m.guess(u.path())
		if !ok {
			lost = append(lost, u.path())
			continue
		}
		m.sources = append(m.sources, p.apply(u.path()))
		candidates := []prefix{p}
		if !path.IsAbs(u.dir) && !path.IsAbs(u.name) {
			// A debugger may put a relative folder in front twice.
			candidates = append(candidates, prefix{path.Join(u.dir, p.recorded), p.root})
		}
		for _, p := range candidates {
			if found[p]++; found[p] == 1 {
				m.prefixes = append(m.prefixes, p)
			}
		}
	}
	// A library that was built elsewhere may share a file's name with the workspace, but not most of its names.
	m.prefixes = slices.DeleteFunc(m.prefixes, func(p prefix) bool {
		missing := 0
		for _, recorded := range lost {
			if p.apply(recorded) != "" {
				missing++
			}
		}
		return missing > found[p] && path.IsAbs(p.recorded)
	})
}

// resolve returns the file that a debugger's path stands for, or else that path.
func (m *sourceMap) resolve(recorded string) string {
	file, known := m.resolved[recorded]
	if known {
		return file
	}
	file = recorded
	if clean := path.Clean(recorded); recorded != "" && !isReal(recorded) {
		if _, isPossible := m.guess(clean); isPossible {
			m.learn()
		}
		if i := slices.IndexFunc(m.prefixes, func(p prefix) bool { return isReal(p.apply(clean)) }); i >= 0 {
			file = m.prefixes[i].apply(clean)
		}
	}
	m.resolved[recorded] = file
	return file
}

// ending returns the part of a file's path that the debug information has kept, by which both debuggers
// find it too. It is "" if no prefix was replaced, or if only another source could be found by it.
func (m *sourceMap) ending(file string) (ending string) {
	m.learn()
	for _, p := range m.prefixes {
		rel, err := filepath.Rel(p.root, file)
		if err == nil && filepath.IsLocal(rel) && (ending == "" || len(rel) < len(ending)) {
			ending = filepath.ToSlash(rel)
		}
	}
	endsAlike := func(source string) bool { return strings.HasSuffix(filepath.ToSlash(source), "/"+ending) }
	if !slices.Contains(m.sources, file) && slices.ContainsFunc(m.sources, endsAlike) {
		return ""
	}
	return ending
}

// hasOnlyLines reports whether a file was compiled without variables, as with -g1.
// A header counts as that if every source was.
func (m *sourceMap) hasOnlyLines(file string) bool {
	units := m.readUnits()
	if i := slices.IndexFunc(units, func(u unit) bool { return m.resolve(u.path()) == filepath.Clean(file) }); i >= 0 {
		return units[i].onlyLines
	}
	return len(units) > 0 && !slices.ContainsFunc(units, func(u unit) bool { return !u.onlyLines })
}
