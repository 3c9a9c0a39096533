package index

import (
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// readersTried is how many of the sources that may include a header are indexed
// to find one that does. After that, the header is parsed by itself.
const readersTried = 2

// A plan is the compilations that one request waits for.
type plan struct {
	*Index
	jobs    []*job
	awaited map[string]bool
}

func (x *Index) newPlan() *plan { return &plan{Index: x, awaited: map[string]bool{}} }

// Cover starts the indexing that gives each file a view, and returns the files
// that wait for it. Any other that has no view cannot be parsed. The catalog is loaded.
func (x *Index) Cover(paths []string) (waiting []string) {
	p := x.newPlan()
	// The sources come first, since they bring most headers along.
	for _, sources := range []bool{true, false} {
		for _, path := range paths {
			if cxxfile.IsSource(path) == sources && p.cover(path) {
				waiting = append(waiting, path)
			}
		}
	}
	p.start()
	return waiting
}

// cover reports whether a file has to wait.
func (p *plan) cover(path string) bool {
	// A source may also be included by another, which can read it differently.
	if own := p.catalog.Project.Own(path); len(own) > 0 {
		return p.need(own[0], false)
	}
	if len(p.views[path]) > 0 {
		return false
	}
	readers := p.catalog.Readers(path)
	if slices.ContainsFunc(readers, func(u *compdb.Unit) bool { return p.awaited[u.ID()] }) {
		return true
	}
	tried := min(len(readers), readersTried)
	for _, of := range readers[:tried] {
		if p.unit(of); len(p.views[path]) > 0 {
			return false
		}
	}
	// Another reader may be in the cache from an earlier run, or on its way.
	for _, of := range readers {
		if p.units[of.ID()] == nil && p.queue.cache.record(of.File, of.ID()) != nil {
			if p.unit(of); len(p.views[path]) > 0 {
				return false
			}
		}
	}
	for _, of := range readers[:tried] {
		if p.need(of, false) {
			return true
		}
	}
	if len(readers) > 0 && readers[0].File == path {
		return false
	}
	return p.need(p.catalog.Project.Guess(path), false)
}

// Require starts the indexing of compilations, and returns those that wait for
// it. With alone, each has a run of its own, so its views are surely its own.
func (x *Index) Require(units []*compdb.Unit, alone bool) (waiting []*compdb.Unit) {
	p := x.newPlan()
	for _, u := range units {
		if p.need(u, alone) {
			waiting = append(waiting, u)
		}
	}
	p.start()
	return waiting
}

// need plans a compilation's indexing, and reports false if it is done.
func (p *plan) need(of *compdb.Unit, alone bool) bool {
	u, id := p.unit(of), of.ID()
	if u.record != nil && (u.record.Alone || !alone) {
		return false
	}
	if !p.awaited[id] && !p.queue.isComing(id, u.fingerprint, alone) {
		p.jobs = append(p.jobs, p.newJob(u, alone))
	}
	p.awaited[id] = true
	return true
}

func (p *plan) newJob(u *unit, alone bool) *job {
	j := &job{
		unitID: u.ID(), source: u.File, command: p.catalog.Project.Command(u.File, u.Unit),
		fingerprint: u.fingerprint, options: p.Options, inputs: map[string]bool{}, alone: alone,
	}
	j.group = fmt.Sprint(u.IsC(), j.command.Doubt != "")
	if u.Guessed() {
		j.group = guessedGroup + j.group
	}
	// Guessed flags must not change what is known of a file that the build reads.
	for _, path := range p.catalog.Inputs(u.Unit) {
		j.inputs[path] = !u.Guessed() || path == j.source || !p.catalog.IsBuilt(path)
	}
	return j
}

func (p *plan) start() {
	if len(p.awaited) > 0 {
		p.queue.hurry(p.awaited)
		p.queue.add(p.jobs)
	}
}
