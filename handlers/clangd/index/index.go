// Package index records what every name in a file refers to, for the files that
// a question needs.
//
// clangd's own index covers the whole project or nothing, and trusts a file for
// as long as its text is the same, whatever it includes. So a short-lived clangd
// indexes only the compilations that are asked for. What it finds in each file
// is kept as a View, for as long as the code that the compilation read is the same.
package index

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"
	"weak"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
)

// format is the version of what the cache stores, and the name of its folder.
const format = "4"

const guessedGroup = "guessed"

// Index is not safe for concurrent use, apart from Progress.
type Index struct {
	catalog *catalog.Catalog
	queue   *queue
	stop    context.CancelFunc
	// Options are those of the clangd that indexes. Its Dir and Indexes are set for each run.
	Options server.Options

	// units holds the compilations that have been asked about, by ID.
	units map[string]*unit
	news  <-chan struct{}
	// generation is that of the catalog when units was last checked.
	generation int
	// views holds those of the valid records, by path.
	views   map[string][]*View
	version int
}

// A unit is a compilation, with what is known of it as the files are now.
type unit struct {
	*compdb.Unit
	fingerprint uint64
	// record is nil unless one is valid.
	record *record
}

// New returns an empty index, which keeps its files below dir. The caller closes it.
func New(c *catalog.Catalog, dir string) *Index {
	removeOtherFormats(dir)
	ctx, stop := context.WithCancel(context.Background())
	return &Index{
		catalog: c, stop: stop, units: map[string]*unit{}, views: map[string][]*View{},
		queue: &queue{
			ctx: ctx, scratch: filepath.Join(dir, "runs"),
			cache:   &cache{dir: filepath.Join(dir, format), loaded: map[string]weak.Pointer[View]{}},
			pending: map[string]*job{}, results: map[string]*record{}, news: make(chan struct{}),
		},
	}
}

// Close ends any indexing.
func (x *Index) Close() {
	x.stop()
	x.queue.workers.Wait()
	x.queue.wake()
}

// Progress counts the compilations that are being indexed.
func (x *Index) Progress() (done, total int, idle bool) { return x.queue.progress() }

// News is closed when some indexing has ended since Refresh.
func (x *Index) News() <-chan struct{} { return x.news }

// Version changes whenever the views do.
func (x *Index) Version() int { return x.version }

// Refresh drops what the catalog's changes have made wrong, and takes in what
// has been indexed. The error is that of a clangd which could not index at all.
func (x *Index) Refresh() error {
	results, news, err := x.queue.take()
	x.news = news
	if x.generation == x.catalog.Generation && len(results) == 0 {
		return err
	}
	changed := x.generation != x.catalog.Generation
	x.generation, x.views = x.catalog.Generation, map[string][]*View{}
	x.version++
	for _, id := range slices.Sorted(maps.Keys(x.units)) {
		u := x.units[id]
		if changed {
			u.fingerprint = x.fingerprint(u.Unit)
		}
		if r := results[id]; r != nil && x.isValid(u, r) {
			u.record = r
		} else if changed && u.record != nil && !x.isValid(u, u.record) {
			u.record = nil
		}
		x.addViews(u)
	}
	return err
}

// Reset forgets the compilations, whose database has been replaced. Those that are the same come back from the cache.
func (x *Index) Reset() {
	x.units, x.views = map[string]*unit{}, map[string][]*View{}
	x.version++
}

func (x *Index) addViews(u *unit) {
	if u.record == nil {
		return
	}
	for _, view := range u.record.views {
		if !slices.Contains(x.views[view.Path], view) {
			x.views[view.Path] = append(x.views[view.Path], view)
			x.version++
		}
	}
}

func (x *Index) isValid(u *unit, r *record) bool {
	return r.Fingerprint == u.fingerprint &&
		!slices.ContainsFunc(r.views, func(v *View) bool { return v.Code != x.catalog.Code(v.Path) })
}

// fingerprint changes when anything does that decides what a compilation's names refer to.
func (x *Index) fingerprint(u *compdb.Unit) uint64 {
	hash, command := fnv.New64a(), x.catalog.Project.Command(u.File, u)
	fmt.Fprintln(hash, x.Options.Program.Version, x.catalog.Settings, command.Directory, command.Arguments, command.Doubt)
	for _, input := range x.catalog.Project.Inputs(u) {
		if input.Library {
			fmt.Fprintln(hash, input.Path, x.catalog.Stamp(input.Path))
		} else {
			fmt.Fprintln(hash, input.Path, x.catalog.Code(input.Path))
		}
	}
	return hash.Sum64()
}

// unit returns what is known of a compilation. The first time, it looks in the cache.
func (x *Index) unit(of *compdb.Unit) *unit {
	id := of.ID()
	u := x.units[id]
	if u != nil {
		return u
	}
	u = &unit{Unit: of, fingerprint: x.fingerprint(of)}
	x.units[id] = u
	stored := x.queue.cache.record(of.File, id)
	if stored != nil && stored.Fingerprint == u.fingerprint && x.queue.cache.loadViews(stored) && x.isValid(u, stored) {
		u.record = stored
		x.addViews(u)
	}
	return u
}

// Views returns what parses have found in a file.
func (x *Index) Views(path string) []*View { return x.views[path] }

// All returns every view, in the order of the paths.
func (x *Index) All() (views []*View) {
	for _, path := range slices.Sorted(maps.Keys(x.views)) {
		views = append(views, x.views[path]...)
	}
	return views
}

// Read returns the project's files that a compilation really read, or nil if it has not been indexed.
func (x *Index) Read(of *compdb.Unit) (paths []string) {
	if u := x.units[of.ID()]; u != nil && u.record != nil {
		for _, view := range u.record.views {
			paths = append(paths, view.Path)
		}
	}
	return paths
}
