package freshness

import (
	"path/filepath"
	"time"
)

// Outdated is [Tracker.Invalidate] for a caller that has its own way to get steps redone, and changes no output.
// It returns the outputs that do not match their inputs, each with whether the build tool will notice by itself.
func (tr *Tracker) Outdated(tree Tree) map[string]bool {
	r := tr.take(tree)
	defer tr.put(tree, r)
	newAudit(tree, r, time.Time{}).run()
	outdated := map[string]bool{}
	for path, o := range r.Outputs {
		if o.State != fresh {
			outdated[path] = r.isNoticed(o)
		}
	}
	return outdated
}

// ChangedInputs is [Inspect] with, for each output, an input that has changed since it was built, or else "".
func ChangedInputs(tree Tree) map[string]string {
	r := load(filepath.Join(tree.Dir, tree.recordName()))
	a := newAudit(tree, r, time.Time{})
	a.run()
	inputs := map[string]string{}
	for path, o := range r.Outputs {
		if o.State != fresh {
			inputs[path] = a.changedInput(o)
		}
	}
	return inputs
}

// changedInput prefers a file whose content this audit saw change. An earlier audit leaves only the times to go by.
func (a *audit) changedInput(o *output) (input string) {
	latest := o.Built
	for _, files := range []fileSet{o.Listed, o.Unlisted} {
		for i := range files.all() {
			path := a.Files[i].Path
			if i < len(a.changed) && a.changed[i] {
				return path
			}
			if arrived := a.arrivals.of(path); arrived > latest {
				input, latest = path, arrived
			}
		}
	}
	return input
}
