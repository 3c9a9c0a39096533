package compdb

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A preprocessor follows one unit's directives in order, as far as they can be
// followed without the compiler's own macros. Where a condition cannot be
// decided it takes every branch, and what is defined there becomes uncertain.
type preprocessor struct {
	*Project
	search *searchPath
	// deep makes it read the system's headers too, for their macros.
	deep bool
	// target is the file whose inclusion is looked for, or nil. skip is how many of its inclusions come before that one.
	target *file
	skip   int

	macros macros
	absent map[string]bool
	stack  []*frame
	steps  int
	// roots are the readings of the forced includes and the main file.
	roots []*frame

	// reads says how surely each file is read.
	reads map[*file]truth
	// aliases maps the paths with links, by which Clang will ask for files, to the real ones.
	aliases map[string]string
	// computed holds the files that were named by a macro.
	computed []location
	// entered holds a frame for each inclusion of the target, or nil where a guard keeps it from being read.
	entered []*frame
	// earlier holds those that ended before the wanted inclusion began.
	earlier []*frame
	// found is the wanted inclusion, and includers are the files that name
	// the target and are read before that, or from within the target.
	found     *inclusion
	includers []*frame
}

// A frame is one reading of a file.
type frame struct {
	location
	// spelled is the path as Clang forms it.
	spelled string
	file    *file
	outline *outline
	// live says, for each directive, whether the text after it is read.
	live []truth
	// headers holds what each #include leads to, by the index of its directive.
	headers map[int]location
	// children holds the reading that each #include began, if it began one.
	children map[int]*frame
	// at is the directive being followed.
	at int
}

// An inclusion is the state of the preprocessor as it enters a file.
type inclusion struct {
	// forced counts the forced includes that were read whole before the chain began.
	forced int
	// chain leads from the main file or a forced include to the file's includer.
	chain  []step
	macros macros
	system bool
	// branches says which parts of the file itself are read.
	branches []truth
}

// A step is an #include of a chain.
type step struct {
	*frame
	directive int
}

const (
	// maxIncludeDepth and maxSteps end headers that include themselves, as for repetition.
	maxIncludeDepth = 64
	maxSteps        = 2_000_000
)

func (p *Project) preprocess(u *Unit, target *file, deep bool) *preprocessor {
	return p.preprocessPast(u, target, 0, deep)
}

// preprocessPast is preprocess for a later inclusion of the target than the first.
func (p *Project) preprocessPast(u *Unit, target *file, skip int, deep bool) *preprocessor {
	r := &preprocessor{Project: p, search: p.searchPathOf(u.flags), deep: deep, target: target, skip: skip}
	r.reads, r.aliases = map[*file]truth{}, map[string]string{}
	r.macros, r.absent = u.flags.predefined()
	_, forced := p.forcedIncludes(u.flags)
	for i, at := range append(forced, location{path: u.File}) {
		if found := r.found; at.path != "" {
			if r.enter(at, at.path, yes); r.found != found {
				r.found.forced = i
			}
		}
	}
	return r
}

func (r *preprocessor) enter(at location, spelled string, live truth) {
	f := r.disk.file(r.disk.target(at.path))
	if f == r.target {
		r.entered = append(r.entered, nil)
	}
	if f == r.target && len(r.entered) == r.skip+1 {
		r.found = &inclusion{macros: maps.Clone(r.macros), system: at.system}
		for _, open := range r.stack {
			r.found.chain = append(r.found.chain, step{open, open.at})
		}
	}
	before := r.reads[f]
	r.reads[f] = max(before, live)
	if len(r.stack) == maxIncludeDepth || !r.deep && len(r.stack) > 0 && r.isInstalled(f.path) {
		return
	}
	o := f.scanned()
	if before != no && (o.once || r.macros[o.guard] != nil) {
		if before >= live {
			return
		}
		delete(r.macros, o.guard) // read again, so that its macros become certain
	}
	current := &frame{location: at, spelled: spelled, file: f, outline: o}
	current.live, current.headers = make([]truth, len(o.directives)), map[int]location{}
	if f == r.target {
		r.entered[len(r.entered)-1] = current
		if r.found != nil && r.found.branches == nil {
			r.found.branches = current.live
		}
	}
	// A file that the unit reaches only after the target is no part of the target's context.
	belowTarget := slices.ContainsFunc(r.stack, func(open *frame) bool { return open.file == r.target })
	inContext := r.target != nil && (r.found == nil || belowTarget)
	if len(r.stack) == 0 {
		r.roots = append(r.roots, current)
	} else {
		parent := r.stack[len(r.stack)-1]
		parent.children[parent.at] = current
	}
	current.children = map[int]*frame{}
	r.stack = append(r.stack, current)
	r.run(current, live)
	r.stack = r.stack[:len(r.stack)-1]
	if f == r.target && r.found == nil {
		r.earlier = append(r.earlier, current)
	}
	if inContext && f != r.target && slices.ContainsFunc(slices.Collect(maps.Values(current.headers)), r.isTarget) {
		r.includers = append(r.includers, current)
	}
}

func (r *preprocessor) isTarget(at location) bool {
	return at.path != "" && r.disk.target(at.path) == r.target.path
}

// A conditional is an open #if.
type conditional struct {
	// outer says whether the text around it is read, and taken whether an earlier branch was.
	outer, taken truth
}

func (r *preprocessor) run(f *frame, live truth) {
	var open []conditional
	for i, d := range f.outline.directives {
		if r.steps++; r.steps > maxSteps {
			return
		}
		f.at = i
		if d.opens() {
			open = append(open, conditional{outer: live})
		}
		switch last := len(open) - 1; {
		case d.opens(), d.continues() && last >= 0:
			c := &open[last]
			if live = min(c.outer, c.taken.not()); live != no {
				holds := r.holds(f, i)
				live, c.taken = min(live, holds), max(c.taken, holds)
			}
		case d.name == "endif" && last >= 0:
			live, open = open[last].outer, open[:last]
		case d.isInclude():
			r.include(f, i, live)
		case live != no:
			r.define(f, d, live)
		}
		f.live[i] = live
	}
}

// holds evaluates the condition of a branch.
func (r *preprocessor) holds(f *frame, i int) truth {
	d := f.outline.directives[i]
	name := cxxlex.WordAt(d.operand, 0)
	if f.outline.guard != "" && i == f.outline.guardAt && r.macros[f.outline.guard] == nil {
		return yes
	}
	switch d.name {
	case "else":
		return yes
	case "ifdef", "elifdef":
		return r.isDefined(name)
	case "ifndef", "elifndef":
		return r.isDefined(name).not()
	}
	e := expander{macros: r.macros, inCondition: true}
	if tokens := e.expand(tokensOf(d.operand), nil); !e.uncertain {
		return evaluate(tokens, r)
	}
	return maybe
}

func (r *preprocessor) isDefined(name string) truth {
	m := r.macros[name]
	reserved := len(name) > 1 && name[0] == '_' && (name[1] == '_' || 'A' <= name[1] && name[1] <= 'Z')
	switch {
	case m != nil && !m.uncertain:
		return yes
	case m != nil, reserved && !r.absent[name]:
		return maybe
	}
	return no
}

func (r *preprocessor) hasInclude(h headerName) truth {
	if r.resolve(r.search, filepath.Dir(r.stack[len(r.stack)-1].path), h).path != "" {
		return yes
	} else if h.quoted {
		return no
	}
	return maybe // the compiler may have folders that are not known
}

// define follows a directive that is neither a condition nor an #include.
func (r *preprocessor) define(f *frame, d directive, live truth) {
	name := cxxlex.WordAt(d.operand, 0)
	old := r.macros[name]
	switch {
	case name == "":
	case d.name == "pragma":
		f.system = f.system || strings.HasSuffix(d.operand, "system_header")
	case d.name == "define" && (live == yes || old == nil):
		r.macros[name] = &macro{definition: d.operand, uncertain: live == maybe}
	case d.name == "undef" && live == yes:
		delete(r.macros, name)
		r.absent[name] = true
	case (d.name == "define" || d.name == "undef") && old != nil:
		r.macros[name] = &macro{definition: old.definition, uncertain: true}
		if d.name == "define" && !old.uncertain {
			r.macros[name].definition = d.operand
		}
	}
}

func (r *preprocessor) include(f *frame, i int, live truth) {
	d := f.outline.directives[i]
	h, literal := parseHeaderName(d.operand)
	if !literal {
		e := expander{macros: r.macros}
		h, _ = parseHeaderName(strings.Join(e.expand(tokensOf(d.operand), nil), ""))
	}
	at := r.resolveDirective(r.search, f.path, d, h)
	if at.path == "" {
		return
	}
	at.system = at.system || f.system
	f.headers[i] = at
	spelled := hostfs.Abs(cmp.Or(at.via, filepath.Dir(f.spelled)), h.name)
	if spelled != at.path {
		r.aliases[spelled] = at.path
	}
	if !literal {
		r.computed = append(r.computed, at)
	}
	if live != no {
		r.enter(at, spelled, live)
	}
}

// computedIncludes returns the headers that a unit includes through macros. Beside those that
// the preprocessor comes to, it takes every definition of the macro that is a header's name.
func (p *Project) computedIncludes(u *Unit, reached []*node) (nodes []*node) {
	r := p.preprocess(u, nil, false)
	includers := map[string][]string{}
	for _, n := range reached {
		if !n.computed {
			continue
		}
		for _, d := range n.file.outline.directives {
			if d.isInclude() && cxxlex.IsIdentifier(d.operand) {
				includers[d.operand] = append(includers[d.operand], n.path)
			}
		}
	}
	for _, n := range reached {
		if !n.followed {
			continue
		}
		for _, d := range n.file.outline.directives {
			name := cxxlex.WordAt(d.operand, 0)
			for _, includer := range includers[name] {
				if h, ok := parseHeaderName(strings.TrimSpace(d.operand[len(name):])); ok && d.name == "define" {
					r.computed = append(r.computed, p.resolve(r.search, filepath.Dir(includer), h))
				}
			}
		}
	}
	for _, at := range r.computed {
		if at.path != "" {
			nodes = append(nodes, p.node(r.search, at))
		}
	}
	return nodes
}

const (
	// maxTried bounds the readers that are preprocessed to find the best one.
	maxTried = 128
	// maxRemembered bounds the units for which the result is kept.
	maxRemembered = 256
)

// surely says how surely a unit's conditions lead to a file.
func (p *Project) surely(u *Unit, f *file) truth {
	g := p.includes()
	if g.reads[u] == nil {
		if len(g.reads) == maxRemembered {
			clear(g.reads)
		}
		g.reads[u] = p.preprocess(u, nil, false).reads
	}
	return g.reads[u][f]
}

// preferActive moves to the front the reader whose conditions most surely lead to the file.
func (p *Project) preferActive(units []*Unit, f *file) []*Unit {
	if len(units) < 2 {
		return units
	}
	// Units with the same flags mostly agree, so one of each set is tried first.
	var first, rest []int
	seen := map[*flagSet]bool{}
	for i, u := range units {
		if seen[u.flags] {
			rest = append(rest, i)
		} else {
			first, seen[u.flags] = append(first, i), true
		}
	}
	best, surest := 0, no
	for _, i := range append(first, rest...)[:min(len(units), maxTried)] {
		if sure := p.surely(units[i], f); sure > surest {
			best, surest = i, sure
		}
		if surest == yes {
			break
		}
	}
	return slices.Concat(units[best:best+1], units[:best], units[best+1:])
}

// Reads reports whether a unit's #if conditions can lead to a file. It is
// narrower than Inputs, and can err where they test a macro of the system's headers.
func (p *Project) Reads(u *Unit, file string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.surely(u, p.disk.file(p.disk.target(file))) != no
}
