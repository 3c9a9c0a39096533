package compdb

import (
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// importsOf returns the C++ modules that the files import.
func importsOf(nodes []*node) (names []string) {
	for _, n := range nodes {
		if n.followed {
			names = append(names, n.file.outline.imports...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// providerOf returns the unit that compiles a module's interface: of several, the nearest to its importer.
func (p *Project) providerOf(name string, importer *Unit) (provider *Unit) {
	g := p.includes()
	if g.modules == nil {
		g.modules = map[string][]*Unit{}
		files := make([]*file, len(p.units))
		for i, u := range p.units {
			files[i] = p.disk.file(p.disk.target(u.File))
		}
		scanAll(files)
		for i, u := range p.units {
			if provided := files[i].outline.provides; provided != "" {
				g.modules[provided] = append(g.modules[provided], u)
			}
		}
	}
	for _, u := range g.modules[name] {
		if provider == nil || sharedFolders(u.object, importer.object) > sharedFolders(provider.object, importer.object) {
			provider = u
		}
	}
	return provider
}

// moduleDoubt says why the modules that a unit imports cannot be relied on, if
// they cannot. Clang's tools read them from the files that the build made.
func (p *Project) moduleDoubt(u *Unit) string {
	if u.IsC() {
		return ""
	}
	built := map[string]string{}
	for _, o := range u.flags.options {
		if mapping, ok := strings.CutPrefix(o.name, "-fmodule-file="); ok {
			name, path, _ := strings.Cut(mapping, "=")
			built[name] = hostfs.Abs(u.Directory, path)
		}
	}
	roots := p.rootsOf(u)
	if !p.graph.indirect {
		return ""
	}
	for _, name := range importsOf(closure(roots)) {
		provider := p.providerOf(name, u)
		if provider == nil && built[name] == "" && name != "std" && name != "std.compat" {
			continue // a misspelling, which the compiler reports, or an import under a false #if
		}
		if !u.ByClang() {
			return fmt.Sprintf("it imports the module %s, which Clang's tools can read only from a build with Clang; "+
				"configure with the clang kit and build", name)
		}
		if version := u.flags.compiler.version; version != 0 && p.reader != 0 && version != p.reader {
			return fmt.Sprintf("it imports the module %s, which Clang %d builds and Clang %d's tools cannot read; "+
				"use the tools of the compiler's version", name, version, p.reader)
		}
		for _, o := range u.flags.options {
			if dir, ok := strings.CutPrefix(o.name, "-fprebuilt-module-path="); ok && !hostfs.Exists(built[name]) {
				built[name] = hostfs.Abs(hostfs.Abs(u.Directory, dir), strings.ReplaceAll(name, ":", "-")+".pcm")
			}
		}
		made := stampOf(built[name])
		if !made.exists {
			return fmt.Sprintf("it imports the module %s, which has not been built; build first", name)
		}
		newer := func(n *node) bool { return stampOf(n.file.path).modified > made.modified }
		if provider != nil && slices.ContainsFunc(closure(p.rootsOf(provider)), newer) {
			return fmt.Sprintf("it imports the module %s, which has changed since it was built; build first", name)
		}
	}
	return ""
}
