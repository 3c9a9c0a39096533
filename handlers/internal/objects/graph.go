package objects

import (
	"debug/elf"
	"strings"
)

// graph holds the references between an object's functions and virtual tables.
type graph struct {
	references []reference
	inlined    []*symbol
	incoming   map[*symbol][]*reference // By the body referred to, made on first use.
}

// reference says that the code or virtual table of one symbol names another. from is nil outside any function.
type reference struct {
	from, to *symbol
	at       Place
}

// site is an address at which a section names a symbol.
type site struct {
	address uint64
	to      *symbol
}

// section is the bytes of a loaded section, with what its relocations say.
type section struct {
	base      uint64
	data      []byte
	sites     []site
	relocated map[uint64]bool // By address.
}

func readGraph(m *image, d *debugInfo) (*graph, error) {
	g := &graph{}
	inlined, err := readInlinedCalls(m, d)
	if err != nil {
		return nil, err
	}
	g.references, g.inlined = inlined.references, inlined.functions

	s := section{relocated: map[uint64]bool{}}
	for i, header := range m.Sections {
		isCode := header.Flags&elf.SHF_EXECINSTR != 0
		mayHoldTables := strings.HasPrefix(header.Name, ".data.rel.ro") || strings.HasPrefix(header.Name, ".rodata")
		if m.bases[i] == 0 || !isCode && !mayHoldTables {
			continue
		}
		s.base, s.data, s.sites = m.bases[i], m.contents(header), s.sites[:0]
		for r := range m.relocationsOf(i) {
			s.relocated[s.base+r.offset] = true
			if to := m.target(r, s.data); to != nil {
				s.sites = append(s.sites, site{s.base + r.offset, to})
			}
		}
		if isCode {
			s.addResolvedSites(m, d)
		}
		for _, site := range s.sites {
			from := m.bodyAround(site.address)
			if isCode {
				at := d.placeOf(site.address, from)
				g.references = append(g.references, reference{inlined.around(site.address, from), site.to, at})
			} else if from != nil && from.virtualTable {
				g.references = append(g.references, reference{from: from, to: site.to})
			}
		}
	}
	return g, nil
}

// isGlue reports whether a reference only joins a thunk, a clone or a variant of a constructor or destructor to the
// function proper. A destructor that deletes another object of its class calls in the other direction, and is no glue.
func (r *reference) isGlue() bool {
	if r.from == nil {
		return false
	}
	from, to := r.from.description(), r.to.description()
	if from.thunk {
		return true
	}
	if from.Symbol != to.Symbol || r.from.body == r.to.body {
		return false
	}
	return from.variant < to.variant || from.variant == to.variant && strings.Contains(r.to.name, ".")
}

// originFinder follows references backwards, from foreign code to the project's own.
type originFinder struct {
	graph *graph
	own   func(path string) bool
	paths map[string]bool
	found map[*symbol][]Place
}

func newOriginFinder(g *graph, own func(string) bool) *originFinder {
	return &originFinder{g, own, map[string]bool{"": false}, map[*symbol][]Place{}}
}

func (o *originFinder) isOwn(place Place) bool {
	own, known := o.paths[place.Path]
	if !known {
		own = o.own(place.Path)
		o.paths[place.Path] = own
	}
	return own
}

// of returns the own places from which a function is reached, in no order.
func (o *originFinder) of(function *symbol) []Place {
	if function == nil {
		return nil
	}
	places, known := o.found[function]
	if known {
		return places
	}
	seen := map[*symbol]bool{function.body: true}
	for queue := []*symbol{function.body}; len(queue) > 0; queue = queue[1:] {
		for _, r := range o.graph.referencesTo(queue[0]) {
			if o.isOwn(r.at) {
				places = append(places, r.at)
			} else if r.from != nil && !seen[r.from.body] {
				seen[r.from.body] = true
				queue = append(queue, r.from.body)
			}
		}
	}
	o.found[function] = places
	return places
}

func (g *graph) referencesTo(body *symbol) []*reference {
	if g.incoming == nil {
		g.incoming = map[*symbol][]*reference{}
		for i := range g.references {
			r := &g.references[i]
			g.incoming[r.to.body] = append(g.incoming[r.to.body], r)
		}
	}
	return g.incoming[body]
}
