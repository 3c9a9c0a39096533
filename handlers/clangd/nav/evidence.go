package nav

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

// evidence is what one object file records about the functions that have a name.
type evidence struct {
	// usable is false unless the object lists every direct call with its line.
	usable    bool
	functions []objects.Function
	uses      []objects.Use
}

type evidenceKey struct {
	object, name string
	// inlined says that the function may be inlined even without optimisation, and so have no symbol.
	inlined bool
	written time.Time
}

// A line is one of a file's.
type line struct {
	path   string
	number int
}

// freshObject returns when a compilation's object was written, or zero if it is missing or older than an input.
func (n *Navigator) freshObject(u *compdb.Unit) time.Time {
	info, err := os.Stat(u.Object())
	if err != nil || u.Optimised() {
		return time.Time{}
	}
	inputs := n.index.Read(u)
	if inputs == nil {
		inputs = n.catalog.Inputs(u)
	}
	if slices.ContainsFunc(inputs, func(path string) bool { return n.catalog.Changed(path).After(info.ModTime()) }) {
		return time.Time{}
	}
	return info.ModTime()
}

// readEvidence reads the fresh objects of some compilations, side by side. The result has an entry for each.
func (n *Navigator) readEvidence(ctx context.Context, units []*compdb.Unit, name string, inlined bool) map[*compdb.Unit]*evidence {
	known, keys := n.memo().evidence, map[*compdb.Unit]evidenceKey{}
	var unread []evidenceKey
	for _, u := range units {
		key := evidenceKey{u.Object(), name, inlined, n.freshObject(u)}
		if keys[u] = key; key.written.IsZero() {
			known[key] = &evidence{}
		} else if known[key] == nil {
			unread = append(unread, key)
		}
	}
	own := map[string]bool{}
	for _, path := range n.catalog.Files() {
		own[path] = true
	}
	mapper := iter.Mapper[evidenceKey, *evidence]{MaxGoroutines: runtime.NumCPU()}
	for i, e := range mapper.Map(unread, func(key *evidenceKey) *evidence { return readObject(ctx, *key, own) }) {
		if ctx.Err() == nil {
			known[unread[i]] = e
		}
	}
	found := map[*compdb.Unit]*evidence{}
	for u, key := range keys {
		found[u] = known[key]
	}
	return found
}

func readObject(ctx context.Context, key evidenceKey, own map[string]bool) *evidence {
	file, err := objects.Open(key.object)
	if err != nil {
		return &evidence{}
	}
	defer file.Close()
	if ctx.Err() == nil && !file.Mentions(key.name) && (!key.inlined || !file.HasLines()) {
		return &evidence{usable: true}
	}
	e := &evidence{usable: ctx.Err() == nil && file.HasLines()}
	if e.usable {
		isOwn := map[string]bool{}
		e.functions = file.Functions(key.name)
		e.uses, err = file.Uses(key.name, func(path string) bool {
			if _, known := isOwn[path]; !known {
				isOwn[path] = own[path] || own[realPath(path)]
			}
			return isOwn[path]
		})
		e.usable = err == nil
	}
	return e
}

// realPath resolves the links to folders in a path.
func realPath(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}
