package compdb

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// graph says which files may include which. It ignores #if, and is built as it
// is needed. It is dropped whole when a directive or a folder changes; building
// it again reads only the files that changed.
type graph struct {
	paths  map[string]*searchPath
	pathOf map[*flagSet]*searchPath
	nodes  map[*file][]*node
	// roots holds, for each unit, its main file and what it reads other than by a plain #include.
	roots map[*Unit][]*node
	// indirect is set once any file has a computed include or an import.
	indirect bool
	// whole is set once every unit has its roots.
	whole bool

	// The rest remembers answers.
	arguments map[argumentsKey]translation
	modules   map[string][]*Unit
	readers   map[*file][]*Unit
	guesses   map[string]*Unit
	reads     map[*Unit]map[*file]truth
}

// A node is a file under one search path.
type node struct {
	location
	file       *file
	search     *searchPath
	installed  bool
	next, back []*node
	// missing holds the names that it includes and that are not found.
	missing []string
	// followed is set once next is filled.
	followed bool
	// computed is set if the file has an #include of a macro.
	computed bool
}

// An Input is a file that a unit may read.
type Input struct {
	Path string
	// Library is set for a file outside the workspace, in a folder of the system or the compiler.
	Library bool
}

func (p *Project) includes() *graph {
	if p.graph.paths == nil {
		p.graph = graph{
			paths: map[string]*searchPath{}, pathOf: map[*flagSet]*searchPath{}, nodes: map[*file][]*node{},
			roots: map[*Unit][]*node{}, readers: map[*file][]*Unit{}, guesses: map[string]*Unit{},
			reads: map[*Unit]map[*file]truth{}, arguments: map[argumentsKey]translation{},
		}
	}
	return &p.graph
}

func (p *Project) node(s *searchPath, at location) *node {
	n := s.nodes[at.path]
	if n == nil {
		n = &node{location: at, file: p.disk.file(p.disk.target(at.path)), search: s}
		n.installed = p.isInstalled(n.file.path)
		s.nodes[at.path] = n
		p.graph.nodes[n.file] = append(p.graph.nodes[n.file], n)
	}
	return n
}

// follow fills in all that the nodes lead to, a level at a time, so that files are read in parallel.
func (p *Project) follow(level []*node) {
	for len(level) > 0 {
		var files []*file
		var open, next []*node
		for _, n := range level {
			if !n.followed && !n.installed {
				n.followed = true
				open, files = append(open, n), append(files, n.file)
			}
		}
		scanAll(files)
		for _, n := range open {
			p.link(n)
			next = append(next, n.next...)
		}
		level = next
	}
}

func (p *Project) link(n *node) {
	for _, d := range n.file.outline.directives {
		if !d.isInclude() && d.name != "embed" {
			continue
		}
		h, literal := parseHeaderName(d.operand)
		if !literal {
			n.computed = true
		} else if at := p.resolveDirective(n.search, n.path, d, h); at.path != "" {
			at.system = at.system || n.system
			included := p.node(n.search, at)
			n.next, included.back = append(n.next, included), append(included.back, n)
		} else {
			n.missing = append(n.missing, h.name)
		}
	}
	p.graph.indirect = p.graph.indirect || n.computed || len(n.file.outline.imports) > 0
}

// startOf returns the nodes of a unit's main file and forced includes.
func (p *Project) startOf(u *Unit) []*node {
	s := p.searchPathOf(u.flags)
	start := []*node{p.node(s, location{path: u.File})}
	start[0].installed = false
	_, forced := p.forcedIncludes(u.flags)
	for _, name := range p.added.values("-include") {
		forced = append(forced, p.resolve(s, u.Directory, headerName{name, true}))
	}
	for _, at := range forced {
		if at.path != "" {
			start = append(start, p.node(s, at))
		}
	}
	return start
}

func (p *Project) rootsOf(u *Unit) []*node {
	g := p.includes()
	if roots, known := g.roots[u]; known {
		return roots
	}
	roots := p.startOf(u)
	g.roots[u] = roots // modules that import each other end here
	p.follow(roots)
	if g.indirect {
		reached := closure(roots)
		if slices.ContainsFunc(reached, func(n *node) bool { return n.computed }) {
			roots = append(roots, p.computedIncludes(u, reached)...)
			p.follow(roots)
		}
		for _, name := range importsOf(reached) {
			if provider := p.providerOf(name, u); provider != nil {
				roots = append(roots, p.rootsOf(provider)...)
			}
		}
	}
	seen := map[*node]bool{}
	g.roots[u] = slices.DeleteFunc(slices.Clone(roots), func(n *node) bool {
		repeated := seen[n]
		seen[n] = true
		return repeated
	})
	return g.roots[u]
}

// closure returns the nodes and all that they include, nearest first.
func closure(roots []*node) []*node {
	var all []*node
	seen := map[*node]bool{}
	add := func(nodes []*node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				all = append(all, n)
			}
		}
	}
	add(roots)
	for i := 0; i < len(all); i++ {
		add(all[i].next)
	}
	return all
}

// Inputs returns every file that a unit may read, its main file first. Branches
// of #if are all followed. What the system's own headers include is left out.
func (p *Project) Inputs(u *Unit) []Input {
	p.mu.Lock()
	defer p.mu.Unlock()
	nodes := closure(p.rootsOf(u))
	inputs, seen := []Input{{Path: u.File}}, map[string]bool{u.File: true}
	for _, n := range nodes {
		if path := n.file.path; !seen[path] {
			seen[path] = true
			inputs = append(inputs, Input{path, n.installed || n.system && !within(p.opts.Root, path)})
		}
	}
	return inputs
}

// followAll builds the graph of every unit.
func (p *Project) followAll() {
	if g := p.includes(); !g.whole {
		var start []*node
		for _, u := range p.units {
			start = append(start, p.startOf(u)...)
		}
		p.follow(start)
		for _, u := range p.units {
			p.rootsOf(u)
		}
		g.whole = true
	}
}

// Readers returns the units that may read a file, as their main file or through
// includes and imports at any depth. The first is the best to read it with: its
// own unit, or else one whose #if conditions lead to it.
func (p *Project) Readers(file string) []*Unit {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.followAll()
	f := p.disk.files[p.disk.target(file)]
	if f == nil {
		return nil
	}
	readers, known := p.graph.readers[f]
	if !known {
		readers = p.preferActive(p.nearestReaders(f), f)
		p.graph.readers[f] = readers
	}
	return slices.Clone(readers)
}

// nearestReaders sorts a file's readers: its own units, the source of the same
// name, then by the length of the include chain and the distance between folders.
func (p *Project) nearestReaders(f *file) []*Unit {
	depth := map[*node]int{}
	queue := slices.Clone(p.graph.nodes[f])
	for _, n := range queue {
		depth[n] = 0
	}
	for i := 0; i < len(queue); i++ {
		for _, includer := range queue[i].back {
			if _, seen := depth[includer]; !seen {
				depth[includer] = depth[queue[i]] + 1
				queue = append(queue, includer)
			}
		}
	}
	type candidate struct {
		unit *Unit
		rank [3]int
	}
	var candidates []candidate
	for _, u := range p.units {
		for i, root := range p.graph.roots[u] {
			steps, reads := depth[root]
			if !reads {
				continue
			}
			kind := 2
			if i == 0 && steps == 0 {
				kind = 0
			} else if stem(u.File) == stem(f.path) {
				kind = 1
			}
			candidates = append(candidates, candidate{u, [3]int{kind, steps + min(i, 1), -sharedFolders(u.File, f.path)}})
			break
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(a.rank[:], b.rank[:]) })
	units := make([]*Unit, len(candidates))
	for i, c := range candidates {
		units[i] = c.unit
	}
	return units
}

func stem(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return cmp.Or(name, path)
}

// sharedFolders counts the folders with which two paths both start.
func sharedFolders(a, b string) (count int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == filepath.Separator {
			count++
		}
	}
	return count
}
