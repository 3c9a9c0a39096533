package freshness

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// An audit is one comparison of a record with the disk. It brings the record up to date, and marks its outputs.
type audit struct {
	*record
	tree Tree
	// started is when the server's build began, if the audit follows one. Otherwise it is zero.
	started  int64
	arrivals *Arrivals
	headers  headers

	// changed says, for each file that was known before, whether its content is another now.
	changed []bool
	// adopted are the outputs that are new to the record.
	adopted map[*output]bool
	// marked are the outputs that this audit has found to be out of date.
	marked     []*output
	incomplete bool

	// These are set only while the steps are read.
	indexes  map[string]int
	searches map[string]int
	free     []int
	isNew    map[int]bool
}

func newAudit(tree Tree, r *record, started time.Time) *audit {
	a := &audit{
		record: r, tree: tree, arrivals: NewArrivals(tree.Dir), adopted: map[*output]bool{},
		headers: headers{record: r, byPath: map[string]*header{}},
	}
	if !started.IsZero() {
		a.started = started.UnixNano()
	}
	return a
}

func (a *audit) run() {
	a.refreshFiles()
	moved := a.refreshFolders()
	hasChanged := func(e evidence) bool { return Identify(e.Path) != e.ID }
	if len(a.Evidence) == 0 || slices.ContainsFunc(a.Evidence, hasChanged) {
		a.readSteps()
	}
	if slices.Contains(a.changed, true) {
		a.markChanged()
	}
	if moved {
		a.markShadowed()
	}
	// The outer build tool knows nothing of a nested project's files.
	for i := 0; i < len(a.marked); i++ {
		if parent := a.Outputs[a.marked[i].Parent]; parent != nil {
			a.mark(parent, hidden)
		}
	}
}

func (a *audit) mark(o *output, s state) {
	if o.State < s {
		o.State, a.marked, a.dirty = s, append(a.marked, o), true
	}
}

func (a *audit) refreshFiles() {
	const leastEach = 200
	a.changed = make([]bool, len(a.Files))
	var anyUpdated atomic.Bool
	var group sync.WaitGroup
	each := max(leastEach, len(a.Files)/runtime.GOMAXPROCS(0)+1)
	for start := 0; start < len(a.Files); start += each {
		group.Go(func() {
			for i := start; i < min(start+each, len(a.Files)); i++ {
				var updated bool
				if updated, a.changed[i] = a.Files[i].refresh(); updated {
					anyUpdated.Store(true)
				}
			}
		})
	}
	group.Wait()
	a.dirty = a.dirty || anyUpdated.Load()
}

// markChanged marks the outputs that were built from what a file held before.
func (a *audit) markChanged() {
	for _, o := range a.Outputs {
		if a.adopted[o] {
			continue
		}
		wasFresh, generated := o.State == fresh, false
		check := func(files fileSet, s state) {
			for i := range files.all() {
				if a.changed[i] {
					a.mark(o, s)
					generated = generated || a.tree.generates(a.Files[i].Path)
				}
			}
		}
		check(o.Listed, outdated)
		check(o.Unlisted, hidden)
		// Ninja does not look twice at a file which no rule says that the build writes.
		a.incomplete = a.incomplete || generated && (wasFresh || !a.isNoticed(o))
	}
}

// markShadowed marks the objects for which the compiler would now find other headers.
func (a *audit) markShadowed() {
	var objects []string
	for path, o := range a.Outputs {
		if o.Kind == Compile && o.State == fresh && !a.adopted[o] {
			objects = append(objects, path)
		}
	}
	slices.SortFunc(objects, func(x, y string) int { return cmp.Compare(a.Outputs[x].Search, a.Outputs[y].Search) })
	for _, path := range objects {
		if _, sum := a.headers.unread(a.Outputs[path]); sum != a.Outputs[path].Unread {
			a.mark(a.Outputs[path], hidden)
			a.Shadowed[path] = true
		}
	}
	a.dirty = true
}

// readSteps adopts the outputs that have been built since the last time, and forgets those that are gone.
func (a *audit) readSteps() {
	a.indexes, a.searches, a.isNew = make(map[string]int, len(a.Files)), map[string]int{}, map[int]bool{}
	for i, f := range a.Files {
		if a.indexes[f.Path] = i; f.Path == "" {
			a.free = append(a.free, i)
		}
	}
	for i, search := range a.Searches {
		a.searches[strings.Join(search, "\x00")] = i
	}
	old, shadowed := a.Outputs, a.Shadowed
	a.Outputs, a.Shadowed, a.Evidence, a.dirty = make(map[string]*output, len(old)), map[string]bool{}, nil, true
	depend := func(path string) { a.Evidence = append(a.Evidence, evidence{path, Identify(path)}) }
	a.tree.Read(depend, func(step Step) {
		o := old[step.Output]
		if step.Built.IsZero() || o != nil && o.Built == step.Built.UnixNano() {
			if shadowed[step.Output] {
				a.Shadowed[step.Output] = true
			}
		} else {
			o = a.adopt(step)
		}
		if step.Built.IsZero() {
			return
		}
		if a.Outputs[step.Output] = o; step.Unknown {
			a.mark(o, hidden)
		}
	})
	for o := range a.adopted {
		// A nested project that was built by hand has not been installed.
		if parent := a.Outputs[o.Parent]; parent != nil && o.Built > parent.Built && a.started == 0 {
			a.mark(parent, hidden)
		}
	}
	a.dropUnusedFiles()
}

// adopt records an output with its inputs as they are now, and marks it unless they were so when its step began.
func (a *audit) adopt(step Step) *output {
	o := &output{Kind: step.Kind, Built: step.Built.UnixNano(), Parent: step.Parent, Own: a.started != 0}
	a.adopted[o] = true
	if step.Kind != Compile {
		o.Log = step.Log
	}
	reads, started := step.Reads(), max(step.Started.UnixNano(), a.started)
	if step.Kind == Custom {
		// A copy that keeps the time of its original does not show by that time when it was made.
		id := Identify(step.Output)
		if slices.ContainsFunc(reads.Listed, func(path string) bool { return Identify(path).Modified == id.Modified }) {
			started = max(started, id.Changed)
		}
	}
	isLate := func(path string) bool {
		if !a.arrivals.after(path, started) {
			return false
		}
		// The build tool has a generated file ready before the step that reads it, but maybe only just.
		// CMake sets the mode of the files that it generates each time it runs, even if their text stays.
		return !a.tree.generates(path) || Identify(path).Modified > o.Built ||
			a.arrivals.of(path) > o.Built && a.arrivals.After(path, step.Configured)
	}
	add := func(paths []string, s state) fileSet {
		indexes := make([]int, len(paths))
		for n, path := range paths {
			i := a.indexOf(path)
			indexes[n] = i
			sameThroughout := o.Own && !a.isNew[i] && !a.changed[i]
			if !sameThroughout && a.Files[i].ID.isFile() && isLate(path) {
				a.mark(o, s)
			}
		}
		return newFileSet(indexes)
	}
	o.Listed, o.Unlisted = add(reads.Listed, outdated), add(reads.Unlisted, hidden)
	if step.Kind == Compile {
		var unread []string
		o.Search = a.indexOfSearch(reads.Search)
		if unread, o.Unread = a.headers.unread(o); slices.ContainsFunc(unread, isLate) {
			a.mark(o, hidden)
			a.Shadowed[step.Output] = true
		}
	}
	return o
}

func (a *audit) indexOf(path string) int {
	i, known := a.indexes[path]
	if known {
		return i
	}
	if last := len(a.free) - 1; last >= 0 {
		i, a.free = a.free[last], a.free[:last]
	} else {
		i, a.Files = len(a.Files), append(a.Files, file{})
	}
	a.Files[i] = file{Path: path}
	a.Files[i].refresh()
	a.indexes[path], a.isNew[i] = i, true
	return i
}

func (a *audit) indexOfSearch(search []string) int {
	key := strings.Join(search, "\x00")
	i, known := a.searches[key]
	if !known {
		i, a.Searches = len(a.Searches), append(a.Searches, search)
		a.searches[key] = i
	}
	return i
}

func (a *audit) dropUnusedFiles() {
	used := make([]bool, len(a.Files))
	for _, o := range a.Outputs {
		for i := range o.Listed.all() {
			used[i] = true
		}
		for i := range o.Unlisted.all() {
			used[i] = true
		}
	}
	for i := range a.Files {
		if !used[i] {
			a.Files[i] = file{}
		}
	}
}
