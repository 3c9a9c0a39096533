package compdb

import "fmt"

// Variants returns the units that between them cover the ways in which the build
// reads a file, the best first. For a source, that is one for each set of flags.
// For a header, it is one for each choice of its #if branches, in C and in C++.
//
// It returns at least one unit. If the build does not read the file, that is a
// reader whose conditions leave it out, or a guess, and its Command has a Doubt.
func (p *Project) Variants(file string) (variants []*Unit) {
	units, compiled := p.Own(file), true
	if len(units) == 0 {
		units, compiled = p.Readers(file), false
	}
	if len(units) == 0 {
		return []*Unit{p.Guess(file)}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	target := p.disk.file(p.disk.target(file))
	covered, seen := map[*flagSet]bool{}, map[string]bool{}
	tried := 0
	for _, u := range units {
		if covered[u.flags] || tried == maxTried {
			continue
		}
		way := u.flags.id
		if !compiled {
			tried++
			r := p.preprocess(u, target, false)
			if r.found == nil {
				continue
			}
			if languageOfName(file) == "" {
				way = fmt.Sprint(u.IsC(), r.found.branches)
			}
		}
		if covered[u.flags] = true; !seen[way] {
			seen[way], variants = true, append(variants, u)
		}
	}
	if len(variants) == 0 {
		return units[:1]
	}
	return variants
}

// Below returns a file and all that it may include, with the search path of a unit.
func (p *Project) Below(file string, u *Unit) (paths []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := []*node{p.node(p.searchPathOf(u.flags), location{path: p.disk.withRealFolder(file)})}
	p.follow(start)
	for _, n := range closure(start) {
		paths = append(paths, n.file.path)
	}
	return paths
}
