package freshness

import "time"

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
