package compdb

import (
	"path/filepath"
	"slices"
	"strings"
)

// A searchPath is where a compiler looks for headers. Flag sets that have the
// same folders share one, and so share the work of following includes.
type searchPath struct {
	folders []searchFolder
	// angled is the index of the first folder for #include <...>.
	angled int
	found  map[headerName]location
	nodes  map[string]*node
}

type searchFolder struct {
	path   string
	system bool
}

// A location is a header that was found. The zero value is none.
type location struct {
	path string
	// via is the folder of the search path that led to it, if one did.
	via string
	// system is set if it was found in a folder whose headers give no warnings.
	system bool
}

// hostFolders stand in for those of a compiler that has no record.
var hostFolders = []string{"/usr/local/include", "/usr/include/" + hostTriple() + "-gnu", "/usr/include"}

func (p *Project) searchPathOf(f *flagSet) *searchPath {
	g := p.includes()
	if s := g.pathOf[f]; s != nil {
		return s
	}
	folders := func(name string) (paths []string) {
		for _, value := range slices.Concat(f.values(name), p.added.values(name)) {
			paths = append(paths, f.folder(value))
		}
		return paths
	}
	system := folders("-isystem")
	if c := f.compiler; !f.has("-nostdinc") {
		system = slices.Concat(system, c.cxxFolders, c.ownFolders, c.systemFolders)
		if len(c.systemFolders) == 0 && !c.isCross() && !f.msvc {
			system = append(system, hostFolders...)
		}
	}
	system = append(system, folders("-idirafter")...)
	quoted := folders("-iquote")
	// A folder that is named as both kinds is searched as a system folder.
	plain := slices.DeleteFunc(folders("-I"), func(path string) bool { return slices.Contains(system, path) })
	key := digest(digest(quoted...), digest(plain...), digest(system...))
	if g.paths[key] == nil {
		s := &searchPath{angled: len(quoted), found: map[headerName]location{}, nodes: map[string]*node{}}
		for i, path := range slices.Concat(quoted, plain, system) {
			s.folders = append(s.folders, searchFolder{path, i >= len(quoted)+len(plain)})
		}
		g.paths[key] = s
	}
	g.pathOf[f] = g.paths[key]
	return g.paths[key]
}

// resolve finds the header that a file in dir includes.
func (p *Project) resolve(s *searchPath, dir string, h headerName) location {
	if filepath.IsAbs(h.name) {
		return location{path: p.disk.find(filepath.Dir(h.name), filepath.Base(h.name))}
	}
	if h.quoted {
		if path := p.disk.find(dir, h.name); path != "" {
			return location{path: path}
		}
	}
	found, known := s.found[h]
	if !known {
		folders := s.folders
		if !h.quoted {
			folders = folders[s.angled:]
		}
		found = p.firstIn(folders, h.name, "")
		s.found[h] = found
	}
	return found
}

// resolveDirective is resolve for any directive of a file that names a header.
func (p *Project) resolveDirective(s *searchPath, from string, d directive, h headerName) location {
	if d.name != "include_next" {
		return p.resolve(s, filepath.Dir(from), h)
	}
	at := slices.IndexFunc(s.folders, func(f searchFolder) bool { return p.disk.find(f.path, h.name) == from })
	if at < 0 {
		dir := filepath.Dir(from)
		at = slices.IndexFunc(s.folders, func(f searchFolder) bool { return p.disk.realFolder(f.path) == dir })
	}
	return p.firstIn(s.folders[at+1:], h.name, from)
}

func (p *Project) firstIn(folders []searchFolder, name, except string) location {
	for _, f := range folders {
		if path := p.disk.find(f.path, name); path != "" && path != except {
			return location{path, f.path, f.system}
		}
	}
	return location{}
}

// installedPrefixes hold the headers that only a package manager changes.
var installedPrefixes = []string{
	"/usr/include/", "/usr/lib/", "/usr/lib64/", "/nix/store/", "/opt/homebrew/", "/Library/", "/Applications/",
	"C:/Program Files",
}

// isInstalled reports whether a header came with the system or a compiler.
// There are many of those, so what they include is not followed.
func (p *Project) isInstalled(path string) bool {
	if within(p.opts.Root, path) {
		return false
	}
	slashed := filepath.ToSlash(path)
	if slices.ContainsFunc(installedPrefixes, func(prefix string) bool { return strings.HasPrefix(slashed, prefix) }) {
		return true
	}
	for _, c := range p.compilers {
		folders := slices.Concat(c.cxxFolders, c.ownFolders)
		if c.isCross() {
			folders = append(folders, c.systemFolders...)
		}
		if slices.ContainsFunc(folders, func(dir string) bool { return within(p.disk.realFolder(dir), path) }) {
			return true
		}
	}
	return false
}

func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && strings.HasPrefix(rest, string(filepath.Separator))
}

// forcedIncludes returns the headers that the command itself includes, in order.
// One that is not found has no path.
func (p *Project) forcedIncludes(f *flagSet) (names []string, found []location) {
	for _, name := range slices.Concat(f.values("-imacros"), f.values("-include")) {
		names = append(names, name)
		found = append(found, p.resolve(p.searchPathOf(f), f.directory, headerName{name, true}))
	}
	return names, found
}
