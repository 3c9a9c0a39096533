package index

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
)

// lastColumn is the highest that a shard can hold. A name further right is given this one.
const lastColumn = 4095

// isOwn reports whether a file is the project's, and not a library's.
func isOwn(jobs []*job, path string) bool {
	return strings.HasPrefix(path, jobs[0].options.Root+string(filepath.Separator)) ||
		slices.ContainsFunc(jobs, func(j *job) bool { _, reads := j.inputs[path]; return reads })
}

// A converter turns the shards of one batch into records.
type converter struct {
	jobs    []*job
	shards  map[string]*shard.Shard
	started time.Time
	cache   *cache

	symbols map[shard.ID]Symbol
	bases   map[shard.ID][]shard.ID
	views   map[string]storedView // by path
}

// A storedView is nil if its file changed while it was being indexed.
type storedView struct {
	name string
	*View
}

func newConverter(jobs []*job, shards map[string]*shard.Shard, started time.Time, cache *cache) *converter {
	c := &converter{
		jobs: jobs, shards: shards, started: started, cache: cache,
		symbols: map[shard.ID]Symbol{}, bases: map[shard.ID][]shard.ID{}, views: map[string]storedView{},
	}
	own, unwanted := map[string]bool{}, map[string]func() (*catalog.Text, error){}
	for path := range shards {
		own[path] = isOwn(jobs, path)
		if slices.ContainsFunc(jobs, func(j *job) bool { wanted, listed := j.inputs[path]; return listed && !wanted }) {
			unwanted[path] = sync.OnceValues(func() (*catalog.Text, error) { return catalog.ReadText(path) })
		}
	}
	for _, path := range slices.Sorted(maps.Keys(shards)) {
		for _, s := range shards[path].Symbols {
			symbol := Symbol{ID: s.ID, Kind: s.Kind, Name: s.Name, Scope: s.Scope, Arguments: s.Arguments}
			if s.Kind == shard.Constructor || s.Kind == shard.Destructor {
				symbol.Name, _, _ = strings.Cut(s.Name, "<")
			}
			if known := c.symbols[s.ID].Library; known != nil && s.Definition.Path == "" {
				s.Definition = known.Definition
			}
			if !own[s.Declaration.Path] {
				symbol.Library = &LibraryPlaces{s.Declaration, s.Definition}
			}
			if read := unwanted[s.Declaration.Path]; read != nil {
				if text, err := read(); err == nil {
					at := s.Declaration
					symbol.Origin = &Origin{at.Path, text.At(text.OffsetOf(at.Line+1, at.Character+1))}
				}
			}
			c.symbols[s.ID] = symbol
		}
		for _, r := range shards[path].Relations {
			if !slices.Contains(c.bases[r.Derived], r.Base) {
				c.bases[r.Derived] = append(c.bases[r.Derived], r.Base)
			}
		}
	}
	return c
}

// record returns what a job gave, or nil if one of its files changed meanwhile.
func (c *converter) record(j *job) *record {
	r := &record{Fingerprint: j.fingerprint, Alone: len(c.jobs) == 1}
	seen := map[string]bool{j.source: true}
	for paths := []string{j.source}; len(paths) > 0; paths = paths[1:] {
		path, s := paths[0], c.shards[paths[0]]
		if s == nil {
			continue
		}
		includes := s.Includes
		if path == j.source {
			// A header that the command itself includes is one of its arguments.
			includes = slices.Concat(includes, j.command.Arguments)
		}
		for _, included := range includes {
			if !seen[included] {
				seen[included], paths = true, append(paths, included)
			}
		}
		if wanted, listed := j.inputs[path]; !isOwn(c.jobs, path) || listed && !wanted {
			continue
		}
		view := c.view(s, j.command.Doubt != "" && !strings.HasPrefix(j.group, guessedGroup))
		if view.View == nil {
			return nil
		}
		r.Stored, r.views = append(r.Stored, view.name), append(r.views, view.View)
	}
	return r
}

func (c *converter) view(s *shard.Shard, doubtful bool) storedView {
	stored, known := c.views[s.Path]
	if known {
		return stored
	}
	text, err := catalog.ReadText(s.Path)
	changed := catalog.ChangeTime(s.Path)
	switch {
	case changed.After(c.started) && !changed.After(time.Now()):
	case err != nil:
		stored.name, stored.View = c.cache.putView(&View{Path: s.Path, Broken: true})
	default:
		view := c.convert(s, text)
		view.Broken = view.Broken || doubtful
		stored.name, stored.View = c.cache.putView(view)
	}
	c.views[s.Path] = stored
	return stored
}

func (c *converter) convert(s *shard.Shard, text *catalog.Text) *View {
	view := &View{Path: s.Path, Code: text.Code, Broken: s.HadErrors}
	numbers := map[shard.ID]int32{}
	number := func(id shard.ID) int32 {
		symbol, known := c.symbols[id]
		if _, numbered := numbers[id]; !known {
			return -1
		} else if !numbered {
			// The strings would otherwise keep the shard's whole table in memory.
			symbol.Name, symbol.Scope = unique.Make(symbol.Name).Value(), unique.Make(symbol.Scope).Value()
			symbol.Arguments = strings.Clone(symbol.Arguments)
			numbers[id], view.Symbols = int32(len(view.Symbols)), append(view.Symbols, symbol)
		}
		return numbers[id]
	}
	// One order makes equal views equal bytes.
	slices.SortFunc(s.Refs, func(a, b shard.Ref) int {
		return cmp.Or(a.At.Compare(b.At), bytes.Compare(a.Symbol[:], b.Symbol[:]),
			cmp.Compare(a.Role, b.Role), bytes.Compare(a.Container[:], b.Container[:]))
	})
	var declared []shard.ID
	for _, r := range slices.Compact(s.Refs) {
		token := text.At(text.OffsetOf(r.At.Line+1, r.At.Character+1))
		if token < 0 || r.At.Character >= lastColumn || c.symbols[r.Symbol].Kind == shard.Macro || number(r.Symbol) < 0 {
			continue
		}
		ref := Ref{Token: int32(token), Symbol: number(r.Symbol), Container: number(r.Container), Role: r.Role}
		if view.Refs = append(view.Refs, ref); ref.Declares() {
			declared = append(declared, r.Symbol)
		}
	}
	for followed := map[shard.ID]bool{}; len(declared) > 0; declared = declared[1:] {
		if followed[declared[0]] {
			continue
		}
		followed[declared[0]] = true
		for _, base := range c.bases[declared[0]] {
			if number(base) < 0 {
				continue
			}
			view.Relations = append(view.Relations, shard.Relation{Base: base, Derived: declared[0]})
			if c.symbols[base].Library != nil {
				declared = append(declared, base)
			}
		}
	}
	return view
}
