package workfs

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/watch"
)

// backdated is how far a file's modification time must lag its last change to
// have been set on purpose. It is the coarsest that file systems' times are.
const backdated = 2 * time.Second

// A Redater finds the edits that a build tool would miss. It walks the workspace
// once, and again only if the system cannot show that there is nothing to find.
// It is safe for concurrent use.
type Redater struct {
	fs    *FS
	match func(name string) bool

	mu      sync.Mutex
	folders watch.Folders // those of the last walk
	since   time.Time
	recent  map[string]times // by absolute path: every matching file that changed after since
	// ignoreState is from just before the last walk.
	ignoreState string
}

type times struct{ modified, changed time.Time }

// hiddenFrom reports whether a file changed after a build started, but would look
// no newer than what the build made: it was written while the build ran, or
// given an old time, as by cp -p or mv.
func (t times) hiddenFrom(started, ended time.Time) bool {
	return t.changed.After(started) && (!t.modified.After(ended) || t.changed.Sub(t.modified) > backdated)
}

// Redater returns one for the files whose base names match. It reads nothing yet.
func (w *FS) Redater(match func(name string) bool) *Redater {
	return &Redater{fs: w, match: match}
}

// Redate sets to now the modification time of each file whose change is hidden
// from the build that ran between the two times. It returns those whose time it may not set.
func (r *Redater) Redate(ctx context.Context, started, ended time.Time) (refused []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ignoreState := r.fs.IgnoreState(ctx)
	if ignoreState == r.ignoreState && r.surelyNone(started, ended) {
		return nil, nil
	}
	r.ignoreState = ignoreState
	r.folders.Close()
	r.folders, r.since, r.recent = watch.NewFolders(r.fs.root), started, map[string]times{}
	r.folders.Add(r.fs.root)
	err = r.fs.Walk(ctx, ".", WalkOptions{}, func(e Entry) error {
		if e.IsDir() {
			r.folders.Add(r.fs.Abs(e.Path))
		} else if e.Type().IsRegular() && r.match(e.Name()) {
			abs := r.fs.Abs(e.Path)
			if r.look(abs).hiddenFrom(started, ended) && os.Chtimes(abs, time.Time{}, time.Now()) != nil {
				refused = append(refused, e.Path)
			}
		}
		return nil
	})
	if err != nil {
		r.folders.Close()
	}
	return refused, err
}

// surelyNone leaves every doubt to the walk, which alone knows what git ignores.
func (r *Redater) surelyNone(started, ended time.Time) bool {
	touched, complete := r.folders.Touched()
	if !complete || started.Before(r.since) {
		return false
	}
	for _, abs := range touched {
		if name := filepath.Base(abs); name == ".gitignore" || buildtree.IsMarker(name) {
			return false // the walk may now take in other folders
		} else if r.match(name) {
			r.look(abs)
		}
	}
	for _, t := range r.recent {
		if t.hiddenFrom(started, ended) {
			return false
		}
	}
	return true
}

func (r *Redater) look(abs string) (t times) {
	if t.modified, t.changed = FileTimes(abs); t.changed.After(r.since) {
		r.recent[abs] = t
	} else {
		delete(r.recent, abs)
	}
	return t
}

// Close releases the system's watches.
func (r *Redater) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.folders.Close()
}
